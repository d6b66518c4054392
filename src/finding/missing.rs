//! A file that the framework needs and does not find.

use serde::Serialize;

use super::cause::{Cause, Rank};
use super::nature::{Nature, Part};
use crate::base::version::Version;
use crate::catalog::component::Library;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum MissingFile {
    LibrariesMissing { libraries: Vec<String> },
    WrongRelease { libraries: Vec<String>, cuda: Version, installed: Vec<Version> },
    NotSearched { libraries: Vec<String>, folder: String },
    PathWasFull { libraries: Vec<String>, folder: String },
    StorePython { libraries: Vec<String>, folder: String },
    CondaNotActivated { libraries: Vec<String>, folder: String },
    InsideEnvironment { libraries: Vec<String>, folder: String },
    OnlyInThisTerminal { libraries: Vec<String>, folder: String },
    StalePath { libraries: Vec<String>, folder: String },
    CuptiNotSearched { libraries: Vec<String>, folder: String },
    CudnnIncomplete { libraries: Vec<String>, folder: String },
    ZlibMissing { libraries: Vec<String> },
    RuntimeMissing { libraries: Vec<String> },
    ImportMissing { libraries: Vec<String>, user: String },
    TensorrtMissing { libraries: Vec<String>, major: u32 },
    LibdeviceMissing,
    NvvmMissing,
    NoCudaPath,
    NoPlainNames { libraries: Vec<String> },
    DriveForbidsCode { libraries: Vec<String>, path: String },
}

impl MissingFile {
    pub(super) fn nature(&self) -> Nature<'_> {
        match self {
            Self::LibrariesMissing { libraries }
            | Self::WrongRelease { libraries, .. }
            | Self::NotSearched { libraries, .. }
            | Self::PathWasFull { libraries, .. }
            | Self::StorePython { libraries, .. }
            | Self::CondaNotActivated { libraries, .. }
            | Self::InsideEnvironment { libraries, .. }
            | Self::OnlyInThisTerminal { libraries, .. }
            | Self::StalePath { libraries, .. }
            | Self::CudnnIncomplete { libraries, .. }
            | Self::TensorrtMissing { libraries, .. }
            | Self::NoPlainNames { libraries }
            | Self::DriveForbidsCode { libraries, .. } => {
                Nature::of(Cause::MissingLibrary).about(libraries)
            }
            Self::CuptiNotSearched { libraries, .. } => {
                Nature::of(Cause::MissingLibrary).about(libraries).ranked(Rank::Minor)
            }
            Self::ZlibMissing { libraries } => {
                Nature::of(Cause::MissingDependency).about(libraries)
            }
            Self::RuntimeMissing { libraries } => {
                Nature::of(Cause::MissingDependency).about(libraries).stopping_the_import()
            }
            Self::ImportMissing { libraries, .. } => {
                let is_nvidias = |name: &String| !Library::is_microsoft_runtime(name);
                Nature::of(Cause::MissingDependency)
                    .about(libraries)
                    .mended_by_libraries(libraries.iter().any(is_nvidias))
            }
            Self::LibdeviceMissing | Self::NvvmMissing | Self::NoCudaPath => {
                Nature::of(Cause::MissingCompilerTools).at(Part::Cuda)
            }
        }
    }
}
