//! A file that the framework finds, and that is the wrong one.

use serde::Serialize;

use super::cause::{Cause, Rank};
use super::nature::{Nature, Part};
use crate::base::version::Version;
use crate::gpu::kernels::Kernels;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum WrongFile {
    NeighbourConflict {
        path: String,
        /// Whether that copy would do for this framework too.
        shareable: bool,
    },
    OwnCopiesHidden {
        libraries: Vec<String>,
        folder: String,
    },
    CarriedCudnn {
        libraries: Vec<String>,
        framework: String,
        found: Version,
        folder: String,
    },
    /// A file is `movable` unless it belongs to some other program.
    Renamed {
        libraries: Vec<String>,
        path: String,
        real: String,
        movable: bool,
    },
    WrongBitness {
        libraries: Vec<String>,
        path: String,
        movable: bool,
    },
    NotALibrary {
        libraries: Vec<String>,
        path: String,
        movable: bool,
    },
    Stray {
        libraries: Vec<String>,
        path: String,
    },
    CudnnTooOld {
        libraries: Vec<String>,
        path: String,
        found: Version,
        needed: Version,
    },
    WrongCopyWins {
        libraries: Vec<String>,
        path: String,
        found: Version,
        better: String,
    },
    CudnnMixed {
        libraries: Vec<String>,
        found: Version,
    },
    CudnnForOtherCuda {
        libraries: Vec<String>,
        path: String,
        built: Version,
        cuda: Version,
    },
    SymbolMissing {
        libraries: Vec<String>,
        user: String,
        path: String,
        symbol: String,
    },
    LibraryWithoutKernels {
        libraries: Vec<String>,
        path: String,
        capability: Version,
        built: Kernels,
    },
    NvrtcTooOld {
        libraries: Vec<String>,
        found: Version,
        capability: Version,
        needed: Version,
    },
    RuntimeOld {
        libraries: Vec<String>,
        path: String,
        found: Version,
    },
}

impl WrongFile {
    pub(super) fn nature(&self) -> Nature<'_> {
        let wrong = Nature::of(Cause::WrongLibrary);
        match self {
            Self::Renamed { libraries, path, movable, .. }
            | Self::WrongBitness { libraries, path, movable }
            | Self::NotALibrary { libraries, path, movable } => {
                wrong.about(libraries).moving(movable.then_some(path))
            }
            Self::Stray { libraries, path } => {
                wrong.about(libraries).moving(Some(path)).ranked(Rank::Minor)
            }
            Self::CudnnTooOld { libraries, .. }
            | Self::WrongCopyWins { libraries, .. }
            | Self::CudnnMixed { libraries, .. }
            | Self::CudnnForOtherCuda { libraries, .. }
            | Self::SymbolMissing { libraries, .. }
            | Self::LibraryWithoutKernels { libraries, .. }
            | Self::NvrtcTooOld { libraries, .. }
            | Self::OwnCopiesHidden { libraries, .. }
            | Self::CarriedCudnn { libraries, .. } => wrong.about(libraries),
            Self::RuntimeOld { libraries, .. } => wrong.about(libraries).stopping_the_import(),
            Self::NeighbourConflict { shareable, .. } => {
                wrong.at(Part::Cudnn).ranked(Rank::Minor).mended_by_libraries(*shareable)
            }
        }
    }
}
