//! A change of Python packages: as it is planned, and as the journal keeps it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::framework::builds::InstalledBuild;
use crate::python::wheel::Wheel;

/// The start of the name of a swap's folder in `site-packages`. Python cannot import it.
pub const SWAP_FOLDER: &str = ".cudafit-";

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PlannedPackage {
    #[serde(flatten)]
    pub change: PackageChange,
    /// The `site-packages` that changes.
    pub site: PathBuf,
    #[serde(skip)]
    pub wheel: Option<Wheel>,
    /// `None` where the server does not say.
    pub fetch_bytes: Option<u64>,
    /// Of its files, unpacked.
    pub needed_bytes: u64,
    /// Of the files that are set aside for undo.
    pub kept_bytes: u64,
    pub from_conda: bool,
    #[serde(skip)]
    pub is_restored: bool,
    /// The `site-packages` of a copy that stays as it is, and that the new one will hide.
    pub hides: Option<PathBuf>,
    /// A server that states no hash for the wheel. Accepting the plan accepts that server.
    pub unverified_by: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PackageChange {
    pub name: String,
    pub from: Option<String>,
    pub to: Option<String>,
}

/// Old files that have moved into a folder of ours, and new ones that have taken their place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Swap {
    pub site: PathBuf,
    /// Ends the name of its folder.
    pub mark: u64,
    pub changes: Vec<PackageChange>,
    /// The old files were deleted on request, so it can no longer be undone.
    #[serde(default)]
    pub is_freed: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mended: Option<InstalledBuild>,
    /// Files that were set aside and are the person's own: no package lists them, or they were changed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub displaced: Vec<PathBuf>,
}

impl Swap {
    pub fn folder(&self) -> PathBuf {
        self.site.join(format!("{SWAP_FOLDER}{:x}", self.mark))
    }

    /// Where that folder is put together.
    pub fn staging(&self) -> PathBuf {
        self.site.join(format!("{SWAP_FOLDER}{:x}-new", self.mark))
    }
}
