//! What can be found wrong. The words are in the translations, under `finding-*`.

use serde::Serialize;

use crate::version::Version;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Finding {
    NoCard,
    CardDisabled {
        card: String,
    },
    DriverMissing {
        card: String,
    },
    /// No driver, and no hardware list to tell whether there is a card.
    NoDriverOrCard,
    NoDriverInWsl,
    DriverMismatch,
    DriverStub {
        path: String,
    },
    DriverBroken {
        detail: String,
    },
    GpuHidden {
        value: String,
    },
    NoDevice,
    DriverTooOld {
        driver: String,
        cuda: Version,
        needed: Version,
    },
    /// The card's last driver branch is older than the release needs.
    DriverRetired {
        cuda: Version,
        branch: Version,
    },
    DriverBehind {
        cuda: Version,
        needed: Version,
    },
    CpuOnlyBuild {
        package: String,
        version: Version,
    },
    NoGpuOnWindows {
        version: Version,
        last: Version,
    },
    UnknownBuild {
        version: Version,
    },
    GpuTooOld {
        capability: Version,
        lowest: Version,
    },
    GpuTooNew {
        capability: Version,
        cuda: Version,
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
    NeighbourConflict {
        path: String,
    },
}

impl Finding {
    /// The fixed word for this kind of trouble in `--json`.
    pub fn cause(&self) -> &'static str {
        match self {
            Self::NoCard
            | Self::CardDisabled { .. }
            | Self::DriverMissing { .. }
            | Self::NoDriverOrCard
            | Self::NoDriverInWsl
            | Self::DriverStub { .. }
            | Self::NoDevice => "driver-missing",
            Self::DriverMismatch => "driver-mismatch",
            Self::DriverBroken { .. } => "driver-broken",
            Self::GpuHidden { .. } => "gpu-hidden",
            Self::DriverTooOld { .. } | Self::DriverRetired { .. } | Self::DriverBehind { .. } => {
                "driver-too-old"
            }
            Self::CpuOnlyBuild { .. } | Self::NoGpuOnWindows { .. } => "cpu-only-build",
            Self::UnknownBuild { .. } => "unknown-build",
            Self::GpuTooOld { .. }
            | Self::GpuTooNew { .. }
            | Self::GpuNewerThanCuda { .. }
            | Self::GpuNewerThanCudnn { .. } => "gpu-unsupported",
            Self::OtherFileNames { .. }
            | Self::OlderThanBuild { .. }
            | Self::NeighbourConflict { .. } => "wrong-library",
            Self::NoSource { .. } => "no-source",
        }
    }
}
