//! The renames of a swap, forwards and backwards.
//!
//! The swap's folder itself shows how far they have come, so the way back can start from any moment,
//! and can be cut short and started again. It writes nothing, so it works on a full disk.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::Swap;
use super::old_files;
use super::record::{SwapRecord, waiting};
use crate::base::erase::{
    Proof, erase, erase_bytecode, erase_if_empty, erase_stamped, prune, source_of,
};
use crate::base::error::Error;
use crate::base::error::{At, Result};
use crate::base::files;
use crate::base::files::is_there;
use crate::base::system;
use crate::python::owned::{Scheme, SitePackages};
use crate::python::package::Package;

pub const RECORD: &str = "swap.json";
/// The record's name once the old files are being deleted.
const FREED: &str = "freed.json";
/// The new files, while they are not in place.
pub const NEW: &str = "n";
/// That folder's name once an undo has got all of them back.
const SPENT: &str = "s";
pub const OLD: &str = "o";
/// The person's own files that an undo had to move, or that lay among the old ones.
const KEPT: &str = "kept";

impl Swap {
    pub fn apply(&self) -> Result<()> {
        files::rename(&self.staging(), &self.folder())?;
        let (record, prefix) = (self.record()?, self.prefix());
        for (number, root) in record.outgoing.iter().enumerate() {
            move_out(&prefix.join(root), &self.slot(OLD, number))?;
        }
        let mut incoming = record.incoming.iter().enumerate();
        incoming.try_for_each(|(number, root)| {
            files::rename(&self.slot(NEW, number), &prefix.join(root))
        })
    }

    pub fn is_in_effect(&self) -> bool {
        self.folder().join(RECORD).exists()
    }

    /// When its files were ready. `None` unless it is in effect.
    pub fn time(&self) -> Option<SystemTime> {
        self.folder().join(RECORD).metadata().and_then(|found| found.modified()).ok()
    }

    /// The packages that something else has changed since. Files that were only added don't count.
    pub fn changed_since(&self) -> Vec<String> {
        let (Ok(record), prefix, new) = (self.record(), self.prefix(), self.folder().join(NEW))
        else {
            return Vec::new();
        };
        let is_in: Vec<_> = (0..record.incoming.len())
            .map(|number| new.exists() && !is_there(&self.slot(NEW, number)))
            .collect();
        let slot_of = waiting(&new, &record.incoming);
        let is_placed = |path: &Path| slot_of(path).is_some_and(|(number, _)| is_in[number]);
        let altered = record
            .new_files
            .iter()
            .filter(|(file, new)| is_placed(file) && !new.stamp.fits(&prefix.join(file)));
        let mut names: BTreeSet<_> = altered.map(|(_, new)| new.package.clone()).collect();
        let is_taken = |(number, root): (usize, &PathBuf)| {
            is_there(&self.slot(OLD, number))
                && is_there(&prefix.join(root))
                && !is_placed(root)
                && !is_compiled(root)
        };
        names.extend(
            self.later_releases(&record, &SitePackages::read(&self.site))
                .map(|one| one.name.clone()),
        );
        if names.is_empty() && record.outgoing.iter().enumerate().any(is_taken) {
            names.extend(self.changes.iter().map(|change| change.name.clone()));
        }
        names.into_iter().collect()
    }

    pub fn ensure_not_held(&self) -> Result<()> {
        if !cfg!(windows) {
            return Ok(());
        }
        let (record, prefix) = (self.record().unwrap_or_default(), self.prefix());
        let all = record.incoming.iter().flat_map(|root| files::all_below(&prefix.join(root)));
        ensure_free(&all.collect::<Vec<_>>())
    }

    pub fn revert(&self) -> Result<()> {
        let folder = self.folder();
        if self.is_in_effect() {
            let record = self.record()?;
            if folder.join(NEW).exists() {
                self.take_out(&record)?;
                files::rename(&folder.join(NEW), &folder.join(SPENT))?;
            }
            self.put_back(&record)?;
            self.delete_spent(&record)?;
            erase(&folder.join(RECORD), Proof::Record)?;
        }
        self.tidy();
        Ok(())
    }

