//! The wizard's state and commands for the settings, the kept copy, and removing everything.

use std::path::PathBuf;

use super::change::Changed;
use crate::base::error::{Error, Result, shown};
use crate::engine::uninstall::Farewell;
use crate::home::keep::Kept;
use crate::home::settings::{Appearance, Settings};
use crate::journal::error::ChangeError;
use crate::ui::gui::command::Command;
use crate::ui::gui::overlay::Overlay;
use crate::ui::gui::task::Task;
use crate::ui::gui::wizard::Wizard;
use crate::ui::gui::{task, theme};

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
    /// The person has come for a mirror.
    pub shows_mirrors: bool,
    pub saved: Settings,
    /// Each name, with what is typed for it.
    pub fields: Vec<(String, String)>,
    pub cache_bytes: u64,
    pub fault: Option<Error>,
    pub kept: Option<Kept>,
    pub keeping: Option<Task<Kept>>,
    pub uninstalling: Option<Task<Farewell>>,
}

impl Wizard {
    /// The choice holds for this run even where it cannot be saved.
    pub fn save(&mut self, change: impl Fn(&mut Settings)) -> Result<()> {
        change(&mut self.settings.saved);
        self.engine.home.update_settings(change)
    }

    pub fn read_settings(&mut self) {
        self.settings.saved.store = Some(self.engine.home.default_store());
        self.settings.fields = self.settings.saved.typed(&self.engine.catalog);
        self.settings.fault = self.engine.home.settings_fault();
        self.settings.cache_bytes = self.engine.cache().bytes();
    }

    pub fn apply_settings(&mut self, command: SettingsCommand) -> Result<()> {
        match command {
            SettingsCommand::Appear(appearance) => {
                theme::appear(&self.context, appearance);
                self.save(|settings| settings.appearance = appearance)?;
            }
            SettingsCommand::Set(name, value) => {
                self.engine.set(&name, &value)?;
                self.settings.saved = self.engine.home.settings();
                if name == "store" {
                    self.matching.store = shown(&self.engine.home.default_store());
                    // It may hold sets already.
                    self.change(|_, _| Ok(Changed::Made(None)));
                }
                self.read_settings();
            }
            SettingsCommand::FreeCache => {
                self.engine.free_cache()?;
                self.read_settings();
            }
            SettingsCommand::Keep => {
                self.settings.keeping =
                    self.start(|engine, _| Kept::make(&engine.home, &engine.program));
            }
            SettingsCommand::AskToUninstall => {
                let changes = self.text.changes_in_effect(&self.engine.history());
                self.chrome.overlay = Some(Overlay::Uninstall { changes });
            }
            SettingsCommand::Uninstall { force } => {
                self.chrome.overlay = None;
                self.settings.uninstalling =
                    self.start(move |engine, progress| engine.uninstall(force, progress));
            }
        }
        Ok(())
    }

    pub fn collect_settings_outcomes(&mut self) -> Result<()> {
        if let Some(kept) = task::poll(&mut self.settings.keeping, drop).transpose()? {
            self.settings.kept = Some(kept);
        }
        match task::poll(&mut self.settings.uninstalling, |event| self.change.doing = Some(event)) {
            Some(Ok(farewell)) if farewell.waits_for_them => {
                let force = Command::Settings(SettingsCommand::Uninstall { force: true });
                let astray =
                    |path: &PathBuf| ChangeError::TargetNotFound { path: shown(path) }.into();
                let obstacles = farewell.not_found.iter().map(astray).collect();
                self.chrome.overlay = Some(Overlay::Overwrite { obstacles, force });
            }
            Some(Ok(left)) => {
                self.chrome.overlay = Some(Overlay::Farewell(self.text.uninstalled(&left)))
            }
            Some(Err(error)) if error.yields_to_force() => {
                let force = Command::Settings(SettingsCommand::Uninstall { force: true });
                self.chrome.overlay = Some(Overlay::Overwrite { obstacles: vec![error], force });
            }
            Some(Err(error)) => return Err(error),
            None => {}
        }
        Ok(())
    }
}
