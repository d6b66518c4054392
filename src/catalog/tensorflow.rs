//! What each TensorFlow release was built with.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::os::PerOs;
use crate::version::Version;

#[derive(Clone, Debug, Deserialize)]
pub struct TensorFlowRules {
    pub packages: Vec<Package>,
    pub last_on_windows: Version,
    /// Libraries that older releases don't open by name.
    pub opens_since: BTreeMap<String, Version>,
    pub ptxas_since: Version,
    pub releases: Vec<TensorFlowRelease>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Package {
    pub name: String,
    pub gpu_since: Option<Version>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct TensorFlowRelease {
    pub series: Version,
    pub cuda: Version,
    /// The oldest that it accepts.
    pub cudnn: Version,
    /// The oldest and the newest Python that it was published for.
    pub python: (Version, Version),
    /// Recorded only where the wheel was read, or its makers have said.
    #[serde(default)]
    pub lowest_gpu: PerOs<Option<Version>>,
}

impl TensorFlowRules {
    pub fn release(&self, version: &Version) -> Option<&TensorFlowRelease> {
        self.releases.iter().find(|release| release.series == version.series())
    }

    /// The release itself or, for one that is newer than the catalogue, the last before it.
    pub fn nearest(&self, version: &Version) -> Option<&TensorFlowRelease> {
        let earlier = self.releases.iter().filter(|release| release.series <= *version);
        self.release(version).or_else(|| earlier.max_by_key(|release| &release.series))
    }
}
