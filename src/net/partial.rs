//! An unfinished download. It is always a beginning of the file, so its length is all that a later
//! run needs in order to go on.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use sha2::{Digest, Sha256};

use super::artifact::Artifact;
use super::cache::Cache;
use crate::base::control::Control;
use crate::base::erase::{Proof, erase};
use crate::base::error::{At, Result};
use crate::base::files;
use crate::base::stamp::hash_file;

pub struct Partial {
    pub path: PathBuf,
    file: Option<File>,
    hasher: Sha256,
    pub length: u64,
    /// Whether it came in more than one answer, between which the file may have changed.
    pub is_pieced: bool,
    /// Whether bytes that were once in the file have been thrown away.
    pub has_started_over: bool,
}

impl Partial {
    pub fn open(cache: &Cache, artifact: &Artifact, control: &Control) -> Result<Self> {
        fs::create_dir_all(&cache.folder).at(&cache.folder)?;
        let of_name = || hex::encode(Sha256::digest(&artifact.name));
        let whole = cache.folder.join(artifact.sha256.clone().unwrap_or_else(of_name));
        let path = whole.with_extension("partial");
        if artifact.sha256.is_none() {
            // Nothing could show that an earlier run's bytes are of the same file.
            erase(&path, Proof::Scratch)?;
        } else if whole.exists() {
            files::rename(&whole, &path)?;
        }
        // A follower opens it at once. One that is there may be held by an antivirus.
        if !path.exists() {
            File::create(&path).at(&path)?;
        }
        let (hasher, length) = hash_file(&path, control)?;
        Ok(Self {
            path,
            file: None,
            hasher,
            length,
            is_pieced: length > 0,
            has_started_over: false,
        })
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            closed => closed
                .insert(File::options().create(true).append(true).open(&self.path).at(&self.path)?),
        };
        file.write_all(bytes).at(&self.path)?;
        self.hasher.update(bytes);
        self.length += bytes.len() as u64;
        Ok(())
    }

    pub fn digest(&self) -> String {
        hex::encode(self.hasher.clone().finalize())
    }

    /// The file stays, since a follower may have it open.
    pub fn start_over(&mut self) -> Result<()> {
        self.has_started_over |= self.length > 0;
        (self.file, self.hasher, self.length, self.is_pieced) = (None, Sha256::new(), 0, false);
        File::create(&self.path).map(drop).at(&self.path)
    }

    pub fn close(&mut self) {
        self.file = None;
    }

    pub fn finish(&mut self, cache: &Cache) -> Result<PathBuf> {
        self.close();
        let path = cache.folder.join(self.digest());
        files::rename(&self.path, &path).map(|()| path)
    }
}

impl Drop for Partial {
    fn drop(&mut self) {
        if self.length == 0 {
            self.close();
            let _ = erase(&self.path, Proof::Scratch);
        }
    }
}
