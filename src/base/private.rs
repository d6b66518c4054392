//! Files that hold a secret, which only their owner may read.

use std::io::Write;
use std::path::Path;

use super::error::{At, Result};
use super::{files, secrets, system};

/// As [`files::write_atomically`]. With a secret in it, no other account can open it at any time.
pub fn write(path: &Path, content: &[u8]) -> Result<()> {
    let text = String::from_utf8_lossy(content);
    if secrets::hide_in_log(&text) == text {
        return files::write_atomically(path, content);
    }
    let folder = path.parent().unwrap_or(path);
    let mut file =
        tempfile::Builder::new().make_in(folder, system::create_private_file).at(path)?;
    file.write_all(content).and_then(|()| file.as_file().sync_all()).at(path)?;
    files::rename(&file.into_temp_path(), path)
}

/// For a file that is there already. True if `hide` finds a secret in it. Its content stays as it is.
pub fn protect(path: &Path, hide: fn(&str) -> String) -> bool {
    let holds_one = path.is_file() && files::read_text(path).is_ok_and(|text| hide(&text) != text);
    if holds_one {
        // Some drives know no rights, and another account's file is not ours to change.
        let _ = system::make_private(path);
    }
    holds_one
}
