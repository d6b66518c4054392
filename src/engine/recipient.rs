//! The machine that a bundle is for, and what it needs.

use std::path::Path;

use super::Engine;
use super::build_step;
use super::support::SupportLog;
use crate::base::error::Result;
use crate::base::os::Os;
use crate::base::progress::Progress;
use crate::base::usage::UsageError;
use crate::base::version::Version;
use crate::catalog::component::Component;
use crate::cuda::combination::Combination;
use crate::cuda::need::Need;
use crate::diagnose::finding::{Finding, PythonFinding};
use crate::diagnose::{Diagnosis, diagnose, diagnose_all, needs_in_order};
use crate::framework::builds::BuildOrder;
use crate::machine::environment::Environment;
use crate::machine::snapshot::Machine;
use crate::repair::builds::Builds;

#[derive(Clone, Debug)]
pub struct Recipient {
    pub machine: Machine,
    pub need: Need,
    /// Of frameworks in the same environment that need a set of their own.
    pub further: Vec<Need>,
    pub environment: Option<Environment>,
    /// Requirements, each to be fetched for every one of `pythons`.
    pub packages: Vec<String>,
    pub pythons: Vec<Version>,
    /// The build of a framework that it needs in place of its own.
    pub build: Option<BuildOrder>,
}

impl Recipient {
    /// The components whose licences the person accepts.
    pub fn taken(&self, combination: &Combination) -> Vec<Component> {
        let brought = self.build.iter().flat_map(|_| [Component::Cudart, Component::Cudnn]);
        combination.taken().into_iter().chain(brought).collect()
    }
}

impl Engine {
    /// `Err` inside where that machine's framework can use no GPU.
    pub fn recipient_of_log(&self, log: &SupportLog) -> Result<Result<Recipient, Finding>> {
        let machine = log.machine.as_ref().ok_or(UsageError::NothingToBundle)?;
        let (environment, diagnosis) =
            diagnose_all(&self.catalog, machine, log.chosen).swap_remove(0);
        let environment = environment.ok_or(UsageError::NothingToBundle)?;
        let (build, environment) = self.with_its_build(machine, environment, &diagnosis);
        let (environment, diagnosis) =
            (&environment, diagnose(&self.catalog, machine, Some(&environment)));
        let mut needs = needs_in_order(&self.catalog, machine, environment, &diagnosis).into_iter();
        let (need, _) = needs.next().ok_or(UsageError::NothingToBundle)?;
        let wanted = |finding| match finding {
            Finding::Python(
                PythonFinding::PackageConflict { requirement, .. }
                | PythonFinding::PackageAbsent { requirement, .. },
            ) => Some(requirement),
            _ => None,
        };
        let mut packages: Vec<_> = diagnosis.findings.into_iter().filter_map(wanted).collect();
        for found in environment.frameworks().filter(|found| !found.rivals.is_empty()) {
            let exact =
                |name: &String| Some(format!("{name}=={}", environment.packages.get(name)?));
            packages.extend(exact(&found.package));
        }
        Ok(need.map(|need| Recipient {
            further: needs.filter(|(_, lacks)| *lacks).flat_map(|(need, _)| need).collect(),
            machine: machine.clone(),
            need,
            environment: Some(environment.clone()),
            packages,
            build,
            pythons: environment.python.iter().map(Version::series).collect(),
        }))
    }

    /// The order for a build that mends the environment, if it needs one, and the environment after that.
    fn with_its_build(
        &self,
        machine: &Machine,
        environment: &Environment,
        diagnosis: &Diagnosis,
    ) -> (Option<BuildOrder>, Environment) {
        let repair = Builds::of(&self.catalog, machine, environment)
            .and_then(|builds| builds.repair(&diagnosis.findings));
        let after = repair.as_ref().and_then(|repair| build_step::after(repair, environment));
        (
            repair.and_then(|repair| Some(*repair.packages?.order.build?)),
            after.unwrap_or_else(|| environment.clone()),
        )
    }

    /// Nothing is known of its packages, so it gets all that are known to break this framework.
    fn recipient_of_need(&self, need: Need) -> Recipient {
        let range = need.python.iter().flat_map(|(oldest, newest)| oldest.minor()..=newest.minor());
        Recipient {
            machine: Machine::elsewhere(need.os, self.stand_in.describe()),
            environment: None,
            build: None,
            further: Vec::new(),
            packages: need.safe_packages.clone(),
            pythons: range.map(|minor| Version::new(&[3, minor])).collect(),
            need,
        }
    }

    pub fn recipient_of_requirement(
        &self,
        os: Os,
        requirement: &str,
    ) -> Result<Result<Recipient, Finding>> {
        let need =
            Need::of_requirement_on(&self.catalog, os, &self.stand_in.describe(), requirement)?;
        Ok(need.map(|need| self.recipient_of_need(need)))
    }

    pub fn recipient_of_release(
        &self,
        os: Os,
        cuda: &Version,
        cudnn: Option<&Version>,
    ) -> Result<Recipient> {
        Ok(self.recipient_of_need(Need::of_release(&self.catalog, os, cuda, cudnn)?))
    }

    /// An environment here stands for its twin there, which has none of this machine's libraries.
    pub fn recipient_of_twin(
        &self,
        python: Option<&Path>,
        progress: &Progress,
    ) -> Result<Result<Recipient, Finding>> {
        let machine = self.look_at(python, progress)?;
        let chosen = self.chosen(&machine, python.is_some()).ok().flatten();
        let environment = chosen.ok_or(UsageError::NothingToBundle)?;
        let (build, environment) = self.with_its_build(
            &machine,
            environment,
            &diagnose(&self.catalog, &machine, Some(environment)),
        );
        let environment = &environment;
        let mut needs = Need::of_environment(&self.catalog, &machine, environment);
        needs.sort_by_key(Result::is_err);
        let mut needs = needs.into_iter();
        let need = needs.next().ok_or(UsageError::NothingToBundle)?;
        let further = needs.flatten().filter(|need| !need.brings_own).collect();
        let python =
            environment.python.as_ref().map(|version| (version.series(), version.series()));
        Ok(need.map(|need| Recipient {
            further,
            build,
            ..self.recipient_of_need(Need { python, ..need })
        }))
    }
}
