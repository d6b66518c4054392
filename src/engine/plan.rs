//! What will be done. It is shown before anything changes.

use std::path::PathBuf;

use serde::Serialize;

use crate::base::version::Version;
use crate::catalog::component::Component;
use crate::cuda::combination::Combination;
use crate::cuda::need::Need;
use crate::repair::kind::Repair;

/// All the changes of one repair or installation. They are made as one entry of the journal.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Plan {
    /// One for each group of frameworks that can share their libraries.
    pub sets: Vec<SetPlan>,
    /// The other steps, in the order in which they are done.
    #[serde(rename = "mends")]
    pub repairs: Vec<Repair>,
}

impl Plan {
    pub fn is_empty(&self) -> bool {
        self.sets.is_empty() && self.repairs.is_empty()
    }

    /// Whether it puts in a framework's build that has NVIDIA's libraries with it.
    pub fn brings_cuda(&self) -> bool {
        let mut builds = self.repairs.iter().filter_map(|repair| repair.packages.as_ref()?.build());
        builds.any(|(_, build)| !build.is_present() && build.cuda.is_some())
    }

    /// The components that come from NVIDIA, whose licences the person accepts.
    pub fn taken(&self) -> Vec<Component> {
        let brought =
            [Component::Cudart, Component::Cudnn].into_iter().filter(|_| self.brings_cuda());
        self.sets.iter().flat_map(|set| set.combination.taken()).chain(brought).collect()
    }
}

/// The libraries for one need: where they come from, and where they go.
#[derive(Clone, Debug, Serialize)]
pub struct SetPlan {
    pub need: Need,
    pub combination: Combination,
    /// The folder of the new set, if there is one to make.
    pub set: Option<PathBuf>,
    /// A set that is there already, and holds all that was asked for.
    pub existing: Option<PathBuf>,
    /// The environment to wire.
    pub environment: Option<PathBuf>,
}

impl SetPlan {
    /// Whether both leave the same releases on the machine, from whichever archives.
    pub fn is_like(&self, other: &Self) -> bool {
        let cudnn = |plan: &Self| plan.combination.cudnn.as_ref().map(Version::series);
        self.combination.cuda == other.combination.cuda && cudnn(self) == cudnn(other)
    }

    /// The set that holds its libraries, new or not.
    pub fn folder(&self) -> Option<&PathBuf> {
        self.set.as_ref().or(self.existing.as_ref())
    }

    /// `None` also for a framework that brings its own libraries.
    pub fn environment_to_wire(&self) -> Option<&PathBuf> {
        self.environment.as_ref().filter(|_| !self.need.brings_own)
    }
}
