//! One file to be had, be that NVIDIA's archive, a conda package, a wheel or source code.

use std::ops::Range;
use std::path::PathBuf;

use url::Url;

use crate::catalog::archive::{Trimmed, UNKNOWN_SIZE_CAP};

#[derive(Clone, Default)]
pub struct Artifact {
    pub name: String,
    /// As the catalogue has it. A file of another size is refused.
    pub size: Option<u64>,
    /// A wheel's likely size, by which it is looked for in pip's cache. A mirror may have stated it.
    pub wheel_size: Option<u64>,
    /// `None` only for the person's own file, or where they have accepted a server that states none.
    pub sha256: Option<String>,
    /// The person's own files that may be it.
    pub files: Vec<PathBuf>,
    /// In the order in which they are tried.
    pub locations: Vec<Location>,
    /// A server that fails one source may still serve another.
    pub source: String,
    /// Ranges that stay on the server. The file has zeros there, and its hash is of that file.
    pub gaps: Vec<Range<u64>>,
    /// Of the file without those gaps, which serves as well where it is at hand.
    pub whole_sha256: Option<String>,
    /// Whether one connection is enough, since many other files fill the line.
    pub in_one_piece: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Location {
    File(Url),
    /// A project's page, which links to its files (PEP 503).
    Page(Url),
}

impl Artifact {
    pub fn trimmed(self, trimmed: &Trimmed) -> Self {
        let Trimmed { sha256, gaps, .. } = trimmed.clone();
        Self { whole_sha256: self.sha256, sha256: Some(sha256), gaps, ..self }
    }

    pub fn size_limit(&self) -> u64 {
        self.size.unwrap_or(UNKNOWN_SIZE_CAP)
    }

    /// How many of the file's first bytes come from the server.
    pub fn without_gaps(&self, bytes: u64) -> u64 {
        let before = self.gaps.iter().map(|gap| gap.end.min(bytes).saturating_sub(gap.start));
        before.fold(bytes, u64::saturating_sub)
    }
}

impl Location {
    pub fn address(&self) -> &Url {
        let (Self::File(address) | Self::Page(address)) = self;
        address
    }
}

/// `None` for an address on a server.
pub fn local_path(address: &Url) -> Option<PathBuf> {
    if address.scheme() == "file" { address.to_file_path().ok() } else { None }
}
