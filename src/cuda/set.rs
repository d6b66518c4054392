//! A set: libraries in one folder, laid out as NVIDIA's toolkit is.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::files::file_name;
use crate::base::version::Version;
use crate::catalog::component::Component;

pub const SET_FORMAT: u32 = 1;
pub const MANIFEST: &str = "cudafit-set.json";

pub const LIBDEVICE: &str = "nvvm/libdevice/libdevice.10.bc";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    pub cuda: Option<Version>,
    pub cudnn: Option<Version>,
    pub cudnn_for_cuda: Option<Version>,
    pub components: Vec<Component>,
    /// The SHA-256 of each archive that it came from, by file name.
    pub archives: BTreeMap<String, String>,
    /// The size of each file, by its path with `/`.
    pub files: BTreeMap<String, u64>,
}

#[derive(Clone, Debug)]
pub struct InstalledSet {
    pub path: PathBuf,
    pub manifest: Manifest,
}

impl InstalledSet {
    pub fn name(&self) -> String {
        file_name(&self.path).to_owned()
    }

    pub fn bytes(&self) -> u64 {
        self.manifest.files.values().copied().fold(0, u64::saturating_add)
    }
}
