//! An environment for a framework or a project: `plan --project`, `create`, `fix --project`, `open`.

use std::path::Path;

use serde_json::{Value, json};

use super::arguments::{ProjectOptions, SetOptions};
use super::check::{nothing_ran, with_report};
use super::console::{causes, merged};
use super::{ALL_WELL, PROBLEM, Terminal};
use crate::base::error::{At, Result, shown};
use crate::base::files;
use crate::base::os::Os;
use crate::engine::Engine;
use crate::engine::creation::{Accepted, Creation, Draft, RECORD, Request};
use crate::engine::error::TaskError;
use crate::engine::plan::SetPlan;
use crate::engine::stock::Stock;
use crate::home::settings::Subject;
use crate::machine::snapshot::Machine;
use crate::machine::survey::Scope;
use crate::project::spec::Spec;
use crate::python::inside::Opening;
use crate::python::requirement::for_pip;
use crate::ui::text::{Text, say};

impl ProjectOptions {
    /// `None` without a project.
    pub(super) fn request(&self) -> Result<Option<Request>> {
        let day = self.date.as_deref().map(Request::day_of).transpose()?;
        let subject = self.project.as_deref().map(|path| Subject::Project(files::typed(path)));
        Ok(subject.map(|subject| Request { day, ..Request::of(subject) }))
    }
}

impl Terminal {
    pub(super) fn plan_project(
        &self,
        request: Request,
        os: Option<Os>,
        python: Option<&Path>,
    ) -> Result<u8> {
        let (os, existing) =
            (os.unwrap_or(Os::HOST), python.map(|path| self.engine.open(path)).transpose()?);
        let machine = Machine::elsewhere(os, self.engine.driver_for(os, &self.progress)?);
        let draft = self.engine.draft(&machine, Request { existing, ..request })?;
        self.show_draft(&draft, |line| self.console.line(line));
        let differences = self.text().differences(&draft);
        differences.iter().for_each(|line| self.console.line(line));
        if python.is_some() && differences.is_empty() {
            self.console.line(say!(self.text(), "recipe-met"));
        }
        self.console.document(self.draft_json(&draft));
        Ok(if draft.spec.is_possible() && differences.is_empty() { ALL_WELL } else { PROBLEM })
    }

    pub(super) fn fix_towards(
        &self,
        request: Request,
        python: Option<&Path>,
        options: &SetOptions,
    ) -> Result<u8> {
        let machine = self.engine.look_at(python, &self.progress)?;
        let existing =
            self.engine.chosen(&machine, python.is_some())?.ok_or(TaskError::NoEnvironment)?;
        self.make(
            &machine,
            Request { existing: Some(existing.clone()), ..request },
            &existing.root,
            options,
        )
    }

    pub(super) fn create_for(
        &self,
        request: Request,
        folder: Option<&Path>,
        options: &SetOptions,
    ) -> Result<u8> {
        let folder =
            folder.map_or_else(|| self.engine.folder_for(&request.subject), files::absolute);
        self.engine.ensure_free_for(&folder)?;
        self.make(&self.engine.look(Scope::All, &self.progress)?, request, &folder, options)
    }

    /// The exact plan, once the person has seen whom it asks. `None` where it cannot work.
    pub(super) fn planned(
        &self,
        (engine, stock): (&Engine, &Stock),
        machine: &Machine,
        request: Request,
        folder: &Path,
        yes: bool,
    ) -> Result<Option<Creation>> {
        let (text, tell) = (self.text(), |line: String| self.console.tell(line));
        let draft = self.engine.draft(machine, request)?;
        self.show_draft(&draft, tell);
        if !draft.spec.is_possible() {
            self.console.document(merged(&self.draft_json(&draft), nothing_ran()));
            return Ok(None);
        }
        if !draft.addresses().is_empty() && !self.engine.sources.offline {
            self.console.confirm(&say!(text, "ask-addresses"), yes)?;
        }
        let told = text.remarks(&draft.spec);
        self.console.note(say!(text, "package-asking"));
        let creation = engine.plan_creation(machine, draft, folder, stock, &self.progress)?;
        let spec = &creation.draft.spec;
        tell(format!("\n{}", Text::creation(&creation)));
        creation
            .packages
            .planned()
            .iter()
            .for_each(|package| tell(format!("  {}", text.planned(package))));
        let news = text.remarks(spec).into_iter().filter(|line| !told.contains(line));
        news.chain(text.creation_libraries(&creation))
            .chain(text.creation_cautions(&creation))
            .for_each(tell);
        Ok(Some(creation))
    }

