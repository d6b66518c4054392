//! The changes that the journal knows, each with its inverse.
//!
//! A crash can fall between the record and the change, so `revert` copes with any part of it.
//! A denied step is made again as an administrator, so `apply` does too.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::packages::{self, Installer, Versions};
use super::wiring::{self, Wiring};
use super::{aside, registry, store};
use crate::catalog::Component;
use crate::error::{At, Error, Result};
use crate::files::{self, file_name};
use crate::machine::clutter::{Uninstaller, release_of_folder};
use crate::machine::variables::{Scope, Stored};
use crate::machine::{ASIDE_SUFFIX, python};
use crate::system;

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
    },
    Wiring {
        site: PathBuf,
        before: Option<Box<Wiring>>,
        after: Option<Box<Wiring>>,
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
    /// An installer makes the change; `after` is filled in when it has finished.
    Packages {
        installer: Installer,
        before: Versions,
        after: Option<Versions>,
    },
    /// Likewise, a new Python environment. `made` is what lay at its top when it was finished.
    Environment {
        path: PathBuf,
        after: Option<Versions>,
        made: Vec<PathBuf>,
    },
    /// Steps for which an administrator is asked only once.
    Group {
        steps: Vec<Step>,
    },
}

/// How a finished step stands today. Of several steps, the greatest counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// There is nothing left to take back.
    Gone,
    InEffect,
    /// Something else has changed the same thing since.
    Changed,
}

impl Step {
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

    pub fn apply(&self) -> Result<()> {
        match self {
            Self::Folder { path, private: true } => system::create_private_folder(path).at(path),
            Self::Folder { path, .. } | Self::Staging { path } => fs::create_dir(path).at(path),
            Self::Set { staging, path, replaces_empty_folder } => {
                if *replaces_empty_folder {
                    fs::remove_dir(path).at(path)?;
                }
                files::rename(staging, path)
            }
            Self::Wiring { site, before, after } => {
                wiring::replace(site, before.as_deref(), after.as_deref())
            }
            Self::MoveAside { path, aside } => aside::relocate(path, aside),
            Self::Copy { from, path, aside, .. } => {
                aside
                    .iter()
                    .filter(|kept| !is_there(kept))
                    .try_for_each(|kept| aside::relocate(path, kept))?;
                aside::copy(from, path)
            }
            Self::NewFile { path, text } => files::write_atomically(path, text.as_bytes()),
            Self::Variable { scope, name, after, .. } => {
                registry::set_variable(*scope, name, after.as_ref())
            }
            Self::Unregister { entry } => registry::set_registered(entry, false),
            Self::Uninstall { entry } => registry::uninstall(entry),
            Self::Packages { .. } | Self::Environment { .. } => Ok(()),
            Self::Group { steps } => steps.iter().try_for_each(Self::apply),
        }
    }

    pub fn revert(&self) -> Result<()> {
        match self {
            Self::Folder { path, .. } => {
                // One that holds something else by now stays.
                let _ = fs::remove_dir(path);
                Ok(())
            }
            Self::Staging { path } | Self::Environment { path, after: None, .. } => {
                files::remove_tree(path)
            }
            Self::Environment { path, made, .. } => {
                for part in made.iter().filter(|part| part.parent() == Some(path)) {
                    if part.is_dir() {
                        files::remove_tree(part)?
                    } else {
                        files::remove_file(part)?
                    }
                }
                // Whatever the person has saved there stays.
                let _ = fs::remove_dir(path);
                Ok(())
            }
            Self::Set { staging, path, replaces_empty_folder } => {
                if !staging.exists() {
                    store::delete(path)?;
                }
                if *replaces_empty_folder { fs::create_dir_all(path).at(path) } else { Ok(()) }
            }
            Self::Wiring { site, .. } if !site.is_dir() => Ok(()),
            Self::Wiring { site, before, after } => {
                wiring::replace(site, after.as_deref(), before.as_deref())
            }
            Self::MoveAside { path, aside } | Self::Copy { path, aside: Some(aside), .. } => {
                aside::bring_back(aside, path)
            }
            Self::Copy { path, .. } | Self::NewFile { path, .. } => files::remove_file(path),
            Self::Variable { scope, name, before, .. } => {
                registry::set_variable(*scope, name, before.as_ref())
            }
            Self::Unregister { entry } => registry::set_registered(entry, true),
            Self::Uninstall { .. } => Ok(()),
            Self::Packages { installer, before, after } => {
                installer.restore(before, after.as_ref())
            }
            Self::Group { steps } => steps.iter().rev().try_for_each(Self::revert),
        }
    }

