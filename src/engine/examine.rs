//! What is wrong with a machine, here or in a support log, and what an error log means.

use std::io::Read;
use std::path::Path;

use super::Engine;
use super::support::{Activity, PastWork, Pasted, SupportLog};
use crate::base::error::{Result, shown};
use crate::base::progress::Progress;
use crate::base::usage::UsageError;
use crate::check::stage::Stage;
use crate::diagnose::explain::{Explanation, Lead, explain};
use crate::diagnose::log;
use crate::diagnose::{Diagnosis, diagnose_all};
use crate::machine::environment::Environment;
use crate::machine::snapshot::Machine;
use crate::machine::subjects::likeliest;

/// A machine, the findings of each environment that counts, and how the last work on it ended.
pub struct Examination {
    pub machine: Machine,
    /// Without an environment where the machine has none.
    pub subjects: Vec<(Option<Environment>, Diagnosis)>,
    pub past: PastWork,
    /// From a support log.
    pub is_replay: bool,
}

impl Examination {
    /// Here and now, a failure may have passed: a GPU that was full may be free again.
    pub fn is_well(&self) -> bool {
        let has_no_finding = self.subjects.iter().all(|(_, found)| found.findings.is_empty());
        has_no_finding && !(self.is_replay && self.past.has_failed())
    }

    /// Whether the last attempt with an environment failed, whatever its files show.
    pub fn has_failed(&self, environment: Option<&Environment>) -> bool {
        Stage::first_failure(self.past.stages_of(&self.machine, environment)).is_some()
            || self.is_replay && self.past.has_failed()
    }
}

impl Engine {
    pub fn examine(&self, python: Option<&Path>, progress: &Progress) -> Result<Examination> {
        let machine = self.look_at(python, progress)?;
        let past = self.past_work(&machine, python.and(machine.environments.first()));
        Ok(self.examination(machine, python.map(|_| 0), past, false))
    }

    /// `None` for a log that was saved before the first look had ended.
    pub fn replay(&self, log: &SupportLog) -> Option<Examination> {
        Some(self.examination(log.machine.clone()?, log.chosen, log.outcome.clone(), true))
    }

    fn examination(
        &self,
        machine: Machine,
        chosen: Option<usize>,
        past: PastWork,
        is_replay: bool,
    ) -> Examination {
        let all = diagnose_all(&self.catalog, &machine, chosen).into_iter();
        let subjects =
            all.map(|(environment, diagnosis)| (environment.cloned(), diagnosis)).collect();
        Examination { machine, subjects, past, is_replay }
    }

    pub fn past_work(&self, machine: &Machine, chosen: Option<&Environment>) -> PastWork {
        PastWork::read(&Activity::new(&self.home).recent()).narrowed(&self.catalog, machine, chosen)
    }

    /// The named environment; else the active one, or the only one, that has a framework.
    pub fn chosen<'a>(
        &self,
        machine: &'a Machine,
        is_named: bool,
    ) -> Result<Option<&'a Environment>> {
        if is_named {
            return Ok(machine.environments.first());
        }
        match &self.likeliest(machine)[..] {
            several @ [_, _, ..] => {
                let paths = several.iter().map(|found| shown(&found.root)).collect();
                Err(UsageError::SeveralEnvironments { paths }.into())
            }
            one_or_none => Ok(one_or_none.first().copied()),
        }
    }

    pub fn likeliest<'a>(&self, machine: &'a Machine) -> Vec<&'a Environment> {
        let active = ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().find_map(std::env::var_os);
        likeliest(&self.catalog, machine, active.as_deref().map(Path::new))
    }

    /// With what the support log is to get of it. `origin` names it in an error.
    pub fn explain(
        &self,
        mut source: impl Read,
        origin: &Path,
    ) -> Result<(Explanation, Option<Pasted>)> {
        let (mut head, unreadable) = (Vec::new(), |error| log::unreadable(origin, &error));
        source.by_ref().take(log::HEAD).read_to_end(&mut head).map_err(unreadable)?;
        if let Some(kind) = log::not_text(&head) {
            return Ok((Explanation::of_unreadable(kind), None));
        }
        let text = log::read(head.as_slice().chain(source)).map_err(unreadable)?;
        let explanation = explain(&self.catalog, &text)?;
        let pasted = Pasted::of(&text, &explanation);
        Ok((explanation, pasted))
    }

    /// The environment that a log's program ran in, if it is on this machine.
    pub fn environment_of(&self, explanation: &Explanation) -> Option<Environment> {
        log::places::environment(&self.catalog, &explanation.places)
    }

    /// Examines that environment. Where the log names none here, it may be another machine's.
    pub fn follow(&self, explanation: &Explanation, progress: &Progress) -> Result<Option<Lead>> {
        let Some(named) = self.environment_of(explanation) else { return Ok(None) };
        let machine = self.look_at(Some(named.location()), progress)?;
        let lead = |environment| Lead::new(&self.catalog, &machine, environment, explanation);
        Ok(machine.environments.first().map(lead))
    }

    pub fn support_log(&self, python: Option<&Path>, progress: &Progress) -> Result<SupportLog> {
        let mut machine = self.look_at(python, progress)?;
        // The environment that was checked last may be one that only its name leads to.
        let checks = PastWork::read(&Activity::new(&self.home).recent()).checks;
        let unlisted = checks.first().map(|check| &check.subject).filter(|subject| {
            python.is_none() && !machine.environments.iter().any(|e| subject.is_of(&machine, e))
        });
        let named = unlisted
            .and_then(|subject| self.look_at(Some(subject.environment.as_ref()?), progress).ok());
        machine.environments.extend(named.into_iter().flat_map(|named| named.environments));
        SupportLog::collect(&self.catalog, &self.home, Some(&machine), python.map(|_| 0), None)
    }
}