    fn make(
        &self,
        machine: &Machine,
        request: Request,
        folder: &Path,
        options: &SetOptions,
    ) -> Result<u8> {
        let (engine, stock) = self.with_own_files(self.engine.stock(&self.progress)?, options);
        let Some(creation) =
            self.planned((&engine, &stock), machine, request, folder, options.yes)?
        else {
            return Ok(PROBLEM);
        };
        let (text, tell, taken) =
            (self.text(), |line: String| self.console.tell(line), creation.taken());
        text.creation_size(&creation).into_iter().for_each(tell);
        if options.dry_run {
            self.console.document(merged(&self.creation_json(&creation), nothing_ran()));
            return Ok(ALL_WELL);
        }
        creation.lack_of_room().map_or(Ok(()), Err)?;
        if !taken.is_empty() {
            self.show_licences(&taken);
        }
        let question =
            if taken.is_empty() { say!(text, "ask-go-on") } else { say!(text, "ask-licences") };
        self.console.confirm(&question, options.yes)?;
        let consent = &|plan: &SetPlan| self.ask_again(plan, options.yes);
        let outcome = engine.carry_out_creation(
            Accepted { machine, stock: &stock, creation: &creation, consent },
            &self.progress,
        )?;
        outcome.report.iter().for_each(|report| self.show_verdict(report));
        outcome.failures.iter().for_each(|failure| self.console.message("", &text.error(failure)));
        let (python, record) = (&creation.packages.order.python, creation.folder.join(RECORD));
        self.console.line(say!(text, "pick-interpreter", path = shown(python)));
        self.console.line(say!(text, "after-create", path = shown(&creation.folder)));
        let work = json!({"python_path": python, "record": Some(&record).filter(|file| file.exists()), "changed": outcome.entry.is_some(),
            "failed_repairs": self.console.errors_json(&outcome.failures)});
        let report =
            outcome.report.as_ref().map_or_else(nothing_ran, |report| self.report_json(report));
        self.console.document(with_report(merged(&self.creation_json(&creation), work), report));
        Ok(if outcome.is_well() { ALL_WELL } else { PROBLEM })
    }

    pub(super) fn open(&self, environment: &Path, jupyter: bool) -> Result<u8> {
        let (found, opening) = (
            self.engine.open(environment)?,
            if jupyter { Opening::Jupyter } else { Opening::Terminal },
        );
        let status = opening.here(found.location(), Path::new("."))?.wait().at(found.location())?;
        Ok(if status.success() { ALL_WELL } else { PROBLEM })
    }

    fn show_draft(&self, draft: &Draft, show: impl Fn(String)) {
        let (text, spec) = (self.text(), &draft.spec);
        show(Text::spec(spec));
        text.basis(draft).into_iter().for_each(&show);
        let list = |heading: String, lines: Vec<String>| {
            lines.first().inspect(|_| show(heading));
            lines.iter().for_each(|line| show(format!("  {line}")));
        };
        let told = |findings: &[_]| {
            findings.iter().map(|finding| text.finding(finding).text).collect::<Vec<_>>()
        };
        list(say!(text, "recipe-remarks"), [told(&spec.avoided), text.remarks(spec)].concat());
        list(say!(text, "recipe-compiles"), spec.needs_compiler.clone());
        list(say!(text, "recipe-addresses"), draft.addresses());
        list(say!(text, "recipe-impossible"), told(&spec.obstacles));
        match &draft.nearest {
            Some(nearest) => {
                show(say!(text, "recipe-nearest", recipe = Text::spec(nearest)));
                let own = text.remarks(spec);
                text.remarks(nearest)
                    .iter()
                    .filter(|line| !own.contains(line))
                    .for_each(|line| show(format!("  {line}")));
                show(say!(text, "recipe-nearest-how"));
            }
            None => spec
                .obstacles
                .iter()
                .filter_map(|finding| text.finding(finding).next)
                .for_each(|next| show(format!("  → {next}"))),
        }
    }

    fn spec_json(&self, spec: &Spec) -> Value {
        let frameworks = spec.frameworks.iter().map(
            |one| json!({"package": one.package, "version": one.full_version(), "cuda": one.cuda}),
        );
        let remarks = spec.remarks.iter().map(|remark| {
            merged(remark, json!({"message": self.text().of("remark", remark).text}))
        });
        let findings = [&spec.obstacles[..], &spec.avoided].concat();
        json!({
            "possible": spec.is_possible(),
            "causes": causes(&findings),
            "findings": self.console.findings_json(&findings),
            "python": spec.python,
            "cuda": spec.cuda(),
            "frameworks": frameworks.collect::<Vec<_>>(),
            "needs_compiler": spec.needs_compiler,
            "requirements": spec.wants.iter().map(|want| for_pip(&want.requirement)).collect::<Vec<_>>(),
            "date": spec.own_day,
            "remarks": remarks.collect::<Vec<_>>(),
        })
    }

    fn draft_json(&self, draft: &Draft) -> Value {
        let differences = draft
            .differences()
            .into_iter()
            .map(|(wanted, version)| json!({"wanted": wanted, "version": version}));
        let more = json!({
            "files": draft.project.declared.files,
            "addresses": draft.addresses(),
            "nearest": draft.nearest.as_ref().map(|nearest| self.spec_json(nearest)),
            "differences": differences.collect::<Vec<_>>(),
        });
        merged(&self.spec_json(&draft.spec), more)
    }

    pub(super) fn creation_json(&self, creation: &Creation) -> Value {
        let sources =
            creation.sources.iter().map(|one| json!({"name": one.name, "source": one.origin()}));
        let more = json!({
            "environment": creation.folder,
            "packages": creation.packages.planned(),
            "build_scripts": sources.collect::<Vec<_>>(),
            "download_bytes": creation.download_bytes,
            "needed_bytes": creation.needed_bytes,
        });
        merged(&self.draft_json(&creation.draft), more)
    }
}
