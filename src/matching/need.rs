//! What a framework, or a person who asks for a release, needs.

use itertools::Itertools;
use serde::Serialize;

use super::combination::Combination;
use crate::base::error::Result;
use crate::base::list::add_new;
use crate::base::os::Os;
use crate::base::usage::UsageError;
use crate::base::version::Version;
use crate::catalog::Catalog;
use crate::catalog::component::{Component, Library};
use crate::cuda::set::{InstalledSet, Manifest};
use crate::finding::{BuildFinding, FileFault, Finding};
use crate::gpu::kernels::Kernels;

#[derive(Clone, Debug, Default, Serialize)]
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
    pub members: Vec<FrameworkNeed>,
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

/// The libraries that a set leaves out, since nothing would open them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Omissions {
    /// Those that only a linker could ask for.
    pub linking: bool,
    pub training: bool,
}

impl Omissions {
    pub fn has(self, file: &str) -> bool {
        let file = file.to_ascii_lowercase();
        self.linking && (file.contains("cusolvermg") || file.contains(".alt."))
            || self.training && is_for_training(&file)
    }
}

/// cuDNN 8 opens these of its files only when a function of theirs is called.
fn is_for_training(file: &str) -> bool {
    file.contains("cudnn_") && file.contains("_train")
}

#[derive(Clone, Debug)]
pub struct FrameworkNeed {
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
    pub fn omissions(&self) -> Omissions {
        Omissions { linking: self.framework.is_some(), training: self.only_infers }
    }

    pub fn bare(os: Os, cuda: Version) -> Self {
        Self { os, cuda, ..Self::default() }
    }

