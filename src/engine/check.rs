//! What is checked, and running the check.

use std::path::Path;

use super::Engine;
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::check::report::Report;
use crate::check::{Check, Subject};
use crate::cuda::sets;
use crate::machine::snapshot::Machine;
use crate::machine::survey::Scope;

impl Engine {
    /// The named set or environment; else the likeliest environment, the newest set, or the driver alone.
    pub fn check(
        &self,
        python: Option<&Path>,
        set: Option<&str>,
        progress: &Progress,
    ) -> Result<Report> {
        let named = set.map(|name| sets::find(&self.home, name)).transpose()?;
        let machine = match named {
            Some(_) => self.look(Scope::NoPython, progress)?,
            None => self.look_at(python, progress)?,
        };
        let set = named.or_else(|| sets::installed(&self.home).pop());
        let subject = match self.chosen(&machine, python.is_some())? {
            Some(environment) => Subject::Environment(environment),
            None => set.as_ref().map_or(Subject::DriverAlone, Subject::Set),
        };
        self.run_check(&machine, subject, progress)
    }

    /// A snapshot's one environment, or else a set.
    pub fn check_of(
        &self,
        machine: &Machine,
        set: Option<&Path>,
        progress: &Progress,
    ) -> Result<Report> {
        let set = set.and_then(sets::open);
        let subject = machine
            .environments
            .first()
            .map(Subject::Environment)
            .or(set.as_ref().map(Subject::Set));
        self.run_check(machine, subject.unwrap_or(Subject::DriverAlone), progress)
    }

    fn run_check(
        &self,
        machine: &Machine,
        subject: Subject,
        progress: &Progress,
    ) -> Result<Report> {
        let (catalog, program) = (&*self.catalog, self.program.as_path());
        Check { catalog, machine, subject, program, time_limit: self.time_limit, progress }.run()
    }
}
