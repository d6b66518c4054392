//! Finds the environments that the journal speaks of, after the person has moved or copied them.

use std::collections::{HashSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use super::entry::{Entry, State};
use super::step::Step;
use crate::base::files;
use crate::base::files::file_name;
use crate::base::inventory::Inventory;
use crate::cuda::set::MANIFEST;
use crate::cuda::wiring::{WIRING_FOLDER, Wiring};
use crate::python::layout::ALONE_FILE;
use crate::python::owned::Scheme;

/// A search looks into so many folders, the nearest first, and at so many names in each.
const FOLDER_LIMIT: usize = 20_000;
const NAME_LIMIT: usize = 2_000;
/// A folder with one of these may be an environment, or a program with wiring.
const SIGNS: [&str; 5] = ["pyvenv.cfg", "conda-meta", "Lib", "python.exe", WIRING_FOLDER];
/// These are large, and nobody moves an environment into them.
const PASSED_OVER: [&str; 13] = [
    "Lib",
    "lib",
    "lib64",
    "include",
    "pkgs",
    "node_modules",
    ".git",
    ".cache",
    "AppData",
    "Windows",
    "$RECYCLE.BIN",
    "Trash",
    "proc",
];

/// The folder that moves as a whole when what this step changed is moved.
pub fn root_of(step: &Step) -> Option<PathBuf> {
    match step {
        Step::Wiring { site, after: Some(wiring), .. } if wiring.by_launcher => Some(site.clone()),
        Step::Wiring { after: Some(_), .. } | Step::Swap(_) => Some(Scheme::of(step.path()).prefix),
        Step::Environment { path, .. } => Some(path.clone()),
        _ => None,
    }
}

/// Whether the files of this very step are where it says. A path alone would prove nothing.
pub fn is_at_its_place(step: &Step) -> bool {
    match step {
        Step::Swap(swap) => swap.folder().exists(),
        Step::Wiring { site, after: Some(wiring), .. } => Wiring::read(site, &wiring.module)
            .is_ok_and(|found| found.is_some_and(|found| found.site == wiring.site)),
        Step::Environment { path, mark: Some(mark), .. }
        | Step::Set { path, mark: Some(mark), .. } => Inventory::file(path, *mark).exists(),
        // The rest are from releases that made no mark, so a folder that has one is not theirs.
        Step::Environment { path, .. } | Step::Set { path, .. }
            if Inventory::mark_on(path).is_some() =>
        {
            false
        }
        Step::Set { path, .. } => path.join(MANIFEST).exists(),
        Step::Environment { path, is_listed: true, .. } => {
            sites_in(path).iter().any(|site| site.join(ALONE_FILE).exists())
        }
        Step::Environment { path, during: Some(during), .. } => {
            let signs = files::children(&path.join("conda-meta"));
            signs.iter().chain([&path.join("pyvenv.cfg")]).any(|sign| during.saw_written(sign))
        }
        _ => false,
    }
}

pub fn sites_in(root: &Path) -> Vec<PathBuf> {
    let for_pythons =
        files::children(&root.join("lib")).into_iter().filter(|folder| !folder.is_symlink());
    for_pythons.chain([root.join("Lib")]).map(|folder| folder.join("site-packages")).collect()
}

impl Entry {
    /// The steps whose target is not where it was: moved, deleted, or on a drive that is unplugged.
    pub fn astray(&self) -> impl Iterator<Item = &Step> {
        // In unfinished work, a step may not have begun yet, or be taken back already.
        let is_finished = self.state == State::Done;
        let is_astray = move |step: &&Step| match step {
            _ if self.state == State::Undone => false,
            Step::Swap(swap) if is_finished && !swap.is_freed => !is_at_its_place(step),
            Step::Swap(_) | Step::Wiring { after: Some(_), .. } => !step.path().exists(),
            Step::Environment { .. } => !is_at_its_place(step),
            // `remove` deletes a set, and the undo of another may delete its store.
            Step::Set { path, .. } => path.ancestors().take(3).all(|folder| !folder.exists()),
            _ => false,
        };
        self.counted().filter(is_astray)
    }

    /// Takes on the paths of whichever of `roots` holds the files of a step that is astray.
    pub fn follow_into(&mut self, roots: &[PathBuf]) {
        let found = self.astray().find_map(|step| {
            let old = root_of(step)?;
            Some((roots.iter().find(|new| is_held_by(step, &old, new))?.clone(), old))
        });
        let Some((mut new, mut old)) = found else { return };
        // What lay beside the environment in a project's folder has moved with it.
        while old.file_name() == new.file_name() && old.parent().is_some_and(|up| !up.exists()) {
            (_, _) = (old.pop(), new.pop());
        }
        self.steps.iter_mut().for_each(|record| record.step.follow(&old, &new));
    }

    /// The quick search, which finds an environment whose folder, or one above it, was renamed.
    pub fn follow_renaming(&mut self) {
        let renamed = |root: PathBuf| {
            let gone = root.ancestors().take_while(|folder| !folder.exists()).last()?;
            let below = root.strip_prefix(gone).ok()?;
            let inside =
                |neighbour: PathBuf| neighbour.components().chain(below.components()).collect();
            Some(files::children(gone.parent()?).into_iter().map(inside).collect::<Vec<PathBuf>>())
        };
        let roots = self.astray().filter_map(root_of).find_map(renamed);
        self.follow_into(&roots.unwrap_or_default());
    }

    /// Those of `roots` that hold this entry's changes: its own environment, and copies of that.
    pub fn held_by<'a>(&'a self, roots: &'a [PathBuf]) -> impl Iterator<Item = &'a PathBuf> {
        let steps = self.steps.iter().map(|record| &record.step);
        let steps: Vec<_> = steps.filter_map(|step| Some((step, root_of(step)?))).collect();
        roots.iter().filter(move |new| steps.iter().any(|(step, old)| is_held_by(step, old, new)))
    }
}

fn is_held_by(step: &Step, old: &Path, new: &Path) -> bool {
    // One without a mark could be mistaken for any other of its kind.
    let is_unmarked = matches!(step, Step::Environment { mark: None, .. });
    let mut moved = step.clone();
    moved.follow(old, new);
    !is_unmarked && is_at_its_place(&moved)
}

/// The environments around these places and in the person's folder, by a search of limited length.
pub fn environments_near(places: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    let home = dirs::home_dir();
    let nearest = |place: PathBuf| Some(place.ancestors().find(|up| up.is_dir())?.to_owned());
    let mut queue: VecDeque<_> = places.filter_map(nearest).chain(home.clone()).collect();
    let (mut seen, mut found) = (HashSet::new(), Vec::new());
    while seen.len() < FOLDER_LIMIT
        && let Some(folder) = queue.pop_front()
    {
        if !seen.insert(folder.clone()) {
            continue;
        }
        for entry in fs::read_dir(&folder).into_iter().flatten().flatten().take(NAME_LIMIT) {
            let path = entry.path();
            if SIGNS.contains(&file_name(&path)) && found.last() != Some(&folder) {
                found.push(folder.clone());
            }
            let is_folder =
                queue.len() < FOLDER_LIMIT && entry.file_type().is_ok_and(|kind| kind.is_dir());
            if is_folder && !PASSED_OVER.contains(&file_name(&path)) {
                queue.push_back(path);
            }
        }
        // Above the person's folder lie other people's.
        if Some(&folder) != home.as_ref() {
            queue.extend(folder.parent().map(Path::to_owned));
        }
    }
    found
}
