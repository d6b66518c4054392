//! An environment for a framework or a project: a new one, or one that is mended towards it.
//!
//! A [`Draft`] needs no network. [`Creation`] adds the exact files, and is what gets carried out.

mod asking;
mod bundle;
mod carry_out;
mod lock;
mod plan;
mod record;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use carry_out::Accepted;
use jiff::civil::Date;
pub use plan::Creation;
pub use record::RECORD;

use super::Engine;
use crate::base::error::{Error, Result};
use crate::base::files::{self, file_name};
use crate::base::secrets;
use crate::base::usage::UsageError;
use crate::catalog::ReleaseHistory;
use crate::home::settings::Subject;
use crate::machine::environment::Environment;
use crate::machine::snapshot::Machine;
use crate::project;
use crate::project::declared::{DatedBy, Origin, Project, Want};
use crate::project::planner::ProjectPlanner;
use crate::project::spec::Spec;
use crate::python::requirement::{allows, for_pip, parse};

const FOR_JUPYTER: [&str; 2] = ["notebook", "ipykernel"];

#[derive(Clone, Debug)]
pub struct Request {
    pub subject: Subject,
    /// In place of the project's own. `Some(None)` asks for the newest of everything.
    pub day: Option<Option<Date>>,
    pub jupyter: bool,
    /// Whether the nearest that can work is taken where the project's own choice cannot.
    pub may_replace: bool,
    /// An environment to mend, in place of a new one.
    pub existing: Option<Environment>,
}

#[derive(Clone)]
pub struct Draft {
    pub request: Request,
    pub project: Project,
    pub spec: Spec,
    /// Where the recipe cannot work, and this could.
    pub nearest: Option<Spec>,
    history: Arc<ReleaseHistory>,
}

impl Request {
    pub fn of(subject: Subject) -> Self {
        Self { subject, day: None, jupyter: false, may_replace: false, existing: None }
    }

    /// From `2021-06-30`, or `latest`.
    pub fn day_of(text: &str) -> Result<Option<Date>> {
        let faulty = |_| Error::from(UsageError::BadDay { text: text.chars().take(40).collect() });
        match text.trim() {
            "latest" => Ok(None),
            day => day.replace('/', "-").parse().map(Some).map_err(faulty),
        }
    }
}

impl Engine {
    /// Changes nothing, and asks no server.
    pub fn draft(&self, machine: &Machine, request: Request) -> Result<Draft> {
        let history = Arc::new(ReleaseHistory::built_in()?);
        let mut project = match &request.subject {
            Subject::Project(path) => {
                project::read(&self.catalog, &history.names, machine.os, path)?
            }
            Subject::Framework(text) => self.project_of(&history, text)?,
        };
        request.day.inspect(|day| project.day = day.map(|day| (day, DatedBy::Person)));
        let for_jupyter =
            FOR_JUPYTER.iter().filter(|_| request.jupyter).filter_map(|name| parse(name));
        let has_lists = !project.declared.wants.is_empty();
        match has_lists {
            true => project
                .declared
                .wants
                .extend(for_jupyter.map(|requirement| Want { requirement, origin: Origin::Index })),
            false => project
                .imports
                .extend(for_jupyter.map(|requirement| (requirement.name.to_string(), 0))),
        }
        // What the environment has is kept where the project allows it.
        for found in request.existing.iter().flat_map(Environment::frameworks) {
            project.declared.locked.retain(|pin| !pin.starts_with(&format!("{}==", found.package)));
            project.declared.locked.push(format!("{}=={}", found.package, found.version));
            project.declared.cuda.extend(found.build.iter().map(|build| build.cuda.series()));
        }
        self.planner(machine, request, project, history)
    }

    fn planner(
        &self,
        machine: &Machine,
        request: Request,
        project: Project,
        history: Arc<ReleaseHistory>,
    ) -> Result<Draft> {
        let planner = ProjectPlanner {
            catalog: &self.catalog,
            history: &history,
            os: machine.os,
            driver: &machine.driver,
            project: &project,
            may_replace: false,
            python: request.existing.as_ref().and_then(|found| found.python.as_ref()),
        };
        let mut spec = planner.spec().ok_or_else(|| Error::internal("no Python"))?;
        let mut nearest = (!spec.is_possible()).then(|| planner.nearest()).flatten();
        if let Some(mut taken) = nearest.take_if(|_| request.may_replace) {
            taken.avoided = spec.obstacles.into_iter().chain(spec.avoided).collect();
            spec = taken;
        }
        Ok(Draft { request, project, spec, nearest, history })
    }

