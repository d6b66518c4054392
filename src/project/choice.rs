//! Which of a project's files are meant.

use std::path::{Path, PathBuf};

use super::declared::{Declared, Want};
use crate::base::error::{Result, shown};
use crate::base::files;
use crate::base::files::file_name;
use crate::base::os::Os;
use crate::base::requirement::{allows_release, range_of};
use crate::base::usage::UsageError;

/// Words in a file's name. Such a file is taken only where there is no other.
const ON_THE_SIDE: [&str; 22] = [
    "dev", "test", "tests", "testing", "doc", "docs", "lint", "ci", "build", "optional", "extra",
    "extras", "cpu", "mac", "macos", "osx", "mps", "rocm", "amd", "ipex", "directml", "colab",
];
pub const PACKAGE_FILES: [&str; 3] = ["pyproject.toml", "setup.py", "setup.cfg"];
const FOR_A_GPU: [&str; 3] = ["gpu", "cuda", "nvidia"];

/// The project's own folder, and the files in it that may name its packages.
pub fn candidates(folder: &Path) -> (PathBuf, Vec<PathBuf>) {
    let is_shown = |path: &PathBuf| !file_name(path).starts_with(['.', '_']);
    let inside: Vec<_> = files::children(folder).into_iter().filter(is_shown).collect();
    // Unpacking a zip file leaves the project in a folder of its own.
    if let [only] = &inside[..]
        && only.symlink_metadata().is_ok_and(|found| found.is_dir())
    {
        return candidates(only);
    }
    let mut found: Vec<_> = inside.iter().filter(|path| names_packages(path)).cloned().collect();
    if found.is_empty() {
        let deeper = inside.iter().flat_map(|inner| files::children(inner));
        let is_a_list = |path: &PathBuf| {
            let in_lists = path.parent().is_some_and(|lists| lists.ends_with("requirements"));
            let is_a_package = PACKAGE_FILES.contains(&file_name(path));
            in_lists && file_name(path).ends_with(".txt") || names_packages(path) && !is_a_package
        };
        found.extend(deeper.filter(is_a_list));
    }
    (folder.to_owned(), found)
}

fn names_packages(path: &Path) -> bool {
    let name = file_name(path).to_lowercase();
    let is_condas = || {
        let text = super::text_of(path).unwrap_or_default();
        text.lines().any(|line| line.starts_with("dependencies:"))
    };
    path.is_file()
        && match name.rsplit('.').next() {
            Some("txt") => name.contains("requirement"),
            Some("yml" | "yaml") => name.starts_with("environment.") || is_condas(),
            _ => PACKAGE_FILES.contains(&name.as_str()),
        }
}

/// Files that agree are taken together. Where they don't, or several could be meant, it asks.
pub fn settle(
    os: Os,
    candidates: &[PathBuf],
    read: impl Fn(&PathBuf) -> Result<Declared>,
) -> Result<Declared> {
    let other_system: &[_] = if os == Os::Windows { &["linux"] } else { &["win", "windows"] };
    let is_main = |path: &&PathBuf| !has_word(path, &ON_THE_SIDE) && !has_word(path, other_system);
    let mut main: Vec<_> = candidates.iter().filter(is_main).collect();
    if main.is_empty() {
        main.extend(
            candidates.iter().filter(|path| candidates.len() == 1 || has_word(path, &["cpu"])),
        );
    }
    let mut all = main.into_iter().map(read).collect::<Result<Vec<_>>>()?;
    let included: Vec<_> = all.iter().flat_map(|one| one.files.iter().skip(1)).cloned().collect();
    let is_alone = |one: &Declared| one.files.iter().take(1).all(|file| !included.contains(file));
    if all.iter().any(is_alone) {
        all.retain(is_alone);
    }
    let (mut lists, others): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|one| !one.wants.is_empty());
    let is_for_a_gpu =
        |one: &Declared| one.files.iter().take(1).any(|file| has_word(file, &FOR_A_GPU));
    let outranked: Vec<_> = lists.iter().filter(|one| is_for_a_gpu(one)).map(kind).collect();
    lists.retain(|one| is_for_a_gpu(one) || !outranked.contains(&kind(one)));
    let is_unclear = |(index, one): (usize, &Declared)| {
        lists[..index].iter().any(|other| kind(one) == kind(other) || disagree(one, other))
    };
    if lists.iter().enumerate().any(is_unclear) {
        let paths = lists.iter().flat_map(|one| one.files.first()).map(|file| shown(file));
        return Err(UsageError::SeveralProjectFiles { paths: paths.collect() }.into());
    }
    let mut whole = Declared::default();
    lists.into_iter().chain(others).for_each(|one| whole.extend(one));
    Ok(whole)
}

/// `cu118` and the like count as "cuda".
fn has_word(path: &Path, words: &[&str]) -> bool {
    let name = file_name(path).to_lowercase();
    name.split(|c: char| !c.is_alphanumeric())
        .map(|word| word.trim_end_matches(|c: char| c.is_ascii_digit()))
        .any(|word| words.contains(&if word == "cu" { "cuda" } else { word }))
}

fn kind(declared: &Declared) -> Option<String> {
    let ending = declared.files.first()?.extension()?.to_string_lossy();
    Some(ending.to_lowercase().replace("yaml", "yml"))
}

fn disagree(one: &Declared, two: &Declared) -> bool {
    let rules_out = |pinned: &Want, other: &Want| {
        let both = pinned.pin().zip(range_of(&other.requirement));
        both.is_some_and(|(pin, range)| !allows_release(&range, &pin))
    };
    let always = |want: &&Want| want.requirement.marker.is_true();
    one.wants.iter().filter(always).any(|left| {
        let mut same = two.wants.iter().filter(always).filter(|right| right.name() == left.name());
        same.any(|right| rules_out(left, right) || rules_out(right, left))
    })
}
