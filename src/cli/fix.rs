//! `fix` and `install`: show the plan, ask, and do the whole job.

use std::path::Path;

use serde_json::{Value, json};

use super::arguments::{RepairOptions, SetOptions};
use super::check::nothing_ran;
use super::console::{Console, merged};
use super::{ALL_WELL, PROBLEM, Terminal, chosen};
use crate::catalog::Component;
use crate::check::Verdict;
use crate::diagnose::{Finding, judge_driver};
use crate::error::{Error, Result, shown};
use crate::files;
use crate::install::store;
use crate::job::{Accepted, Destination, Job, Order, Stock};
use crate::machine::{DriverState, Environment, Machine, Scope};
use crate::os::Os;
use crate::plan::{Combination, Mend, Need, Plan};
use crate::text::{say, size};
use crate::version::Version;

/// What `fix` and `install` were asked for.
struct Request<'a> {
    machine: &'a Machine,
    order: Order,
    release: Option<Version>,
    options: &'a SetOptions,
    repairs: &'a RepairOptions,
    /// The other steps, as far as they can be told beforehand.
    mends: Vec<Mend>,
    /// What came of the environment's other sets. `None` for one of those, which is not checked.
    earlier: Option<Vec<Value>>,
}

impl Terminal {
    pub(super) fn fix(
        &self,
        python: Option<&Path>,
        cuda: Option<&str>,
        options: SetOptions,
        repairs: &RepairOptions,
    ) -> Result<u8> {
        let release = cuda.map(str::parse).transpose()?;
        let machine = self.look(python)?;
        let environment = chosen(&machine, python)?;
        let mut repair = self.job.repair(&machine, environment);
        if repair.wants_another_framework
            && self.replace_framework(environment, &repair, repairs.replace_framework, &options)?
        {
            let repairs = RepairOptions { replace_framework: false, ..*repairs };
            return self.fix(Some(environment.location()), cuda, options, &repairs);
        }
        let needs = Need::of_environment(&self.job.catalog, &machine, environment);
        let mut workable: Vec<_> = needs.iter().flatten().filter(|need| !need.brings_own).collect();
        let need = match (workable.is_empty(), needs.first()) {
            (false, _) => workable.remove(0),
            (true, Some(Ok(need))) => need,
            (true, Some(Err(finding))) => {
                return Ok(self.impossible(None, std::slice::from_ref(finding), nothing_ran()));
            }
            (true, None) => return Err(Error::NoFramework { path: shown(&environment.root) }),
        };
        let clashes = repair
            .diagnosis
            .notes
            .iter()
            .filter(|note| matches!(note, Finding::CannotShare { .. }));
        clashes.for_each(|note| self.console.tell(self.text().finding(note).text));
        for finding in repair
            .diagnosis
            .findings
            .iter()
            .filter(|f| f.is_mended_by_libraries() || f.cause() == "python-package-conflict")
        {
            self.console.tell(self.text().finding(finding).text);
        }
        repair.mends.retain(|mend| repairs.wants(mend));
        let mut request = Request {
            machine: &machine,
            order: self.order(need.clone(), Some(environment), &options),
            release,
            options: &options,
            repairs,
            mends: repair.mends,
            earlier: Some(Vec::new()),
        };
        let mut status = ALL_WELL;
        // Those that need a set of their own come first, so that one check at the end sees them all.
        let is_pending = |need: &&Need| {
            need.members.iter().any(|member| repair.diagnosis.pending.contains(&member.module))
        };
        let others: Vec<_> = workable.into_iter().filter(is_pending).collect();
        for other in &others {
            let (machine, options) = (
                &self.look(Some(environment.location()))?,
                &SetOptions { to: None, ..options.clone() },
            );
            let order = self.order((*other).clone(), machine.environments.first(), options);
            let own = Request {
                machine,
                order,
                release: None,
                options,
                repairs,
                mends: vec![],
                earlier: None,
            };
            let (outcome, document) =
                self.console.keeping(|console| self.with(console).carry_out(&own));
            status = status.max(outcome?);
            request.earlier.get_or_insert_default().push(document);
        }
        let fresh =
            (!others.is_empty()).then(|| self.look(Some(environment.location()))).transpose()?;
        Ok(status.max(
            self.carry_out(&Request { machine: fresh.as_ref().unwrap_or(&machine), ..request })?,
        ))
    }

