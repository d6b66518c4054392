//! Where a loader looks for a library that is asked for by its bare name.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::base::files;
use crate::base::os::Os;
#[cfg(windows)]
use crate::base::registry;
use crate::machine::snapshot::SearchPaths;
#[cfg(windows)]
use crate::machine::variables::Scope;

impl SearchPaths {
    pub fn read() -> Self {
        #[cfg(windows)]
        std::sync::LazyLock::force(&FROM_THE_REGISTRY);
        let inherited = |name: &str| split(&std::env::var(name).unwrap_or_default());
        Self {
            system: system_folders(),
            path: split(&variable("PATH").unwrap_or_default()),
            inherited_path: inherited("PATH"),
            library_path: if cfg!(unix) { inherited("LD_LIBRARY_PATH") } else { Vec::new() },
        }
    }

    /// On Linux a bare name, which leaves the search to the loader.
    pub fn driver_library(&self) -> PathBuf {
        let name = Os::HOST.driver_file();
        let folders = self.system.iter().take(1).chain(&self.path).filter(|_| cfg!(windows));
        folders.map(|folder| folder.join(name)).find(|path| path.is_file()).unwrap_or(name.into())
    }

    pub fn nvml_libraries(&self) -> Vec<PathBuf> {
        if cfg!(unix) {
            return vec!["libnvidia-ml.so.1".into()];
        }
        let older =
            variable("ProgramW6432").map(|p| Path::new(&p).join(r"NVIDIA Corporation\NVSMI"));
        self.system.iter().take(1).chain(&older).map(|folder| folder.join("nvml.dll")).collect()
    }
}

fn split(value: &str) -> Vec<PathBuf> {
    std::env::split_paths(value).filter(|entry| entry.is_absolute()).collect()
}

#[cfg(unix)]
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

/// The value that a newly started program gets, which may be newer than our own.
#[cfg(windows)]
pub fn variable(name: &str) -> Option<String> {
    let value = if name == "PATH" {
        Scope::ALL
            .map(|scope| {
                registry::variable(scope, name).map(|value| value.text).unwrap_or_default()
            })
            .join(";")
    } else {
        stored(name)?
    };
    Some(expand_stored(&value))
}

#[cfg(windows)]
fn stored(name: &str) -> Option<String> {
    // The system's key says SYSTEM, which every logon overrides.
    if name.eq_ignore_ascii_case("USERNAME") {
        return std::env::var(name).ok();
    }
    let value =
        registry::variable(Scope::User, name).or_else(|| registry::variable(Scope::System, name));
    let is_withdrawn = || FROM_THE_REGISTRY.iter().any(|known| known.eq_ignore_ascii_case(name));
    value.map(|value| value.text).or_else(|| std::env::var(name).ok().filter(|_| !is_withdrawn()))
}

/// The variables that were stored at the first look. Our own copy of one outlives its removal,
/// and must not be taken for something that a terminal has set.
#[cfg(windows)]
static FROM_THE_REGISTRY: std::sync::LazyLock<Vec<String>> = std::sync::LazyLock::new(|| {
    Scope::ALL.into_iter().flat_map(registry::variable_names).collect()
});

/// Gives a child CUDA's variables as a newly started program gets them.
pub fn renew_variables(command: &mut Command) {
    for name in ["CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "CUDA_PATH", "CUDA_HOME"] {
        match variable(name) {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
}

/// Twice, since a variable in PATH may itself hold %SystemRoot% or the like.
#[cfg(windows)]
pub fn expand_stored(text: &str) -> String {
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

fn system_folders() -> Vec<PathBuf> {
    if cfg!(windows) {
        let root = PathBuf::from(std::env::var("SystemRoot").unwrap_or(r"C:\Windows".into()));
        return vec![root.join("System32"), root.join("System"), root];
    }
    let mut configurations = vec![PathBuf::from("/etc/ld.so.conf")];
    configurations.extend(files::children(Path::new("/etc/ld.so.conf.d")));
    let text: Vec<_> = configurations.iter().flat_map(|path| files::read_text(path)).collect();
    let configured = text.iter().flat_map(|text| text.lines()).map(str::trim);
    let defaults = ["/usr/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/lib"];
    configured.filter(|line| line.starts_with('/')).chain(defaults).map(PathBuf::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expands_known_variables_and_keeps_other_percent_signs() {
        let value_of = |name: &str| (name == "CUDA_PATH").then(|| r"D:\cuda".to_owned());
        assert_eq!(
            expand(r"C:\100%;%CUDA_PATH%\bin;%GONE%\x;%%", value_of),
            r"C:\100%;D:\cuda\bin;%GONE%\x;%%"
        );
    }
}
