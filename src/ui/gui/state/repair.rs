//! What the Repair screen has beside the proposal: a new environment.

use std::path::PathBuf;

use super::change::Changed;
use crate::base::error::Result;
use crate::repair::kind::{Repair, Topic};
use crate::ui::gui::command::{Choice, Page};
use crate::ui::gui::wizard::Wizard;

#[derive(Clone, Debug)]
pub enum RepairCommand {
    Jupyter(bool),
    ListPackages,
    Create,
    /// Says yes to another release of the framework, and shows that plan.
    OtherRelease,
    /// Shows the plan for the environment at this index, whose mended build was replaced.
    Again(usize),
}

#[derive(Default)]
pub struct RepairState {
    /// For someone who has no environment that can use a GPU.
    pub new_environment: Option<Result<Repair>>,
    /// Whether it has been asked which packages that needs.
    pub is_planned: bool,
    pub jupyter: bool,
    /// The interpreter of an environment that was made here.
    pub created: Option<PathBuf>,
}

impl Wizard {
    pub fn enter_repair(&mut self) {
        self.propose();
        let (Some(machine), chosen) = (&self.survey.machine, self.survey.environment()) else {
            return;
        };
        let is_stuck = chosen.is_none_or(|found| found.framework.is_none())
            || self
                .matching
                .proposal
                .as_ref()
                .is_some_and(|proposal| proposal.wants_another_framework);
        self.repair.new_environment =
            is_stuck.then(|| self.engine.new_environment(machine, None, self.repair.jupyter));
        self.repair.is_planned = false;
    }

    pub fn apply_repair(&mut self, command: RepairCommand) {
        match (command, self.repair.new_environment.clone()) {
            (RepairCommand::Jupyter(wanted), _) => {
                self.repair.jupyter = wanted;
                self.enter_repair();
            }
            (RepairCommand::OtherRelease, _) => {
                self.matching.options.toggled.push(Topic::ReplaceFramework);
                self.go(Page::Match);
            }
            (RepairCommand::Again(index), _) => {
                self.choose(Some(Choice::Environment(index)));
                self.route.is_repairing = true;
                self.go(Page::Match);
            }
            (RepairCommand::Create, Some(Ok(repair))) => self.change(move |engine, progress| {
                engine
                    .create(&repair, progress)
                    .map(|(made, entry)| Changed::Created(Box::new(made), entry))
            }),
            (RepairCommand::ListPackages, Some(Ok(repair))) => {
                let Some(machine) = self.survey.machine.clone() else { return };
                self.change(move |engine, progress| {
                    engine
                        .with_packages(&machine, repair, progress)
                        .map(|repair| Changed::Planned(Box::new(repair)))
                });
            }
            (RepairCommand::Create | RepairCommand::ListPackages, _) => {}
        }
    }

    pub fn show_planned(&mut self, repair: Repair) {
        let has_failed = repair.packages.iter().any(|work| matches!(work.plan, Some(Err(_))));
        (self.repair.is_planned, self.repair.new_environment) = (!has_failed, Some(Ok(repair)));
    }
}
