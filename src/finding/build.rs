//! Why a build of a framework, or a release of CUDA, does not suit the machine.

use serde::Serialize;

use super::cause::Cause;
use super::nature::{Nature, Part};
use crate::base::version::Version;
use crate::gpu::driver::DriverUpdate;
use crate::gpu::kernels::Kernels;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum BuildFinding {
    CpuOnlyBuild {
        package: String,
        version: Version,
    },
    NoGpuOnWindows {
        framework: String,
        version: Version,
        last: Version,
    },
    LinuxOnly {
        package: String,
    },
    /// `command` installs the build that suits the machine, here and in the next two.
    CpuBuild {
        package: String,
        version: Version,
        command: String,
        /// What to ask of the person's index, where that has the GPU build.
        #[serde(skip)]
        requirement: Option<String>,
    },
    NoCodeForGpu {
        package: String,
        capability: Version,
        command: String,
    },
    BuildTooNewForDriver {
        package: String,
        cuda: Version,
        /// `None` where the card has no driver that is new enough.
        #[serde(flatten)]
        update: Option<DriverUpdate>,
        command: String,
    },
    OwnPackagesMissing {
        package: String,
        missing: Vec<String>,
        command: String,
    },
    /// `package` is the first of those in `found`.
    PackagesOffPin {
        framework: String,
        package: String,
        found: Vec<String>,
        wanted: Vec<String>,
        command: String,
    },
    /// Of a packed program, whose packages only its author can change.
    FrozenCpuBuild {
        program: String,
        wanted: String,
    },
    FrozenWithoutCode {
        program: String,
        capability: Version,
        wanted: String,
    },
    FrozenTooNewForDriver {
        program: String,
        cuda: Version,
        #[serde(flatten)]
        update: Option<DriverUpdate>,
        wanted: String,
    },
    /// `wanted` would suit the machine, and has wheels from Python `oldest` to `newest`.
    NoBuildForPython {
        python: Version,
        wanted: String,
        oldest: Version,
        newest: Version,
    },
    UnknownBuild {
        package: String,
        version: Version,
    },
    /// Of a project, here and in the next three.
    NoKnownBuild {
        package: String,
        version: Version,
    },
    NoSuchWheel {
        requirement: String,
        python: Version,
    },
    PackageForLinux {
        package: String,
    },
    ProjectWithoutFramework,
    GpuTooOld {
        capability: Version,
        lowest: Version,
    },
    GpuTooNew {
        capability: Version,
        cuda: Version,
    },
    /// By its fat binaries. `built` lists what it has code for.
    NoKernels {
        package: String,
        capability: Version,
        built: Kernels,
    },
    /// The same, where the release `fitting` has code for the card.
    NoKernelsInRelease {
        package: String,
        capability: Version,
        built: Kernels,
        fitting: String,
        command: String,
    },
    /// No NVRTC that it takes knows the card. Its package `fitting` takes the `needed` one.
    CannotCompileForGpu {
        package: String,
        capability: Version,
        needed: Version,
        fitting: String,
        command: String,
    },
    GpuNewerThanCuda {
        capability: Version,
        cuda: Version,
    },
    GpuNewerThanCudnn {
        capability: Version,
        cudnn: Version,
    },
    OtherFileNames {
        cuda: Version,
        library: String,
    },
    OlderThanBuild {
        cuda: Version,
        built: Version,
    },
    NoSource {
        cuda: Version,
        components: Vec<String>,
    },
    /// Newer than the catalogue, and no index has supplied it.
    NotInCatalogue {
        cuda: Version,
        components: Vec<String>,
    },
}

impl BuildFinding {
    pub(super) fn nature(&self) -> Nature<'_> {
        match self {
            Self::CpuOnlyBuild { .. }
            | Self::NoGpuOnWindows { .. }
            | Self::LinuxOnly { .. }
            | Self::FrozenCpuBuild { .. } => Nature::of(Cause::CpuOnlyBuild),
            Self::CpuBuild { command, .. } => {
                Nature::of(Cause::CpuOnlyBuild).running(command).mended_by_a_build()
            }
            Self::NoCodeForGpu { command, .. } => {
                Nature::of(Cause::GpuUnsupported).running(command).mended_by_a_build()
            }
            Self::BuildTooNewForDriver { update, command, .. } => Nature::of(Cause::DriverTooOld)
                .running(command)
                .updating(update.as_ref())
                .mended_by_a_build(),
            Self::OwnPackagesMissing { command, .. } => Nature::of(Cause::MissingLibrary)
                .at(Part::Cuda)
                .stopping_the_import()
                .running(command),
            Self::PackagesOffPin { command, .. } => Nature::of(Cause::WrongLibrary)
                .at(Part::Cuda)
                .stopping_the_import()
                .running(command),
            Self::FrozenTooNewForDriver { update, .. } => {
                Nature::of(Cause::DriverTooOld).updating(update.as_ref())
            }
            Self::UnknownBuild { .. } | Self::NoKnownBuild { .. } => {
                Nature::of(Cause::UnknownBuild)
            }
            Self::NoSuchWheel { .. } | Self::PackageForLinux { .. } => Nature::of(Cause::NoWheel),
            Self::ProjectWithoutFramework => Nature::of(Cause::NoFramework),
            Self::GpuTooOld { .. } => Nature::of(Cause::GpuUnsupported).at(Part::Gpu),
            Self::NoKernelsInRelease { command, .. }
            | Self::CannotCompileForGpu { command, .. } => {
                Nature::of(Cause::GpuUnsupported).running(command)
            }
            Self::GpuTooNew { .. }
            | Self::FrozenWithoutCode { .. }
            | Self::NoBuildForPython { .. }
            | Self::NoKernels { .. }
            | Self::GpuNewerThanCuda { .. }
            | Self::GpuNewerThanCudnn { .. } => Nature::of(Cause::GpuUnsupported),
            Self::OtherFileNames { .. } | Self::OlderThanBuild { .. } => {
                Nature::of(Cause::WrongLibrary)
            }
            Self::NoSource { .. } | Self::NotInCatalogue { .. } => Nature::of(Cause::NoSource),
        }
    }
}
