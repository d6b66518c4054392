//! Where Poetry keeps the environments that are not inside their projects.

use std::path::PathBuf;

use serde::Deserialize;

use crate::base::files;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct PoetryConfig {
    cache_dir: Option<PathBuf>,
    virtualenvs: Virtualenvs,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Virtualenvs {
    path: Option<PathBuf>,
}

/// The usual folder too, since environments stay there when the setting changes.
pub fn collections() -> Vec<PathBuf> {
    let variable = |name| std::env::var_os(name).map(PathBuf::from);
    let folder =
        variable("POETRY_CONFIG_DIR").or_else(|| Some(dirs::config_dir()?.join("pypoetry")));
    let read =
        |folder: PathBuf| toml::from_str(&files::read_text(&folder.join("config.toml")).ok()?).ok();
    let settings: PoetryConfig = folder.and_then(read).unwrap_or_default();
    let usual = dirs::cache_dir()
        .map(|cache| cache.join(if cfg!(windows) { r"pypoetry\Cache" } else { "pypoetry" }));
    let caches = [variable("POETRY_CACHE_DIR"), settings.cache_dir, usual].into_iter().flatten();
    let named =
        [variable("POETRY_VIRTUALENVS_PATH"), settings.virtualenvs.path].into_iter().flatten();
    named
        .chain(caches.map(|cache| cache.join("virtualenvs")))
        .map(|path| files::typed(&path))
        .collect()
}
