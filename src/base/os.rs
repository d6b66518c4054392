//! The operating system as data, so that one system can plan for the other.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Os {
    #[cfg_attr(windows, default)]
    Windows,
    #[cfg_attr(not(windows), default)]
    Linux,
}

impl Os {
    pub const HOST: Self = if cfg!(windows) { Self::Windows } else { Self::Linux };

    /// `("cudart", "110")` gives `cudart64_110.dll`; `("cudart", "11.0")`, `libcudart.so.11.0`.
    pub fn library_file(self, stem: &str, tag: &str) -> String {
        const WITHOUT_64: [&str; 3] = ["nvJitLink", "nvinfer", "nvonnxparser"];
        match self {
            Self::Windows if WITHOUT_64.iter().any(|own| stem.starts_with(own)) => {
                format!("{stem}_{tag}.dll")
            }
            Self::Windows => format!("{stem}64_{tag}.dll"),
            Self::Linux => format!("lib{stem}.so.{tag}"),
        }
    }

    pub fn driver_file(self) -> &'static str {
        match self {
            Self::Windows => "nvcuda.dll",
            Self::Linux => "libcuda.so.1",
        }
    }

    /// The folder of a set that holds its shared libraries.
    pub fn library_folder(self) -> &'static str {
        match self {
            Self::Windows => "bin",
            Self::Linux => "lib",
        }
    }

    pub fn same_name(self, left: &str, right: &str) -> bool {
        match self {
            Self::Windows => left.eq_ignore_ascii_case(right),
            Self::Linux => left == right,
        }
    }

    /// Compares spellings only, since the paths may be another machine's.
    pub fn same_path(self, left: &Path, right: &Path) -> bool {
        self.path_key(left) == self.path_key(right)
    }

    pub fn is_among(self, path: &Path, all: &[PathBuf]) -> bool {
        all.iter().any(|other| self.same_path(other, path))
    }

    pub fn path_key(self, path: &Path) -> String {
        let text = path.to_string_lossy();
        let text = match self {
            Self::Windows => text.to_lowercase().replace('\\', "/"),
            Self::Linux => text.into_owned(),
        };
        text.trim_end_matches('/').to_owned()
    }

    /// Joins `/`-separated parts with this system's separator.
    pub fn join(self, base: &Path, relative: &str) -> PathBuf {
        let base = base.to_string_lossy();
        match self {
            Self::Windows => {
                format!("{}\\{}", base.trim_end_matches(['\\', '/']), relative.replace('/', "\\"))
            }
            Self::Linux => format!("{}/{relative}", base.trim_end_matches('/')),
        }
        .into()
    }
}

/// A value that differs between the two systems.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct PerOs<T> {
    pub windows: T,
    pub linux: T,
}

impl<T> PerOs<T> {
    pub fn on(&self, os: Os) -> &T {
        match os {
            Os::Windows => &self.windows,
            Os::Linux => &self.linux,
        }
    }
}
