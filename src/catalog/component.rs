//! The parts that a set is made of, and which part a file belongs to.

use serde::{Deserialize, Serialize};

use crate::base::os::Os;

/// In load order: each needs only earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Component {
    Cudart,
    Nvjitlink,
    Nvrtc,
    Cublas,
    Cufft,
    Curand,
    Cusparse,
    Cusolver,
    Zlib,
    Cudnn,
    /// Never downloaded. It comes from a copy or an archive that the person has.
    Tensorrt,
    Cupti,
    Ptxas,
    Libdevice,
    Nvcc,
    /// The C++ headers that nvcc's own include.
    Cccl,
    /// The headers below `crt/`, which have an archive of their own from CUDA 13.
    Crt,
}

/// A shared library by the name that a program asks for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Library {
    pub component: Component,
    pub file: String,
}

impl Library {
    /// `None` for a stem that is no component's.
    pub fn named(os: Os, stem: &str, tag: &str) -> Option<Self> {
        Some(Self { component: Component::of_file(stem)?, file: os.library_file(stem, tag) })
    }

    /// `libc10.so` and `c10.dll` both give `c10`.
    pub fn plain_stem(file: &str) -> String {
        let name = file.to_lowercase();
        name.trim_start_matches("lib").split('.').next().unwrap_or_default().to_owned()
    }

    pub fn tag(&self) -> Option<&str> {
        Some(Self::split_name(&self.file)?.1)
    }

    /// The stem and the tag of `cublas64_12.dll`, `nvinfer_10.dll` or `libcublas.so.12`.
    pub fn split_name(name: &str) -> Option<(&str, &str)> {
        let Some(name) = name.strip_suffix(".dll") else {
            return name.strip_prefix("lib")?.split_once(".so.");
        };
        let tag = name.trim_start_matches(|c: char| !c.is_ascii_digit());
        name.split_once("64_").or_else(|| Some((name.strip_suffix(tag)?.strip_suffix('_')?, tag)))
    }

    pub fn is_microsoft_runtime(name: &str) -> bool {
        ["msvcp140", "vcruntime140"]
            .iter()
            .any(|start| name.to_ascii_lowercase().starts_with(start))
    }
}

impl Component {
    /// NVIDIA's packages on the Python index, without `nvidia-` and the family, and what each holds.
    pub const IN_WHEELS: [(&str, &[Self]); 15] = [
        ("cuda-runtime", &[Self::Cudart]),
        ("nvjitlink", &[Self::Nvjitlink]),
        ("cuda-nvrtc", &[Self::Nvrtc]),
        ("cublas", &[Self::Cublas]),
        ("cufft", &[Self::Cufft]),
        ("curand", &[Self::Curand]),
        ("cusparse", &[Self::Cusparse]),
        ("cusolver", &[Self::Cusolver]),
        ("cudnn", &[Self::Cudnn]),
        ("cuda-cupti", &[Self::Cupti]),
        ("cuda-nvcc", &[Self::Ptxas, Self::Nvcc]),
        ("nvvm", &[Self::Libdevice]),
        ("cuda-crt", &[Self::Crt]),
        ("cuda-cccl", &[Self::Cccl]),
        ("cccl", &[Self::Cccl]),
    ];

