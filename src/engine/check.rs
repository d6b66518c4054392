//! What is checked, and running the check.

use std::path::Path;

use super::Engine;
use super::watch::{Update, Watch};
use crate::base::error::Result;
use crate::check::report::Report;
use crate::check::{Check, CheckSubject};
use crate::cuda::set;
use crate::machine::snapshot::Machine;
use crate::machine::survey::Coverage;
use crate::store;

impl Engine {
    /// The named set or environment; else the likeliest environment, the newest set, or the driver alone.
    pub fn check(
        &self,
        python: Option<&Path>,
        set: Option<&str>,
        progress: &Watch,
    ) -> Result<Report> {
        let named = set.map(|name| store::find(&self.home, name)).transpose()?;
        let machine = match named {
            Some(_) => self.look(Coverage::NoPython, progress)?,
            None => self.look_at(python, progress)?,
        };
        let set = named.or_else(|| store::installed(&self.home).pop());
        let subject = match self.chosen(&machine, python.is_some())? {
            Some(environment) => CheckSubject::Environment(environment),
            None => set.as_ref().map_or(CheckSubject::DriverAlone, CheckSubject::Set),
        };
        self.run_check(&machine, subject, progress)
    }

    /// A snapshot's one environment, or else a set.
    pub fn check_of(
        &self,
        machine: &Machine,
        set: Option<&Path>,
        progress: &Watch,
    ) -> Result<Report> {
        let set = set.and_then(set::open);
        let subject = machine
            .environments
            .first()
            .map(CheckSubject::Environment)
            .or(set.as_ref().map(CheckSubject::Set));
        self.run_check(machine, subject.unwrap_or(CheckSubject::DriverAlone), progress)
    }

    fn run_check(
        &self,
        machine: &Machine,
        subject: CheckSubject,
        progress: &Watch,
    ) -> Result<Report> {
        let (catalog, program) = (&*self.catalog, self.program.as_path());
        let tell = &|event| progress.update(Update::Check(event));
        Check { catalog, machine, subject, program, time_limit: self.time_limit, progress, tell }
            .run()
    }
}
