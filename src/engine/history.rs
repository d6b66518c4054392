//! What cudafit has done, and the way back.

use std::cell::OnceCell;
use std::path::PathBuf;

use super::Engine;
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::base::usage::UsageError;
use crate::cuda::set::InstalledSet;
use crate::journal::Journal;
use crate::journal::entry::Entry;
use crate::journal::history;
use crate::journal::locate::{environments_near, root_of};
use crate::machine::environment::Environment;
use crate::store;
use crate::store::connect;

/// The folders in which an entry's swaps keep old files, each with its size.
pub fn set_aside(entry: &Entry) -> Vec<(PathBuf, u64)> {
    let all = entry.swaps().map(|swap| (swap.folder(), swap.aside_bytes()));
    all.filter(|(_, bytes)| *bytes > 0).collect()
}

/// The environments that one piece of work could find. They are looked for once, if at all.
pub(super) struct EnvironmentSearch<'a> {
    engine: &'a Engine,
    found: OnceCell<Vec<PathBuf>>,
}

impl EnvironmentSearch<'_> {
    pub fn environments(&self) -> &[PathBuf] {
        self.found.get_or_init(|| {
            let entries = history::entries(&self.engine.home);
            // The newest first, since the search is limited.
            let near =
                environments_near(entries.iter().rev().flat_map(Entry::parts).filter_map(root_of));
            let known = Environment::discover(&self.engine.catalog, &self.engine.env);
            let unseen =
                known.into_iter().map(|found| found.root).filter(|root| !near.contains(root));
            unseen.collect::<Vec<_>>().into_iter().chain(near).collect()
        })
    }

    /// The journal, with the present paths of environments that have been moved.
    pub fn entries(&self) -> Vec<Entry> {
        let mut entries = history::entries(&self.engine.home);
        let astray = entries.iter_mut().filter(|entry| entry.astray().next().is_some());
        astray.for_each(|entry| entry.follow_into(self.environments()));
        entries
    }
}

impl Engine {
    /// Takes back the numbered entry, or else the latest that is in effect, once `consent` has seen
    /// it and all that speaks against that. Without `force`, the first of those is the error.
    pub fn undo(
        &self,
        number: Option<u32>,
        force: bool,
        consent: impl FnOnce(&Entry, &[Error]) -> Result<()>,
        progress: &Progress,
    ) -> Result<Option<Entry>> {
        let (journal, search) = (self.journal(progress)?, self.environment_search());
        let entries = search.entries();
        let is_meant =
            |entry: &&Entry| number.is_none_or(|n| n == entry.id) && entry.can_be_undone();
        let Some(entry) = entries.iter().rev().find(is_meant) else {
            return number
                .map_or(Ok(None), |number| Err(UsageError::UnknownEntry { number }.into()));
        };
        let obstacles = entry.obstacles(&self.env, &entries, || search.environments());
        consent(entry, &obstacles)?;
        if let (Some(first), false) = (obstacles.first(), force) {
            return Err(first.clone());
        }
        self.take_back(&journal, entry, progress).map(Some)
    }

    pub(super) fn environment_search(&self) -> EnvironmentSearch<'_> {
        EnvironmentSearch { engine: self, found: OnceCell::new() }
    }

    pub(super) fn take_back(
        &self,
        journal: &Journal,
        entry: &Entry,
        progress: &Progress,
    ) -> Result<Entry> {
        entry.ensure_not_held()?;
        self.go_back_by_versions(journal, entry, progress)?;
        journal.undo(entry, progress)
    }

    /// Deletes a set, once `consent` has seen who uses it. Returns those, which are unwired.
    pub fn remove(
        &self,
        name: &str,
        consent: impl FnOnce(&[PathBuf]) -> Result<()>,
        progress: &Progress,
    ) -> Result<(InstalledSet, Vec<PathBuf>)> {
        let (set, journal) = (store::find(&self.home, name)?, self.journal(progress)?);
        consent(&journal.sites_using(&set.path))?;
        let unwired = connect::remove(&journal, &set, progress)?;
        Ok((set, unwired))
    }
}
