//! What will be done. It is shown before anything changes.

use serde::Serialize;

use crate::catalog::component::Component;
pub use crate::cuda::set_plan::SetPlan; // SHIM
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
