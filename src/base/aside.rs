//! Files that are not ours are never deleted or overwritten. They are moved aside.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::change_error::ChangeError;
use super::erase::{Proof, erase, erase_if_empty};
use super::error::{At, Error, Result, shown};
use super::files;
use super::stamp::Stamp;

/// The hashes that files had when the person was asked for an administrator. Anyone who can write
/// to their folders could put others there while the question is open.
pub type Seals = BTreeMap<PathBuf, String>;

/// The ending of a file of the person's that was in the way of an undo.
const EDITED: &str = ".edited";

/// Deletes a file of ours. One that no proof fits is the person's, and gets another name.
pub fn make_way(path: &Path, proofs: &[Proof]) -> Result<()> {
    proofs.iter().try_for_each(|proof| erase(path, *proof))?;
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => Err(ChangeError::InTheWay { path: shown(path) }.into()),
        Ok(_) => files::rename(path, &name_for_edited(path)),
        Err(_) => Ok(()),
    }
}

pub fn name_for_edited(path: &Path) -> PathBuf {
    files::free_name(&PathBuf::from(shown(path) + EDITED))
}

/// What [`make_way`] has kept of the files at this path.
pub fn edited(path: &Path) -> Vec<PathBuf> {
    let start = format!("{}{EDITED}", files::file_name(path));
    let beside = path.parent().map(files::children).unwrap_or_default();
    beside.into_iter().filter(|other| files::file_name(other).starts_with(&start)).collect()
}

/// Does nothing if it was done already. Across drives, `to` appears whole or not at all.
pub fn relocate(from: &Path, to: &Path, seals: &Seals) -> Result<()> {
    if !files::is_there(from) {
        return Ok(());
    }
    files::create_parent(to)?;
    // A renamed file could still be written to by whoever had it open.
    let renamed = if seals.contains_key(from) {
        Err(ErrorKind::CrossesDevices.into())
    } else {
        fs::rename(from, to)
    };
    match renamed {
        Err(error) if error.kind() == ErrorKind::CrossesDevices => {
            copy_sealed(from, to, seals)?;
            let copied = Stamp::read(to)?.timeless();
            let moved = erase(from, Proof::Stamp(&copied));
            if moved.is_err() {
                let _ = erase(to, Proof::Stamp(&copied));
            }
            moved
        }
        renamed => renamed.map_err(|error| Error::io(from, &error)),
    }
}

/// Puts a file back, and removes the folder that it was kept in once that is empty.
/// `ours` is the file that has taken its place, if any.
pub fn bring_back(
    aside: &Path,
    original: &Path,
    ours: Option<&Stamp>,
    seals: &Seals,
) -> Result<()> {
    if files::is_there(aside) && files::is_there(original) {
        // A move across drives that was cut short leaves the file in both places.
        let twin = Stamp::read(aside).ok().map(Stamp::timeless);
        make_way(original, &ours.into_iter().chain(&twin).map(Proof::Stamp).collect::<Vec<_>>())?;
    }
    relocate(aside, original, seals)?;
    aside.parent().into_iter().for_each(erase_if_empty);
    Ok(())
}

/// A link is copied as a link.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    copy_sealed(from, to, &Seals::new())
}

/// It is the copy that is verified, where only this account can write, before it gets its name.
pub fn copy_sealed(from: &Path, to: &Path, seals: &Seals) -> Result<()> {
    files::create_parent(to)?;
    let write = |scratch: &Path| {
        let (mut source, mut output) = (File::open(from)?, files::create_scratch(scratch)?);
        io::copy(&mut source, &mut output)?;
        let found = source.metadata()?;
        output.set_modified(found.modified()?)?;
        output.set_permissions(found.permissions())
    };
    files::put_in_place(to, |scratch| {
        match fs::read_link(from) {
            #[cfg(unix)]
            Ok(target) => {
                erase(scratch, Proof::Scratch)?;
                std::os::unix::fs::symlink(target, scratch).at(to)?
            }
            _ => write(scratch).at(to)?,
        }
        match seals.get(from) {
            Some(expected) if Stamp::read(scratch)?.sha256 != *expected => {
                Err(ChangeError::AlteredMeanwhile { path: shown(from) }.into())
            }
            _ => Ok(()),
        }
    })
}
