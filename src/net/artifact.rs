//! What a download must know of its file, be that a catalogue's archive or a wheel.

use crate::catalog::archive::{Archive, Span, UNKNOWN_SIZE_CAP};

pub struct Artifact {
    pub name: String,
    pub size: Option<u64>,
    /// `None` only where the person has accepted a server that states none.
    pub sha256: Option<String>,
    /// For a span: where in the server's file it starts, and that file's length.
    pub within: Option<(u64, u64)>,
}

impl Artifact {
    pub fn new(name: &str, sha256: Option<&String>) -> Self {
        Self { name: name.to_owned(), size: None, sha256: sha256.cloned(), within: None }
    }

    pub fn part(&self, span: &Span) -> Self {
        Self {
            size: Some(span.end - span.start),
            within: Some((span.start, self.size_limit())),
            ..Self::new(&self.name, Some(&span.sha256))
        }
    }

    pub fn size_limit(&self) -> u64 {
        self.size.unwrap_or(UNKNOWN_SIZE_CAP)
    }
}

impl From<&Archive> for Artifact {
    fn from(archive: &Archive) -> Self {
        Self { size: archive.size, ..Self::new(archive.file_name(), Some(&archive.sha256)) }
    }
}
