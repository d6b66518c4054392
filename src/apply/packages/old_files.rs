//! Which of the files that a swap sets aside are a package's, and which are the person's own.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::record::Record;
use crate::base::erase::source_of;
use crate::base::files::{file_name, is_there};
use crate::probe::listed::Listed;
use crate::probe::owned::key;

pub struct Sorted<T> {
    /// As their installer listed them, each by where it lies now.
    pub installed: Vec<(PathBuf, T)>,
    /// Bytecode and metadata, which an installer makes again.
    pub derived: Vec<PathBuf>,
    /// By their paths below the environment, and by where they lie now.
    pub persons: Vec<(PathBuf, PathBuf)>,
}

/// `place_of` says where an old file lies now, and `proof` whether it is as it was listed.
pub fn sorted<T>(
    prefix: &Path,
    record: &Record,
    place_of: impl Fn(&Path) -> Option<PathBuf>,
    proof: impl Fn(&Listed, &Path) -> Option<T>,
) -> Sorted<T> {
    let placed = record.old_files.iter().filter_map(|file| Some((file, place_of(file)?)));
    let placed: Vec<_> = placed.filter(|(_, place)| is_there(place)).collect();
    let lists = placed.iter().filter(|(file, _)| Listed::is_a_list(file));
    let mut listed = HashMap::<_, Vec<_>>::new();
    for one in lists.flat_map(|(file, place)| Listed::read(place, &prefix.join(file))).flatten() {
        listed.entry(key(&one.path)).or_default().push(one);
    }
    let mut sorted = Sorted { installed: Vec::new(), derived: Vec::new(), persons: Vec::new() };
    let (compiled, others): (Vec<_>, Vec<_>) =
        placed.into_iter().partition(|(file, _)| source_of(file).is_some());
    for (file, place) in others {
        // conda rewrites the RECORD of a package that it installs, so either list may be the true one.
        let mut lines = listed.get(&key(&prefix.join(file))).into_iter().flatten();
        let is_metadata = ["INSTALLER", "REQUESTED", "direct_url.json"].contains(&file_name(file))
            && file.parent().is_some_and(|folder| file_name(folder).ends_with("-info"));
        match lines.find_map(|line| proof(line, &place)) {
            Some(proof) => sorted.installed.push((place, proof)),
            None if is_metadata => sorted.derived.push(place),
            None => sorted.persons.push((file.clone(), place)),
        }
    }
    let sources: HashSet<_> = record.old_files.iter().chain(record.new_files.keys()).collect();
    for (file, place) in compiled {
        let is_known = |source: PathBuf| {
            sources.contains(&source) || listed.contains_key(&key(&prefix.join(source)))
        };
        match source_of(file).is_some_and(is_known) || listed.contains_key(&key(&prefix.join(file)))
        {
            true => sorted.derived.push(place),
            false => sorted.persons.push((file.clone(), place)),
        }
    }
    sorted
}
