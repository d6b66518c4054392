//! The Python, the frameworks and the packages that an environment for a project is made of.

use jiff::civil::Date;
use pep508_rs::Requirement;

use super::declared::{Place, Want};
use super::remark::Remark;
use crate::base::version::Version;
use crate::diagnose::finding::Finding;

#[derive(Clone, Debug)]
pub struct Spec {
    /// Such as `3.7`.
    pub python: Version,
    /// Others that serve these frameworks as well, should the other packages have more wheels there.
    pub other_pythons: Vec<Version>,
    pub frameworks: Vec<Chosen>,
    /// The other packages.
    pub wants: Vec<Want>,
    /// Packages that the code imports and no file names. They are added unless another brings them.
    pub imported: Vec<Requirement>,
    pub constraints: Vec<Requirement>,
    pub locked: Vec<String>,
    pub places: Vec<Place>,
    /// For the packages that the project names.
    pub own_day: Option<Date>,
    /// For those that they depend on: the project's day, or a framework's if that came out later.
    pub day: Option<Date>,
    pub needs_compiler: Vec<String>,
    pub remarks: Vec<Remark>,
    /// Why it cannot work on the machine.
    pub obstacles: Vec<Finding>,
    /// What would not have worked, and has been got round.
    pub avoided: Vec<Finding>,
}

/// One build of one release of a framework.
#[derive(Clone, Debug, PartialEq)]
pub struct Chosen {
    pub module: String,
    pub package: String,
    pub version: Version,
    /// Such as `cu126`, for a framework with an index of builds.
    pub tag: Option<String>,
    /// Such as `cuda12`, for one whose build is chosen so.
    pub extra: Option<String>,
    /// Whether the Python index's own wheel is this build.
    pub is_plain: bool,
    /// `None` where it cannot use a GPU.
    pub cuda: Option<Version>,
    pub day: Option<Date>,
    /// What the project allows, where that is more than this release.
    pub range: Option<String>,
}

impl Chosen {
    /// Such as `2.1.2+cu118`.
    pub fn full_version(&self) -> String {
        let tag = self.tag.as_ref().map(|tag| format!("+{tag}")).unwrap_or_default();
        format!("{}{tag}", self.version)
    }

    pub fn title(&self) -> String {
        format!("{} {}", self.package, self.full_version())
    }
}

impl Spec {
    /// That of the first framework that has one.
    pub fn cuda(&self) -> Option<&Version> {
        self.frameworks.iter().find_map(|chosen| chosen.cuda.as_ref())
    }

    pub fn is_possible(&self) -> bool {
        self.obstacles.is_empty()
    }
}
