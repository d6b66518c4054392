//! Python environments, read from disk. No interpreter is started.

pub mod condarc;
mod discover;
mod packages;
mod tensorflow;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use discover::{discover, tools};
pub use packages::is_of_interest;
pub use tensorflow::{Build, Framework};

use super::{LibraryGroup, MissingSymbol, Origin};
use crate::error::{Error, Result, shown};
use crate::files::{self, children, file_name};
use crate::install::wiring::Wiring;
use crate::os::Os;
use crate::version::Version;

const STORE_MARK: &str = "PythonSoftwareFoundation.Python.";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Environment {
    pub root: PathBuf,
    pub kind: EnvironmentKind,
    pub interpreter: Option<PathBuf>,
    /// The folder of the program that really runs: for a venv, that of its base Python.
    pub program_folder: Option<PathBuf>,
    /// From the Microsoft Store, or made from such a Python. It does not search PATH.
    pub packaged: bool,
    pub python: Option<Version>,
    /// Where the wiring goes.
    pub site_packages: PathBuf,
    /// Every package's version. A support log keeps only those that bear on a GPU set-up.
    #[serde(serialize_with = "packages::of_interest")]
    pub packages: BTreeMap<String, String>,
    pub framework: Option<Framework>,
    pub wiring: Option<Wiring>,
    pub groups: Vec<LibraryGroup>,
    pub missing_symbols: Vec<MissingSymbol>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EnvironmentKind {
    Conda,
    Venv,
    Store,
    #[default]
    Plain,
}

impl Environment {
    /// Takes an interpreter, its `bin` or `Scripts` folder, or the environment's folder.
    pub fn open(given: &Path) -> Result<Self> {
        let path = files::typed(given);
        let not_python = || Error::NotPython { path: shown(&path) };
        let is_program =
            path.is_file() && file_name(&path).to_ascii_lowercase().starts_with("python");
        let folder = if is_program { path.parent().ok_or_else(not_python)? } else { &path };
        let in_scripts =
            ["bin", "scripts"].contains(&file_name(folder).to_ascii_lowercase().as_str());
        let root = folder.parent().filter(|_| in_scripts).unwrap_or(folder);
        let found = Self::read(root, is_program.then_some(&path));
        // A link such as ~/.local/bin/python3 lies outside the Python that it starts.
        let behind_link = || {
            let real =
                dunce::canonicalize(&path).ok().filter(|real| is_program && *real != path)?;
            Self::open(&real).ok()
        };
        match found {
            Some(found) if found.kind != EnvironmentKind::Plain => Ok(found),
            found => {
                behind_link().or(found).filter(|_| path.to_str().is_some()).ok_or_else(not_python)
            }
        }
    }

    fn read(root: &Path, program: Option<&PathBuf>) -> Option<Self> {
        let venv = venv_settings(root);
        let interpreter = program.cloned().or_else(|| find_interpreter(root));
        let base = venv.get("home").map(PathBuf::from);
        let python = python_version(root, interpreter.as_deref(), &venv);
        let own_sites = site_folders(root, python.as_ref());
        let packaged = base.as_deref().unwrap_or(root).to_string_lossy().contains(STORE_MARK);
        let kind = match () {
            () if root.join("pyvenv.cfg").is_file() => EnvironmentKind::Venv,
            () if root.join("conda-meta").is_dir() => EnvironmentKind::Conda,
            () if packaged => EnvironmentKind::Store,
            () => EnvironmentKind::Plain,
        };
        let user_site = user_site(root, kind, python.as_ref());
        let inherits =
            venv.get("include-system-site-packages").is_some_and(|value| value == "true");
        let sites: Vec<_> = match &base {
            Some(base) if inherits => {
                let base = base.parent().filter(|_| base.ends_with("bin")).unwrap_or(base);
                let inherited = user_site.into_iter().chain(site_folders(base, python.as_ref()));
                own_sites.iter().cloned().chain(inherited).collect()
            }
            _ if kind == EnvironmentKind::Venv => own_sites.clone(),
            _ => user_site.into_iter().chain(own_sites.clone()).collect(),
        };
        if own_sites.is_empty() && kind != EnvironmentKind::Store {
            return None;
        }
        let installed: Vec<_> = sites.iter().flat_map(|site| packages::list(site)).collect();
        let framework = Framework::find(&installed);
        let site_packages = match &framework {
            Some(framework) if kind != EnvironmentKind::Venv => framework.site_packages.clone(),
            _ => own_sites.first().or(sites.first())?.clone(),
        };
        let program_folder = base.or_else(|| Some(root.to_owned()));
        Some(Self {
            root: root.to_owned(),
            kind,
            interpreter,
            groups: library_groups(root, program_folder.as_deref(), &sites),
            program_folder,
            packaged,
            python,
            wiring: Wiring::read(&site_packages).ok().flatten(),
            site_packages,
            packages: packages::versions(&installed),
            missing_symbols: Vec::new(),
            framework,
        })
    }

    /// The wiring, unless it would stand down: it is for another build, or its files are gone.
    pub fn active_wiring(&self) -> Option<&Wiring> {
        let build = &self.framework.as_ref()?.dist_info;
        self.wiring.as_ref().filter(|wiring| wiring.dist_info == *build && !wiring.files_are_gone)
    }

    /// What opens this environment again.
    pub fn location(&self) -> &Path {
        self.interpreter.as_ref().filter(|program| program.is_file()).unwrap_or(&self.root)
    }

    pub fn name(&self) -> String {
        let root = self.root.to_string_lossy();
        let mut parts = root.rsplit(['/', '\\']).filter(|part| !part.is_empty());
        match (parts.next(), parts.next()) {
            (Some(name @ (".venv" | "venv" | "env")), Some(project)) => {
                format!("{project} ({name})")
            }
            (name, _) => name.unwrap_or(&root).to_owned(),
        }
    }
}

fn venv_settings(root: &Path) -> BTreeMap<String, String> {
    let text = files::read_text(&root.join("pyvenv.cfg")).unwrap_or_default();
    let pairs = text.lines().filter_map(|line| line.split_once('='));
    pairs.map(|(key, value)| (key.trim().to_lowercase(), value.trim().to_owned())).collect()
}

fn find_interpreter(root: &Path) -> Option<PathBuf> {
    let places = ["python.exe", "Scripts/python.exe", "bin/python", "bin/python3"];
    // The Store's interpreter is an alias that cannot be followed, only started.
    places.iter().map(|place| Os::HOST.join(root, place)).find(|p| p.symlink_metadata().is_ok())
}

fn python_version(
    root: &Path,
    interpreter: Option<&Path>,
    venv: &BTreeMap<String, String>,
) -> Option<Version> {
    let after = |path: &Path, prefix: &str| {
        let version = Version::leading(file_name(path).strip_prefix(prefix)?)?;
        version.to_string().contains('.').then_some(version)
    };
    let from_dll = |path: &PathBuf| {
        let minor = file_name(path).strip_prefix("python3")?.strip_suffix(".dll")?;
        Some(Version::new(&[3, minor.parse().ok()?]))
    };
    let stated =
        ["version", "version_info"].iter().find_map(|key| Version::leading(venv.get(*key)?));
    stated
        .or_else(|| {
            children(&root.join("conda-meta")).iter().find_map(|path| after(path, "python-"))
        })
        .or_else(|| after(root, STORE_MARK))
        .or_else(|| after(&interpreter?.canonicalize().ok()?, "python"))
        .or_else(|| children(root).iter().find_map(from_dll))
        .or_else(|| {
            children(&root.join("lib")).iter().filter_map(|path| after(path, "python")).max()
        })
}

fn site_folders(root: &Path, python: Option<&Version>) -> Vec<PathBuf> {
    let mut places = vec!["Lib/site-packages".to_owned()];
    if let Some(series) = python.map(Version::series) {
        places.extend([
            format!("lib/python{series}/site-packages"),
            format!("local/lib/python{series}/dist-packages"),
            format!("local/lib/python{series}/site-packages"),
            format!("lib64/python{series}/site-packages"),
            "lib/python3/dist-packages".to_owned(),
        ]);
    }
    places.iter().map(|place| Os::HOST.join(root, place)).filter(|path| path.is_dir()).collect()
}

/// Where `pip install --user` puts packages, as pip does by itself for a protected Python.
fn user_site(root: &Path, kind: EnvironmentKind, python: Option<&Version>) -> Option<PathBuf> {
    let series = python?.series().to_string();
    let windows_site = format!("Python{}/site-packages", series.replace('.', ""));
    let site = match (kind, Os::HOST) {
        (EnvironmentKind::Store, _) => {
            // The alias folder is named for the family; the real one has more between the two.
            let parts: Vec<_> = file_name(root).split('_').collect();
            let family = format!("{}_{}", parts.first()?, parts.last()?);
            let below = format!("Packages/{family}/LocalCache/local-packages/{windows_site}");
            return Some(Os::HOST.join(&dirs::data_local_dir()?, &below));
        }
        (_, Os::Windows) => Os::HOST.join(&dirs::data_dir()?, &format!("Python/{windows_site}")),
        (_, Os::Linux) => {
            dirs::home_dir()?.join(format!(".local/lib/python{series}/site-packages"))
        }
    };
    site.is_dir().then_some(site)
}

fn library_groups(
    root: &Path,
    program_folder: Option<&Path>,
    sites: &[PathBuf],
) -> Vec<LibraryGroup> {
    let below = |base: &Path, places: &[&str]| -> Vec<_> {
        places.iter().map(|place| Os::HOST.join(base, place)).collect()
    };
    let mut groups = Vec::new();
    if root.join("conda-meta").is_dir() {
        let places = ["Library/bin", "Library/nvvm/libdevice", "lib", "bin", "nvvm/libdevice"];
        groups.extend(LibraryGroup::read(Origin::Conda, root, &below(root, &places)));
    }
    for site in sites {
        let (pip, torch) = (site.join("nvidia"), site.join("torch"));
        let packages = children(&pip).into_iter();
        let folders: Vec<_> =
            packages.flat_map(|p| below(&p, &["bin", "lib", "nvvm/libdevice"])).collect();
        groups.extend(LibraryGroup::read(Origin::Pip, &pip, &folders));
        groups.extend(LibraryGroup::read(Origin::Torch, &torch, &below(&torch, &["lib"])));
        let qt = below(site, &["PyQt5/Qt5/bin", "PyQt5/Qt/bin", "PySide2"]);
        groups.extend(LibraryGroup::read(Origin::Folder, site, &qt));
    }
    if let Some(folder) = program_folder.filter(|_| cfg!(windows)) {
        groups.extend(LibraryGroup::read(Origin::Folder, folder, &[folder.to_owned()]));
    }
    groups
}
