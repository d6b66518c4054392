//! What the author has written for people: in a README, an install script, a Dockerfile or a notebook.
//!
//! Much of that is optional or out of date, so it only advises. The lists and the code come first.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::commands::{InstallCommand, Manager, command_lines, with_plain_spaces};
use super::declared::{Declared, PackageSource, PlaceKind, Want, WantSource};
use super::intake::shown_in;
use super::tree::{is_a_notebook, source_of};
use super::{ProjectReader, matches, text_of};
use crate::base::env::Env;
use crate::base::files::{self, file_name};
use crate::base::list::add_new;
use crate::base::requirement::{normal_name, parse, range_of};
use crate::base::version::Version;
use crate::catalog::{Catalog, HISTORY};

const FILE_LIMIT: usize = 20;
const COMMAND_LIMIT: usize = 200;
const SHOWN_LINES: usize = 3;

/// As in "PyTorch 1.7.1", "**Python** >= 3.8", "python3.6以上" and a Dockerfile's `python:3.9`.
const STATED_VERSION: &str = concat!(
    r"(?i)(?-u:\b)(python|pytorch|torch|tensorflow|keras|paddlepaddle)(?:[-_]gpu)?(?:版本|version|[ \t*:：|=`(\]]){0,6}",
    r"(>=|≥|>|~=)?[ *=v]{0,3}([0-3]\.[0-9]{1,2}(?:\.[0-9]{1,2})?)[.x* ]{0,4}(\+(?:[^c]|$)|or [a-z]+er|or above|[及或]?以上)?",
);
/// A line that sends the reader to fetch something for the program.
const TO_GET: &str = concat!(
    r"(?im)^.*(?:(?:download|下载|下載).{0,60}(?:weights|checkpoint|pre-?trained|data ?set|权重|權重|权值|模型|数据集|資料集)",
    r"|(?:weights|checkpoint|pre-?trained|data ?set|权重|權重|权值|模型|数据集|資料集).{0,60}(?:download|下载|下載)).*$",
);

#[derive(Clone, Debug, Default)]
pub struct Guide {
    /// The lists of packages that it installs.
    pub lists: Vec<PathBuf>,
    pub installs_itself: bool,
    pub mentions: Vec<Mention>,
    /// Of Python and of the frameworks.
    pub tested: Vec<Tested>,
    /// Of those that its classifiers name, which tools keep up better than a README is.
    pub newest_python: Option<Version>,
    pub cuda: Vec<Version>,
    /// What it has apt install.
    pub system_packages: Vec<String>,
    /// The README's words on weights and data.
    pub to_get: Vec<String>,
}

/// A package that is named outside the lists in use.
#[derive(Clone, Debug)]
pub struct Mention {
    pub want: Want,
    pub file: String,
    /// Where its command takes it from, if that is not known to be public.
    pub places: Vec<PackageSource>,
    /// False for one in a list that was passed over, or in running text.
    pub is_commanded: bool,
}

/// The releases that the first file to speak of a name gives for it.
#[derive(Clone, Debug)]
pub struct Tested {
    /// `python`, or a framework's module.
    pub name: String,
    /// Any one will do.
    pub ranges: Vec<String>,
    pub file: String,
}

pub fn is_a_readme(path: &Path) -> bool {
    let name = file_name(path).to_lowercase();
    let is_text = [".md", ".rst", ".txt", "readme"].iter().any(|ending| name.ends_with(ending));
    name.starts_with("readme") && is_text && path.is_file()
}

/// The main one first.
pub fn readmes(root: &Path) -> Vec<PathBuf> {
    let all = shown_in(root).into_iter().filter(|path| is_a_readme(path));
    all.sorted_by_key(|path| file_name(path).len()).collect()
}

/// The one that is likeliest to be kept up comes first.
pub fn files_in(root: &Path) -> Vec<PathBuf> {
    let rank = |path: &PathBuf| {
        let name = file_name(path).to_lowercase();
        let installs =
            ["install", "setup", "env", "安装", "安裝"].iter().any(|word| name.starts_with(word));
        let has_ending = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
        let is_on_top = path.parent() == Some(root);
        let kinds = [
            installs && has_ending(&[".md", ".rst"]),
            installs && has_ending(&[".sh", ".bat", ".cmd", ".ps1"]),
            name.starts_with("dockerfile"),
            is_a_notebook(path) && is_on_top,
        ];
        kinds.iter().position(|is_one| *is_one && path.is_file())
    };
    let folders =
        ["", "docs", "doc", "docker", "scripts"].map(|below| files::absolute(&root.join(below)));
    let all = folders.iter().flat_map(|folder| shown_in(folder));
    let ranked = all.filter_map(|path| Some((rank(&path)?, path))).sorted();
    readmes(root).into_iter().chain(ranked.map(|(_, path)| path)).take(FILE_LIMIT).collect()
}

