//! The sets that are on this machine, and whether they are whole.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::set::{InstalledSet, MANIFEST, SET_FORMAT};
use crate::base::error::{Error, Result};
use crate::base::files;
use crate::base::files::{children, file_name};
use crate::base::os::Os;
use crate::base::stamp::Stamp;
use crate::base::usage::UsageError;
use crate::base::version::Version;
use crate::home::folder::Home;
use crate::journal::history;
use crate::journal::inventory::Inventory;
use crate::machine::environment::Environment;
use crate::python::package::is_binary;

impl InstalledSet {
    /// Those that are gone or of another size, and libraries that have been written to since.
    pub fn altered_files(&self) -> Vec<PathBuf> {
        let inventory =
            Inventory::mark_on(&self.path).map(|mark| Inventory::read(&self.path, mark));
        let is_overwritten = |(file, stamp): &(PathBuf, Stamp)| {
            let written = file.symlink_metadata().and_then(|found| found.modified()).ok();
            is_binary(file_name(file)) && written != stamp.modified && !stamp.fits(file)
        };
        let overwritten = inventory.into_iter().flatten().flatten().filter(is_overwritten);
        let altered = |(name, bytes): (&String, &u64)| {
            let path = Os::HOST.join(&self.path, name);
            let is_whole =
                path.symlink_metadata().is_ok_and(|f| f.is_symlink() || f.len() == *bytes);
            (!is_whole).then_some(path)
        };
        let all =
            self.manifest.files.iter().filter_map(altered).chain(overwritten.map(|(file, _)| file));
        all.collect::<BTreeSet<_>>().into_iter().collect()
    }
}

pub fn open(path: &Path) -> Option<InstalledSet> {
    let manifest = files::read_versioned(&path.join(MANIFEST), SET_FORMAT).ok()?;
    Some(InstalledSet { path: path.to_owned(), manifest })
}

/// Those that the journal knows, oldest first, and any others in the store.
pub fn installed(home: &Home) -> Vec<InstalledSet> {
    installed_by(home, &history::sets_made(&history::entries(home)))
}

pub fn installed_by(home: &Home, made: &[PathBuf]) -> Vec<InstalledSet> {
    let in_store =
        [home.own_store(), home.default_store()].into_iter().flat_map(|store| children(&store));
    let mut paths = Vec::new();
    for path in
        made.iter().cloned().chain(in_store.filter(|path| !file_name(path).starts_with('.')))
    {
        if !paths.contains(&path) {
            paths.push(path);
        }
    }
    paths.iter().filter_map(|path| open(path)).collect()
}

/// Sets that are another's to keep: the administrator's for all accounts, and any that an
/// environment is wired to.
pub fn borrowed(
    home: &Home,
    environments: &[Environment],
    own: &[InstalledSet],
) -> Vec<InstalledSet> {
    let wired =
        environments.iter().flat_map(Environment::wirings).flat_map(|wiring| &wiring.folders);
    let wired = wired.filter_map(|folder| Some(folder.parent()?.to_owned()));
    let paths: BTreeSet<_> =
        home.shared_store().iter().flat_map(|store| children(store)).chain(wired).collect();
    let is_new = |path: &&PathBuf| {
        !file_name(path).starts_with('.') && own.iter().all(|set| set.path != **path)
    };
    paths.iter().filter(is_new).filter_map(|path| open(path)).collect()
}

/// By its name, its folder, or a CUDA release that only one set has.
pub fn find(home: &Home, name: &str) -> Result<InstalledSet> {
    let sets = installed(home);
    let only = |matches: &dyn Fn(&InstalledSet) -> bool| {
        let mut found = sets.iter().filter(|set| matches(set));
        found.next().filter(|_| found.next().is_none()).cloned()
    };
    let release = name.trim_start_matches("cuda-").parse::<Version>().ok();
    only(&|set| set.name() == name)
        .or_else(|| open(&files::absolute(Path::new(name))))
        .or_else(|| only(&|set| set.manifest.cuda.is_some() && set.manifest.cuda == release))
        .ok_or_else(|| {
            Error::from(UsageError::UnknownSet { name: name.chars().take(200).collect() })
        })
}
