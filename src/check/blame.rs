//! What a failed stage is put down to. The advice is in the translations, under `blame-*`.

use super::Check;
use super::stage::{Blame, Reason, Stage, StageName, Status};
use crate::base::version::Version;
use crate::diagnose::explain::explain;
use crate::finding::cause::Cause;
use crate::finding::{DriverFinding, Finding};
use crate::gpu::driver::DriverUpdate;
use crate::matching::need::Need;
use crate::matching::target::GpuTarget;

/// `assets/matmul.ptx` is PTX 6.0, which came with this release.
const OUR_PTX: [u32; 2] = [9, 0];

// From cuda.h.
const INVALID_IMAGE: i32 = 200;
const ECC_UNCORRECTABLE: i32 = 214;
const INVALID_PTX: i32 = 218;
const NVLINK_UNCORRECTABLE: i32 = 220;
/// From an illegal address to a failed launch: the kernel had reached the card.
const WHILE_RUNNING: std::ops::RangeInclusive<i32> = 700..=719;

impl Check<'_> {
    /// `None` unless the stage failed. `earlier` holds this framework's stages so far.
    pub(super) fn blame(
        &self,
        stage: &Stage,
        need: &Result<Need, Option<Finding>>,
        earlier: &[Stage],
    ) -> Option<Blame> {
        let Stage { status: Status::Failed, reason: Some(reason), .. } = stage else { return None };
        let upstream = || {
            let mut blames = earlier.iter().filter_map(|stage| stage.blame.clone());
            blames.find(|blame| *blame != Blame::Cudafit)
        };
        Some(match (stage.name, reason) {
            (_, Reason::TimedOut) => Blame::Unknown,
            (_, Reason::OutOfMemory) => Blame::GpuMemory,
            (_, Reason::GpuBusy) => Blame::GpuBusy,
            (_, Reason::ScriptFailed { .. }) => Blame::Cudafit,
            (_, Reason::PythonFailed { .. } | Reason::NoInterpreter) => Blame::Framework,
            (_, Reason::UnusableBuild) => {
                need.as_ref().err().and_then(Option::as_ref).map_or(Blame::Framework, of_finding)
            }
            (StageName::Load, _) => Blame::Libraries,
            (StageName::Driver, _) => self.blame_for_own_kernel(reason),
            _ => upstream()
                .or_else(|| self.misfit(need.as_ref().ok()?))
                .unwrap_or_else(|| self.blame_by_messages(stage, reason, need.as_ref().ok())),
        })
    }

    /// Only the driver, the GPU and our kernel take part in stage 2.
    fn blame_for_own_kernel(&self, reason: &Reason) -> Blame {
        let (driver, ptx) = (&self.machine.driver, Version::new(&OUR_PTX));
        let is_older = driver.cuda.as_ref().is_some_and(|ceiling| *ceiling < ptx);
        let update =
            if is_older { self.target().update_for(&self.catalog.cuda, &ptx) } else { None };
        match (reason, update) {
            (Reason::DriverBroken | Reason::Crashed { .. } | Reason::NotLoaded { .. }, _) => {
                Blame::Driver
            }
            (_, Some(update)) if update.is_possible() => Blame::OldDriver { update },
            (Reason::NoFunction { .. }, None) => Blame::Driver,
            (Reason::CallFailed { code, .. }, None) => match *code {
                INVALID_IMAGE | INVALID_PTX => Blame::Cudafit,
                ECC_UNCORRECTABLE | NVLINK_UNCORRECTABLE => Blame::Gpu,
                code if WHILE_RUNNING.contains(&code) => Blame::Gpu,
                _ => Blame::Driver,
            },
            _ => Blame::Gpu,
        }
    }

    /// What the catalogue knows against this card or driver.
    fn misfit(&self, need: &Need) -> Option<Blame> {
        self.target().runs(&self.catalog.cuda, need).err().as_ref().map(of_finding)
    }

    /// The stages before have passed, so the GPU and its driver compute.
    fn blame_by_messages(&self, stage: &Stage, reason: &Reason, need: Option<&Need>) -> Blame {
        if stage.name != StageName::Framework {
            return Blame::Libraries;
        }
        let raised = match reason {
            Reason::Raised { detail, .. } => detail.as_str(),
            _ => "",
        };
        let messages = format!("{}\n{raised}", stage.output.join("\n"));
        let causes = explain(self.catalog, &messages).unwrap_or_default().causes;
        match causes.first() {
            Some(Cause::OutOfMemory) => Blame::GpuMemory,
            Some(
                Cause::MissingLibrary
                | Cause::MissingDependency
                | Cause::WrongLibrary
                | Cause::MissingCompilerTools,
            ) => Blame::Libraries,
            Some(Cause::DriverMismatch | Cause::DriverMissing) => Blame::Driver,
            Some(Cause::DriverTooOld) => {
                match need.and_then(|need| self.update_for_compiling(need)) {
                    Some(update) if update.is_possible() => Blame::OldDriver { update },
                    Some(_) => Blame::Framework,
                    None => Blame::Driver,
                }
            }
            _ => Blame::Framework,
        }
    }

    /// A driver may run a release's libraries, and still refuse the code that its compiler makes.
    fn update_for_compiling(&self, need: &Need) -> Option<DriverUpdate> {
        match self.target().driver(&self.catalog.cuda, &need.cuda.series()) {
            Ok(Some(Finding::Driver(DriverFinding::DriverBehind { update, .. }))) => Some(update),
            _ => None,
        }
    }

    fn target(&self) -> GpuTarget {
        GpuTarget::new(&self.machine.driver, self.machine.os)
    }
}

fn of_finding(finding: &Finding) -> Blame {
    finding.driver_update().cloned().map_or(Blame::Framework, |update| Blame::OldDriver { update })
}
