//! The Check screen.

use std::path::PathBuf;

use crate::base::error::{Error, Result};
use crate::base::progress::Event;
use crate::check::report::Report;
use crate::check::stage::{Stage, StageName};
use crate::diagnose::finding::Finding;
use crate::journal::entry::Entry;
use crate::machine::snapshot::Machine;
use crate::machine::survey::Scope;
use crate::ui::gui::command::Page;
use crate::ui::gui::task::{self, Task};
use crate::ui::gui::wizard::Wizard;

#[derive(Default)]
pub struct CheckState {
    pub stages: Vec<Stage>,
    pub running_stage: Option<StageName>,
    pub is_slow: bool,
    pub report: Option<Report>,
    pub error: Option<Error>,
    /// Of the last plan's steps beside the libraries.
    pub failures: Vec<Error>,
    /// What the last repair has put an end to.
    pub mended: Vec<Finding>,
    /// What was changed since the window opened.
    pub entries: Vec<Entry>,
    /// The set to check where there is no environment.
    pub set: Option<PathBuf>,
    /// Of a check by itself. One that follows a change is part of that work.
    pub task: Option<Task<(Report, Machine)>>,
}

impl CheckState {
    pub fn take(&mut self, event: &Event) {
        match event {
            Event::StageStarted { name } => {
                (self.running_stage, self.is_slow) = (Some(*name), false)
            }
            Event::StageSlow { .. } => self.is_slow = true,
            Event::StageFinished { stage } => {
                self.stages.push(stage.clone());
                (self.running_stage, self.is_slow) = (None, false);
            }
            _ => {}
        }
    }

    pub fn begin(&mut self) {
        (self.stages, self.failures, self.report, self.error) = Default::default();
    }

    pub fn fail(&mut self, error: Error) {
        (self.error, self.running_stage) = (Some(error), None);
    }
}

impl Wizard {
    pub fn start_check(&mut self) {
        let python = self.survey.environment().map(|found| found.location().to_owned());
        let set = self.check.set.clone();
        self.record_pasted();
        self.check.begin();
        self.check.task = self.start(move |engine, progress| {
            let machine =
                engine.look(python.as_deref().map_or(Scope::NoPython, Scope::Only), progress)?;
            Ok((engine.check_of(&machine, set.as_deref(), progress)?, machine))
        });
        self.route.page = Page::Check;
    }

    pub fn collect_check(&mut self) -> Result<()> {
        let mut running = self.check.task.take();
        let ended = task::poll(&mut running, |event| self.check.take(&event));
        self.check.task = running;
        match ended {
            Some(Ok((report, fresh))) => {
                self.check.report = Some(report);
                self.refresh(fresh);
            }
            Some(Err(error)) => self.check.fail(error),
            None => {}
        }
        Ok(())
    }
}