    /// With the packages of this moment: the person may have installed some since it was planned.
    pub fn refreshed(&self) -> Self {
        let mut step = self.clone();
        if let Self::Packages { installer, before, .. } = &mut step {
            *before = installer.versions().unwrap_or_default();
        }
        step
    }

    /// Without what support has no use for, and the person may not want to show.
    pub fn trim_for_support(&mut self) {
        match self {
            Self::Packages { before, after, .. } => {
                [before].into_iter().chain(after).for_each(keep_of_interest)
            }
            Self::Environment { after, .. } => after.iter_mut().for_each(keep_of_interest),
            Self::Unregister { entry } | Self::Uninstall { entry } => entry.values.clear(),
            Self::Group { steps } => steps.iter_mut().for_each(Self::trim_for_support),
            _ => {}
        }
    }

    /// Refuses a step that was planned for a state that no longer holds.
    pub fn ensure_current(&self) -> Result<()> {
        let is_outdated = |step: &&Self| match step {
            Self::Variable { scope, name, before, .. } => {
                registry::variable(*scope, name) != *before
            }
            Self::MoveAside { aside, .. } | Self::Copy { aside: Some(aside), .. } => {
                is_there(aside)
            }
            Self::Copy { path, .. }
            | Self::NewFile { path, .. }
            | Self::Environment { path, .. } => is_there(path),
            _ => false,
        };
        let outdated = self.parts().iter().find(is_outdated);
        outdated
            .map_or(Ok(()), |step| Err(Error::InTheWay { path: crate::error::shown(step.path()) }))
    }

    pub fn standing(&self) -> Standing {
        let judge = |gone: bool, as_left: bool| match (gone, as_left) {
            (true, _) => Standing::Gone,
            (false, true) => Standing::InEffect,
            (false, false) => Standing::Changed,
        };
        match self {
            Self::Folder { .. } | Self::Staging { .. } | Self::Uninstall { .. } => Standing::Gone,
            Self::Set { path, .. } => judge(store::open(path).is_none(), true),
            Self::Wiring { site, before, after } => match Wiring::read(
                site,
                after.iter().chain(before).next().map_or("", |wiring| &wiring.module),
            ) {
                Ok(now) if site.is_dir() && now.as_ref() == after.as_deref() => Standing::InEffect,
                now => judge(now == Ok(None), false),
            },
            Self::MoveAside { path, aside } => judge(!is_there(aside), !is_there(path)),
            Self::Copy { path, bytes, aside, .. } => {
                let is_ours = path
                    .symlink_metadata()
                    .map_or(true, |found| found.is_symlink() || found.len() == *bytes);
                judge(!is_there(aside.as_ref().unwrap_or(path)), is_ours)
            }
            Self::NewFile { path, text } => {
                judge(!is_there(path), files::read_text(path).as_ref() == Ok(text))
            }
            Self::Variable { scope, name, before, after } => {
                let now = registry::variable(*scope, name);
                judge(now == *before, now == *after)
            }
            Self::Unregister { entry } => judge(registry::is_registered(entry), true),
            Self::Packages { installer, before, after } => {
                installer.versions().map_or(Standing::Gone, |now| {
                    let Some(after) = after else { return judge(now == *before, false) };
                    let all_as = |then: &Versions| {
                        packages::touched(before, after).all(|name| now.get(name) == then.get(name))
                    };
                    judge(all_as(before), all_as(after))
                })
            }
            Self::Environment { path, after, .. } => {
                judge(!is_there(path), after.is_some() && packages::versions_in(path) == *after)
            }
            Self::Group { steps } => {
                steps.iter().map(Self::standing).max().unwrap_or(Standing::Gone)
            }
        }
    }

    /// Whether an administrator may be asked to do this. The helper asks again for itself.
    pub fn may_be_elevated(&self) -> bool {
        let is_nvidias =
            |path: &Path| path.is_absolute() && Component::of_file(file_name(path)).is_some();
        let same_name =
            |path: &Path, other: &Path| other.is_absolute() && file_name(path) == file_name(other);
        match self {
            Self::Wiring { site, before, after } => {
                let is_known = |wiring: &Wiring| {
                    !wiring.by_launcher
                        && crate::frameworks::all()
                            .iter()
                            .any(|rules| rules.module == wiring.module)
                };
                before.iter().chain(after).all(|wiring| is_known(wiring))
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
            | Self::Packages { .. }
            | Self::Environment { .. } => false,
        }
    }
}

fn is_there(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn keep_of_interest(versions: &mut Versions) {
    versions.retain(|name, _| python::is_of_interest(name));
}
