//! The wiring, which tells a framework where its libraries are.
//! It is a `.pth` file, a module and a data file in the environment.

pub mod write;

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::shell;
use crate::base::encoding::decode;
use crate::base::error::Result;
use crate::base::files;
use crate::base::files::file_name;

pub const WIRING_FORMAT: u32 = 1;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Wiring {
    pub format: u32,
    /// The module whose import sets it off, or the program. The data file is named for it.
    #[serde(default = "crate::catalog::first_module")]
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
        let single = [&self.tools, &self.xla_root, &self.cuda_path].into_iter().flatten();
        self.folders.iter().chain(single).any(|folder| folder.starts_with(set))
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

    pub fn read(site: &Path, module: &str) -> Result<Option<Self>> {
        let data = data_file(site, module);
        if !data.exists() {
            return Ok(None);
        }
        let wiring: Self = files::read_versioned(&data, WIRING_FORMAT)?;
        let (files_are_gone, starts) =
            (!wiring.files().all(Path::exists), wiring.starter(site).0.exists());
        let is_reached_by_link = wiring.site != site && files::is_same(&wiring.site, site);
        Ok(starts.then(|| Self {
            files_are_gone,
            is_reached_by_link,
            damaged: wiring.damaged_code(site),
            ..wiring
        }))
    }

    pub fn read_all(site: &Path) -> Vec<Self> {
        modules_in(site).iter().filter_map(|module| Self::read(site, module).ok()?).collect()
    }

    /// The file that sets it off, and that file's text.
    pub fn starter(&self, site: &Path) -> (PathBuf, String) {
        if !self.by_launcher {
            return (site.join(STARTER.0), STARTER.1.to_owned());
        }
        let program = file_name(self.dist_info.as_ref());
        let stem = if self.whole_name { None } else { Path::new(program).file_stem() };
        let stem = stem.and_then(|stem| stem.to_str());
        let (name, text) = shell::launcher(stem.unwrap_or(program), program, &self.folders);
        (site.join(name), text)
    }

    pub fn code(&self, site: &Path) -> Vec<(PathBuf, String)> {
        if self.by_launcher {
            return vec![self.starter(site)];
        }
        let texts = MODULES.iter().map(|(_, text)| (*text).to_owned());
        Self::modules(site).zip(texts).chain([self.starter(site)]).collect()
    }

    /// Its Python files, whether or not this wiring has them.
    pub fn modules(site: &Path) -> impl Iterator<Item = PathBuf> {
        MODULES.iter().map(|(name, _)| site.join(WIRING_FOLDER).join(name))
    }

    /// The person may add lines of their own to a launcher.
    fn damaged_code(&self, site: &Path) -> Vec<PathBuf> {
        let works = |(path, text): &(PathBuf, String)| {
            let found = files::read_text(path).unwrap_or_default().replace("\r\n", "\n");
            is_our_code(&found, text)
                || self.by_launcher && text.lines().all(|line| found.contains(line))
                || !self.plain_names && path.ends_with(ALIAS)
        };
        self.code(site).into_iter().filter(|file| !works(file)).map(|(path, _)| path).collect()
    }

    /// Whether this is one of its files as cudafit writes it, or as an earlier release did.
    pub fn is_written_as(&self, site: &Path, bytes: &[u8]) -> bool {
        let found = decode(bytes).replace("\r\n", "\n");
        found.trim().is_empty()
            || self
                .code(site)
                .iter()
                .any(|(_, text)| is_our_code(&found, &text.replace("\r\n", "\n")))
            || serde_json::from_str::<Self>(&found).is_ok_and(|stored| stored == *self)
    }

    /// Whether its code is there, and is this version's.
    pub fn is_whole(&self, site: &Path) -> bool {
        self.code(site)
            .iter()
            .all(|(path, text)| fs::read(path).is_ok_and(|bytes| bytes == text.as_bytes()))
    }
}

pub const WIRING_FOLDER: &str = "_cudafit";

const ALIAS: &str = "alias.py";

const STARTER: (&str, &str) = ("cudafit.pth", include_str!("../../../assets/python/cudafit.pth"));

const MODULES: [(&str, &str); 3] = [
    (ALIAS, include_str!("../../../assets/python/_cudafit/alias.py")),
    ("wire.py", include_str!("../../../assets/python/_cudafit/wire.py")),
    ("__init__.py", include_str!("../../../assets/python/_cudafit/__init__.py")),
];

/// The SHA-256 of those files as earlier releases wrote them, which still work.
const EARLIER_CODE: [&str; 3] = [
    "6e4f3bd952441b83506ad35d94db35212521b7a56870b50b0a6f3f6f5251de46",
    "d5a66db5a8ea8ff384d0520815f9661c0b41cc850df457f33a8a48099a47406c",
    "94205d049fd48ee79a94a89b572c1f37298df80227c82ac4f0e120664b1c19d4",
];

/// Whether a file is the one that this release writes, or one that an earlier release wrote.
fn is_our_code(found: &str, ours: &str) -> bool {
    found == ours || EARLIER_CODE.contains(&hex::encode(Sha256::digest(found)).as_str())
}

pub fn data_file(site: &Path, module: &str) -> PathBuf {
    site.join(WIRING_FOLDER).join(format!("{module}.json"))
}

pub fn modules_in(site: &Path) -> Vec<String> {
    let module = |path: &PathBuf| Some(file_name(path).strip_suffix(".json")?.to_owned());
    files::children(&site.join(WIRING_FOLDER)).iter().filter_map(module).collect()
}
