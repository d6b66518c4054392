//! The NVIDIA libraries on a machine, in the groups that belong together.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::os::Os;
use crate::base::version::Version;
use crate::catalog::component::{Component, Library};
use crate::gpu::binary::Identity;
use crate::gpu::kernels::Kernels;

/// Ends the name of a folder that was moved aside.
pub const ASIDE_SUFFIX: &str = ".cudafit-aside";

/// One toolkit, one set, one environment's packages, or one lone folder.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LibraryGroup {
    pub origin: Origin,
    pub root: PathBuf,
    /// The toolkit release, where something in the group tells it.
    pub cuda: Option<Version>,
    pub files: Vec<LibraryFile>,
    /// Its drive lets no library be loaded.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub noexec: bool,
}

/// In order of preference, where several would do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    /// A framework's own copies, which share a process with whatever else is imported.
    #[serde(rename = "torch")]
    Bundled,
    Set,
    Conda,
    Pip,
    Toolkit,
    Folder,
    /// A Windows folder, where only hand-placed copies lie.
    Windows,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LibraryFile {
    pub name: String,
    pub path: PathBuf,
    pub folder: PathBuf,
    pub bytes: u64,
    /// `None` for Microsoft's runtime.
    pub component: Option<Component>,
    /// `None` for a tool, and for a file that is no library.
    pub identity: Option<Identity>,
    /// For libdevice: the folder to give XLA, if the file lies where XLA looks.
    pub xla_root: Option<PathBuf>,
    /// For the runtime: the folder to give as `CUDA_PATH`, if that has its headers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cuda_root: Option<PathBuf>,
    /// Whether it is there under its name without a number too, as a linker wants it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_plain_name: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MissingSymbol {
    pub user: PathBuf,
    pub provider: PathBuf,
    /// The first of them.
    pub symbol: String,
}

impl LibraryGroup {
    pub fn named(&self, os: Os, name: &str) -> impl Iterator<Item = &LibraryFile> {
        self.files.iter().filter(move |file| os.same_name(&file.name, name))
    }

    pub fn genuine(&self, os: Os, name: &str) -> Option<&LibraryFile> {
        self.named(os, name).find(|file| file.is_genuine())
    }

    /// Its copy of a component, if it has every needed file of it, and all are genuine.
    pub fn whole(
        &self,
        os: Os,
        component: Component,
        needed: &[Library],
    ) -> Option<Vec<&LibraryFile>> {
        let named = needed.iter().filter(|library| library.component == component);
        let all_in = |folder: Option<&Path>| -> Option<Vec<_>> {
            let copies = || {
                self.of(component).filter(|file| folder.is_none_or(|folder| file.folder == folder))
            };
            named
                .clone()
                .map(|library| copies().find(|file| os.same_name(&file.name, &library.file)))
                .collect()
        };
        // One folder that has them all comes before files from here and there.
        let mut files = self
            .of(component)
            .find_map(|file| all_in(Some(&file.folder)))
            .or_else(|| all_in(None))?;
        if files.is_empty() {
            files.extend(self.of(component));
            files.sort_by_key(|file| file.xla_root.is_none());
        }
        (!files.is_empty()).then_some(files)
    }

    pub fn of(&self, component: Component) -> impl Iterator<Item = &LibraryFile> {
        self.files.iter().filter(move |file| file.component == Some(component) && file.is_genuine())
    }
}

impl LibraryFile {
    /// Whether it is a 64-bit library that bears its own name.
    pub fn is_genuine(&self) -> bool {
        self.component.is_some_and(Component::is_compiler_tool)
            || self
                .identity
                .as_ref()
                .is_some_and(|id| id.x64 && id.renamed_from(&self.name).is_none())
    }

    /// One file of each component has code for all of its GPUs. The others may serve only some.
    pub fn speaks_for_its_component(name: &str) -> bool {
        const STEMS: [&str; 7] =
            ["cublas", "curand", "cusolver", "cusparse", "cudnn", "cudnn_ops", "cudnn_ops_infer"];
        Library::split_name(name).is_some_and(|(stem, _)| STEMS.contains(&stem))
    }

    /// Its GPU code, if it is known to have none for this card.
    pub fn unfit_for(&self, capability: Option<&Version>) -> Option<&Kernels> {
        let kernels = self.identity.as_ref()?.kernels.as_ref()?;
        (!kernels.run_on(capability?)).then_some(kernels)
    }

    pub fn imports_zlib(&self) -> bool {
        self.identity.as_ref().is_some_and(Identity::imports_zlib)
    }

    pub fn imports(&self) -> &[String] {
        self.identity.as_ref().map_or(&[], |identity| &identity.imports)
    }

    pub fn version(&self) -> Option<&Version> {
        self.identity.as_ref()?.version.as_ref()
    }
}
