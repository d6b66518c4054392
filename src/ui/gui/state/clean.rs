//! The Clean up screen.

use super::change::Changed;
use super::toggle;
use crate::base::error::Result;
use crate::engine::Engine;
use crate::repair::clean::Cleaning;
use crate::ui::gui::task::{self, Task};
use crate::ui::gui::wizard::Wizard;

#[derive(Clone, Debug)]
pub enum CleanCommand {
    Tick(String),
    Do,
}

#[derive(Default)]
pub struct CleanState {
    pub cleaning: Option<Cleaning>,
    pub ticked: Vec<String>,
    measuring: Option<Task<Cleaning>>,
}

impl Wizard {
    pub fn enter_clean(&mut self) {
        self.clean =
            CleanState { measuring: self.start(Engine::cleaning), ..CleanState::default() };
    }

    pub fn apply_clean(&mut self, command: CleanCommand) {
        match command {
            CleanCommand::Tick(name) => toggle(&mut self.clean.ticked, name),
            CleanCommand::Do => {
                let offers = self.clean.cleaning.iter().flat_map(|cleaning| &cleaning.offers);
                let names = offers.map(|(name, _)| name.clone());
                let names: Vec<_> = names.filter(|name| self.clean.ticked.contains(name)).collect();
                self.change(move |engine, progress| {
                    let entry = engine.clean(&names, progress)?;
                    Ok(Changed::Cleaned(entry, engine.kept_by_cleaning(&names)))
                });
            }
        }
    }

    pub fn collect_clean(&mut self) -> Result<()> {
        if let Some(cleaning) = task::poll(&mut self.clean.measuring, drop).transpose()? {
            self.clean.cleaning = Some(cleaning);
        }
        Ok(())
    }
}
