//! Finds old toolkits and their uninstallers. Measuring takes seconds, so this is no part of the snapshot.

use std::path::Path;

use super::clutter::{Clutter, Toolkit, Uninstaller, release_of_folder};
use crate::base::control::Control;
use crate::base::error::Result;
use crate::base::os::Os;
use crate::cuda::discover::toolkit_roots;

impl Clutter {
    pub fn look(cache_bytes: u64, control: &Control) -> Result<Self> {
        let mut toolkits: Vec<Toolkit> = Vec::new();
        for root in toolkit_roots().into_iter().filter(|root| root.is_dir() && !root.is_symlink()) {
            let is_new = !toolkits.iter().any(|known| Os::HOST.same_path(&known.root, &root));
            // CUDA_PATH can name any folder at all.
            let is_toolkit = ["bin", "include", "lib", "nvvm", "extras"]
                .iter()
                .any(|part| root.join(part).is_dir());
            if let Some(release) = release_of_folder(&root).filter(|_| is_new && is_toolkit) {
                toolkits.push(Toolkit { bytes: size_of_tree(&root, control)?, root, release });
            }
        }

        toolkits.sort_by(|a, b| a.release.cmp(&b.release));
        Ok(Self { toolkits, uninstallers: uninstallers(), cache_bytes })
    }
}

fn size_of_tree(root: &Path, control: &Control) -> Result<u64> {
    let files = walkdir::WalkDir::new(root)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    files
        .map(|file| control.checkpoint().map(|()| file.metadata().map_or(0, |found| found.len())))
        .sum()
}

#[cfg(unix)]
pub fn uninstallers() -> Vec<Uninstaller> {
    Vec::new()
}

/// Those of CUDA and Nsight. No others are ever read into the program.
#[cfg(windows)]
pub fn uninstallers() -> Vec<Uninstaller> {
    use crate::base::registry;
    let list = windows_registry::LOCAL_MACHINE.open(registry::UNINSTALL);
    let read = |(key, entry): (String, windows_registry::Key)| {
        let command = entry.get_string("UninstallString").ok()?;
        let mut quoted_files = command.split('"').skip(1).step_by(2).map(Path::new);
        Some(Uninstaller {
            broken: quoted_files.any(|file| file.is_absolute() && !file.exists()),
            name: entry.get_string("DisplayName").ok()?,
            values: entry
                .values()
                .ok()?
                .map(|(name, value)| (name, value.ty().into(), value.to_vec()))
                .collect(),
            key,
            command,
        })
    };
    list.iter()
        .flat_map(registry::subkeys)
        .filter_map(read)
        .filter(Uninstaller::is_cuda_or_nsight)
        .collect()
}
