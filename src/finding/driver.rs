//! Why no GPU answers, or why its driver will not do.

use serde::Serialize;

use super::cause::Cause;
use super::nature::{Nature, Part};
use crate::base::version::Version;
use crate::gpu::driver::DriverUpdate;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum DriverFinding {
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
    NoDeviceInWsl {
        detail: String,
    },
    NoKernelModule,
    /// A daemon that the GPUs need, mostly the fabric manager, is not running.
    SystemNotReady,
    GpuBusy,
    DriverTooOld {
        driver: String,
        cuda: Version,
        #[serde(flatten)]
        update: DriverUpdate,
    },
    /// The catalogue does not know the release's drivers, but the driver says where it ends.
    DriverBeforeCuda {
        ceiling: Version,
        cuda: Version,
    },
    /// The card's last driver branch is older than the release needs.
    DriverRetired {
        cuda: Version,
        branch: Version,
    },
    DriverBehind {
        cuda: Version,
        #[serde(flatten)]
        update: DriverUpdate,
    },
    RemoteSession {
        #[serde(flatten)]
        update: Option<DriverUpdate>,
    },
}

impl DriverFinding {
    pub(super) fn nature(&self) -> Nature<'_> {
        match self {
            Self::NoCard => Nature::of(Cause::DriverMissing).at(Part::Gpu).stopping_the_import(),
            Self::CardDisabled { .. } | Self::NoDevice => {
                Nature::of(Cause::DriverMissing).at(Part::Gpu)
            }
            Self::DriverMissing { .. }
            | Self::NoDriverOrCard
            | Self::NoDriverInWsl
            | Self::NoDeviceInWsl { .. }
            | Self::NoKernelModule
            | Self::DriverStub { .. } => Nature::of(Cause::DriverMissing),
            Self::DriverMismatch => Nature::of(Cause::DriverMismatch),
            Self::DriverBroken { .. } | Self::SystemNotReady => Nature::of(Cause::DriverBroken),
            Self::GpuBusy => Nature::of(Cause::NotASetupProblem).at(Part::Gpu),
            Self::GpuHidden { .. } => Nature::of(Cause::GpuHidden).at(Part::Gpu),
            Self::DriverTooOld { update, .. } => {
                Nature::of(Cause::DriverTooOld).updating(Some(update))
            }
            Self::DriverRetired { .. }
            | Self::DriverBeforeCuda { .. }
            | Self::DriverBehind { .. } => Nature::of(Cause::DriverTooOld),
            Self::RemoteSession { update } => {
                Nature::of(Cause::RemoteSession).updating(update.as_ref())
            }
        }
    }
}
