//! What a swap moves, as it is stored in the swap's folder before the first move.

use std::collections::{BTreeMap, HashMap};
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::error::{At, Error, FileError, Result, shown};
use crate::base::files;
use crate::base::stamp::Stamp;

const FORMAT: u32 = 1;

/// The paths are relative to the environment's folder, so that this may be renamed.
#[derive(Default, Serialize, Deserialize)]
pub struct SwapRecord {
    pub format: u32,
    /// The files and whole folders that are set aside. Each waits under its number in this list.
    pub outgoing: Vec<PathBuf>,
    /// Likewise, those that are put in place.
    pub incoming: Vec<PathBuf>,
    pub old_files: Vec<PathBuf>,
    pub new_files: BTreeMap<PathBuf, NewFile>,
}

/// A new file, as it was written.
#[derive(Clone, Serialize, Deserialize)]
pub struct NewFile {
    pub package: String,
    #[serde(flatten)]
    pub stamp: Stamp,
}

impl SwapRecord {
    pub fn write(mut self, path: &Path) -> Result<()> {
        self.format = FORMAT;
        files::write_atomically(path, &serde_json::to_vec(&self).map_err(Error::internal)?)
    }

    pub fn read(path: &Path) -> Result<Self> {
        let record: Self =
            files::parse_versioned(&std::fs::read_to_string(path).at(path)?, path, FORMAT)?;
        let is_plain = |path: &PathBuf| {
            path.file_name().is_some()
                && path.components().all(|part| matches!(part, Component::Normal(_)))
        };
        let lists = [&record.outgoing, &record.incoming, &record.old_files];
        if lists.into_iter().flatten().chain(record.new_files.keys()).all(is_plain) {
            return Ok(record);
        }
        Err(FileError::BadFile { path: shown(path), detail: "path".into() }.into())
    }
}

/// Where `file` lies while the one of `roots` that holds it waits in `folder`.
pub fn waiting<'a>(
    folder: &'a Path,
    roots: &'a [PathBuf],
) -> impl Fn(&Path) -> Option<(usize, PathBuf)> + 'a {
    let numbers: HashMap<_, _> = roots.iter().map(PathBuf::as_path).zip(0..).collect();
    move |file| {
        let (root, number) =
            file.ancestors().find_map(|above| Some((above, *numbers.get(above)?)))?;
        let place = folder.join(number.to_string());
        Some((
            number,
            place.components().chain(file.strip_prefix(root).ok()?.components()).collect(),
        ))
    }
}
