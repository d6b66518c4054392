//! Which of the files that a swap sets aside are a package's, and which are the person's own.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::record::{SwapRecord, waiting};
use crate::base::erase::{erase_stamped, prune, source_of};
use crate::base::error::Result;
use crate::base::files::is_there;
use crate::base::stamp::Stamp;
use crate::python::owned::key;
use crate::python::record::RecordEntry;

struct Sorted<T> {
    /// As their installer listed them, each by where it lies now.
    installed: Vec<(PathBuf, T)>,
    /// What Python has compiled of a package.
    bytecode: Vec<PathBuf>,
    /// By their paths below the environment, and by where they lie now.
    persons: Vec<(PathBuf, PathBuf)>,
}

/// The person's own among them, before they move. This reads only files that seem to have changed.
pub fn persons(prefix: &Path, record: &SwapRecord) -> Vec<PathBuf> {
    let proof = |listed: &RecordEntry, file: &Path| {
        if listed.seems_changed(file) { None } else { Some(()) }
    };
    let sorted = sorted(prefix, record, |file| Some(prefix.join(file)), proof);
    sorted.persons.into_iter().map(|(_, place)| place).collect()
}

/// Deletes the packages that wait in `old`. `keep` gets each of the person's files, and its old path.
pub fn delete(
    prefix: &Path,
    record: &SwapRecord,
    old: &Path,
    keep: impl Fn(&Path, &Path) -> Result<()>,
) -> Result<()> {
    let slot_of = waiting(old, &record.outgoing);
    let place_of = |file: &Path| Some(slot_of(file)?.1);
    let proof =
        |listed: &RecordEntry, file: &Path| listed.stamp(file).filter(|stamp| stamp.fits(file));
    let Sorted { installed, bytecode, persons } = sorted(prefix, record, place_of, proof);
    persons.iter().try_for_each(|(file, place)| keep(place, file))?;
    let bytecode =
        bytecode.into_iter().filter_map(|file| Some((file.clone(), Stamp::read(&file).ok()?)));
    let lists = record.old_files.iter().filter(|file| RecordEntry::is_a_list(file));
    let lists: HashSet<_> = lists.filter_map(|file| place_of(file)).collect();
    // The lists go last, so that a run that is cut short can still tell whose the rest is.
    let (last, first): (Vec<_>, Vec<_>) =
        bytecode.chain(installed).partition(|(file, _)| lists.contains(file));
    [first, last].iter().try_for_each(|files| erase_stamped(old, files))?;
    prune(old, &persons.into_iter().map(|(_, place)| place).collect::<Vec<_>>());
    Ok(())
}

/// `place_of` says where an old file lies now, and `proof` whether it is as it was listed.
fn sorted<T>(
    prefix: &Path,
    record: &SwapRecord,
    place_of: impl Fn(&Path) -> Option<PathBuf>,
    proof: impl Fn(&RecordEntry, &Path) -> Option<T>,
) -> Sorted<T> {
    let placed = record.old_files.iter().filter_map(|file| Some((file, place_of(file)?)));
    let placed: Vec<_> = placed.filter(|(_, place)| is_there(place)).collect();
    let lists = placed.iter().filter(|(file, _)| RecordEntry::is_a_list(file));
    let mut listed = HashMap::<_, Vec<_>>::new();
    for one in
        lists.flat_map(|(file, place)| RecordEntry::read(place, &prefix.join(file))).flatten()
    {
        listed.entry(key(&one.path)).or_default().push(one);
    }
    let mut sorted = Sorted { installed: Vec::new(), bytecode: Vec::new(), persons: Vec::new() };
    let (compiled, others): (Vec<_>, Vec<_>) =
        placed.into_iter().partition(|(file, _)| source_of(file).is_some());
    for (file, place) in others {
        // conda rewrites the RECORD of a package that it installs, so either list may be the true one.
        let mut lines = listed.get(&key(&prefix.join(file))).into_iter().flatten();
        match lines.find_map(|line| proof(line, &place)) {
            Some(proof) => sorted.installed.push((place, proof)),
            None => sorted.persons.push((file.clone(), place)),
        }
    }
    let sources: HashSet<_> = record.old_files.iter().chain(record.new_files.keys()).collect();
    for (file, place) in compiled {
        let is_known = |source: PathBuf| {
            sources.contains(&source) || listed.contains_key(&key(&prefix.join(source)))
        };
        if source_of(file).is_some_and(is_known) || listed.contains_key(&key(&prefix.join(file))) {
            sorted.bytecode.push(place);
        } else {
            sorted.persons.push((file.clone(), place));
        }
    }
    sorted
}