    /// The same run, with its JSON going elsewhere.
    pub(super) fn with(&self, console: Console) -> Self {
        Self { job: self.job.clone(), console, progress: self.progress.clone() }
    }

    pub(super) fn install(
        &self,
        cuda: &str,
        cudnn: Option<&str>,
        nvcc: bool,
        options: SetOptions,
    ) -> Result<u8> {
        let cudnn = cudnn.map(str::parse).transpose()?;
        let mut need =
            Need::of_release(&self.job.catalog, Os::HOST, &cuda.parse()?, cudnn.as_ref())?;
        need.extras.extend(nvcc.then_some(Component::Nvcc));
        let (machine, order) =
            (&self.job.look(Scope::NoPython, &self.progress)?, self.order(need, None, &options));
        self.carry_out(&Request {
            machine,
            order,
            release: None,
            options: &options,
            repairs: &RepairOptions::default(),
            mends: vec![],
            earlier: Some(vec![]),
        })
    }

    fn order(&self, need: Need, environment: Option<&Environment>, options: &SetOptions) -> Order {
        let destination = match &options.to {
            Some(folder) => Destination::Exactly(files::absolute(folder)),
            None => Destination::Store(self.job.home.default_store()),
        };
        Order { need, environment: environment.cloned(), destination }
    }

    fn carry_out(&self, request: &Request) -> Result<u8> {
        let (job, stock) = self.with_own_files(request.options)?;
        self.ask_and_change(&job, &stock, request).inspect_err(|error| {
            if error.is_want_of_files() {
                self.console.attach_wanted(job.wanted(
                    request.machine,
                    &request.order,
                    &stock,
                    request.release.as_ref(),
                ));
            }
        })
    }

    fn ask_and_change(&self, job: &Job, stock: &Stock, request: &Request) -> Result<u8> {
        let (text, Request { machine, order, options, .. }) = (self.text(), request);
        let mut matching = job.matching(machine, order, &stock.supply);
        if let Some(release) = &request.release {
            matching.narrow(&release.shortened(2));
        }
        let Some(combination) = matching.combinations.first() else {
            let impossible =
                || Ok(self.impossible(Some(&order.need), &matching.obstacles, nothing_ran()));
            return job.shortage(machine, order, stock).map_or_else(impossible, Err);
        };
        let plan = job.plan(order, combination);
        self.show_plan(request, &plan)?;
        request.mends.iter().for_each(|mend| self.show_mend(mend, |line| self.console.tell(line)));
        if options.dry_run {
            self.console.document(merged(&self.outcome_json(request, &plan, false), nothing_ran()));
            return Ok(ALL_WELL);
        }
        let question =
            if plan.set.is_some() { say!(text, "ask-licences") } else { say!(text, "ask-go-on") };
        self.console.confirm(&question, options.yes)?;
        self.change_and_check(job, request, stock, combination)
    }

    fn with_own_files(&self, options: &SetOptions) -> Result<(Job, Stock)> {
        let mut job = self.job.clone();
        let mut stock = job.stock(&self.progress)?;
        if options.trust_own_files {
            job.trust(&mut stock);
        }
        stock.damaged.iter().for_each(|damaged| self.console.note(self.text().error(damaged).text));
        stock.unknown.iter().for_each(|(_, path)| {
            self.console.note(say!(self.text(), "own-file-unknown-flag", path = shown(path)))
        });
        Ok((job, stock))
    }

