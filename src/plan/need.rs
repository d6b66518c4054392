//! What a framework, or a person who asks for a release, needs.

use serde::Serialize;

use super::Combination;
use crate::catalog::{Catalog, Component, Library, TensorFlowRelease};
use crate::diagnose::Finding;
use crate::error::{Error, Result};
use crate::install::store::Manifest;
use crate::machine::Framework;
use crate::machine::python::Build;
use crate::os::Os;
use crate::version::Version;

#[derive(Clone, Debug, Serialize)]
pub struct Need {
    pub os: Os,
    /// Such as `tensorflow 2.10.0`. `None` when a CUDA release was asked for by itself.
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
    /// Requirements that keep out the packages which are known to break it.
    #[serde(skip)]
    pub safe_packages: Vec<String>,
}

impl Need {
    /// From the installed package first, and from the catalogue second.
    pub fn of_installed(catalog: &Catalog, os: Os, found: &Framework) -> Result<Self, Finding> {
        let rules = &catalog.tensorflow;
        let has_gpu_code = found.gpu_build.or(found.build.as_ref().map(|_| true));
        if !has_gpu_code.unwrap_or_else(|| can_use_gpu(catalog, os, &found.package, &found.version))
        {
            return Err(cpu_only(catalog, os, &found.package, &found.version));
        }
        let release = match found.build {
            Some(_) => rules.nearest(&found.version),
            None => rules.release(&found.version),
        };
        let name = (found.package.as_str(), &found.version);
        Self::of_tensorflow(catalog, os, name, release, found.build.as_ref())
            .ok_or_else(|| Finding::UnknownBuild { version: found.version.clone() })
    }

    /// From a requirement such as `tensorflow==2.10.0`. Without a version, the newest that can
    /// use a GPU on that system.
    pub fn of_requirement(catalog: &Catalog, os: Os, text: &str) -> Result<Result<Self, Finding>> {
        let rules = &catalog.tensorflow;
        let (name, version) = text.split_once(['=', '@']).unwrap_or((text, ""));
        let name = name.trim().trim_end_matches("[and-cuda]").to_lowercase().replace('_', "-");
        let shown = || text.chars().take(60).collect();
        if !rules.packages.iter().any(|package| package.name == name) {
            return Err(Error::UnknownFramework { text: shown() });
        }
        let series = || rules.releases.iter().map(|release| &release.series);
        let version = match version.trim_start_matches('=').trim() {
            "" if os == Os::Windows => Some(rules.last_on_windows.clone()),
            "" => series().max().cloned(),
            given => Version::leading(given),
        };
        let version = version.ok_or_else(|| Error::BadVersion { text: shown() })?;
        let too_new_for_windows = os == Os::Windows && version.series() > rules.last_on_windows;
        let unknown = || Error::UnknownRelease {
            text: shown(),
            oldest: series().min().map(Version::to_string).unwrap_or_default(),
            newest: series().max().map(Version::to_string).unwrap_or_default(),
        };
        let release = rules.release(&version);
        if release.is_none() && !too_new_for_windows {
            return Err(unknown());
        }
        if !can_use_gpu(catalog, os, &name, &version) {
            return Ok(Err(cpu_only(catalog, os, &name, &version)));
        }
        Self::of_tensorflow(catalog, os, (&name, &version), release, None)
            .map(Ok)
            .ok_or_else(unknown)
    }

    /// `cuda` may be a family such as `11`. It gets whatever the sources have of it.
    pub fn of_release(
        catalog: &Catalog,
        os: Os,
        cuda: &Version,
        cudnn: Option<&Version>,
    ) -> Result<Self> {
        let known = |name: &str, wanted: &Version, mut all: Vec<Version>| {
            all.sort();
            if all.iter().any(|release| release.belongs_to(wanted)) {
                return Ok(());
            }
            let [oldest, newest] = [all.first(), all.last()]
                .map(|v| v.map(|v| v.series().to_string()).unwrap_or_default());
            Err(Error::UnknownRelease { text: format!("{name} {wanted}"), oldest, newest })
        };
        let cuda = cuda.shortened(2);
        known("CUDA", &cuda, catalog.cuda_releases(os))?;
        if let Some(cudnn) = cudnn {
            let archives =
                catalog.archives.iter().filter(|a| a.os == os && a.provides == [Component::Cudnn]);
            known("cuDNN", cudnn, archives.map(|archive| archive.version.clone()).collect())?;
        }
        let mut libraries = catalog.cuda.libraries(os, &cuda.series());
        libraries.extend(
            cudnn.and_then(|v| catalog.cuda.cudnn_libraries(os, v.major()).into_iter().next()),
        );
        Ok(Self {
            os,
            framework: None,
            cuda,
            cudnn: cudnn.cloned(),
            libraries,
            extras: vec![
                Component::Nvrtc,
                Component::Cupti,
                Component::Ptxas,
                Component::Libdevice,
            ],
            cupti: None,
            lowest_gpu: None,
            python: None,
            safe_packages: Vec::new(),
        })
    }

    /// The libraries that a set holds.
    pub fn of_set(catalog: &Catalog, os: Os, set: &Manifest) -> Option<Self> {
        let cuda = set.cuda.as_ref().or(set.cudnn_for_cuda.as_ref())?;
        let mut need = Self::of_release(catalog, os, cuda, set.cudnn.as_ref()).ok()?;
        need.libraries.retain(|library| set.components.contains(&library.component));
        (!need.libraries.is_empty()).then_some(need)
    }

