//! The record of where one framework's libraries are, as it is stored in its environment.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::base::files;

pub const WIRING_FORMAT: u32 = 1;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Wiring {
    pub format: u32,
    /// The module whose import sets it off, or the program. The data file is named for it.
    #[serde(default = "crate::framework::installed::first_module")]
    pub module: String,
    /// The `site-packages` that it was written for. A clone of the environment has another.
    pub site: PathBuf,
    /// The framework's metadata folder. Once that is gone, the wiring stands down.
    pub dist_info: String,
    /// To add to the search, first to last.
    pub folders: Vec<PathBuf>,
    /// In load order. The files of one component are loaded together or not at all.
    pub libraries: Vec<Vec<PathBuf>>,
    /// The folder of ptxas.
    pub tools: Option<PathBuf>,
    /// The folder above `nvvm/libdevice`.
    pub xla_root: Option<PathBuf>,
    /// For TEMP and TMP, where the person's own folder has a name that ptxas cannot open.
    #[serde(default)]
    pub temp: Option<PathBuf>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cuda_path: Option<PathBuf>,
    /// Whether each library must answer to its name without a number too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub plain_names: bool,
    /// It stands down in a process that has imported one of these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub apart_from: Vec<String>,
    /// For a program, which `dist_info` then names: a script starts it, and there is no `.pth` file.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub by_launcher: bool,
    /// The script's name has all of the program's. Without this it ends at the program's last dot.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub whole_name: bool,
    /// The folders that the framework puts before Windows' search. What they would hide is loaded first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ahead: Vec<String>,
    /// Its own files that are not as they were written. Like the next, this is found when it is
    /// read, and kept only in snapshots.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub damaged: Vec<PathBuf>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub files_are_gone: bool,
    /// It was read by another path than `site`, which leads to the same folder.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_reached_by_link: bool,
}

impl PartialEq for Wiring {
    fn eq(&self, other: &Self) -> bool {
        self.stored().ok() == other.stored().ok()
    }
}

impl Wiring {
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.libraries.iter().flatten().map(PathBuf::as_path)
    }

    pub fn uses(&self, set: &Path) -> bool {
        self.folders
            .iter()
            .chain(&self.tools)
            .chain(&self.xla_root)
            .chain(&self.cuda_path)
            .any(|folder| folder.starts_with(set))
    }

    /// Pure ASCII, so that no code page can change its meaning.
    pub fn stored(&self) -> Result<String> {
        let text = files::to_json(&Self {
            files_are_gone: false,
            is_reached_by_link: false,
            damaged: Vec::new(),
            ..self.clone()
        })?;
        let escaped = |unit: u16| match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
            _ => format!("\\u{unit:04x}"),
        };
        Ok(text.encode_utf16().map(escaped).collect())
    }
}
