//! Takes away all that cudafit ever did, and then its own folder.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::Serialize;

use super::{Engine, space};
use crate::base::error::Result;
use crate::base::files;
use crate::base::progress::Progress;
use crate::engine::history::set_aside;
use crate::home::keep::Kept;
use crate::journal::entry::Entry;
use crate::journal::step::Step;
use crate::net::Cache;
use crate::store;
use crate::store::connect;

#[derive(Default, Serialize)]
pub struct Farewell {
    /// Files and folders that are not ours to delete.
    pub left: Vec<PathBuf>,
    /// Environments that were changed, and have been deleted or moved out of sight since.
    pub not_found: Vec<PathBuf>,
    /// Their entries and libraries are still there, and so is cudafit's own folder.
    pub waits_for_them: bool,
    /// Environments that the person copied from a mended one, with its changes.
    pub copies: Vec<PathBuf>,
}

impl Engine {
    /// Stops at a change that somebody has built on since, unless it is forced. The journal goes
    /// last, so a second try takes up where the first ended.
    pub fn uninstall(&self, force: bool, progress: &Progress) -> Result<Farewell> {
        let (journal, spill) = (self.journal(progress)?, space::spill(&self.home.default_store()));
        let (search, mut farewell) = (self.environment_search(), Farewell::default());
        let (mut entries, mut waiting) = (search.entries(), Vec::<Entry>::new());
        for index in (0..entries.len()).rev() {
            let entry = entries[index].clone();
            if !entry.can_be_undone() {
                continue;
            }
            progress.control.checkpoint()?;
            let astray = entry.astray().next().map(|step| step.path().to_owned());
            // Once its entry is gone, nothing could undo it where it turns up again.
            let must_wait =
                astray.is_some() || waiting.iter().any(|later| uses_a_set_of(later, &entry));
            farewell.not_found.extend(astray.filter(|path| !farewell.not_found.contains(path)));
            if must_wait && !force {
                waiting.push(entry);
                continue;
            }
            if !force
                && let Some(first) =
                    entry.obstacles(&self.env, &entries, || search.environments()).first()
            {
                return Err(first.clone());
            }
            entries[index] = self.take_back(&journal, &entry, progress)?;
        }
        let undone = entries.iter().filter(|entry| waiting.iter().all(|one| one.id != entry.id));
        let has_kept =
            |root: &&PathBuf| entries.iter().flat_map(Entry::kept).any(|one| one.starts_with(root));
        let copies = undone
            .flat_map(|entry| entry.held_by(search.environments()))
            .filter(|root| !has_kept(root));
        farewell.copies = Vec::from_iter(copies.cloned().collect::<BTreeSet<_>>());
        let aside = entries.iter().flat_map(set_aside).map(|(folder, _)| folder);
        farewell.left = aside.chain(entries.iter().flat_map(Entry::kept)).collect();
        if !waiting.is_empty() {
            return Ok(Farewell { waits_for_them: true, ..farewell });
        }

        for set in store::installed(&self.home) {
            connect::remove(&journal, &set, progress)?;
            farewell.left.extend(files::is_there(&set.path).then_some(set.path));
        }
        for folder in [self.home.cache(), spill] {
            Cache { folder }.empty()?;
        }
        // A folder outlives its entry's undo where a later set still stood in it.
        let steps = entries.iter().flat_map(|entry| &entry.steps).map(|record| &record.step);
        let mut folders = steps.rev().filter(|step| matches!(step, Step::Folder { .. }));
        folders.try_for_each(|step| step.revert(&self.cache()))?;
        Kept::remove(&self.home, &self.program)?;
        journal.erase_entries()?;
        farewell.left.splice(0..0, self.home.erase_own_files(journal)?);
        Ok(farewell)
    }
}

fn uses_a_set_of(later: &Entry, earlier: &Entry) -> bool {
    let is_used = |set: &Step| {
        let is_wired = |step: &Step| matches!(step, Step::Wiring { after: Some(wiring), .. } if wiring.uses(set.path()));
        later.parts().any(is_wired)
    };
    earlier.parts().filter(|step| matches!(step, Step::Set { .. })).any(is_used)
}
