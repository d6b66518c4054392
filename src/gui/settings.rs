//! The wizard's state and commands for the settings, the kept copy, and removing everything.

use std::path::PathBuf;

use super::overlay::Overlay;
use super::task::{self, Task};
use super::theme;
use super::wizard::Wizard;
use crate::error::{Error, Result};
use crate::install::journal;
use crate::install::keep::Kept;
use crate::settings::{Appearance, Settings};

#[derive(Clone, Debug)]
pub enum SettingsCommand {
    Appear(Appearance),
    Keep,
    AskToUninstall,
    Uninstall { force: bool },
}

#[derive(Default)]
pub struct SettingsState {
    pub saved: Settings,
    pub kept: Option<Kept>,
    pub keeping: Option<Task<Kept>>,
    pub uninstalling: Option<Task<Vec<PathBuf>>>,
}

impl Wizard {
    /// The choice holds for this run even where it cannot be saved.
    pub(super) fn save(&mut self, change: impl Fn(&mut Settings)) -> Result<()> {
        change(&mut self.settings.saved);
        self.job.home.update_settings(change)
    }

    pub(super) fn apply_settings(&mut self, command: SettingsCommand) -> Result<()> {
        match command {
            SettingsCommand::Appear(appearance) => {
                theme::appear(&self.context, appearance);
                self.save(|settings| settings.appearance = appearance)?;
            }
            SettingsCommand::Keep => {
                self.settings.keeping = self.start(|job, _| Kept::make(&job.home, &job.program));
            }
            SettingsCommand::AskToUninstall => {
                let changes = self.text.changes_in_effect(&journal::entries(&self.job.home));
                self.overlay = Some(Overlay::Uninstall { changes });
            }
            SettingsCommand::Uninstall { force } => {
                self.overlay = None;
                self.settings.uninstalling =
                    self.start(move |job, progress| job.uninstall(force, progress));
            }
        }
        Ok(())
    }

    pub(super) fn collect_settings_outcomes(&mut self) -> Result<()> {
        if let Some(kept) = task::poll(&mut self.settings.keeping, drop).transpose()? {
            self.settings.kept = Some(kept);
        }
        match task::poll(&mut self.settings.uninstalling, |event| self.repair.doing = Some(event)) {
            Some(Ok(left)) => self.overlay = Some(Overlay::Farewell(self.text.uninstalled(&left))),
            Some(Err(error @ (Error::ChangedSince { .. } | Error::SetInUse { .. }))) => {
                let force =
                    super::command::Command::Settings(SettingsCommand::Uninstall { force: true });
                self.overlay = Some(Overlay::Overwrite { error, force });
            }
            Some(Err(error)) => return Err(error),
            None => {}
        }
        Ok(())
    }
}
