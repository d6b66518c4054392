//! What earlier installations have left: toolkits with their sizes, and their uninstallers.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::files::file_name;
use crate::base::version::Version;

const NVIDIA_INSTALLER: &str = "{B2FE1952-0186-46C3-BAEC-A80AA35AC5B8}_";

#[derive(Clone, Debug, Default)]
pub struct Clutter {
    pub toolkits: Vec<Toolkit>,
    pub uninstallers: Vec<Uninstaller>,
    pub cache_bytes: u64,
}

#[derive(Clone, Debug)]
pub struct Toolkit {
    pub root: PathBuf,
    pub release: Version,
    pub bytes: u64,
}

/// An entry of Windows' list of installed programs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Uninstaller {
    pub key: String,
    pub name: String,
    pub command: String,
    /// A file that its command names is gone.
    pub broken: bool,
    /// Each value's name, type and bytes, to put the entry back.
    pub values: Vec<(String, u32, Vec<u8>)>,
}

impl Uninstaller {
    /// The same command removes the display driver, so it must name this very CUDA package.
    pub fn is_cuda_or_nsight(&self) -> bool {
        let is_plain = !self.key.is_empty() && !self.key.contains(['\\', '/']);
        is_plain
            && match self.key.strip_prefix(NVIDIA_INSTALLER) {
                Some(package) => {
                    let named =
                        self.command.rsplit_once("UninstallPackage").map(|(_, named)| named.trim());
                    (package.starts_with("CUDA") || package.starts_with("Nsight"))
                        && named == Some(package)
                }
                None => self.name.starts_with("NVIDIA Nsight") && self.command.contains(&self.key),
            }
    }

    pub fn release(&self) -> Option<Version> {
        self.key
            .strip_prefix(NVIDIA_INSTALLER)?
            .strip_prefix("CUDA")?
            .rsplit_once('_')?
            .1
            .parse()
            .ok()
    }

    pub fn short_key(&self) -> &str {
        self.key.trim_start_matches(NVIDIA_INSTALLER).trim_matches(['{', '}'])
    }
}

/// The release in a name that NVIDIA's installers give: `v10.2`, or `cuda-10.2`.
pub fn release_of_folder(root: &Path) -> Option<Version> {
    let name = file_name(root);
    name.strip_prefix('v')
        .or(name.strip_prefix("cuda-"))
        .filter(|number| number.contains('.'))?
        .parse()
        .ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_driver_physx_and_geforce_experience_are_never_offered() {
        let offered = |package: &str, removes: &str| {
            let (key, command) = (
                format!("{NVIDIA_INSTALLER}{package}"),
                format!(r#""RunDll32.EXE" "NVI2.DLL",UninstallPackage {removes}"#),
            );
            Uninstaller {
                key,
                name: "NVIDIA Nsight or CUDA".into(),
                command,
                broken: false,
                values: vec![],
            }
            .is_cuda_or_nsight()
        };
        assert!(offered("CUDADevelopment_10.2", "CUDADevelopment_10.2"));
        for package in ["Display.Driver", "Display.PhysX", "Display.GFExperience"] {
            assert!(!offered(package, package) && !offered("CUDAToolkit_9.1", package));
        }
    }
}
