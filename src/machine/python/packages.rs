//! The packages in a `site-packages` folder, by the names of their metadata folders.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::files::{children, file_name};

const OF_INTEREST: [&str; 13] = [
    "tensorflow",
    "tf-nightly",
    "keras",
    "numpy",
    "protobuf",
    "h5py",
    "torch",
    "onnxruntime",
    "cupy",
    "ctranslate2",
    "paddlepaddle",
    "jax",
    "nvidia-",
];

pub struct Package {
    /// In lower case, with hyphens.
    pub name: String,
    pub version: String,
    pub metadata: PathBuf,
}

pub fn list(site: &Path) -> Vec<Package> {
    let package = |metadata: PathBuf| {
        let folder = file_name(&metadata);
        let stem =
            folder.strip_suffix(".dist-info").or_else(|| folder.strip_suffix(".egg-info"))?;
        let mut parts = stem.split('-');
        let name = parts.next()?.to_lowercase().replace(['_', '.'], "-");
        Some(Package { name, version: parts.next()?.to_owned(), metadata })
    };
    children(site).into_iter().filter_map(package).collect()
}

/// Where a package is there twice, the one earlier on Python's path counts.
pub fn of_interest(installed: &[Package]) -> BTreeMap<String, String> {
    let wanted =
        |package: &&Package| OF_INTEREST.iter().any(|start| package.name.starts_with(start));
    installed.iter().rev().filter(wanted).map(|p| (p.name.clone(), p.version.clone())).collect()
}