    fn change_and_check(
        &self,
        job: &Job,
        request: &Request,
        stock: &Stock,
        combination: &Combination,
    ) -> Result<u8> {
        let (text, progress, order) = (self.text(), &self.progress, &request.order);
        let (environment, mut failures) = (order.environment.as_ref(), Vec::new());
        let accepted = Accepted { machine: request.machine, order, stock, combination };
        let (plan, entry) = job.install(accepted, progress, |transaction| {
            failures = environment
                .filter(|_| request.earlier.is_some())
                .map_or(Ok(Vec::new()), |found| {
                    self.mend_the_rest(transaction, found, request.repairs)
                })?;
            Ok(())
        })?;
        let changes = entry
            .as_ref()
            .map_or_else(|| vec![say!(text, "changed-nothing")], |entry| text.changes(entry));
        self.console.line(format!("\n{}\n", changes.join("\n")));
        let plan = &plan;
        if plan.combination.lacks != combination.lacks {
            self.console.line(say!(
                text,
                "plan-lacks",
                components = text.components(&plan.combination.lacks)
            ));
        }

        if request.earlier.is_none() {
            self.console.document(self.outcome_json(request, plan, entry.is_some()));
            return Ok(ALL_WELL);
        }
        let (machine, report) = job.check_afresh(environment, Some(plan), progress)?;
        self.show_verdict(&report);
        failures.iter().for_each(|failure| self.console.message("", &text.error(failure)));
        self.console.line(match report.verdict {
            Verdict::Fail => say!(text, "after-failure"),
            _ if environment.is_some_and(|found| found.program.is_some()) => {
                say!(text, "after-program")
            }
            _ if environment.is_some() => say!(text, "after-fix"),
            _ => say!(text, "after-install"),
        });
        let outcome = merged(
            &self.outcome_json(request, plan, entry.is_some()),
            json!({"failed_repairs": failures}),
        );
        self.console.document(merged(&outcome, self.report_json(&report)));
        // A set for another machine, or for no framework, needs no GPU here.
        let needs_no_gpu = environment.is_none() || machine.driver.state == DriverState::StandIn;
        let is_well =
            report.verdict == Verdict::Pass || report.verdict == Verdict::NotRun && needs_no_gpu;
        Ok(if is_well && failures.is_empty() { ALL_WELL } else { PROBLEM })
    }

    fn show_plan(&self, Request { machine, order, .. }: &Request, plan: &Plan) -> Result<()> {
        let (text, tell) = (self.text(), |line: String| self.console.tell(line));
        if let Some(finding) = judge_driver(machine) {
            tell(say!(text, "plan-caution", caution = text.finding(&finding).text));
        }
        self.show_combination(&plan.need, &plan.combination, tell);
        if let Some(root) = &plan.environment {
            tell(say!(text, "plan-environment", path = shown(root)));
        }
        if let Some(set) = &plan.set {
            store::ensure_usable(set)?;
            let room = self.job.room(order, plan);
            let free = room.free_bytes.map_or("?".into(), size);
            tell(say!(
                text,
                "plan-destination",
                path = shown(set),
                needed = size(room.needed_bytes),
                free = free
            ));
            self.show_licences(&plan.combination);
        }
        Ok(())
    }

    pub(super) fn show_licences(&self, combination: &Combination) {
        self.console.tell(say!(self.text(), "plan-licences"));
        for (_, link) in self.job.catalog.licences(&combination.taken()) {
            self.console.tell(format!("  {link}"));
        }
    }

    fn outcome_json(&self, request: &Request, plan: &Plan, changed: bool) -> Value {
        let repairs: Vec<_> = request.mends.iter().map(|mend| self.mend_json(mend)).collect();
        let more = json!({"set": plan.set.as_ref().or(plan.existing.as_ref()), "environment": plan.environment,
            "repairs": repairs, "changed": changed, "other_sets": request.earlier});
        merged(&self.plan_json(Some(&plan.need), Some(&plan.combination), &[]), more)
    }
}
