//! What a release of CUDA needs, and which releases meet a need.

use super::combination::Combination;
use super::need::{Need, is_for_training};
use super::set::{InstalledSet, Manifest};
use crate::base::error::Result;
use crate::base::os::Os;
use crate::base::usage::UsageError;
use crate::base::version::Version;
use crate::catalog::Catalog;
use crate::catalog::component::{Component, Library};
use crate::diagnose::finding::{BuildFinding, Finding, WrongFile};

impl Need {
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
        let narrowed = || {
            let need = Self::of_release(catalog, self.os, &combination.cuda, self.cudnn.as_ref());
            Some(Self { extras: self.extras.clone(), ..need.ok()? })
        };
        self.framework.is_none().then(narrowed).flatten().unwrap_or_else(|| self.clone())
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
        let card = card.filter(|_| self.compiles_machine_code);
        match card.and_then(|card| Some((card, catalog.cuda.first_for(card)?))) {
            Some((card, needed)) if release < needed => {
                let nvrtc = self.libraries.iter().filter(|l| l.component == Component::Nvrtc);
                Err(Finding::from(WrongFile::NvrtcTooOld {
                    libraries: nvrtc.map(|library| library.file.clone()).collect(),
                    found: release.series(),
                    capability: card.clone(),
                    needed: needed.clone(),
                }))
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
        let cudnn = self
            .cudnn
            .iter()
            .filter(|_| !self.brings_own)
            .flat_map(|version| catalog.cuda.cudnn_libraries(self.os, version))
            .filter(|library| !(self.only_infers && is_for_training(&library.file)));
        for library in self.libraries.iter().cloned().chain(cudnn) {
            if !all.contains(&library) {
                all.push(library);
            }
        }
        all.sort_by_key(|library| library.component);
        all
    }
}

impl InstalledSet {
    /// Whether it has all that a combination would bring but for its extras.
    pub fn holds(&self, need: &Need, combination: &Combination) -> bool {
        let Manifest { cuda, cudnn, components, .. } = &self.manifest;
        cuda.as_ref() == Some(&combination.cuda)
            && (combination.cudnn.is_none()
                || cudnn.as_ref().is_some_and(|version| need.accepts_cudnn(version)))
            && need
                .required()
                .iter()
                .all(|c| components.contains(c) || combination.lacks.contains(c))
            && (components.contains(&Component::Nvcc) || !need.extras.contains(&Component::Nvcc))
    }
}
