//! Seeded sequences in which a person works between cudafit's commands and kills.
//!
//! The oracle reads the disk, and none of cudafit's records. `CUDAFIT_SEQUENCES=FIRST..END` runs
//! other seeds than the quick share.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::desk::{
    CREATE, Desk, FIX, append, copy_folder, overwrite_unseen, pip_install, pip_uninstall, site_of,
};
use crate::kit::{Outcome, SET, write};

/// In every file that the person writes.
const MINE: &str = "by-the-person";
/// In a release that they install from the index. Only `clean aside-N` may delete that.
const FROM_THE_INDEX: &str = "by-their-pip";
/// Where an environment may come to lie. The last stands for a drive that is unplugged.
const PLACES: [&str; 5] = ["env", "new", "Documents/a/one", "Documents/two", "node_modules/three"];
const COMMANDS: usize = 6;

type Files = BTreeMap<PathBuf, Vec<u8>>;
/// What a command did to each file: its content before, and after.
type Change = BTreeMap<PathBuf, [Option<Vec<u8>>; 2]>;

#[derive(Default, Debug)]
struct Counts {
    kills: usize,
    undone: usize,
    files_put_back: usize,
    files_of_the_person: usize,
}

struct Life<'a> {
    desk: Desk,
    random: fastrand::Rng,
    story: Vec<String>,
    /// By the number of the entry.
    changes: BTreeMap<u64, Change>,
    counts: &'a mut Counts,
}

fn has(bytes: &[u8], text: &str) -> bool {
    memchr::memmem::find(bytes, text.as_bytes()).is_some()
}

fn is_hidden(path: &Path) -> bool {
    path.iter().any(|part| part.to_string_lossy().starts_with(".cudafit-"))
}

