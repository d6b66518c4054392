//! What the name of one of NVIDIA's archives says, for those that the catalogue does not list.

use regex::Regex;

use super::archive::{Archive, Format, HashSource, Layout};
use super::component::Component;
use super::nvidia_packages::family_in;
use crate::base::os::Os;
use crate::base::requirement::normal_name;
use crate::base::version::Version;

impl Archive {
    /// It has no hash yet.
    pub fn of_name(name: &str) -> Option<Self> {
        match name.split(['-', '_']).next()? {
            "cudnn" => Self::of_cudnn_name(name),
            "nvidia" | "tensorrt" => Self::of_wheel_name(name),
            "TensorRT" => Self::of_tensorrt_name(name),
            _ => None,
        }
    }

    pub(super) fn named(name: &str, os: Os, provides: &[Component], version: Version) -> Self {
        let format = match name.rsplit('.').next() {
            Some("conda") => Format::Conda,
            Some("bz2") => Format::TarBz2,
            Some("xz") => Format::TarXz,
            Some("gz") => Format::TarGz,
            _ => Format::Zip,
        };
        Self {
            provides: provides.to_vec(),
            version,
            os,
            path: name.to_owned(),
            format,
            hash_source: HashSource::Person,
            ..Self::default()
        }
    }

    fn of_cudnn_name(name: &str) -> Option<Self> {
        const NEW: &str =
            r"(?<os>windows|linux)-x86_64-(?<version>[0-9.]+)_cuda(?<cuda>[0-9.]+)-archive";
        const OLD: &str = r"(?<cuda>[0-9.]+)-(?<os>windows)[0-9]*-x64-v(?<version>[0-9.]+[0-9])";
        let matching =
            |form| Regex::new(&format!(r"^cudnn-{form}.*\.(?:zip|tar\.xz)$")).ok()?.captures(name);
        let found = matching(NEW).or_else(|| matching(OLD))?;
        let built: Version = found["cuda"].parse().ok()?;
        let os = if &found["os"] == "linux" { Os::Linux } else { Os::Windows };
        Some(Self {
            // From CUDA 11.1 on, one build serves the whole family.
            cuda: Some(if built > Version::new(&[11, 0]) { built.shortened(1) } else { built }),
            ..Self::named(name, os, &[Component::Cudnn], found["version"].parse().ok()?)
        })
    }

    fn of_tensorrt_name(name: &str) -> Option<Self> {
        const FORM: &str = r"^TensorRT-(?:Enterprise-)?(?<version>[0-9.]*[0-9])[.-](?<os>Windows|Linux.x86_64).*cuda-(?<cuda>[0-9]+).*\.(?:zip|tar\.gz)$";
        let found = Regex::new(FORM).ok()?.captures(name)?;
        let os = if &found["os"] == "Windows" { Os::Windows } else { Os::Linux };
        Some(Self {
            cuda: Some(found["cuda"].parse().ok()?),
            ..Self::named(name, os, &[Component::Tensorrt], found["version"].parse().ok()?)
        })
    }

    /// `cuda` is the family, where the name has it.
    pub fn of_wheel_name(name: &str) -> Option<Self> {
        let parts: Vec<_> = name.strip_suffix(".whl")?.split('-').collect();
        let [project, version, .., platform] = parts[..] else { return None };
        let (project, version) = (normal_name(project), version.parse::<Version>().ok()?);
        let os = match platform {
            "win_amd64" => Os::Windows,
            _ if platform.starts_with("manylinux") && platform.ends_with("x86_64") => Os::Linux,
            _ => return None,
        };
        let cuda = family_in(&project);
        let provides = match Component::in_package(&project) {
            _ if project.starts_with("tensorrt-cu") && project.ends_with("-libs") => {
                &[Component::Tensorrt]
            }
            [] => return None,
            parts => parts,
        };
        let (source, layout) = (super::archive::INDEX_SOURCE.to_owned(), Layout::Wheel);
        Some(Self { cuda, source, layout, ..Self::named(name, os, provides, version) })
    }

    /// For a wheel: its name on the Python index.
    pub fn project(&self) -> Option<String> {
        self.file_name().split('-').next().map(normal_name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::version::v;

    #[test]
    fn names_tell_the_part_the_system_and_the_family() {
        use Component::{Cudart, Cudnn, Cufft, Tensorrt};
        for (name, part, os, cuda) in [
            ("nvidia_cuda_runtime_cu12-12.4.127-py3-none-win_amd64.whl", Cudart, Os::Windows, "12"),
            ("nvidia_cufft-12.2.0.37-py3-none-manylinux_2_27_x86_64.whl", Cufft, Os::Linux, ""),
            ("cudnn-linux-x86_64-9.1.0.70_cuda12-archive.tar.xz", Cudnn, Os::Linux, "12"),
            ("TensorRT-10.2.0.19.Windows.win10.cuda-12.5.zip", Tensorrt, Os::Windows, "12"),
            ("TensorRT-8.6.1.6.Linux.x86_64-gnu.cuda-11.8.tar.gz", Tensorrt, Os::Linux, "11"),
            (
                "tensorrt_cu13_libs-10.13.3.9-py2.py3-none-win_amd64.whl",
                Tensorrt,
                Os::Windows,
                "13",
            ),
        ] {
            let found = Archive::of_name(name).unwrap();
            let cuda = (!cuda.is_empty()).then(|| v(cuda));
            assert_eq!((found.provides[0], found.os, found.cuda), (part, os, cuda), "{name}");
        }
        for name in [
            "nvidia_cusparselt_cu12-0.6.2-py3-none-win_amd64.whl",
            "nvidia_cudnn_frontend-1.9.0-py3-none-win_amd64.whl",
            "nvidia_cublas_cu12-12.4.5.8-py3-none-manylinux2014_aarch64.whl",
            "TensorRT-10.2.0.19.Ubuntu-22.04.aarch64-gnu.cuda-12.5.tar.gz",
        ] {
            assert_eq!(Archive::of_name(name), None, "{name}");
        }
    }
}
