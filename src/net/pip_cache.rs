//! The downloads that pip has kept. uv keeps only unpacked files, which no hash of a wheel covers.

use std::path::PathBuf;

use crate::base::files;

/// Those of one size. pip names each for its address, so only a hash tells what it is.
pub fn downloads_of(bytes: u64) -> Vec<PathBuf> {
    let usual = || Some(dirs::cache_dir()?.join(if cfg!(windows) { r"pip\Cache" } else { "pip" }));
    let folder = std::env::var_os("PIP_CACHE_DIR").map(PathBuf::from).or_else(usual);
    let all = folder.into_iter().flat_map(|folder| files::all_below(&folder.join("http-v2")));
    let is_body = |path: &PathBuf| path.extension().is_some_and(|ending| ending == "body");
    all.filter(|path| is_body(path) && path.metadata().is_ok_and(|one| one.len() == bytes))
        .collect()
}
