//! Where a Python keeps its interpreter, its version and its packages.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::{EnvironmentKind, STORE_MARK};
use crate::files::{self, children, file_name};
use crate::os::Os;
use crate::version::Version;

pub(super) fn venv_settings(root: &Path) -> BTreeMap<String, String> {
    let text = files::read_text(&root.join("pyvenv.cfg")).unwrap_or_default();
    let pairs = text.lines().filter_map(|line| line.split_once('='));
    pairs.map(|(key, value)| (key.trim().to_lowercase(), value.trim().to_owned())).collect()
}

pub(super) fn find_interpreter(root: &Path) -> Option<PathBuf> {
    let places = ["python.exe", "Scripts/python.exe", "bin/python", "bin/python3"];
    // The Store's interpreter is an alias that cannot be followed, only started.
    places.iter().map(|place| Os::HOST.join(root, place)).find(|p| p.symlink_metadata().is_ok())
}

pub(super) fn python_version(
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

pub(super) fn site_folders(root: &Path, python: Option<&Version>) -> Vec<PathBuf> {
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
    // In a venv, lib64 is a link to lib.
    let mut seen = BTreeSet::new();
    let is_new = |path: &PathBuf| {
        path.is_dir() && seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone()))
    };
    places.iter().map(|place| Os::HOST.join(root, place)).filter(is_new).collect()
}

/// Where `pip install --user` puts packages, as pip does by itself for a protected Python.
pub(super) fn user_site(
    root: &Path,
    kind: EnvironmentKind,
    python: Option<&Version>,
) -> Option<PathBuf> {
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

/// The `._pth` file of an embedded Python, if that keeps it from reading `.pth` files.
pub(super) fn isolating_file(root: &Path) -> Option<PathBuf> {
    let file = children(root).into_iter().find(|path| file_name(path).ends_with("._pth"))?;
    files::read_text(&file).ok()?.lines().all(|line| line.trim() != "import site").then_some(file)
}
