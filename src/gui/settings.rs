//! The wizard's state and commands for the settings, the kept copy, and removing everything.

use std::path::PathBuf;

use super::overlay::Overlay;
use super::task::{self, Task};
use super::theme;
use super::wizard::Wizard;
use crate::error::{Error, Result, shown};
use crate::fetch::{Cache, Network};
use crate::install::journal;
use crate::install::keep::Kept;
use crate::settings::{Appearance, Settings};

#[derive(Clone, Debug)]
pub enum SettingsCommand {
    Appear(Appearance),
    /// A name and a value, as the `settings` command takes them.
    Set(String, String),
    FreeCache,
    Keep,
    AskToUninstall,
    Uninstall {
        force: bool,
    },
}

#[derive(Default)]
pub struct SettingsState {
    pub saved: Settings,
    /// Each name, with what is typed for it.
    pub fields: Vec<(String, String)>,
    pub cache_bytes: u64,
    pub fault: Option<Error>,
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

    pub(super) fn read_settings(&mut self) {
        self.settings.saved.store = Some(self.job.home.default_store());
        self.settings.fields = self.settings.saved.typed(&self.job.catalog);
        self.settings.fault = self.job.home.settings_fault();
        self.settings.cache_bytes = Cache { folder: self.job.home.cache() }.bytes();
    }

    pub(super) fn apply_settings(&mut self, command: SettingsCommand) -> Result<()> {
        match command {
            SettingsCommand::Appear(appearance) => {
                theme::appear(&self.context, appearance);
                self.save(|settings| settings.appearance = appearance)?;
            }
            SettingsCommand::Set(name, value) => {
                let catalog = self.job.catalog.clone();
                self.settings.saved.clone().set(&catalog, &name, &value)?;
                self.save(|settings| _ = settings.set(&catalog, &name, &value))?;
                let (network, saved) =
                    (&mut self.job.sources.network, self.settings.saved.network());
                *network = Network { mirror: network.mirror.take(), ..saved };
                if name == "store" {
                    self.fields.store = shown(&self.job.home.default_store());
                    // It may hold sets already.
                    self.change(None, |_, _| Ok(None));
                }
                self.read_settings();
            }
            SettingsCommand::FreeCache => {
                let _lock = self.job.home.lock()?;
                Cache { folder: self.job.home.cache() }.empty()?;
                self.read_settings();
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
