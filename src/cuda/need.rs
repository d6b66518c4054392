//! What a framework, or a person who asks for a release, needs.

use serde::Serialize;

use crate::base::os::Os;
use crate::base::version::Version;
use crate::catalog::component::{Component, Library};
use crate::gpu::kernels::Kernels;

#[derive(Clone, Debug, Serialize)]
pub struct Need {
    pub os: Os,
    /// Package and version, for each of its frameworks. `None` when a CUDA release was asked for by itself.
    pub framework: Option<String>,
    /// The release that the framework was built with, or the one that was asked for.
    pub cuda: Version,
    /// The oldest that the framework accepts, or the one that was asked for.
    pub cudnn: Option<Version>,
    /// The files that are opened by name, in load order.
    pub libraries: Vec<Library>,
    /// Good to have: for code that is compiled at run time, and for the profiler.
    pub extras: Vec<Component>,
    /// The name under which the profiler asks for CUPTI.
    pub cupti: Option<String>,
    pub lowest_gpu: Option<Version>,
    /// The oldest and the newest Python that the framework was published for.
    pub python: Option<(Version, Version)>,
    /// Whether the framework comes with its libraries, so that there is nothing to supply.
    pub brings_own: bool,
    /// For such a framework, what installs this build of it.
    pub command: Option<String>,
    /// The frameworks that it is for, each with its share of it.
    #[serde(skip)]
    pub members: Vec<Member>,
    /// Requirements that keep out the packages which are known to break it.
    #[serde(skip)]
    pub safe_packages: Vec<String>,
    /// The GPU code of each of its frameworks, where that is known.
    #[serde(skip)]
    pub kernels: Vec<Kernels>,
    /// The files that only an optional part opens.
    #[serde(skip)]
    pub optional: Vec<Library>,
    /// What it opens under a name that neither its files nor the catalogue tell.
    #[serde(skip)]
    pub unnamed: Vec<Component>,
    /// Whether none of its frameworks ever trains.
    #[serde(skip)]
    pub only_infers: bool,
    /// Whether one of its frameworks has NVRTC make machine code, which serves one generation.
    #[serde(skip)]
    pub compiles_machine_code: bool,
}

/// cuDNN 8 opens these of its files only when a function of theirs is called.
pub fn is_for_training(file: &str) -> bool {
    file.contains("cudnn_") && file.contains("_train")
}

#[derive(Clone, Debug)]
pub struct Member {
    pub module: String,
    pub version: Version,
    pub components: Vec<Component>,
    /// Whether it compiles with the headers below `CUDA_PATH`.
    pub headers: bool,
    /// Whether it asks for `libcublas.so`, without a number.
    pub plain_names: bool,
    /// The modules in its environment that it cannot share a process with.
    pub apart_from: Vec<String>,
}

impl Need {
    pub fn bare(os: Os, cuda: Version) -> Self {
        Self {
            os,
            framework: None,
            cuda,
            cudnn: None,
            libraries: Vec::new(),
            extras: Vec::new(),
            cupti: None,
            lowest_gpu: None,
            python: None,
            brings_own: false,
            command: None,
            safe_packages: Vec::new(),
            members: Vec::new(),
            kernels: Vec::new(),
            optional: Vec::new(),
            unnamed: Vec::new(),
            only_infers: false,
            compiles_machine_code: false,
        }
    }

    /// The toolkit's components that must be there, with those that they link against.
    pub fn required(&self) -> Vec<Component> {
        let opened = self.libraries.iter().map(|l| l.component).filter(|c| c.is_in_toolkit());
        let linked = |c: Component| c.links_against(self.cuda.major()).iter().copied().chain([c]);
        let mut components: Vec<_> = opened.flat_map(linked).collect();
        components.sort();
        components.dedup();
        components
    }

    /// Whether a framework asks for this file by name.
    pub fn opens(&self, file: &str) -> bool {
        self.libraries.iter().any(|library| library.file == file)
    }

    /// The major version of TensorRT that it uses, and whether it cannot do without.
    pub fn tensorrt(&self) -> Option<(u32, bool)> {
        let mut all = self.libraries.iter().chain(&self.optional);
        let library = all.find(|library| library.component == Component::Tensorrt)?;
        Some((library.tag()?.parse().ok()?, self.libraries.contains(library)))
    }

    /// Like numba-cuda, it compiles with NVVM and the headers below `CUDA_PATH`.
    pub fn compiles_with_nvvm(&self) -> bool {
        self.extras.contains(&Component::Cccl) && self.framework.is_some()
    }

    pub fn wants_headers(&self) -> bool {
        self.members.iter().any(|member| member.headers)
    }

    pub fn accepts_cudnn(&self, version: &Version) -> bool {
        self.cudnn.as_ref().is_some_and(|wanted| match self.framework {
            Some(_) => version.major() == wanted.major() && version >= wanted,
            None => version.belongs_to(wanted),
        })
    }
}
