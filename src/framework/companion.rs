//! What lies beside a framework and depends on its exact build, such as PyTorch's torchvision.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::version::Version;
use crate::gpu::kernels::Kernels;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Company {
    pub companions: Vec<Companion>,
    /// The framework's version as its own files give it, such as `2.6.0+cu126`.
    pub label: Option<String>,
    /// A build for AMD's or Intel's cards, which is never swapped for one of NVIDIA's.
    pub is_for_other_gpus: bool,
    /// Further copies of the framework, by their metadata folders.
    pub other_copies: Vec<PathBuf>,
    /// Whether it lies in the user site, which all Pythons of one version search first.
    pub is_in_user_site: bool,
    /// What a killed pip has left of it.
    pub leftovers: Vec<PathBuf>,
    /// conda's record of a copy that pip has replaced.
    pub stale_record: Option<PathBuf>,
    /// The version of conda's MKL, if the framework needs a function that this one has dropped.
    pub late_mkl: Option<Version>,
}

/// A package that was compiled for one build of a framework, installed or still in its wheel.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Companion {
    pub package: String,
    pub version: String,
    pub module: String,
    pub from_conda: bool,
    /// What its metadata asks of the framework, such as `==2.3.1`.
    pub pin: Option<String>,
    /// What its file name says of the framework. A name such as `torch210` has two readings.
    pub built_for: Vec<String>,
    /// The releases or families of CUDA that it has code for. `None` where its files do not say.
    pub cuda: Option<Vec<Version>>,
    /// Whether it calls the framework's C++ functions, which change with every release.
    pub is_bound: bool,
    /// One that it calls, and that the framework beside it does not have.
    pub missing_symbol: Option<String>,
    pub lacks: Option<Lack>,
    /// The files that may have its GPU code, and what was read there.
    #[serde(skip)]
    pub gpu_binaries: Vec<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kernels: Option<Kernels>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Lack {
    /// The names under which it would find FFmpeg. Any one will do.
    Ffmpeg { libraries: Vec<String> },
    /// The folders of Python's own that a compiler needs.
    Headers { folders: Vec<PathBuf> },
}

impl Company {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}
