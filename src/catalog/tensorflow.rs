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
    pub avx_since: Version,
    /// From here on even a plain `model.fit` needs libdevice.
    pub libdevice_since: Version,
    /// The files of Microsoft's runtime that it checks for, each from a release on.
    pub microsoft_runtime: BTreeMap<String, Version>,
    pub conflicts: Vec<Conflict>,
    pub fallback: Fallback,
    pub releases: Vec<TensorFlowRelease>,
}

/// A package that, `from` a version on, breaks the import of every TensorFlow `before` another.
#[derive(Clone, Debug, Deserialize)]
pub struct Conflict {
    pub package: String,
    pub from: Version,
    pub before: Version,
    /// A lower limit that some of those releases set themselves.
    pub safe_below: Option<Version>,
}

/// The environment that is made for someone whose own cannot use a GPU.
#[derive(Clone, Debug, Deserialize)]
pub struct Fallback {
    pub python: Version,
    pub requirements: Vec<String>,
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