    fn of_tensorflow(
        catalog: &Catalog,
        os: Os,
        (package, version): (&str, &Version),
        release: Option<&TensorFlowRelease>,
        build: Option<&Build>,
    ) -> Option<Self> {
        let rules = &catalog.tensorflow;
        let cuda = build.map(|build| &build.cuda).or(release.map(|release| &release.cuda))?.clone();
        let tag = |stem: &str| build?.tags.get(stem);
        let built_cudnn = tag("cudnn").and_then(|tag| tag.parse::<Version>().ok());
        let listed_cudnn = release.map(|release| release.cudnn.clone());
        let agrees =
            |listed: &Version| built_cudnn.as_ref().is_none_or(|b| b.major() == listed.major());
        let cudnn = listed_cudnn.filter(agrees).or(built_cudnn)?;

        let known = catalog.cuda.libraries(os, &cuda);
        let mut libraries = Vec::new();
        for stem in ["cudart", "cublasLt", "cublas", "cufft", "curand", "cusparse", "cusolver"] {
            if rules.opens_since.get(stem).is_some_and(|since| version < since) {
                continue;
            }
            let shared = if stem == "cudart" { None } else { tag("lib") };
            let built = tag(stem.trim_end_matches("Lt")).or(shared).or(tag("cuda"));
            let start = os.library_file(stem, "").replace(".dll", "");
            let listed =
                || known.iter().find(|l| l.file.starts_with(&start)).map(|l| l.file.clone());
            let file = built.map(|tag| os.library_file(stem, tag)).or_else(listed)?;
            libraries.push(Library { component: Component::of_file(stem)?, file });
        }
        libraries.extend(catalog.cuda.cudnn_libraries(os, cudnn.major()).into_iter().next());

        let mut extras = vec![Component::Cupti, Component::Libdevice];
        extras.extend((*version >= rules.ptxas_since).then_some(Component::Ptxas));
        // cuDNN 9 compiles some of its kernels at run time.
        extras.extend((cudnn.major() >= 9).then_some(Component::Nvrtc));
        let listed_tag =
            if os == Os::Windows { cuda.to_string().replace('.', "") } else { cuda.to_string() };
        let listed_gpu = release
            .filter(|r| r.series == version.series())
            .and_then(|r| r.lowest_gpu.on(os).clone());
        Some(Self {
            os,
            framework: Some(format!("{package} {version}")),
            cupti: Some(os.library_file("cupti", tag("cupti").unwrap_or(&listed_tag))),
            lowest_gpu: build.and_then(|build| build.lowest_gpu.clone()).or(listed_gpu),
            python: release.map(|release| release.python.clone()),
            safe_packages: rules
                .conflicts
                .iter()
                .filter(|conflict| *version < conflict.before)
                .map(|conflict| {
                    format!(
                        "{}<{}",
                        conflict.package,
                        conflict.safe_below.as_ref().unwrap_or(&conflict.from)
                    )
                })
                .collect(),
            cuda,
            cudnn: Some(cudnn),
            libraries,
            extras,
        })
    }

    /// With a family such as `11` narrowed to the release that was picked.
    pub fn of_combination(&self, catalog: &Catalog, combination: &Combination) -> Self {
        let narrowed =
            || Self::of_release(catalog, self.os, &combination.cuda, self.cudnn.as_ref()).ok();
        self.framework.is_none().then(narrowed).flatten().unwrap_or_else(|| self.clone())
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

    /// Whether the framework can use a release: the same file names, and not older than its own.
    pub fn accepts_cuda(&self, catalog: &Catalog, release: &Version) -> Result<(), Finding> {
        let cuda = release.clone();
        match self.first_absent_name(catalog, release, &self.required()) {
            Some(library) => Err(Finding::OtherFileNames { cuda, library }),
            None if cuda < self.cuda => {
                Err(Finding::OlderThanBuild { cuda, built: self.cuda.clone() })
            }
            None => Ok(()),
        }
    }

    pub(super) fn first_absent_name(
        &self,
        catalog: &Catalog,
        release: &Version,
        components: &[Component],
    ) -> Option<String> {
        let theirs = catalog.cuda.libraries(self.os, release);
        let mut needed = self.libraries.iter().filter(|l| components.contains(&l.component));
        needed.find(|library| !theirs.contains(library)).map(|library| library.file.clone())
    }

    pub fn accepts_cudnn(&self, version: &Version) -> bool {
        self.cudnn.as_ref().is_some_and(|wanted| match self.framework {
            Some(_) => version.major() == wanted.major() && version >= wanted,
            None => version.belongs_to(wanted),
        })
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
        let cudnn =
            self.cudnn.iter().flat_map(|v| catalog.cuda.cudnn_libraries(self.os, v.major()));
        for library in self.libraries.iter().cloned().chain(cudnn) {
            if !all.contains(&library) {
                all.push(library);
            }
        }
        all.sort_by_key(|library| library.component);
        all
    }
}

fn can_use_gpu(catalog: &Catalog, os: Os, package: &str, version: &Version) -> bool {
    let rules = &catalog.tensorflow;
    let since =
        rules.packages.iter().find(|p| p.name == package).and_then(|p| p.gpu_since.as_ref());
    since.is_some_and(|since| version >= since)
        && (os == Os::Linux || version.series() <= rules.last_on_windows)
}

fn cpu_only(catalog: &Catalog, os: Os, package: &str, version: &Version) -> Finding {
    let last = catalog.tensorflow.last_on_windows.clone();
    if os == Os::Windows && version.series() > last {
        Finding::NoGpuOnWindows { version: version.clone(), last }
    } else {
        Finding::CpuOnlyBuild { package: package.to_owned(), version: version.clone() }
    }
}