    /// The toolkit's components that must be there, with those that they link against.
    pub fn required(&self) -> Vec<Component> {
        let opened = self.libraries.iter().map(|l| l.component).filter(|c| c.is_in_toolkit());
        let linked = |c: Component| c.links_against(self.cuda.major()).iter().copied().chain([c]);
        opened.flat_map(linked).sorted().dedup().collect()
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

    /// `cuda` may be a family such as `11`. It gets whatever the sources have of it.
    pub fn of_release(
        catalog: &Catalog,
        os: Os,
        cuda: &Version,
        cudnn: Option<&Version>,
    ) -> Result<Self> {
        let known = |name: &str, wanted: &Version, mut all: Vec<Version>| -> Result<()> {
            all.sort();
            if all.iter().any(|release| release.belongs_to(wanted)) {
                return Ok(());
            }
            let [oldest, newest] = [all.first(), all.last()]
                .map(|v| v.map(|v| v.series().to_string()).unwrap_or_default());
            Err(UsageError::UnknownRelease { text: format!("{name} {wanted}"), oldest, newest }
                .into())
        };
        let cuda = cuda.shortened(2);
        known("CUDA", &cuda, catalog.cuda_releases(os))?;
        if let Some(cudnn) = cudnn {
            let archives =
                catalog.archives.iter().filter(|a| a.os == os && a.provides == [Component::Cudnn]);
            known("cuDNN", cudnn, archives.map(|archive| archive.version.clone()).collect())?;
        }
        let mut libraries = catalog.cuda.libraries(os, &cuda.series());
        libraries
            .extend(cudnn.and_then(|v| catalog.cuda.cudnn_libraries(os, v).into_iter().next()));
        let extras =
            vec![Component::Nvrtc, Component::Cupti, Component::Ptxas, Component::Libdevice];
        Ok(Self { cudnn: cudnn.cloned(), libraries, extras, ..Self::bare(os, cuda) })
    }

    /// The libraries that a set holds.
    pub fn of_set(catalog: &Catalog, os: Os, set: &Manifest) -> Option<Self> {
        let cuda = set.cuda.as_ref().or(set.cudnn_for_cuda.as_ref())?;
        // One that came from the index may be of a release that the catalogue does not know.
        let by_its_files = |_| {
            let library = |path: &String| {
                let file = path.rsplit('/').next()?.to_owned();
                let component =
                    Component::of_file(&file).filter(|part| *part <= Component::Cudnn)?;
                let (stem, tag) = Library::split_name(&file)?;
                let is_main = Some(stem) == component.stem() && !tag.contains('.');
                is_main.then(|| Library { component, file: file.clone() })
            };
            let mut libraries: Vec<_> = set.files.keys().filter_map(library).collect();
            libraries.sort_by_key(|library| library.component);
            Self { libraries, cudnn: set.cudnn.clone(), ..Self::bare(os, cuda.clone()) }
        };
        let mut need =
            Self::of_release(catalog, os, cuda, set.cudnn.as_ref()).unwrap_or_else(by_its_files);
        need.libraries.retain(|library| set.components.contains(&library.component));
        need.only_infers = !set.files.keys().any(|file| is_for_training(file));
        (!need.libraries.is_empty()).then_some(need)
    }

    /// With a family such as `11` narrowed to the release that was picked.
    pub fn of_combination(&self, catalog: &Catalog, combination: &Combination) -> Self {
        match Self::of_release(catalog, self.os, &combination.cuda, self.cudnn.as_ref()) {
            Ok(need) if self.framework.is_none() => Self { extras: self.extras.clone(), ..need },
            _ => self.clone(),
        }
    }

    /// Whether the framework can use a release: the same file names, and not older than its own.
    pub fn accepts_cuda(&self, catalog: &Catalog, release: &Version) -> Result<(), Finding> {
        let cuda = release.clone();
        match self.first_absent_name(catalog, release, &self.required()) {
            Some(library) => Err(BuildFinding::OtherFileNames { cuda, library }.into()),
            None if cuda < self.cuda => {
                Err(BuildFinding::OlderThanBuild { cuda, built: self.cuda.clone() }.into())
            }
            None => Ok(()),
        }
    }

    /// Whether the NVRTC of a release can compile what it needs for a card.
    pub fn compiles_with(
        &self,
        catalog: &Catalog,
        release: &Version,
        card: Option<&Version>,
    ) -> Result<(), Finding> {
        match card.and_then(|card| Some((card, catalog.cuda.first_for(card)?))) {
            Some((card, needed)) if self.compiles_machine_code && release < needed => {
                let nvrtc = self.libraries.iter().filter(|l| l.component == Component::Nvrtc);
                let (found, capability, needed) = (release.series(), card.clone(), needed.clone());
                Err(FileFault::NvrtcTooOld { found, capability, needed }
                    .of(nvrtc.map(|one| &one.file)))
            }
            _ => Ok(()),
        }
    }

    /// With the parts that this release of cuDNN has, which may be more than those of the oldest.
    pub fn with_cudnn(&self, version: Option<&Version>) -> Self {
        let is_akin =
            |one: &&Version| self.cudnn.as_ref().is_some_and(|own| own.major() == one.major());
        Self { cudnn: version.filter(is_akin).or(self.cudnn.as_ref()).cloned(), ..self.clone() }
    }

    pub fn first_absent_name(
        &self,
        catalog: &Catalog,
        release: &Version,
        components: &[Component],
    ) -> Option<String> {
        let theirs = catalog.cuda.all_names(self.os, release);
        // Within a family, names have not changed since CUDA 12.
        if release.major() == self.cuda.major() && !catalog.cuda.knows_family_of(release) {
            return None;
        }
        let mut needed = self.libraries.iter().filter(|l| components.contains(&l.component));
        needed.find(|library| !theirs.contains(library)).map(|library| library.file.clone())
    }

    pub fn with_optional(&self, catalog: &Catalog) -> Vec<Library> {
        let mut all = self.all_libraries(catalog);
        all.extend(self.optional.iter().filter(|one| !self.libraries.contains(one)).cloned());
        all
    }

    /// Every library file that must load, with cuBLAS's and cuDNN's parts, in load order.
    pub fn all_libraries(&self, catalog: &Catalog) -> Vec<Library> {
        let known = catalog.cuda.libraries(self.os, &self.cuda.series());
        let required = self.required();
        let opens = |component| self.libraries.iter().any(|library| library.component == component);
        let companion = |l: &Library| {
            required.contains(&l.component) && (!opens(l.component) || l.file.contains("Lt"))
        };
        let mut all: Vec<_> = known.into_iter().filter(companion).collect();
        let cudnn = if self.brings_own { None } else { self.cudnn.as_ref() };
        let cudnn = cudnn
            .into_iter()
            .flat_map(|version| catalog.cuda.cudnn_libraries(self.os, version))
            .filter(|library| !(self.only_infers && is_for_training(&library.file)));
        add_new(&mut all, self.libraries.iter().cloned().chain(cudnn));
        all.sort_by_key(|library| library.component);
        all
    }

    /// Whether a set has all that a combination would bring but for its extras.
    pub fn is_met_by(&self, set: &InstalledSet, combination: &Combination) -> bool {
        let Manifest { cuda, cudnn, components, .. } = &set.manifest;
        let is_settled =
            |part: &Component| components.contains(part) || combination.lacks.contains(part);
        let has_cudnn = cudnn.as_ref().is_some_and(|version| self.accepts_cudnn(version));
        cuda.as_ref() == Some(&combination.cuda)
            && (has_cudnn || combination.cudnn.is_none())
            && self.required().iter().all(is_settled)
            && (components.contains(&Component::Nvcc) || !self.extras.contains(&Component::Nvcc))
    }
}
