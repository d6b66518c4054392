//! What makes a bare interpreter find its libraries: a `.pth` file, a module and a data file.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::store::LIBDEVICE;
use crate::catalog::{Catalog, Component};
use crate::error::{At, Error, Result};
use crate::files::{self, file_name};
use crate::machine::{Environment, LibraryGroup, Origin};
use crate::os::Os;
use crate::plan::Plan;

const FORMAT: u32 = 1;
const PACKAGE: &str = "_cudafit";
const STARTER: (&str, &str) = ("cudafit.pth", include_str!("../../assets/python/cudafit.pth"));
const MODULES: [(&str, &str); 2] = [
    ("wire.py", include_str!("../../assets/python/_cudafit/wire.py")),
    ("__init__.py", include_str!("../../assets/python/_cudafit/__init__.py")),
];
/// The data file is named for the module whose import sets it off.
const DATA: &str = "tensorflow.json";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Wiring {
    pub format: u32,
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
    /// Found when it is read, and kept only in snapshots.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub files_are_gone: bool,
}

impl PartialEq for Wiring {
    fn eq(&self, other: &Self) -> bool {
        self.stored().ok() == other.stored().ok()
    }
}

impl Wiring {
    /// The plan's set must exist by now. `None` for an environment without a framework.
    pub(super) fn for_plan(
        catalog: &Catalog,
        plan: &Plan,
        environment: &Environment,
    ) -> Option<Self> {
        let (combination, os) = (&plan.combination, Os::HOST);
        let in_set = |relative: &str| {
            plan.set.as_ref().map(|set| os.join(set, relative)).filter(|p| p.exists())
        };
        let reused =
            |component| combination.reused.iter().find(|reuse| reuse.component == component);
        let needed = plan.need.all_libraries(catalog);
        let unpacked =
            plan.set.as_ref().and_then(|set| LibraryGroup::read_toolkit(Origin::Set, set));
        let files_of = |component: Component| -> Vec<PathBuf> {
            if let Some(reuse) = reused(component) {
                return reuse.files.iter().map(|file| file.path.clone()).collect();
            }
            let files =
                unpacked.iter().filter_map(|set| set.whole(os, component, &needed)).flatten();
            files.map(|file| file.path.clone()).collect()
        };

        let reusing = combination.reused.iter().map(|reuse| reuse.component);
        let mut components: Vec<_> = combination.taken().into_iter().chain(reusing).collect();
        components.sort();
        let mut wiring = Self {
            format: FORMAT,
            site: environment.site_packages.clone(),
            dist_info: environment.framework.as_ref()?.dist_info.clone(),
            folders: in_set(os.library_folder()).into_iter().collect(),
            ..Self::default()
        };
        for component in components.into_iter().filter(|component| !component.is_compiler_tool()) {
            let mut files = files_of(component);
            for folder in files.iter().filter_map(|file| file.parent()) {
                if !wiring.folders.iter().any(|known| known == folder) {
                    wiring.folders.push(folder.to_owned());
                }
            }
            if component == Component::Cupti {
                files.retain(|file| {
                    plan.need.cupti.as_ref().is_some_and(|name| os.same_name(name, file_name(file)))
                });
            }
            wiring.libraries.extend((!files.is_empty()).then_some(files));
        }
        let first_reused = |component| reused(component).and_then(|reuse| reuse.files.first());
        let own_tools =
            || in_set("bin").filter(|_| combination.take_of(Component::Ptxas).is_some());
        wiring.tools =
            first_reused(Component::Ptxas).map(|file| file.folder.clone()).or_else(own_tools);
        let own_root = in_set(LIBDEVICE).and(plan.set.clone());
        wiring.xla_root = own_root.or_else(|| first_reused(Component::Libdevice)?.xla_root.clone());
        Some(wiring)
    }

    pub fn read(site: &Path) -> Result<Option<Self>> {
        let data = site.join(PACKAGE).join(DATA);
        if !data.exists() || !site.join(STARTER.0).exists() {
            return Ok(None);
        }
        let wiring: Self = files::read_versioned(&data, FORMAT)?;
        let files_are_gone = !wiring.files().all(Path::exists);
        Ok(Some(Self { files_are_gone, ..wiring }))
    }

    /// Damaged wiring is ours to replace; that of a later cudafit is not.
    pub(super) fn read_or_none(site: &Path) -> Result<Option<Self>> {
        match Self::read(site) {
            Err(Error::BadFile { .. }) => Ok(None),
            read => read,
        }
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.libraries.iter().flatten().map(PathBuf::as_path)
    }

    pub fn uses(&self, set: &Path) -> bool {
        self.folders
            .iter()
            .chain(&self.tools)
            .chain(&self.xla_root)
            .any(|folder| folder.starts_with(set))
    }

    /// Pure ASCII, so that no code page can change its meaning.
    fn stored(&self) -> Result<String> {
        let text = files::to_json(&Self { files_are_gone: false, ..self.clone() })?;
        let escaped = |unit: u16| match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
            _ => format!("\\u{unit:04x}"),
        };
        Ok(text.encode_utf16().map(escaped).collect())
    }
}

/// Whether the code is there, and is this version's.
pub(super) fn is_whole(site: &Path) -> bool {
    let holds = |folder: &Path, (name, text): (&str, &str)| {
        fs::read(folder.join(name)).is_ok_and(|b| b == text.as_bytes())
    };
    holds(site, STARTER) && MODULES.into_iter().all(|module| holds(&site.join(PACKAGE), module))
}

/// The `.pth` file comes last and goes first, so Python starts whenever this is cut short.
pub(super) fn write(site: &Path, wiring: Option<&Wiring>) -> Result<()> {
    let (package, starter) = (site.join(PACKAGE), site.join(STARTER.0));
    let Some(wiring) = wiring else {
        files::remove_file(&starter)?;
        files::remove_file(&files::scratch_twin(&starter))?;
        return files::remove_tree(&package);
    };
    fs::create_dir_all(&package).at(&package)?;
    files::write_atomically(&package.join(DATA), wiring.stored()?.as_bytes())?;
    for (name, text) in MODULES {
        files::write_atomically(&package.join(name), text.as_bytes())?;
    }
    files::write_atomically(&starter, STARTER.1.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_is_ascii_and_a_chinese_path_comes_back_whole() {
        let site = tempfile::tempdir().unwrap();
        let wiring = Wiring {
            format: FORMAT,
            folders: vec![r"D:\深度 学习\𠮷\bin".into()],
            ..Wiring::default()
        };
        write(site.path(), Some(&wiring)).unwrap();
        let written: Vec<_> = walkdir::WalkDir::new(site.path())
            .into_iter()
            .flatten()
            .flat_map(|e| fs::read(e.path()))
            .collect();
        assert_eq!(written.len(), 4);
        assert!(written.iter().all(|bytes| bytes.is_ascii()));
        assert_eq!(Wiring::read(site.path()).unwrap().unwrap().folders, wiring.folders);

        write(site.path(), None).unwrap();
        assert_eq!(files::children(site.path()), [] as [PathBuf; 0]);
    }
}