impl Life<'_> {
    /// All but cudafit's notes and downloads.
    fn files(&self) -> Files {
        let home = self.desk.path("home");
        let walk = walkdir::WalkDir::new(self.desk.path("")).into_iter();
        let entries = walk
            .filter_entry(|one| one.path().parent() != Some(&home) || one.file_name() == "sets");
        let files = entries.flatten().filter(|entry| entry.file_type().is_file());
        files.map(|entry| (entry.path().to_owned(), fs::read(entry.path()).unwrap())).collect()
    }

    fn entries(&self) -> Vec<u64> {
        let names = fs::read_dir(self.desk.path("home/journal")).into_iter().flatten().flatten();
        names
            .filter_map(|one| one.file_name().to_str()?.strip_suffix(".json")?.parse().ok())
            .collect()
    }

    fn person_acts(&mut self) {
        let (taken, free): (Vec<_>, Vec<_>) =
            PLACES.into_iter().partition(|place| self.desk.path(place).exists());
        let (place, other) = (self.random.choice(taken).unwrap_or("env"), self.random.choice(free));
        let (root, text) = (self.desk.path(place), format!("# {MINE} {}\n", self.story.len()));
        let site = site_of(&root);
        let is_in_sight = |path: &PathBuf| {
            !is_hidden(path)
                && (path.starts_with(&root) || path.starts_with(self.desk.path("home/sets")))
        };
        let in_sight: Vec<_> = self.files().into_keys().filter(is_in_sight).collect();
        let file = self.random.choice(in_sight);
        let act = match (self.random.u8(..13), &file, other) {
            (0, ..) => {
                let (module, code) =
                    ("numpy/__init__.py", format!("# {FROM_THE_INDEX} {}\n", self.story.len()));
                let release =
                    self.random.choice(["numpy-2.0.2", "numpy-1.26.4", "numpy-1.24.0"]).unwrap();
                pip_install(&site, release, "", &[(module, &code)]);
                format!("installs {release} in {place}")
            }
            (1, ..) => {
                pip_install(&site, "own-1.0", "", &[("own/__init__.py", &text)]);
                format!("installs a package in {place}")
            }
            (2, ..) => {
                let name = self.random.choice(["numpy", "own", "pip"]).unwrap();
                pip_uninstall(&site, name);
                format!("uninstalls {name} in {place}")
            }
            (3 | 4, Some(file), _) => {
                append(file, &text);
                format!("edits {file:?}")
            }
            (5, Some(file), _) => {
                overwrite_unseen(file, &text);
                format!("copies over {file:?}")
            }
            (6, Some(file), _) => {
                let name = self.random.choice(["notes.py", "cudnn.h", "1.json"]).unwrap();
                write(&file.with_file_name(name), &text);
                format!("saves {name} beside {file:?}")
            }
            (7, Some(file), _) => {
                fs::remove_file(file).unwrap();
                format!("deletes {file:?}")
            }
            (8 | 9, _, Some(other)) if root.exists() => {
                self.desk.rename(place, other);
                let moved = |path: PathBuf| {
                    path.strip_prefix(&root)
                        .map_or(path.clone(), |rest| self.desk.path(other).join(rest))
                };
                for change in self.changes.values_mut() {
                    *change = std::mem::take(change)
                        .into_iter()
                        .map(|(path, both)| (moved(path), both))
                        .collect();
                }
                format!("moves {place} to {other}")
            }
            (10, _, Some(other)) if root.exists() => {
                copy_folder(&root, &self.desk.path(other));
                // Once the first has moved, nothing tells which of the two is the copy.
                self.changes.clear();
                format!("copies {place} to {other}")
            }
            (last, ..) => {
                let _ = fs::remove_dir_all(&root);
                self.changes
                    .values_mut()
                    .for_each(|change| change.retain(|path, _| !path.starts_with(&root)));
                (last == 12)
                    .then(|| self.desk.make_venv(place, &text.replace(MINE, FROM_THE_INDEX)));
                format!(
                    "deletes {place}{}",
                    if last == 12 { " and makes a venv there" } else { "" }
                )
            }
        };
        self.story.push(format!("the person {act}"));
    }

    fn command(&mut self, turn: usize) -> String {
        let number = self.random.choice(self.entries()).unwrap_or(1);
        let force = self.random.choice(["", " --force"]).unwrap();
        match self.random.u8(..if turn == 0 { 4 } else { 14 }) {
            _ if turn + 1 == COMMANDS => format!("uninstall{force}"),
            0 | 1 => CREATE.into(),
            2 | 3 => FIX.into(),
            4 => format!("fix --python {}", self.random.choice(PLACES).unwrap()),
            5 => "install --cuda 11.8 --cudnn 8".into(),
            6 => format!("remove {SET}"),
            7 => format!("clean aside-{number}"),
            8 => self.random.choice(["list", "clean downloads"]).unwrap().into(),
            9 | 10 => format!("undo {number}{force}"),
            _ => format!("undo{force}"),
        }
    }

    fn cudafit_acts(&mut self, turn: usize) {
        let (line, before, entries) = (self.command(turn), self.files(), self.entries());
        let moment = (cfg!(unix) && self.random.u8(..4) == 0).then(|| {
            let most = if line.starts_with("create") { 150 } else { 60 };
            self.random.u32(1..most).to_string()
        });
        self.story.push(format!("cudafit {line}, killed at change {moment:?}"));
        let outcome = match moment {
            #[cfg(unix)]
            Some(moment) => {
                self.counts.kills += usize::from(self.desk.kill(&line, "KILL_AT_CHANGE", &moment));
                None
            }
            _ => Some(self.desk.run(&line)),
        };
        let after = self.files();
        self.assert_nothing_is_lost(&line, &before, &after);
        // Old packages that were freed, or work that was cut short, cannot be expected back.
        let is_whole =
            |done: &Outcome| !line.starts_with("clean aside") && !done.stderr.contains("cut short");
        let Some(done) = outcome.filter(is_whole) else { return self.changes.clear() };
        let faults = ["internal", "crashed"];
        assert!(
            !faults.contains(&done.error()) && !done.json.is_null(),
            "{:#?} {done:?}",
            self.story
        );
        if let Some(number) = done.json["undone"].as_u64() {
            self.assert_is_undone(number, line.ends_with("--force"), &before, &after);
        } else if let Some(number) = self.entries().into_iter().find(|one| !entries.contains(one)) {
            let differing = before
                .keys()
                .chain(after.keys())
                .filter(|path| before.get(*path) != after.get(*path));
            let both = |path: &PathBuf| {
                (path.clone(), [&before, &after].map(|all| all.get(path).cloned()))
            };
            self.changes
                .insert(number, differing.filter(|path| !is_hidden(path)).map(both).collect());
        }
    }

    fn assert_nothing_is_lost(&mut self, line: &str, before: &Files, after: &Files) {
        let is_theirs = |bytes: &[u8]| {
            has(bytes, MINE) || has(bytes, FROM_THE_INDEX) && !line.starts_with("clean aside")
        };
        for (path, bytes) in before.iter().filter(|(_, bytes)| is_theirs(bytes)) {
            let count = |all: &Files| all.values().filter(|other| *other == bytes).count();
            assert!(count(after) >= count(before), "{path:?} is lost: {:#?}", self.story);
            self.counts.files_of_the_person += 1;
        }
    }

    /// Each file that was still as the entry had left it is now as it was before the entry.
    fn assert_is_undone(&mut self, number: u64, is_forced: bool, before: &Files, after: &Files) {
        let mut change = self.changes.remove(&number).unwrap_or_default();
        // Force gives up an environment that is out of reach, and goes against later entries.
        let out_of_reach = self.desk.path(PLACES[4]);
        change.retain(|path, _| !(is_forced && path.starts_with(&out_of_reach)));
        if is_forced {
            self.changes.clear();
        }
        for (path, [old, _]) in
            change.iter().filter(|(path, [_, new])| before.get(*path) == new.as_ref())
        {
            assert!(
                after.get(path) == old.as_ref(),
                "{path:?} is not as before entry {number}: {:#?}",
                self.story
            );
            self.counts.files_put_back += 1;
        }
        self.counts.undone += 1;
    }
}

#[test]
fn no_byte_of_the_persons_is_lost_and_undone_means_undone() {
    let named = std::env::var("CUDAFIT_SEQUENCES").ok().map(|text| {
        let (first, end) = text.split_once("..").unwrap();
        first.parse().unwrap()..end.parse().unwrap()
    });
    let (seeds, mut counts) =
        (named.unwrap_or(0..if cfg!(windows) { 1 } else { 20 }), Counts::default());
    for seed in seeds.clone() {
        let mut life = Life {
            desk: Desk::new(),
            random: fastrand::Rng::with_seed(seed),
            story: vec![format!("seed {seed}")],
            changes: BTreeMap::new(),
            counts: &mut counts,
        };
        for turn in 0..COMMANDS {
            life.cudafit_acts(turn);
            (0..life.random.u8(..3)).for_each(|_| life.person_acts());
        }
    }
    println!("seeds {seeds:?}: {counts:?}");
    let Counts { kills, undone, files_put_back, files_of_the_person } = counts;
    assert!(
        seeds.count() < 20
            || [kills, undone, files_put_back, files_of_the_person].iter().all(|count| *count > 0)
    );
}
