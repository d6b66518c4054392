//! The install commands in a text, such as a README or a script. They are read, and never run.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::ProjectReader;
use super::declared::PlaceKind;
use crate::base::files;
use crate::base::requirement::pin;
use crate::base::secrets::LazyRegex;
use crate::base::version::Version;

/// The word after one of these is no package.
const WITH_A_VALUE: &str = "-n --name -c --channel --constraint -p --prefix --python -t --target \
    --trusted-host --timeout --default-timeout --retries --proxy --cert --no-binary --only-binary \
    --cache-dir --progress-bar --upgrade-strategy --root-user-action --use-feature --use-deprecated \
    -C --config-settings --global-option --install-option --platform --python-version --solver";

static WORD: LazyRegex = LazyLock::new(|| Regex::new(r#""([^"]*)"|'([^']*)'|(\s+)|."#).ok());

#[derive(Clone, Copy, PartialEq)]
pub enum Manager {
    Pip,
    Conda,
    Apt,
}

pub struct InstallCommand {
    pub manager: Manager,
    pub arguments: Vec<String>,
}

/// Text that was pasted from a web page, or typed in Chinese, has other spaces.
pub fn with_plain_spaces(text: &str) -> String {
    text.replace(['\u{a0}', '\u{3000}'], " ")
}

/// Each piece of a line that could be one command, without prompt and comment.
pub fn command_lines(text: &str) -> Vec<String> {
    let joined = ["\\\n", "\\ \n", " ^\n", " `\n"]
        .iter()
        .fold(with_plain_spaces(text), |text, end| text.replace(end, " "));
    let is_a_comment = |line: &&str| {
        ["#", "::", "REM ", "rem "].iter().any(|sign| line.trim_start().starts_with(sign))
    };
    let lines = joined.lines().filter(|line| !is_a_comment(line));
    let pieces = lines.flat_map(|line| line.split(|c: char| c == '`' || !c.is_ascii()));
    let pieces = ["&&", "; ", " | ", "||", "<br", "</"]
        .iter()
        .fold(pieces.collect::<Vec<_>>(), |pieces, sign| {
            pieces.into_iter().flat_map(|piece| piece.split(sign)).collect()
        });
    let bare = pieces.into_iter().filter_map(|piece| piece.split(" #").next());
    let bare = bare.map(|piece| piece.trim().trim_start_matches(['$', '>', '!', '%', ' ']));
    bare.filter(|piece| !piece.is_empty()).map(String::from).collect()
}

/// Quotes hold words together. Nothing else has a meaning, so a path keeps its backslashes.
pub fn words_of(line: &str) -> Vec<String> {
    let parts = WORD.iter().flat_map(|word| word.captures_iter(line)).collect::<Vec<_>>();
    let text = |part: &Captures| {
        part.get(1).or(part.get(2)).map_or(&part[0], |quoted| quoted.as_str()).to_owned()
    };
    let words = parts.split(|part| part.get(3).is_some()).filter(|word| !word.is_empty());
    words.map(|word| word.iter().map(text).collect()).collect()
}

/// The line that [`words_of`] reads back.
pub fn line_of(words: &[String]) -> String {
    let quoted = |word: &String| match word.is_empty()
        || word.contains(|c: char| c.is_whitespace() || "\"'".contains(c))
    {
        true if word.contains('"') && !word.contains('\'') => format!("'{word}'"),
        true => format!("\"{}\"", word.replace('"', "\"'\"'\"")),
        false => word.clone(),
    };
    words.iter().map(quoted).collect::<Vec<_>>().join(" ")
}

impl InstallCommand {
    pub fn of(line: &str) -> Option<Self> {
        if !["install", "create", "develop"].iter().any(|verb| line.contains(verb)) {
            return None;
        }
        let words = words_of(line);
        let verb = words
            .iter()
            .position(|word| ["install", "create", "develop"].contains(&word.as_str()))?;
        let program =
            words[..verb].iter().rfind(|word| !word.starts_with('-') && *word != "env")?;
        let program = program.rsplit(['/', '\\', '(', '>', ':']).next()?.trim_end_matches(".exe");
        let manager = match program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
            "setup.py" => return Some(Self { manager: Manager::Pip, arguments: vec![".".into()] }),
            "pip" | "mim" => Manager::Pip,
            "conda" | "mamba" | "micromamba" => Manager::Conda,
            "apt" | "apt-get" => Manager::Apt,
            _ => return None,
        };
        let unbracketed = |word: &String| word.trim_end_matches([',', ')']).to_owned();
        Some(Self { manager, arguments: words[verb + 1..].iter().map(unbracketed).collect() })
    }
}

impl ProjectReader<'_> {
    /// Gives the lists that it names. A word that is not understood may be prose, and is passed over.
    pub(super) fn command(&mut self, folder: &Path, command: &InstallCommand) -> Vec<PathBuf> {
        let mut lists = Vec::new();
        let mut words = command
            .arguments
            .iter()
            .flat_map(|word| word.splitn(1 + usize::from(word.starts_with("--")), '='));
        while let Some(word) = words.next() {
            let kind = match (word, command.manager) {
                (_, Manager::Apt) => break,
                ("-r" | "--requirement", _) | ("-f" | "--file", Manager::Conda) => {
                    lists.extend(
                        words
                            .next()
                            .map(|name| files::absolute(&folder.join(name.replace('\\', "/")))),
                    );
                    continue;
                }
                ("-i" | "--index-url", _) => PlaceKind::Main,
                ("--extra-index-url", _) => PlaceKind::Index,
                ("-f" | "--find-links", _) => PlaceKind::Links,
                _ if WITH_A_VALUE.split(' ').any(|option| option == word) => {
                    words.next();
                    continue;
                }
                _ if word.starts_with('-')
                    || word.contains(['$', '%', '{']) && !word.contains("://") =>
                {
                    continue;
                }
                (_, Manager::Conda) => {
                    _ = self.conda_specs(&[word]);
                    continue;
                }
                (_, Manager::Pip) => {
                    _ = self.editable(folder, word);
                    continue;
                }
            };
            _ = self.place(folder, words.next().unwrap_or_default(), kind);
        }
        let tags = self
            .declared
            .wants
            .iter()
            .filter_map(|want| Version::of_build(pin(&want.requirement)?.label()?));
        self.declared.cuda.splice(0..0, tags.collect::<Vec<_>>());
        lists
    }
}
