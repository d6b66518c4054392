//! A set: libraries in one folder, laid out as NVIDIA's toolkit is.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::wiring::Wiring;
use crate::base::error::{FileError, Result, shown};
use crate::base::files::{children, file_name};
use crate::base::inventory::Inventory;
use crate::base::list::unique;
use crate::base::os::Os;
use crate::base::stamp::Stamp;
use crate::base::version::Version;
use crate::base::{files, system};
use crate::catalog::component::Component;
use crate::home::folder::Home;
use crate::python::package::is_binary;

pub const SET_FORMAT: u32 = 1;
pub const MANIFEST: &str = "cudafit-set.json";

pub const LIBDEVICE: &str = "nvvm/libdevice/libdevice.10.bc";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    pub cuda: Option<Version>,
    pub cudnn: Option<Version>,
    pub cudnn_for_cuda: Option<Version>,
    pub components: Vec<Component>,
    /// The SHA-256 of each archive that it came from, by file name.
    pub archives: BTreeMap<String, String>,
    /// The size of each file, by its path with `/`.
    pub files: BTreeMap<String, u64>,
}

#[derive(Clone, Debug)]
pub struct InstalledSet {
    pub path: PathBuf,
    pub manifest: Manifest,
}

impl InstalledSet {
    pub fn name(&self) -> String {
        file_name(&self.path).to_owned()
    }

    pub fn bytes(&self) -> u64 {
        self.manifest.files.values().copied().fold(0, u64::saturating_add)
    }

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

/// Windows cannot delete a DLL that a running program has loaded.
pub fn ensure_unused(set: &Path) -> Result<()> {
    match system::holders(&children(&set.join("bin"))) {
        Some((path, _)) => Err(FileError::InUse { path: shown(&path) }.into()),
        None => Ok(()),
    }
}

pub fn open(path: &Path) -> Option<InstalledSet> {
    let manifest = files::read_versioned(&path.join(MANIFEST), SET_FORMAT).ok()?;
    Some(InstalledSet { path: path.to_owned(), manifest })
}

pub fn installed_by(home: &Home, made: &[PathBuf]) -> Vec<InstalledSet> {
    let in_store =
        [home.own_store(), home.default_store()].into_iter().flat_map(|store| children(&store));
    let in_store = in_store.filter(|path| !file_name(path).starts_with('.'));
    let paths = unique(made.iter().cloned().chain(in_store));
    paths.iter().filter_map(|path| open(path)).collect()
}

/// Sets that are another's to keep: the administrator's for all accounts, and any that an
/// environment is wired to.
pub fn borrowed<'a>(
    home: &Home,
    wirings: impl Iterator<Item = &'a Wiring>,
    own: &[InstalledSet],
) -> Vec<InstalledSet> {
    let wired = wirings.flat_map(|wiring| &wiring.folders);
    let wired = wired.filter_map(|folder| Some(folder.parent()?.to_owned()));
    let paths: BTreeSet<_> =
        home.shared_store().iter().flat_map(|store| children(store)).chain(wired).collect();
    let is_new = |path: &&PathBuf| {
        !file_name(path).starts_with('.') && own.iter().all(|set| set.path != **path)
    };
    paths.iter().filter(is_new).filter_map(|path| open(path)).collect()
}
