//! The fewest renames that take the old files out and put the new ones in.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use crate::base::change_error::ChangeError;
use crate::base::error::{At, Result, shown};
use crate::base::files::is_there;
use crate::python::owned::key;

/// The files, with each folder that holds nothing else standing for its content.
pub fn outgoing(prefix: &Path, files: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let leaving = files.iter().map(|file| key(file)).collect();
    let parents: HashSet<_> = files.iter().filter_map(|file| file.parent()).collect();
    let above = parents.into_iter().flat_map(Path::ancestors).map(key).collect();
    Ok(within(prefix, &leaving, &above)?.0)
}

/// What leaves a folder, and whether that is all of it.
fn within(
    folder: &Path,
    leaving: &BTreeSet<String>,
    above: &BTreeSet<String>,
) -> Result<(Vec<PathBuf>, bool)> {
    let (mut parts, mut is_whole) = (Vec::new(), !folder.is_symlink());
    for entry in fs::read_dir(folder).at(folder)? {
        let path = entry.at(folder)?.path();
        let (inner, all_of_it) = match key(&path) {
            name if leaving.contains(&name) => (Vec::new(), true),
            name if above.contains(&name) && path.is_dir() => within(&path, leaving, above)?,
            _ => (Vec::new(), false),
        };
        is_whole &= all_of_it;
        parts.extend(if all_of_it { vec![path] } else { inner });
    }
    parts.sort();
    Ok((parts, is_whole))
}

/// For each new file, the highest folder that will not be there once the old ones have left, or
/// else the file itself.
pub fn incoming(files: &[PathBuf], outgoing: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let (left, mut roots) =
        (outgoing.iter().map(|path| key(path)).collect::<BTreeSet<_>>(), BTreeMap::new());
    for file in files {
        let mut way: Vec<_> = file.ancestors().collect();
        way.reverse();
        if way.iter().any(|path| roots.contains_key(&key(path))) {
            continue;
        }
        let is_free = |path: &Path| left.contains(&key(path)) || !is_there(path);
        let first = way.into_iter().find(|path| is_free(path) || !path.is_dir()).unwrap_or(file);
        if !is_free(first) {
            return Err(ChangeError::InTheWay { path: shown(first) }.into());
        }
        roots.insert(key(first), first.to_owned());
    }
    Ok(roots.into_values().collect())
}
