//! What an installed framework says that it was built with.

use std::path::Path;

use pep508_rs::Requirement;

use crate::base::os::Os;
use crate::base::requirement::lowest_major;
use crate::base::version::Version;
use crate::catalog::component::{Component, Library};
use crate::catalog::nvidia_packages::{META_PACKAGE, parts_of};
use crate::framework::installed::{Build, Tags};
use crate::gpu::binary::Identity;

const STEMS: [&str; 12] = [
    "cudart",
    "nvrtc",
    "cublasLt",
    "cublas",
    "cufft",
    "curand",
    "cusparse",
    "cusolver",
    "nvJitLink",
    "nvinfer",
    "nvinfer_plugin",
    "nvonnxparser",
];

impl Build {
    /// From the libraries that it opens. Their names tell a family of CUDA, or an old release.
    pub(super) fn opening(tags: Tags) -> Option<Self> {
        let tag = ["cudart", "cublas", "cublasLt"].iter().find_map(|stem| tags.get(*stem))?;
        let cuda = match Version::of_cuda_tag(tag)? {
            // The first whose cuBLAS bears this number alone.
            family if family.major() == 10 && family.is_family() => Version::new(&[10, 1]),
            release if release.major() >= 11 => release.shortened(1),
            release => release,
        };
        Some(Self { opens: tags.keys().cloned().collect(), tags, ..Self::of(cuda) })
    }
}

/// `35`, `sm_35`, or `CudaVersion("3.5")`.
pub(super) fn capability(word: &str) -> Option<Version> {
    let number: u32 = word.chars().filter(char::is_ascii_digit).collect::<String>().parse().ok()?;
    Some(Version::from_digits(number))
}

/// NVIDIA's libraries in a binary's import table.
pub(super) fn imported(binary: &Path) -> Tags {
    imported_among(&Identity::read(binary).map(|identity| identity.imports).unwrap_or_default())
}

pub(super) fn imported_among(imports: &[String]) -> Tags {
    // A private copy has a hash in its name.
    let is_nvidias = |stem: &str| {
        STEMS.contains(&stem) || stem.starts_with("cudnn") && !stem.contains(['-', '.'])
    };
    let named = imports.iter().filter_map(|name| Library::split_name(name));
    let named = named.filter(|(stem, tag)| is_nvidias(stem) && !tag.contains('-'));
    named.map(|(stem, tag)| (stem.to_owned(), tag.to_owned())).collect()
}

/// The tags that follow from the versions of NVIDIA's packages that are asked for.
pub(super) fn pinned_tags<'a>(pins: impl Iterator<Item = &'a Requirement>) -> Tags {
    let of_pin = |pin: &'a Requirement| {
        // The meta-package's number is the release's, which cuFFT and others do not share.
        let is_told = |part: &Component| {
            pin.name.as_ref() != META_PACKAGE
                || part.is_numbered_as_the_release()
                || *part == Component::Cublas
        };
        parts_of(pin).into_iter().filter(is_told).filter_map(|part| {
            Some((part.stem()?.to_owned(), part.tag(Os::HOST, lowest_major(pin)?)?))
        })
    };
    pins.flat_map(of_pin).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::version::v;
    use crate::python::package::assigned;

    #[test]
    fn file_names_tell_the_release_or_the_family() {
        for (name, cuda) in [
            ("cudart64_110.dll", "11"),
            ("cudart64_101.dll", "10.1"),
            ("cublas64_100.dll", "10.0"),
            ("cublas64_10.dll", "10.1"),
            ("libcudart.so.11.0", "11"),
            ("libcublasLt.so.13", "13"),
        ] {
            let (stem, tag) = Library::split_name(name).unwrap();
            let build = Build::opening([(stem.into(), tag.into())].into()).unwrap();
            assert_eq!(build.cuda.to_string(), cuda);
        }
        assert_eq!(capability("sm_120"), Some(v("12.0")));
    }

    #[test]
    fn an_assignment_is_read_with_or_without_its_type() {
        let source = "__all__ = ['cuda']\r\ncuda: Optional[str] = '12.4'\r\ncudnn_version    = \"8\"\r\nhip = None";
        assert_eq!(
            ["cuda", "cudnn_version", "hip", "cudnn"].map(|name| assigned(source, name)),
            [Some("12.4"), Some("8"), Some("None"), None]
        );
    }
}
