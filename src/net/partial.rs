//! An unfinished download. It is always a beginning of the file, so its length is all that a later
//! run needs in order to go on.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::Write;
use std::ops::Range;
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
    path: PathBuf,
    file: Option<File>,
    hasher: Sha256,
    pub length: u64,
    /// Whether it came in more than one answer, between which the file may have changed.
    pub is_pieced: bool,
    gaps: Vec<Range<u64>>,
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
        }
        let (hasher, length) =
            if path.exists() { hash_file(&path, control)? } else { (Sha256::new(), 0) };
        let gaps = artifact.gaps.clone();
        Ok(Self { path, file: None, hasher, length, is_pieced: length > 0, gaps })
    }

    /// A server without ranges sends the gaps too, and they become zeros here.
    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        let (mut bytes, end) = (Cow::from(bytes), self.length + bytes.len() as u64);
        for gap in self.gaps.iter().filter(|gap| gap.start < end && self.length < gap.end) {
            let inside = |at: u64| (at.clamp(self.length, end) - self.length) as usize;
            bytes.to_mut()[inside(gap.start)..inside(gap.end)].fill(0);
        }
        let file = match &mut self.file {
            Some(file) => file,
            closed => closed
                .insert(File::options().create(true).append(true).open(&self.path).at(&self.path)?),
        };
        file.write_all(&bytes).at(&self.path)?;
        self.hasher.update(&bytes);
        self.length = end;
        Ok(())
    }

    pub fn digest(&self) -> String {
        hex::encode(self.hasher.clone().finalize())
    }

    pub fn start_over(&mut self) -> Result<()> {
        (self.file, self.hasher, self.length, self.is_pieced) = (None, Sha256::new(), 0, false);
        File::create(&self.path).map(drop).at(&self.path)
    }

    pub fn finish(&mut self, cache: &Cache) -> Result<PathBuf> {
        if self.length == 0 {
            self.append(&[])?;
        }
        self.file = None;
        let path = cache.folder.join(self.digest());
        files::rename(&self.path, &path).map(|()| path)
    }
}

impl Drop for Partial {
    fn drop(&mut self) {
        if self.length == 0 {
            self.file = None;
            let _ = erase(&self.path, Proof::Scratch);
        }
    }
}
