//! The History screen.

use std::path::PathBuf;

use super::change::Changed;
use crate::base::error::Error;
use crate::journal::entry::Entry;
use crate::ui::gui::overlay::Overlay;
use crate::ui::gui::wizard::Wizard;

#[derive(Default)]
pub struct HistoryState {
    /// Newest first.
    pub entries: Vec<Listed>,
}

pub struct Listed {
    pub entry: Entry,
    pub can_be_undone: bool,
    pub set_aside: Vec<(PathBuf, u64)>,
    pub kept: Vec<PathBuf>,
}

impl Wizard {
    pub fn enter_history(&mut self) {
        let entries = self.engine.history().into_iter().rev();
        self.history.entries = entries
            .map(|entry| Listed {
                can_be_undone: entry.can_be_undone(),
                set_aside: entry.set_aside(),
                kept: entry.kept(),
                entry,
            })
            .collect();
    }

    pub fn ask_to_undo(&mut self, id: u32) {
        let listed = self.history.entries.iter().find(|listed| listed.entry.id == id);
        let changes = listed.map(|listed| self.text.changes(&listed.entry)).unwrap_or_default();
        self.chrome.overlay = Some(Overlay::Undo { id, changes });
    }

    pub fn undo(&mut self, id: u32, force: bool) {
        self.chrome.overlay = None;
        self.change(move |engine, progress| {
            let mut obstacles = Vec::new();
            let note = |_: &Entry, found: &[Error]| {
                obstacles = found.to_vec();
                Ok(())
            };
            match engine.undo(Some(id), force, note, progress) {
                Err(error) if error.yields_to_force() => Ok(Changed::Held(id, obstacles)),
                outcome => outcome
                    .map(|entry| Changed::Undone(id, entry.iter().flat_map(Entry::kept).collect())),
            }
        });
    }
}