    pub fn aside_bytes(&self) -> u64 {
        files::bytes_in(&files::all_below(&self.folder().join(OLD)))
    }

    /// These files are the person's own, so only the person deletes them.
    pub fn kept(&self) -> Option<PathBuf> {
        Some(self.folder().join(KEPT)).filter(|folder| is_there(folder))
    }

    /// Deletes the old packages for good. What is the person's own among them is kept.
    pub fn free(&self) -> Result<()> {
        let (folder, old) = (self.folder(), self.folder().join(OLD));
        if self.is_in_effect() {
            // First, so that half of them can never come back.
            files::rename(&folder.join(RECORD), &folder.join(FREED))?;
        }
        if folder.join(FREED).exists() {
            let record = SwapRecord::read(&folder.join(FREED))?;
            old_files::delete(&self.prefix(), &record, &old, |from, file| self.keep(from, file))?;
            erase(&folder.join(FREED), Proof::Record)?;
        }
        self.tidy();
        Ok(())
    }

    fn take_out(&self, record: &SwapRecord) -> Result<()> {
        let prefix = self.prefix();
        if (0..record.outgoing.len()).all(|number| is_there(&self.slot(OLD, number))) {
            self.keep_later_releases(record)?;
        }
        for (number, root) in record.incoming.iter().enumerate().rev() {
            let (slot, path) = (self.slot(NEW, number), prefix.join(root));
            if !is_there(&slot) && is_there(&path) {
                erase_bytecode(std::slice::from_ref(&path))?;
                move_out(&path, &slot)?;
            }
        }
        Ok(())
    }

    /// Another release that the person has installed since would be mixed with the old one.
    fn keep_later_releases(&self, record: &SwapRecord) -> Result<()> {
        let (prefix, installed) = (self.prefix(), SitePackages::read(&self.site));
        let relative = |path: &Path| path.strip_prefix(&prefix).unwrap_or(path).to_owned();
        for package in self.later_releases(record, &installed) {
            let mut owned = installed.owned_by(package).unwrap_or_default().files;
            owned.sort_by_key(|file| {
                (file.starts_with(&package.metadata), file.ends_with("RECORD"))
            });
            owned.iter().try_for_each(|file| self.keep(file, &relative(file)))?;
            prune(&self.site, &owned);
        }
        Ok(())
    }

