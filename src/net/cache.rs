//! The archives that have been downloaded.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use sha2::Digest;

use super::pip_cache;
use crate::archive::split::Split;
use crate::base::control::Control;
use crate::base::erase::{Proof, erase, erase_if_empty};
use crate::base::error::{At, Result};
use crate::base::files;
use crate::base::files::file_name;
use crate::base::progress::{Event, Progress};
use crate::base::stamp::hash_file;
use crate::base::system;
use crate::catalog::archive::Archive;

const WORKBENCH: &str = ".cudafit-workbench-";

const SPLIT: &str = "split";

/// Each file, and each [`Split`], is named for its archive's SHA-256.
#[derive(Clone, Debug)]
pub struct Cache {
    pub folder: PathBuf,
}

impl Cache {
    pub fn path(&self, archive: &Archive) -> PathBuf {
        self.folder.join(&archive.sha256)
    }

    pub fn partial(&self, archive: &Archive) -> PathBuf {
        self.path(archive).with_extension("partial")
    }

    pub fn has_begun(&self, sha256: &str) -> bool {
        let whole = self.folder.join(sha256);
        whole.exists() || whole.with_extension("partial").exists()
    }

    /// The file, or a split that lacks nothing. By name alone.
    pub fn holding(&self, sha256: &str) -> Option<PathBuf> {
        let split = || Split::read(&self.split_folder(sha256)).filter(Split::is_whole);
        Some(self.folder.join(sha256))
            .filter(|path| path.is_file())
            .or(split().map(|one| one.folder))
    }

    /// Of an archive's libraries that lie here unpacked.
    pub fn unpacked_bytes_of(&self, archive: &Archive) -> u64 {
        Split::read(&self.split_folder(&archive.sha256)).map_or(0, |split| split.unpacked_bytes())
    }

    /// An empty one, where there is none or it has changed since it was stored.
    pub fn intact_split(&self, sha256: &str, control: &Control) -> Result<Split> {
        match Split::read(&self.split_folder(sha256)) {
            Some(split) if split.is_intact(control)? => Ok(split),
            _ => self.drop_split(sha256).map(|()| Split::empty(self.split_folder(sha256))),
        }
    }

    pub fn drop_split(&self, sha256: &str) -> Result<()> {
        erase(&self.split_folder(sha256), Proof::Scratch)
    }

    fn split_folder(&self, sha256: &str) -> PathBuf {
        self.folder.join(sha256).with_extension(SPLIT)
    }

    /// A file of pip's cache that has this hash.
    pub fn kept_by_pip(size: Option<u64>, sha256: &str, control: &Control) -> Option<PathBuf> {
        let is_it = |path: &PathBuf| {
            hash_file(path, control).is_ok_and(|(hash, _)| hex::encode(hash.finalize()) == sha256)
        };
        pip_cache::downloads_of(size.filter(|size| *size > 0)?).into_iter().find(is_it)
    }

    /// How much of an archive is here.
    pub fn bytes_of(&self, archive: &Archive) -> u64 {
        self.path(archive)
            .metadata()
            .or_else(|_| self.partial(archive).metadata())
            .map_or(0, |found| found.len())
    }

    /// By name alone. [`Cache::verify`] comes before any use.
    pub fn contents(&self) -> BTreeMap<String, PathBuf> {
        let mut all = self.files();
        all.retain(|path| path.extension().is_none_or(|ending| ending == SPLIT));
        // A whole file serves every use, so it comes last and stays.
        all.into_iter().rev().map(|path| (hash_in_name(&path).to_owned(), path)).collect()
    }

    /// Whole, split and partial downloads. The folder may hold other things, which are not ours.
    pub fn files(&self) -> Vec<PathBuf> {
        let is_ours = |path: &PathBuf| {
            let (hash, ending) = (hash_in_name(path), path.extension());
            hash.len() == 64
                && hex::decode(hash).is_ok()
                && ending.is_none_or(|ending| ending == "partial" || ending == SPLIT)
        };
        files::children(&self.folder).into_iter().filter(is_ours).collect()
    }

    /// What emptying it would free.
    pub fn bytes(&self) -> u64 {
        let all = self.files().into_iter().flat_map(|path| files::all_below(&path));
        all.flat_map(|path| files::own_bytes(&path)).sum()
    }

    pub fn empty(&self) -> Result<()> {
        let mut downloads = self.files().into_iter().filter(|path| Proof::Scratch.holds_for(path));
        downloads.try_for_each(|path| erase(&path, Proof::Scratch))?;
        let all = files::children(&self.folder);
        let mut left_by_a_crash = all.iter().filter(|path| file_name(path).starts_with(WORKBENCH));
        left_by_a_crash.try_for_each(|folder| erase(folder, Proof::Scratch))?;
        erase_if_empty(&self.folder);
        Ok(())
    }

    /// A new folder for a tool, which goes when this is dropped. Tools note addresses there.
    pub fn workbench(&self) -> Result<tempfile::TempDir> {
        std::fs::create_dir_all(&self.folder).at(&self.folder)?;
        let bench = tempfile::Builder::new().prefix(WORKBENCH).tempdir_in(&self.folder);
        bench.inspect(|bench| _ = system::make_private(bench.path())).at(&self.folder)
    }

    /// A file that has changed since it was stored is dropped.
    pub fn verify(&self, archive: &Archive, progress: &Progress) -> Result<bool> {
        let (path, file) = (self.path(archive), archive.file_name().to_owned());
        progress.send(Event::Verifying { file });
        if !path.exists() {
            return Ok(self.intact_split(&archive.sha256, &progress.control)?.length > 0);
        } else if hex::encode(hash_file(&path, &progress.control)?.0.finalize()) == archive.sha256 {
            return Ok(true);
        }
        erase(&path, Proof::Scratch).map(|()| false)
    }
}

pub fn hash_in_name(path: &Path) -> &str {
    path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
}