    /// What a package such as `nvidia-cublas-cu12` holds.
    pub fn in_package(name: &str) -> &'static [Self] {
        let with_family = name.rsplit_once("-cu").filter(|(_, end)| end.parse::<u32>().is_ok());
        let stem = with_family.map_or(name, |(stem, _)| stem).strip_prefix("nvidia-");
        match Self::IN_WHEELS.iter().find(|(own, _)| Some(*own) == stem) {
            // Before CUDA 13 the compiler's wheel had its back end, and no nvcc.
            Some(("cuda-nvcc", _)) if with_family.is_some() => &[Self::Ptxas, Self::Libdevice],
            found => found.map_or(&[], |(_, parts)| parts),
        }
    }

    /// The others have version numbers of their own.
    pub fn is_numbered_as_the_release(self) -> bool {
        use Component::{Cccl, Crt, Cudart, Cupti, Libdevice, Nvjitlink, Nvrtc, Ptxas};
        matches!(self, Cudart | Nvjitlink | Nvrtc | Cupti | Ptxas | Libdevice | Crt | Cccl)
    }

    /// What the name of its main library starts with.
    pub fn stem(self) -> Option<&'static str> {
        Some(match self {
            Self::Cudart => "cudart",
            Self::Nvjitlink => "nvJitLink",
            Self::Nvrtc => "nvrtc",
            Self::Cublas => "cublas",
            Self::Cufft => "cufft",
            Self::Curand => "curand",
            Self::Cusparse => "cusparse",
            Self::Cusolver => "cusolver",
            Self::Cudnn => "cudnn",
            Self::Cupti => "cupti",
            Self::Libdevice => "nvvm",
            _ => return None,
        })
    }

    /// The tag in that library's name. From CUDA 12 on it follows the part's own major version.
    pub fn tag(self, os: Os, major: u32) -> Option<String> {
        match (self, os) {
            (Self::Libdevice, _) | (Self::Cupti, Os::Windows) => None,
            (Self::Nvrtc | Self::Nvjitlink, Os::Windows) => Some(format!("{major}0_0")),
            _ => Some(major.to_string()),
        }
    }

    /// Which component a library, header or tool belongs to.
    pub fn of_file(name: &str) -> Option<Self> {
        const BEGINNINGS: [(&str, Component); 17] = [
            ("cudart", Component::Cudart),
            ("nvjitlink", Component::Nvjitlink),
            ("nvrtc", Component::Nvrtc),
            ("cublas", Component::Cublas),
            ("cufft", Component::Cufft),
            ("curand", Component::Curand),
            ("cusparse", Component::Cusparse),
            ("cusolver", Component::Cusolver),
            ("zlibwapi", Component::Zlib),
            ("cudnn", Component::Cudnn),
            ("nvinfer", Component::Tensorrt),
            ("nvonnxparser", Component::Tensorrt),
            ("cupti", Component::Cupti),
            ("nvperf", Component::Cupti),
            ("ptxas", Component::Ptxas),
            ("device.", Component::Libdevice),
            ("nvvm", Component::Libdevice),
        ];
        let name = name.to_ascii_lowercase();
        let name = name.strip_prefix("lib").unwrap_or(&name);
        BEGINNINGS
            .iter()
            .find(|(start, _)| name.starts_with(start))
            .map(|(_, component)| *component)
    }

    /// NVIDIA's own spelling, the same in every language.
    pub fn title(self) -> &'static str {
        match self {
            Self::Cudart => "CUDA Runtime",
            Self::Nvjitlink => "nvJitLink",
            Self::Nvrtc => "NVRTC",
            Self::Cublas => "cuBLAS",
            Self::Cufft => "cuFFT",
            Self::Curand => "cuRAND",
            Self::Cusparse => "cuSPARSE",
            Self::Cusolver => "cuSOLVER",
            Self::Zlib => "zlibwapi",
            Self::Cudnn => "cuDNN",
            Self::Tensorrt => "TensorRT",
            Self::Cupti => "CUPTI",
            Self::Ptxas => "ptxas",
            Self::Libdevice => "libdevice",
            Self::Nvcc => "nvcc",
            Self::Cccl => "CCCL",
            Self::Crt => "CRT",
        }
    }

    pub fn is_in_toolkit(self) -> bool {
        !matches!(self, Self::Cudnn | Self::Zlib | Self::Tensorrt)
    }

    pub fn is_compiler_tool(self) -> bool {
        matches!(self, Self::Ptxas | Self::Libdevice)
    }

    /// The components that this one links against, which must be at least as new as it is.
    pub fn links_against(self, cuda_major: u32) -> &'static [Self] {
        match (self, cuda_major) {
            (Self::Cusolver, 12..) => &[Self::Cublas, Self::Cusparse, Self::Nvjitlink],
            (Self::Cusolver, _) => &[Self::Cublas],
            (Self::Cusparse, 12..) => &[Self::Nvjitlink],
            _ => &[],
        }
    }
}