impl Guide {
    pub fn read(catalog: &Catalog, env: &Env, root: &Path, sources: &[PathBuf]) -> Self {
        let mut guide = Self::default();
        for path in sources {
            let text = if is_a_notebook(path) { source_of(path) } else { text_of(path).ok() };
            let (text, file) = (text.unwrap_or_default(), files::relative(path, root).join("/"));
            let (mut commanded, had_cuda) = (Vec::new(), !guide.cuda.is_empty());
            let lines = command_lines(&text);
            for command in
                lines.iter().filter_map(|line| InstallCommand::of(line)).take(COMMAND_LIMIT)
            {
                let mut reader = ProjectReader::new(env, root);
                let lists = reader.command(root, &command);
                add_new(
                    &mut guide.lists,
                    lists.into_iter().filter(|list| list.starts_with(root) && list.is_file()),
                );
                if command.manager == Manager::Apt && is_a_readme(path) {
                    let names = command.arguments.iter().filter(|word| parse(word).is_some());
                    add_new(&mut guide.system_packages, names.cloned());
                }
                add_new(
                    &mut guide.cuda,
                    reader.declared.cuda.iter().filter(|_| !had_cuda).cloned(),
                );
                if command.arguments.iter().any(|word| word == "--no-index") {
                    let is_safe =
                        |want: &Want| !want.is_of_an_index() || HISTORY.names.is_known(want.name());
                    reader.declared.wants.retain(is_safe);
                }
                commanded.extend(guide.take(catalog, reader.declared, &file));
            }
            guide.note_tested(commanded, &file);
            if is_a_readme(path) || file_name(path).to_lowercase().starts_with("dockerfile") {
                guide.read_prose(catalog, &text, &file);
            }
        }
        let readme =
            sources.first().filter(|path| is_a_readme(path)).and_then(|path| text_of(path).ok());
        let lines =
            matches(TO_GET, &readme.unwrap_or_default()).into_iter().map(|found| found[0].clone());
        let lines = lines.filter(|line| !line.starts_with('#') && !line.contains("](#"));
        guide.to_get = lines
            .map(|line| super::quoted(line.trim_matches([' ', '-', '*', '>'])))
            .take(SHOWN_LINES)
            .collect();
        guide
    }

    /// One command's packages. Gives the versions that it names for Python and the frameworks.
    fn take(
        &mut self,
        catalog: &Catalog,
        mut declared: Declared,
        file: &str,
    ) -> Vec<(String, String)> {
        if declared.own_package.is_some() {
            self.installs_itself = true;
            return Vec::new();
        }
        let is_private = |place: &PackageSource| {
            place.kind != PlaceKind::Builds
                && place.address.scheme() != "file"
                && !catalog.is_public_index(&place.address)
        };
        declared.places.retain(is_private);
        let mut versions =
            Vec::from_iter(declared.python.map(|range| ("python".to_owned(), range)));
        for mut want in declared.wants {
            if let Some(rules) = catalog.framework_of(want.name()) {
                let range =
                    want.pin().map(|pin| format!("=={pin}")).or(range_of(&want.requirement));
                versions.extend(range.map(|range| (rules.module.clone(), range)));
            }
            if want.is_of_an_index() {
                want.origin = WantSource::Guess;
            }
            let places = if HISTORY.names.is_known(want.name()) {
                Vec::new()
            } else {
                declared.places.clone()
            };
            self.mentions.push(Mention { want, file: file.to_owned(), places, is_commanded: true });
        }
        versions
    }

    fn read_prose(&mut self, catalog: &Catalog, text: &str, file: &str) {
        let text = with_plain_spaces(text);
        let text = text.split([' ', '(']).filter(|word| !word.starts_with("http")).join(" ");
        let mut stated = Vec::new();
        let mut pins: Vec<_> =
            matches(r"(?-u:\b)([A-Za-z][A-Za-z0-9_-]*) ?== ?([0-9]+\.[0-9.]*[0-9])", &text)
                .iter()
                .map(|found| format!("{}=={}", found[1], found[2]))
                .collect();
        for found in matches(STATED_VERSION, &text) {
            let name = normal_name(&found[1]);
            let is_a_floor = !found[2].is_empty() || !found[4].is_empty();
            let Some(version) = Version::leading(&found[3]) else { continue };
            let range = if is_a_floor {
                format!(">={version}")
            } else {
                format!("=={}.*", version.series())
            };
            match catalog.framework_of(HISTORY.names.renamed.get(&name).unwrap_or(&name)) {
                Some(rules) => stated.push((rules.module.clone(), range)),
                None if name == "python" => stated.extend((!is_a_floor).then_some((name, range))),
                None => pins.extend((!is_a_floor).then(|| format!("{name}=={version}.*"))),
            }
        }
        // A floor beside an exact release says what is said to work, and the release what did.
        let has_exact = |name: &String| {
            stated.iter().any(|(own, range)| own == name && range.starts_with("=="))
        };
        let kept =
            stated.iter().filter(|(name, range)| range.starts_with("==") || !has_exact(name));
        self.note_tested(kept.cloned().collect(), file);
        self.note_mentions(pins.iter().filter_map(|pin| parse(pin)).map(Want::guess), file);
    }

    pub(super) fn note_mentions(&mut self, wants: impl Iterator<Item = Want>, file: &str) {
        let mention =
            |want| Mention { want, file: file.to_owned(), places: Vec::new(), is_commanded: false };
        self.mentions.extend(wants.map(mention));
    }

    pub(super) fn note_tested(&mut self, versions: Vec<(String, String)>, file: &str) {
        for (name, ranges) in versions.into_iter().into_group_map() {
            if self.tested_of(&name).is_none() {
                self.tested.push(Tested { name, ranges, file: file.to_owned() });
            }
        }
    }

    pub fn tested_of(&self, name: &str) -> Option<&Tested> {
        self.tested.iter().find(|one| one.name == name)
    }
}
