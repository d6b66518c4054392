//! What is wrong with an archive that has the right hash.

use serde::Serialize;

use crate::base::error::{Error, Failure};
use crate::base::version::Version;
use crate::gpu::kernels::Kernels;

/// Of what a verified archive holds.
#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum ArchiveError {
    UnsafeEntry { file: String, entry: String },
    DamagedArchive { file: String, detail: String },
    Overgrown { file: String },
    IncompleteSet { libraries: Vec<String> },
    WithoutKernels { archive: String, library: String, capability: Version, built: Kernels },
    OutOfStep { archive: String, library: String, provider: String, symbol: String },
}

impl Failure for ArchiveError {}

impl Error {
    /// The name of a sound archive whose files do not suit, so that another may do better.
    pub fn unfit_archive(&self) -> Option<&str> {
        match self.get()? {
            ArchiveError::WithoutKernels { archive, .. }
            | ArchiveError::OutOfStep { archive, .. } => Some(archive),
            _ => None,
        }
    }
}

#[rustfmt::skip] #[allow(unused_imports)] pub use crate::base::change_error::ChangeError; // SHIM
