//! The variables that Windows keeps for newly started programs, as they are stored.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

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
        now.filter(|_| !present.is_empty()).map(|now| Self { text: present.join(";"), ..*now })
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
}
