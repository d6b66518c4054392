//! A change of Python packages: as it is asked for, as it is planned, and as the journal keeps it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::base::version::Version;
use crate::framework::builds::{BuildOrder, Candidate, InstalledBuild, Unfit};
use crate::python::wheel::Wheel;

/// The start of the name of a swap's folder in `site-packages`. Python cannot import it.
pub const SWAP_FOLDER: &str = ".cudafit-";

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct PackageOrder {
    pub python: PathBuf,
    /// The version of a Python that is still to be made.
    pub future: Option<Version>,
    /// Where a package goes that is not there yet, if not where pip would put it.
    pub site: Option<PathBuf>,
    /// These go, whether or not a requirement brings them again.
    pub remove: Vec<String>,
    pub requirements: Vec<String>,
    /// Without what they depend on.
    pub alone: bool,
    /// Each must be the very wheel that is installed. Another server may have a stranger's of that name.
    pub restores: bool,
    /// Where the build of a framework is to be chosen. The requirements then only describe it.
    pub build: Option<Box<BuildOrder>>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PackageWork {
    pub order: PackageOrder,
    /// `None` until the indexes have been asked.
    pub plan: Option<Result<PackagePlan>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct PackagePlan {
    pub packages: Vec<PlannedPackage>,
    /// For the order of a build: the one that was chosen, with its exact version.
    pub build: Option<Candidate>,
    /// Companions that were broken before, and stay so.
    pub unfit: Vec<Unfit>,
}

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
    /// Its part of the most that the change takes on the environment's drive.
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

impl PackageOrder {
    /// A folder on the environment's drive. The interpreter itself may be a link to another.
    pub fn place(&self) -> &Path {
        self.python.parent().unwrap_or(&self.python)
    }
}

impl PackageWork {
    pub fn of(order: PackageOrder) -> Self {
        Self { order, plan: None }
    }

    pub fn planned(&self) -> &[PlannedPackage] {
        self.plan.iter().flatten().next().map_or(&[], |plan| &plan.packages)
    }

    /// The build that was chosen or, until the indexes have been asked, the best one.
    pub fn build(&self) -> Option<(&BuildOrder, &Candidate)> {
        let order = self.order.build.as_deref()?;
        let candidate = match &self.plan {
            None => order.candidates.first(),
            Some(plan) => plan.as_ref().ok()?.build.as_ref(),
        };
        Some((order, candidate?))
    }
}
