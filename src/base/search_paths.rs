//! Where a loader looks for a library that is asked for by its bare name.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::files;
use super::os::Os;
use super::variables::variable;
use crate::base::env::Env;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SearchPaths {
    /// System32, System and the Windows folder; or the folders of `ld.so.conf` and the defaults.
    pub system: Vec<PathBuf>,
    /// The PATH that a newly started program gets.
    pub path: Vec<PathBuf>,
    /// The PATH that cudafit itself was started with.
    pub inherited_path: Vec<PathBuf>,
    /// `LD_LIBRARY_PATH`.
    pub library_path: Vec<PathBuf>,
}

impl SearchPaths {
    pub fn read(env: &Env) -> Self {
        #[cfg(windows)]
        std::sync::LazyLock::force(&super::variables::FROM_THE_REGISTRY);
        let inherited = |name: &str| split(&env.text(name).unwrap_or_default());
        Self {
            system: system_folders(env),
            path: split(&variable(env, "PATH").unwrap_or_default()),
            inherited_path: inherited("PATH"),
            library_path: if cfg!(unix) { inherited("LD_LIBRARY_PATH") } else { Vec::new() },
        }
    }

    /// On Linux a bare name, which leaves the search to the loader.
    pub fn driver_library(&self) -> PathBuf {
        let name = Os::HOST.driver_file();
        if cfg!(unix) {
            return name.into();
        }
        let folders = self.system.iter().take(1).chain(&self.path);
        folders.map(|folder| folder.join(name)).find(|path| path.is_file()).unwrap_or(name.into())
    }

    pub fn nvml_libraries(&self, env: &Env) -> Vec<PathBuf> {
        if cfg!(unix) {
            return vec!["libnvidia-ml.so.1".into()];
        }
        let older =
            variable(env, "ProgramW6432").map(|p| Path::new(&p).join(r"NVIDIA Corporation\NVSMI"));
        self.system.iter().take(1).chain(&older).map(|folder| folder.join("nvml.dll")).collect()
    }
}

fn split(value: &str) -> Vec<PathBuf> {
    std::env::split_paths(value).filter(|entry| entry.is_absolute()).collect()
}

fn system_folders(env: &Env) -> Vec<PathBuf> {
    if cfg!(windows) {
        let root = env.path("SystemRoot").unwrap_or(r"C:\Windows".into());
        return vec![root.join("System32"), root.join("System"), root];
    }
    let mut configurations = vec![PathBuf::from("/etc/ld.so.conf")];
    configurations.extend(files::children(Path::new("/etc/ld.so.conf.d")));
    let text: Vec<_> = configurations.iter().flat_map(|path| files::read_text(path)).collect();
    let configured = text.iter().flat_map(|text| text.lines()).map(str::trim);
    let defaults = ["/usr/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/lib"];
    configured.filter(|line| line.starts_with('/')).chain(defaults).map(PathBuf::from).collect()
}
