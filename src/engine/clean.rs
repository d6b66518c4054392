//! What earlier installations have left, and its removal.

use std::path::PathBuf;

use super::Engine;
use crate::base::error::{Result, shown};
use crate::base::progress::Progress;
use crate::cuda::clutter::Clutter;
use crate::journal::entry::{Action, Entry};
use crate::machine::survey::Coverage;
use crate::net::Cache;
use crate::repair::clean::Cleaning;
use crate::repair::kind::{Repair, RepairKind};

impl Engine {
    pub fn cleaning(&self, progress: &Progress) -> Result<Cleaning> {
        let machine = self.look(Coverage::All, progress)?;
        let mut cleaning = Cleaning::new(&self.catalog, &machine, &self.clutter(progress)?);
        for entry in self.history() {
            let aside = entry.set_aside();
            let Some((folder, _)) = aside.first() else { continue };
            let aside_bytes = aside.iter().map(|(_, bytes)| bytes).sum();
            let kind = RepairKind::FreeAside { number: entry.id, path: shown(folder), aside_bytes };
            cleaning.offers.push((aside_item(&entry), Repair::without_steps(kind)));
        }
        Ok(cleaning)
    }

    /// Each is planned afresh, since the one before may have changed PATH.
    pub fn clean(&self, names: &[String], progress: &Progress) -> Result<Option<Entry>> {
        let journal = self.journal(progress)?;
        // These free space, so they need none for a record.
        let entries = self.history();
        entries
            .iter()
            .filter(|entry| names.contains(&aside_item(entry)))
            .try_for_each(|entry| journal.free(entry))?;
        journal.transact(Action::Clean, progress, |transaction| {
            for name in names {
                let machine = self.look(Coverage::NoPython, progress)?;
                let offers =
                    Cleaning::new(&self.catalog, &machine, &self.clutter(progress)?).offers;
                for (_, repair) in offers.iter().filter(|(offered, _)| offered == name) {
                    match repair.kind {
                        RepairKind::FreeDownloads { .. } => self.cache().empty()?,
                        _ => self.repair_within(transaction, repair, progress)?,
                    }
                }
            }
            Ok(())
        })
    }

    /// The folders with the person's own files that lay among the old packages of these items.
    pub fn kept_by_cleaning(&self, names: &[String]) -> Vec<PathBuf> {
        let entries = self.history().into_iter().filter(|entry| names.contains(&aside_item(entry)));
        entries.flat_map(|entry| entry.kept()).collect()
    }

    fn clutter(&self, progress: &Progress) -> Result<Clutter> {
        Clutter::look(self.cache().bytes(), &progress.control)
    }

    pub fn cache(&self) -> Cache {
        Cache { folder: self.home.cache() }
    }

    pub fn free_cache(&self) -> Result<()> {
        let _lock = self.home.lock()?;
        self.cache().empty()
    }
}

fn aside_item(entry: &Entry) -> String {
    format!("aside-{}", entry.id)
}
