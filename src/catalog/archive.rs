//! One downloadable file.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::component::Component;
use crate::base::os::Os;
use crate::base::version::Version;

/// The name of the Python index among the catalogue's sources, and so among the settings.
pub const INDEX_SOURCE: &str = "wheels";

/// The most that is downloaded of a file whose size nobody has recorded.
pub const UNKNOWN_SIZE_CAP: u64 = 4 << 30;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Archive {
    pub provides: Vec<Component>,
    pub version: Version,
    /// The toolkit release that it is part of or, for cuDNN, the releases that it works with.
    pub cuda: Option<Version>,
    /// For cuDNN: the toolkit that compiled it, which bounds the GPUs that it has code for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub built_with: Option<Version>,
    pub os: Os,
    pub source: String,
    /// Relative to the source.
    pub path: String,
    pub format: Format,
    pub layout: Layout,
    pub size: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unpacked: Option<u64>,
    pub sha256: String,
    #[serde(default, skip_serializing)]
    pub trimmed: Option<Trimmed>,
    #[serde(default, skip_serializing)]
    pub evidence: String,
    #[serde(skip)]
    pub hash_source: HashSource,
}

/// A wheel without libraries that a set may leave out: cuDNN 8's for training, or cuSOLVER's for
/// several GPUs. Either is a third of it.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Trimmed {
    /// The names of those libraries.
    #[serde(default)]
    pub files: Vec<String>,
    /// Where their packed bytes lie, in order.
    pub gaps: Vec<Range<u64>>,
    /// Of the wheel with zeros there, hashed from a whole file that was verified.
    pub sha256: String,
}

/// Whose word its hash rests on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum HashSource {
    #[default]
    Catalogue,
    Index,
    Person,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    #[default]
    Zip,
    TarXz,
    TarGz,
    TarBz2,
    Conda,
    #[serde(rename = "7z-installer")]
    Installer,
}

/// How the folders inside an archive map to a toolkit's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Layout {
    /// `<top>/bin/...`
    #[default]
    Component,
    /// `nvidia/<package>/bin/...`
    Wheel,
    /// `Library/bin/...` or `lib/...`
    Conda,
    /// `<component>/bin/...`, up to CUDA 10.2
    Installer,
    /// `<package>/<part>/bin/...`, from CUDA 11.0
    NestedInstaller,
}

impl Archive {
    pub fn file_name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or(&self.path)
    }

    /// Whether a trimmed form has a hash, and its gaps lie in order within the file.
    pub fn is_soundly_trimmed(&self) -> bool {
        self.trimmed.iter().all(|Trimmed { gaps, sha256, .. }| {
            let edges = gaps.iter().flat_map(|gap| [gap.start, gap.end]);
            self.size.is_some_and(|size| edges.chain([size]).is_sorted())
                && sha256.len() == 64
                && hex::decode(sha256).is_ok()
        })
    }

    pub fn is_toolkit_part(&self) -> bool {
        self.provides.iter().any(|component| component.is_in_toolkit())
    }

    pub fn size_limit(&self) -> u64 {
        self.size.unwrap_or(UNKNOWN_SIZE_CAP)
    }

    /// Room to keep for the download. Those of unknown size are whole installers, or cuDNNs.
    pub fn size_estimate(&self) -> u64 {
        self.size.unwrap_or(if self.format == Format::Installer { 3 << 30 } else { 1 << 30 })
    }

    /// Room to keep for the unpacked files. Where it was not measured, NVIDIA's libraries take
    /// up to about twice their archive.
    pub fn unpacked_estimate(&self) -> u64 {
        self.unpacked
            .unwrap_or_else(|| self.size.map_or(UNKNOWN_SIZE_CAP / 2, |s| s.saturating_mul(2)))
    }
}
