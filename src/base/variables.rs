//! Environment variables as a newly started program gets them, and as Windows stores them.

use std::path::PathBuf;
use std::process::Command;

use serde::{Deserialize, Serialize};

use super::env::Env;
#[cfg(windows)]
use super::registry;

/// The longest value that Windows' own dialog takes, and to which NVIDIA's installer adds.
pub const DIALOG_LIMIT: usize = 2047;
pub const VALUE_LIMIT: usize = 32_767;
/// Holds our folders, so that PATH itself grows by one short entry.
pub const OWN_VARIABLE: &str = "CUDAFIT_PATH";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    System,
    User,
}

impl Scope {
    /// In the order of the search.
    pub const ALL: [Self; 2] = [Self::System, Self::User];
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stored {
    pub text: String,
    /// `REG_EXPAND_SZ`, as against `REG_SZ`.
    pub expands: bool,
}

impl Stored {
    /// The value without one change of ours, and with whatever has been done to it since.
    pub fn reverted(
        now: Option<&Self>,
        before: Option<&Self>,
        after: Option<&Self>,
    ) -> Option<Self> {
        let parts = |value: Option<&Self>| -> Vec<String> {
            value.iter().flat_map(|value| value.text.split(';')).map(String::from).collect()
        };
        let (old, new, mut present) = (parts(before), parts(after), parts(now));
        if now == after || now == before {
            return before.cloned();
        } else if after.is_none() {
            // The person has set anew what we had removed.
            return now.cloned();
        }
        present.retain(|part| old.contains(part) || !new.contains(part));
        for (place, part) in old.iter().enumerate() {
            if !new.contains(part) && !present.contains(part) {
                present.insert(place.min(present.len()), part.clone());
            }
        }
        if present.is_empty() { None } else { Some(Self { text: present.join(";"), ..*now? }) }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variable {
    pub scope: Scope,
    pub name: String,
    pub value: Stored,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PathEntry {
    pub scope: Scope,
    /// As it stands between two semicolons.
    pub text: String,
    pub folder: PathBuf,
    /// Its drive is there and it is not. One with a variable in it, or on an unplugged or a network
    /// drive, is never dead.
    pub dead: bool,
}

/// Empty on Linux.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StoredVariables {
    /// PATH, and those whose names start with CUDA.
    pub all: Vec<Variable>,
    /// One for each part of both PATHs, empty ones too, so that joining gives them back.
    pub path: Vec<PathEntry>,
}

impl StoredVariables {
    pub fn get(&self, scope: Scope, name: &str) -> Option<&Variable> {
        self.all
            .iter()
            .find(|variable| variable.scope == scope && variable.name.eq_ignore_ascii_case(name))
    }

    /// Of both PATHs together, with their variables filled in.
    pub fn path_length(&self) -> usize {
        self.path
            .iter()
            .map(|entry| entry.folder.to_string_lossy().encode_utf16().count() + 1)
            .sum()
    }

    #[cfg(unix)]
    pub fn read(_: &Env) -> Self {
        Self::default()
    }

    #[cfg(windows)]
    pub fn read(env: &Env) -> Self {
        let mut stored = Self::default();
        for scope in Scope::ALL {
            let wanted = |name: &String| {
                name.eq_ignore_ascii_case("PATH") || name.to_uppercase().starts_with("CUDA")
            };
            let names = registry::variable_names(scope).into_iter().filter(wanted);
            stored.all.extend(names.filter_map(|name| {
                Some(Variable { scope, value: registry::variable(scope, &name)?, name })
            }));
            let Some(path) = stored.get(scope, "PATH").map(|variable| variable.value.text.clone())
            else {
                continue;
            };
            stored.path.extend(path.split(';').map(|text| {
                let expanded = expand_stored(env, text);
                let folder = PathBuf::from(expanded.trim().trim_matches('"'));
                let on_a_drive = expanded.get(1..3) == Some(":\\")
                    && folder.ancestors().last().is_some_and(|drive| drive.exists());
                let dead = on_a_drive
                    && !text.contains(['%', '"'])
                    && matches!(folder.try_exists(), Ok(false));
                PathEntry { scope, text: text.to_owned(), folder, dead }
            }));
        }
        stored
    }
}

/// The value that a newly started program gets, which on Windows may be newer than our own.
pub fn variable(env: &Env, name: &str) -> Option<String> {
    #[cfg(unix)]
    return env.get(name)?.to_str().map(String::from);
    #[cfg(windows)]
    {
        let of_scope = |scope| registry::variable(scope, name).map(|value| value.text);
        let path = || Scope::ALL.map(|scope| of_scope(scope).unwrap_or_default()).join(";");
        Some(expand_stored(env, &if name == "PATH" { path() } else { stored(env, name)? }))
    }
}

#[cfg(windows)]
fn stored(env: &Env, name: &str) -> Option<String> {
    let inherited = || env.get(name)?.to_str().map(String::from);
    // The system's key says SYSTEM, which every logon overrides.
    if name.eq_ignore_ascii_case("USERNAME") {
        return inherited();
    }
    let value =
        registry::variable(Scope::User, name).or_else(|| registry::variable(Scope::System, name));
    let is_withdrawn = FROM_THE_REGISTRY.iter().any(|known| known.eq_ignore_ascii_case(name));
    match value {
        Some(value) => Some(value.text),
        None if is_withdrawn => None,
        None => inherited(),
    }
}

/// The variables that were stored at the first look. Our own copy of one outlives its removal,
/// and must not be taken for something that a terminal has set.
#[cfg(windows)]
pub static FROM_THE_REGISTRY: std::sync::LazyLock<Vec<String>> = std::sync::LazyLock::new(|| {
    Scope::ALL.into_iter().flat_map(registry::variable_names).collect()
});

/// Gives a child CUDA's variables as a newly started program gets them.
pub fn renew_variables(env: &Env, command: &mut Command) {
    for name in ["CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "CUDA_PATH", "CUDA_HOME"] {
        match variable(env, name) {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
}

/// Twice, since a variable in PATH may itself hold %SystemRoot% or the like.
#[cfg(windows)]
fn expand_stored(env: &Env, text: &str) -> String {
    let stored = |name: &str| stored(env, name);
    expand(&expand(text, stored), stored)
}

/// Replaces each `%NAME%` that has a value, and leaves every other percent sign.
#[cfg(any(windows, test))]
pub fn expand(text: &str, value_of: impl Fn(&str) -> Option<String>) -> String {
    let mut expanded = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('%') {
        expanded += before;
        let name = after.split_once('%').filter(|(name, _)| !name.is_empty());
        match name.and_then(|(name, tail)| Some((value_of(name)?, tail))) {
            Some((value, tail)) => (expanded, rest) = (expanded + &value, tail),
            None => (expanded, rest) = (expanded + "%", after),
        }
    }
    expanded + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_forced_undo_keeps_what_was_added_to_a_variable_since() {
        let reverted = |values: [Option<&str>; 3]| {
            let [now, before, after] =
                values.map(|text| text.map(|text| Stored { text: text.into(), expands: true }));
            Stored::reverted(now.as_ref(), before.as_ref(), after.as_ref()).map(|value| value.text)
        };
        let result = reverted([Some("a;ours;mine"), Some("dead;a"), Some("a;ours")]);
        assert_eq!(result.as_deref(), Some("dead;a;mine"));
        assert_eq!(reverted([Some("1"), Some("-1"), None]).as_deref(), Some("1"));
        assert_eq!(reverted([Some("ours"), None, Some("ours")]), None);
    }

    #[test]
    fn expands_known_variables_and_keeps_other_percent_signs() {
        let value_of = |name: &str| (name == "CUDA_PATH").then(|| r"D:\cuda".to_owned());
        assert_eq!(
            expand(r"C:\100%;%CUDA_PATH%\bin;%GONE%\x;%%", value_of),
            r"C:\100%;D:\cuda\bin;%GONE%\x;%%"
        );
    }
}