    /// Installed packages of these names that are neither the new ones nor old ones that never moved.
    fn later_releases<'a>(
        &'a self,
        record: &'a SwapRecord,
        installed: &'a SitePackages,
    ) -> impl Iterator<Item = &'a Package> {
        let present = self.changes.iter().flat_map(|change| installed.named(&change.name));
        present.filter(|package| {
            let Ok(metadata) = package.metadata.strip_prefix(self.prefix()) else { return false };
            let has_stayed = |(number, root): (usize, &PathBuf)| {
                (metadata.starts_with(root) || root.starts_with(metadata))
                    && !is_there(&self.slot(OLD, number))
            };
            // A folder that only the person's own file has kept in being is no package.
            package.listed().is_some()
                && !record.new_files.contains_key(&metadata.join("RECORD"))
                && !record.outgoing.iter().enumerate().any(has_stayed)
        })
    }

    fn put_back(&self, record: &SwapRecord) -> Result<()> {
        let prefix = self.prefix();
        for (number, root) in record.outgoing.iter().enumerate().rev() {
            let (slot, path) = (self.slot(OLD, number), prefix.join(root));
            if is_there(&slot) {
                if is_there(&path) && is_compiled(root) {
                    self.drop_compiled(record, &path)?;
                }
                if is_there(&path) {
                    self.keep(&path, root)?;
                }
                move_to(&slot, &path)?;
            }
        }
        Ok(())
    }

    /// Python has compiled the new files into a place that the old compiled ones had.
    fn drop_compiled(&self, record: &SwapRecord, path: &Path) -> Result<()> {
        let (prefix, compiled) = (self.prefix(), files::all_below(path));
        let is_a_packages = |source: &PathBuf| {
            source.strip_prefix(&prefix).is_ok_and(|source| {
                record.new_files.contains_key(source)
                    || record.old_files.iter().any(|old| old == source)
            })
        };
        let sources = compiled.iter().filter_map(|file| source_of(file)).filter(is_a_packages);
        erase_bytecode(&sources.collect::<Vec<_>>())
    }

    /// Deletes the new files, and returns whatever has been put among them to its place.
    fn delete_spent(&self, record: &SwapRecord) -> Result<()> {
        let spent = self.folder().join(SPENT);
        let slot_of = waiting(&spent, &record.incoming);
        let placed = record.new_files.iter();
        let placed = placed.filter_map(|(file, new)| Some((slot_of(file)?.1, new.stamp.clone())));
        erase_stamped(&spent, &placed.collect::<Vec<_>>())?;
        if !(0..record.incoming.len()).any(|number| is_there(&self.slot(SPENT, number))) {
            return Ok(());
        }
        let ours = record
            .new_files
            .keys()
            .chain(&record.old_files)
            .flat_map(|file| file.ancestors())
            .collect();
        let mut roots = record.incoming.iter().enumerate();
        roots.try_for_each(|(number, root)| self.give_back(&self.slot(SPENT, number), root, &ours))
    }

    fn give_back(&self, from: &Path, place: &Path, ours: &BTreeSet<&Path>) -> Result<()> {
        let (Ok(found), target) = (from.symlink_metadata(), self.prefix().join(place)) else {
            return Ok(());
        };
        if !ours.contains(place) && !(found.is_dir() && (target.is_dir() || is_compiled(place))) {
            // Only what was put among the old files while they were set aside can lie there.
            if is_there(&target) {
                self.keep(&target, place)?;
            }
            return move_to(from, &target);
        } else if !found.is_dir() {
            return self.keep(from, place);
        }
        for entry in fs::read_dir(from).at(from)?.collect::<Vec<_>>() {
            let name = entry.at(from)?.file_name();
            self.give_back(&from.join(&name), &place.join(&name), ours)?;
        }
        erase_if_empty(from);
        Ok(())
    }

    fn keep(&self, path: &Path, place: &Path) -> Result<()> {
        move_to(path, &files::free_name(&self.folder().join(KEPT).join(place)))
    }

    fn tidy(&self) {
        let folder = self.folder();
        // While the record is there, these tell how far the swap has come.
        if !self.is_in_effect() {
            for name in [NEW, SPENT, OLD] {
                erase_if_empty(&folder.join(name));
            }
        }
        erase_if_empty(&folder);
    }

    fn record(&self) -> Result<SwapRecord> {
        SwapRecord::read(&self.folder().join(RECORD))
    }

    fn prefix(&self) -> PathBuf {
        Scheme::of(&self.site).prefix
    }

    fn slot(&self, part: &str, number: usize) -> PathBuf {
        self.folder().join(part).join(number.to_string())
    }
}

fn is_compiled(path: &Path) -> bool {
    path.components().any(|part| part.as_os_str() == "__pycache__")
}

/// An error names the file that would not move, and not our folder.
fn move_out(path: &Path, slot: &Path) -> Result<()> {
    files::try_rename(path, slot).at(path)
}

fn move_to(from: &Path, to: &Path) -> Result<()> {
    files::create_parent(to)?;
    files::rename(from, to)
}

pub fn ensure_free(files: &[PathBuf]) -> Result<()> {
    let Some((path, programs)) = system::holders(files) else { return Ok(()) };
    Err(Error::held(&path, programs))
}
