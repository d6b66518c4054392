//! The changes that the journal knows.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::base::command::{Installer, Versions};
use crate::base::files::file_name;
use crate::catalog::component::Component;
use crate::cuda::library::ASIDE_SUFFIX;
use crate::cuda::wiring::Wiring;
use crate::install::change::Swap;
use crate::machine::variables::{Scope, Stored};
use crate::python::constraint::Constraint;
use crate::repair::clutter::{Uninstaller, release_of_folder};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Step {
    /// A new folder. A private one can be written by this user alone.
    Folder {
        path: PathBuf,
        private: bool,
    },
    /// A new folder in which a set is put together.
    Staging {
        path: PathBuf,
    },
    /// The rename by which a set appears.
    Set {
        staging: PathBuf,
        path: PathBuf,
        replaces_empty_folder: bool,
        /// Names the folder's inventory. The journal's first two formats had none.
        mark: Option<u64>,
    },
    Wiring {
        site: PathBuf,
        before: Option<Box<Wiring>>,
        after: Option<Box<Wiring>>,
        /// Its files that the person had changed, each by name with the name that it is kept under.
        /// `None` for one that they had deleted. Filled in when the step is made.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        edited: BTreeMap<String, Option<String>>,
    },
    MoveAside {
        path: PathBuf,
        aside: PathBuf,
    },
    /// `aside` is where the file that is at `path` now will be kept.
    Copy {
        from: PathBuf,
        path: PathBuf,
        bytes: u64,
        aside: Option<PathBuf>,
        /// Filled in when the step is made.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        sha256: Option<String>,
    },
    NewFile {
        path: PathBuf,
        text: String,
    },
    Variable {
        scope: Scope,
        name: String,
        before: Option<Stored>,
        after: Option<Stored>,
    },
    Unregister {
        entry: Uninstaller,
    },
    /// NVIDIA's own uninstaller, which nothing takes back.
    Uninstall {
        entry: Uninstaller,
    },
    Swap(Swap),
    Constraint(Constraint),
    /// Of the journal's first format, in which pip made the change and only versions were noted.
    Packages {
        installer: Installer,
        before: Versions,
        after: Option<Versions>,
    },
    /// A new Python environment. `after` is filled in when it is finished.
    Environment {
        path: PathBuf,
        after: Option<Versions>,
        /// As for a set.
        mark: Option<u64>,
        /// Without a mark: when the work that made it went on.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        during: Option<Period>,
        /// cudafit has laid it out itself, and conda's records list every file of its Python.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        is_listed: bool,
    },
    /// Steps for which an administrator is asked only once.
    Group {
        steps: Vec<Step>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Period {
    pub start: SystemTime,
    pub end: SystemTime,
}

impl Period {
    pub fn saw_written(&self, file: &Path) -> bool {
        let written = file.symlink_metadata().and_then(|found| found.modified());
        written.is_ok_and(|time| (self.start..=self.end).contains(&time))
    }
}

impl Step {
    /// `is_listed` tells one that cudafit lays out from one that a command makes.
    pub fn new_environment(path: &Path, mark: Option<u64>, is_listed: bool) -> Self {
        Self::Environment { path: path.to_owned(), after: None, mark, during: None, is_listed }
    }

    /// What it changes, for a message.
    pub fn path(&self) -> &Path {
        match self {
            Self::Folder { path, .. }
            | Self::Staging { path }
            | Self::Set { path, .. }
            | Self::Wiring { site: path, .. }
            | Self::MoveAside { path, .. }
            | Self::Copy { path, .. }
            | Self::NewFile { path, .. }
            | Self::Environment { path, .. } => path,
            Self::Variable { name, .. } => Path::new(name),
            Self::Unregister { entry } | Self::Uninstall { entry } => Path::new(&entry.name),
            Self::Swap(swap) => &swap.site,
            Self::Constraint(constraint) => &constraint.settings,
            Self::Packages { installer, .. } => &installer.python,
            Self::Group { steps } => steps.first().map_or(Path::new(""), Self::path),
        }
    }

    /// Itself, or a group's members.
    pub fn parts(&self) -> &[Self] {
        match self {
            Self::Group { steps } => steps,
            single => std::slice::from_ref(single),
        }
    }

    /// After a folder that it lies in has got another name.
    pub fn follow(&mut self, old: &Path, new: &Path) {
        let follow = |path: &mut PathBuf| {
            if let Ok(rest) = path.strip_prefix(old) {
                *path = new.components().chain(rest.components()).collect();
            }
        };
        match self {
            Self::Wiring { site: path, .. }
            | Self::MoveAside { path, .. }
            | Self::Copy { path, .. }
            | Self::Staging { path }
            | Self::NewFile { path, .. }
            | Self::Environment { path, .. }
            | Self::Packages { installer: Installer { python: path, .. }, .. } => follow(path),
            Self::Set { path, .. } | Self::Folder { path, .. } if !path.exists() => follow(path),
            Self::Swap(Swap { site, mended, .. }) => {
                [site].into_iter().chain(mended.iter_mut().map(|m| &mut m.site)).for_each(follow)
            }
            Self::Constraint(Constraint { settings, site, .. }) => {
                [settings, site].into_iter().for_each(follow)
            }
            Self::Group { steps } => steps.iter_mut().for_each(|step| step.follow(old, new)),
            _ => {}
        }
    }

    /// Without what support has no use for, and the person may not want to show.
    pub fn trim_for_support(&mut self, keep_of_interest: &impl Fn(&mut Versions)) {
        match self {
            Self::Packages { before, after, .. } => {
                [before].into_iter().chain(after).for_each(keep_of_interest)
            }
            Self::Environment { after, .. } => after.iter_mut().for_each(keep_of_interest),
            Self::Swap(swap) => swap.displaced.clear(),
            Self::Unregister { entry } | Self::Uninstall { entry } => entry.values.clear(),
            Self::Group { steps } => {
                steps.iter_mut().for_each(|step| step.trim_for_support(keep_of_interest))
            }
            _ => {}
        }
    }

    /// Whether an administrator may be asked to do this. The helper asks again for itself.
    pub fn may_be_elevated(&self) -> bool {
        let is_nvidias =
            |path: &Path| path.is_absolute() && Component::of_file(file_name(path)).is_some();
        let same_name =
            |path: &Path, other: &Path| other.is_absolute() && file_name(path) == file_name(other);
        match self {
            Self::Wiring { site, before, after, .. } => {
                let is_plain = |wiring: &Wiring| {
                    // The module's name becomes a file's.
                    !wiring.by_launcher
                        && wiring.module.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
                };
                before.iter().chain(after).all(|wiring| is_plain(wiring))
                    && site.is_absolute()
                    && matches!(file_name(site), "site-packages" | "dist-packages")
            }
            Self::MoveAside { path, aside } if release_of_folder(path).is_some() => {
                path.is_absolute()
                    && *aside == path.with_file_name(format!("{}{ASIDE_SUFFIX}", file_name(path)))
            }
            Self::MoveAside { path, aside } => is_nvidias(path) && same_name(path, aside),
            Self::Copy { from, path, aside, .. } => {
                is_nvidias(from)
                    && is_nvidias(path)
                    && aside.iter().all(|aside| same_name(path, aside))
            }
            // The helper may be another account, whose own variables are not meant.
            Self::Variable { scope, name, .. } => {
                *scope == Scope::System
                    && (name.eq_ignore_ascii_case("PATH")
                        || name.to_uppercase().starts_with("CUDA"))
            }
            Self::Unregister { entry } => entry.is_cuda_or_nsight(),
            Self::Group { steps } => steps.iter().all(Self::may_be_elevated),
            Self::Folder { .. }
            | Self::Staging { .. }
            | Self::Set { .. }
            | Self::NewFile { .. }
            | Self::Uninstall { .. }
            | Self::Swap(_)
            | Self::Constraint(_)
            | Self::Packages { .. }
            | Self::Environment { .. } => false,
        }
    }
}
