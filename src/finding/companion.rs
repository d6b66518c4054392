//! What is wrong between a framework and the packages that were compiled for it.

use serde::Serialize;

use super::cause::Cause;
use super::nature::Nature;
use crate::base::version::Version;
use crate::gpu::kernels::Kernels;

/// `package` is the one to change, and `version` its own.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum CompanionFinding {
    CompanionForOtherRelease {
        package: String,
        version: String,
        framework: String,
        wanted: String,
    },
    CompanionNotAsPinned {
        package: String,
        version: String,
        framework: String,
        wanted: String,
    },
    CompanionForOtherCuda {
        package: String,
        version: String,
        framework: String,
        built: Vec<Version>,
    },
    CompanionForCpu {
        package: String,
        version: String,
        framework: String,
    },
    CompanionSymbolMissing {
        package: String,
        version: String,
        framework: String,
        symbol: String,
    },
    CompanionWithoutKernels {
        package: String,
        version: String,
        capability: Version,
        built: Kernels,
    },
    CompanionWithoutFfmpeg {
        package: String,
        wanted: Vec<String>,
    },
    CompanionWithoutHeaders {
        package: String,
        paths: Vec<String>,
    },
    TwoCopies {
        package: String,
        paths: Vec<String>,
    },
    CopyInUserSite {
        package: String,
        path: String,
        paths: Vec<String>,
        command: String,
    },
    MklTooNew {
        package: String,
        version: Version,
        framework: String,
    },
}

impl CompanionFinding {
    pub(super) fn nature(&self) -> Nature<'_> {
        match self {
            Self::CompanionForOtherRelease { .. }
            | Self::CompanionNotAsPinned { .. }
            | Self::CompanionForOtherCuda { .. }
            | Self::CompanionForCpu { .. }
            | Self::CompanionSymbolMissing { .. } => {
                Nature::of(Cause::CompanionMismatch).mended_by_a_build()
            }
            Self::CompanionWithoutFfmpeg { .. } | Self::CompanionWithoutHeaders { .. } => {
                Nature::of(Cause::CompanionMismatch)
            }
            Self::CompanionWithoutKernels { .. } => Nature::of(Cause::GpuUnsupported),
            Self::TwoCopies { .. } | Self::MklTooNew { .. } => {
                Nature::of(Cause::PythonPackageConflict).mended_by_a_build()
            }
            Self::CopyInUserSite { command, .. } => {
                Nature::of(Cause::PythonPackageConflict).running(command)
            }
        }
    }
}
