//! What a file held when it was written, by which it is known again.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::control::Control;
use super::error::{At, Result, shown};

const BUFFER: u64 = 256 << 10;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stamp {
    pub bytes: u64,
    /// Of the content, or of where a link leads.
    pub sha256: String,
    /// While a file has this time, it need not be read.
    pub modified: Option<SystemTime>,
}

impl Stamp {
    pub fn read(file: &Path) -> Result<Self> {
        let sha256 = match fs::read_link(file) {
            Ok(target) => Sha256::digest(format!("link to {}", shown(&target))),
            Err(_) => hash_file(file, &Control::default())?.0.finalize(),
        };
        Self::of_written(file, hex::encode(sha256))
    }

    /// For a file whose hash is known.
    pub fn of_written(file: &Path, sha256: String) -> Result<Self> {
        let found = file.symlink_metadata().at(file)?;
        Ok(Self { bytes: found.len(), sha256, modified: found.modified().ok() })
    }

    /// Copies `content` to `output`, which is the new `file`, so that it need not be read again.
    pub fn of_copy(content: &mut dyn Read, output: impl Write, file: &Path) -> io::Result<Self> {
        // Windows settles a file's time only when it is closed, which the copy does.
        let (sha256, bytes) = copy_and_hash(content, output)?;
        Ok(Self { bytes, sha256, modified: file.symlink_metadata()?.modified().ok() })
    }

    /// For comparing another file with this one. Equal times would be chance there.
    pub fn timeless(self) -> Self {
        Self { modified: None, ..self }
    }

    pub fn fits(&self, file: &Path) -> bool {
        let is_untouched = |found: &Metadata| {
            self.modified.is_some_and(|then| {
                found.modified().ok() == Some(then) && !is_touched_after(found, then)
            })
        };
        file.symlink_metadata().is_ok_and(|found| {
            !found.is_dir()
                && (found.is_symlink() || found.len() == self.bytes)
                && (is_untouched(&found)
                    || Self::read(file).is_ok_and(|now| now.sha256 == self.sha256))
        })
    }
}

/// A program can set a file's time back. Unix keeps a second time, which no program can.
pub fn is_touched_after(found: &Metadata, moment: SystemTime) -> bool {
    #[cfg(unix)]
    let changed = {
        use std::os::unix::fs::MetadataExt;
        let (seconds, rest) = (found.ctime().unsigned_abs(), found.ctime_nsec() as u32);
        SystemTime::UNIX_EPOCH.checked_add(std::time::Duration::new(seconds, rest))
    };
    #[cfg(windows)]
    let changed = None;
    changed.max(found.modified().ok()).is_none_or(|time| time > moment)
}

/// Gives the content's SHA-256 and its length.
pub fn copy_and_hash(content: &mut dyn Read, output: impl Write) -> io::Result<(String, u64)> {
    let (hasher, bytes) = hash_while(|| true, content, output)?;
    Ok((hex::encode(hasher.finalize()), bytes))
}

/// The unfinished hash of a file, and its length.
pub fn hash_file(path: &Path, control: &Control) -> Result<(Sha256, u64)> {
    let mut file = File::open(path).at(path)?;
    let hashed = hash_while(|| control.checkpoint().is_ok(), &mut file, io::sink());
    control.checkpoint()?;
    hashed.at(path)
}

fn hash_while(
    goes_on: impl Fn() -> bool,
    content: &mut dyn Read,
    mut copy: impl Write,
) -> io::Result<(Sha256, u64)> {
    let (mut hasher, mut bytes, mut buffer) = (Sha256::new(), 0, Vec::new());
    // A decoder gives a few kilobytes at a time, and large writes take half as long.
    while goes_on() && content.take(BUFFER).read_to_end(&mut buffer)? > 0 {
        copy.write_all(&buffer)?;
        hasher.update(&buffer);
        bytes += buffer.len() as u64;
        buffer.clear();
    }
    Ok((hasher, bytes))
}
