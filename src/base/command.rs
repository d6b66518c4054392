//! Commands of other programs, as they are planned and shown.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::error::shown;
use super::os::Os;

pub type Versions = BTreeMap<String, String>;

/// A program and its arguments. No shell ever reads them.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Invocation {
    pub program: PathBuf,
    pub arguments: Vec<String>,
}

impl Invocation {
    pub fn new(program: &Path, arguments: impl IntoIterator<Item = impl ToString>) -> Self {
        Self {
            program: program.to_owned(),
            arguments: arguments.into_iter().map(|word| word.to_string()).collect(),
        }
    }

    /// As one would type it: for sh on Linux, for cmd on Windows.
    pub fn line(&self, os: Os) -> String {
        let is_plain =
            |c: char| c.is_alphanumeric() || "-_./:".contains(c) || c == '\\' && os == Os::Windows;
        let quoted = |word: &String| match os {
            _ if word.chars().all(is_plain) => word.clone(),
            Os::Windows => format!("\"{word}\""),
            Os::Linux => format!("'{}'", word.replace('\'', r"'\''")),
        };
        [shown(&self.program)]
            .iter()
            .chain(&self.arguments)
            .map(quoted)
            .collect::<Vec<_>>()
            .join(" ")
    }
}

/// What changed packages in an entry of the journal's first format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Installer {
    pub python: PathBuf,
    pub uv: Option<PathBuf>,
    /// A bundle's folder of wheels.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wheels: Option<PathBuf>,
}

/// The packages that came, went or changed.
pub fn touched<'a>(before: &'a Versions, after: &'a Versions) -> impl Iterator<Item = &'a String> {
    let changed = before.keys().filter(|name| before.get(*name) != after.get(*name));
    changed.chain(after.keys().filter(|name| !before.contains_key(*name)))
}
