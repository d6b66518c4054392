//! The ways to supply the libraries that are needed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use itertools::Itertools;
use serde::Serialize;

use super::need::{Need, Omissions};
use crate::base::version::Version;
use crate::catalog::archive::{Archive, Format, Trimmed};
use crate::catalog::component::Component;
use crate::cuda::library::{LibraryFile, LibraryGroup};
use crate::finding::Finding;

/// Which archives can be had.
#[derive(Clone, Debug, Default)]
pub struct Supply {
    /// Files in the cache or the person's folder, by SHA-256.
    pub at_hand: BTreeMap<String, PathBuf>,
    /// How much the cache has of each download that was cut short.
    pub begun: BTreeMap<String, u64>,
    /// The SHA-256 of each archive that could not be downloaded.
    pub failed: BTreeSet<String>,
    pub closed_sources: BTreeSet<String>,
    /// Sources for which the person has a mirror.
    pub near_sources: BTreeSet<String>,
    pub offline: bool,
    /// A bundle holds whole archives, since any framework may use it later.
    pub is_for_bundle: bool,
    /// Unpacked copies of TensorRT in the folders that the person has named.
    pub copies: Vec<LibraryGroup>,
}

impl Supply {
    /// Its trimmed form in the cache then stands for the whole wheel.
    pub fn accept_trimmed(&mut self, archive: &Archive) {
        let held = archive.trimmed.as_ref().and_then(|trimmed| self.at_hand.get(&trimmed.sha256));
        if let Some(path) = held.filter(|_| !self.failed.contains(&archive.sha256)).cloned() {
            self.at_hand.entry(archive.sha256.clone()).or_insert(path);
        }
    }

    /// Whether the set would leave out all that the archive's trimmed form lacks.
    pub fn may_trim(&self, archive: &Archive, need: &Need) -> bool {
        let lacked = archive.trimmed.as_ref().map_or(&[][..], |trimmed| &trimmed.files);
        !self.is_for_bundle
            && !lacked.is_empty()
            && lacked.iter().all(|file| need.omissions().has(file))
    }

    pub fn has_at_hand(&self, archive: &Archive) -> bool {
        self.at_hand.contains_key(&archive.sha256)
    }

    pub fn offers(&self, archive: &Archive) -> bool {
        let closed = self.offline || self.closed_sources.contains(&archive.source);
        self.has_at_hand(archive) || !(closed || self.failed.contains(&archive.sha256))
    }
}

/// One consistent way to supply everything that is needed.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Combination {
    pub cuda: Version,
    pub cudnn: Option<Version>,
    /// Reasons for which it may work less well than another.
    pub cautions: Vec<Finding>,
    pub reused: Vec<Reuse>,
    pub takes: Vec<Take>,
    /// Optional components that no source supplies.
    pub lacks: Vec<Component>,
}

/// A component that is already on the machine.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Reuse {
    pub component: Component,
    pub root: PathBuf,
    pub files: Vec<LibraryFile>,
}

/// Components to unpack from an archive.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Take {
    pub archive: Archive,
    pub components: Vec<Component>,
    pub at_hand: bool,
    #[serde(skip)]
    pub begun_bytes: u64,
    #[serde(skip)]
    pub omissions: Omissions,
    #[serde(skip)]
    pub may_trim: bool,
}

impl Take {
    /// The smaller form of the archive, if that is enough.
    pub fn trimmed(&self) -> Option<&Trimmed> {
        self.archive.trimmed.as_ref().filter(|_| self.may_trim)
    }

    pub fn download_bytes(&self) -> Option<u64> {
        let gaps = self.trimmed().into_iter().flat_map(|trimmed| &trimmed.gaps);
        Some(gaps.map(|gap| gap.end - gap.start).fold(self.archive.size?, u64::saturating_sub))
    }

    pub fn unpacking_effort(&self) -> u64 {
        let slowness = match self.archive.format {
            Format::Zip | Format::Conda | Format::TarGz => 1,
            Format::TarXz | Format::Installer => 6,
            Format::TarBz2 => 12,
        };
        self.download_bytes().unwrap_or(self.archive.size_estimate()).saturating_mul(slowness)
    }
}

impl Combination {
    pub fn of(cuda: Version, cautions: Vec<Finding>) -> Self {
        Self { cuda, cudnn: None, cautions, reused: vec![], takes: vec![], lacks: vec![] }
    }

    pub fn downloads(&self) -> impl Iterator<Item = &Archive> {
        self.takes.iter().filter(|take| !take.at_hand).map(|take| &take.archive)
    }

    /// Without the files whose size is unknown.
    pub fn download_bytes(&self) -> u64 {
        let absent = self.takes.iter().filter(|take| !take.at_hand);
        absent
            .filter_map(|take| Some(take.download_bytes()?.saturating_sub(take.begun_bytes)))
            .fold(0, u64::saturating_add)
    }

    pub fn has_unknown_size(&self) -> bool {
        self.downloads().any(|archive| archive.size.is_none())
    }

    /// The components that come from archives, in load order.
    pub fn taken(&self) -> Vec<Component> {
        self.takes.iter().flat_map(|take| take.components.clone()).sorted().collect()
    }

    pub fn take_of(&self, component: Component) -> Option<&Take> {
        self.takes.iter().find(|take| take.components.contains(&component))
    }

    /// A libdevice that lies where XLA will not look for it, as in conda's packages.
    pub fn loose_libdevice(&self) -> Option<&LibraryFile> {
        let reuse = self.reused.iter().find(|reuse| reuse.component == Component::Libdevice)?;
        reuse.files.first().filter(|file| file.xla_root.is_none())
    }

    pub fn makes_a_set(&self) -> bool {
        !self.takes.is_empty() || self.loose_libdevice().is_some()
    }
}