    /// A framework that is only named is a project of one line.
    fn project_of(&self, history: &ReleaseHistory, text: &str) -> Result<Project> {
        let shown = || text.chars().take(60).collect();
        let (name, rest) = text.trim().split_at(
            text.trim().find(['=', '<', '>', '~', '[', '@', '!']).unwrap_or(text.trim().len()),
        );
        let name = name.trim().to_lowercase().replace('_', "-");
        let mut all = self.catalog.frameworks.iter().filter(|rules| !rules.releases.is_empty());
        let rules = all.find(|rules| {
            rules.packages.iter().any(|listed| listed.name == name)
                || rules.module == name
                || rules.known_as.contains(&name)
        });
        let rules = rules.ok_or_else(|| UsageError::UnknownFramework { text: shown() })?;
        let is_a_package = rules.packages.iter().any(|listed| listed.name == name)
            || history.names.stands_on.contains_key(&name);
        let with_gpu = rules.packages.iter().find(|listed| listed.gpu_since.is_some());
        let package = with_gpu.filter(|_| !is_a_package).map_or(&name, |listed| &listed.name);
        // Two numbers mean the last release of that series.
        let range = match rest.trim_start_matches(['=', '@']).trim() {
            number if !rest.starts_with(['=', '@']) || number.is_empty() => {
                rest.trim_matches(['=', '@']).to_owned()
            }
            number if number.matches('.').count() < 2 && !number.contains(['+', '*']) => {
                format!("=={number}.*")
            }
            number => format!("=={number}"),
        };
        let own = parse(&format!("{package}{range}"))
            .ok_or_else(|| UsageError::BadVersion { text: shown() })?;
        let mut project = Project::default();
        project.declared.wants.push(Want { requirement: own, origin: Origin::Index });
        let companions = rules.starts_with.iter().filter_map(|name| parse(name));
        project
            .declared
            .wants
            .extend(companions.map(|requirement| Want { requirement, origin: Origin::Guess }));
        Ok(project)
    }

    /// A new one beside the sets, named for the project or the framework.
    pub fn folder_for(&self, subject: &Subject) -> PathBuf {
        let name = match subject {
            Subject::Project(path) => {
                let path = files::typed(path);
                file_name(path.parent().filter(|_| path.is_file()).unwrap_or(&path)).to_owned()
            }
            Subject::Framework(text) => text
                .trim()
                .to_lowercase()
                .chars()
                .take_while(|c| c.is_ascii_alphanumeric() || *c == '-')
                .collect(),
        };
        let unfinished = self.home.settings().creating.filter(|begun| begun.subject == *subject);
        unfinished.map_or_else(
            || files::free_name(&self.home.default_store().join(format!("{name}-env"))),
            |begun| begun.folder,
        )
    }

    pub fn forget_creation(&self) {
        // The work is done by now, and this is not worth failing it for.
        let _ = self.home.update_settings(|settings| settings.creating = None);
    }
}

impl Draft {
    /// Every index and address that the project names, and that would be asked.
    pub fn addresses(&self) -> Vec<String> {
        let of_wants = self.spec.wants.iter().filter_map(|want| match &want.origin {
            Origin::Address(address) => Some(address),
            _ => None,
        });
        let all = self.spec.places.iter().map(|place| place.address()).chain(of_wants);
        let asked = all.filter(|address| address.scheme() != "file");
        let mut plain: Vec<_> = asked.map(|address| secrets::hide(address.as_str())).collect();
        plain.sort();
        plain.dedup();
        plain
    }

    /// What the existing environment lacks: each requirement, with the version that is there.
    pub fn differences(&self) -> Vec<(String, Option<String>)> {
        let Some(environment) = &self.request.existing else { return Vec::new() };
        let of_frameworks = self
            .spec
            .frameworks
            .iter()
            .filter(|chosen| !asking::has(environment, chosen))
            .map(|chosen| {
                let present = environment.frameworks().find(|found| found.module == chosen.module);
                let version = present.and_then(|found| environment.packages.get(&found.package));
                (format!("{}=={}", chosen.package, chosen.full_version()), version.cloned())
            });
        let of_wants = self.spec.wants.iter().filter_map(|want| {
            let present = environment.packages.get(want.name());
            let is_met = present.is_some_and(|version| allows(&want.requirement, version));
            (!is_met).then(|| (for_pip(&want.requirement), present.cloned()))
        });
        of_frameworks.chain(of_wants).collect()
    }

    /// Where a terminal or Jupyter is to start.
    pub fn workplace(&self) -> Option<&Path> {
        self.project.root.as_deref()
    }
}
