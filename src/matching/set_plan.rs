//! The part of a plan that supplies one need's libraries.

use std::path::PathBuf;

use serde::Serialize;

use super::combination::Combination;
use super::need::Need;
use crate::base::version::Version;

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
        if self.need.brings_own { None } else { self.environment.as_ref() }
    }
}
