//! Makes each kind of change, and takes it back.
//!
//! A crash can fall between the record and the change, so `revert` copes with any part of it.
//! A denied step is made again as an administrator, so `apply` does too.

use std::fs;
use std::path::PathBuf;

use super::aside::Seals;
use super::error::ChangeError;
use super::inventory::Inventory;
use super::step::Step;
use super::whereabouts::is_at_its_place;
use super::{aside, own_folder, registry};
use crate::base::command::{Versions, touched};
use crate::base::erase::{Proof, erase, erase_if_empty};
use crate::base::error::{At, Result};
use crate::base::files::is_there;
use crate::base::stamp::Stamp;
use crate::base::{files, system};
use crate::cuda::wiring::Wiring;
use crate::cuda::wiring_plan;
use crate::machine::variables::Stored;
use crate::net::Cache;
use crate::python;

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
    pub fn apply(&self) -> Result<()> {
        self.apply_sealed(&Seals::new())
    }

    /// The cache's archives are the proof for a folder that has no inventory.
    pub fn revert(&self, cache: &Cache) -> Result<()> {
        own_folder::remove(self, cache)?;
        self.revert_sealed(&Seals::new())
    }

    pub fn apply_sealed(&self, seals: &Seals) -> Result<()> {
        match self {
            Self::Folder { path, private: true } => system::create_private_folder(path).at(path),
            Self::Folder { path, .. } | Self::Staging { path } => fs::create_dir(path).at(path),
            Self::Set { staging, path, replaces_empty_folder, .. } => {
                if *replaces_empty_folder {
                    erase_if_empty(path);
                }
                files::rename(staging, path)
            }
            Self::Wiring { site, before, after, .. } => {
                wiring_plan::replace(site, before.as_deref(), after.as_deref())
            }
            Self::MoveAside { path, aside } => aside::relocate(path, aside, seals),
            Self::Copy { from, path, aside, .. } => {
                aside
                    .iter()
                    .filter(|kept| !is_there(kept))
                    .try_for_each(|kept| aside::relocate(path, kept, seals))?;
                aside::copy_sealed(from, path, seals)
            }
            Self::NewFile { path, text } => files::write_atomically(path, text.as_bytes()),
            Self::Variable { scope, name, after, .. } => {
                registry::set_variable(*scope, name, after.as_ref())
            }
            Self::Unregister { entry } => registry::set_registered(entry, false),
            Self::Uninstall { entry } => registry::uninstall(entry),
            Self::Swap(swap) => swap.apply(),
            Self::Constraint(constraint) => constraint.apply(),
            Self::Packages { .. } | Self::Environment { .. } => Ok(()),
            Self::Group { steps } => steps.iter().try_for_each(|step| step.apply_sealed(seals)),
        }
    }

    pub fn revert_sealed(&self, seals: &Seals) -> Result<()> {
        match self {
            Self::Folder { path, .. } => {
                erase_if_empty(path);
                Ok(())
            }
            Self::Staging { path } => erase(path, Proof::Scratch),
            Self::Swap(swap) => swap.revert(),
            Self::Constraint(constraint) => constraint.revert(),
            Self::Set { path, replaces_empty_folder: true, .. } => {
                fs::create_dir_all(path).at(path)
            }
            Self::Set { .. } | Self::Environment { .. } => Ok(()),
            Self::Wiring { site, .. } if !site.is_dir() => Ok(()),
            Self::Wiring { site, before, after, edited } => {
                wiring_plan::replace(site, after.as_deref(), before.as_deref())?;
                wiring_plan::restore_edited(site, &both(before, after), edited)
            }
            Self::MoveAside { path, aside } | Self::Copy { path, aside: Some(aside), .. } => {
                erase(&files::scratch_twin(path), Proof::Scratch)?;
                aside::bring_back(aside, path, self.copied().as_ref(), seals)
            }
            Self::Copy { path, .. } => {
                erase(&files::scratch_twin(path), Proof::Scratch)?;
                self.copied().map_or(Ok(()), |stamp| erase(path, Proof::Stamp(&stamp)))
            }
            Self::NewFile { path, text } => {
                erase(&files::scratch_twin(path), Proof::Scratch)?;
                erase(path, Proof::Content(&|bytes| bytes == text.as_bytes()))
            }
            Self::Variable { scope, name, before, after } => {
                let now = registry::variable(*scope, name);
                let value = Stored::reverted(now.as_ref(), before.as_ref(), after.as_ref());
                registry::set_variable(*scope, name, value.as_ref())
            }
            Self::Unregister { entry } => registry::set_registered(entry, true),
            // The engine goes back to the earlier versions first, since that may need the index.
            Self::Uninstall { .. } | Self::Packages { .. } => Ok(()),
            Self::Group { steps } => {
                steps.iter().rev().try_for_each(|step| step.revert_sealed(seals))
            }
        }
    }

    /// Adds what its undo will need as proof.
    pub fn note_proof(&mut self) {
        match self {
            Self::Copy { from, sha256, .. } => {
                *sha256 = Stamp::read(from).ok().map(|stamp| stamp.sha256)
            }
            Self::Environment { mark, .. } => _ = mark.get_or_insert_with(own_folder::new_mark),
            Self::Wiring { site, before, after, edited } => {
                *edited = wiring_plan::edited(site, &both(before, after), before.as_deref())
            }
            Self::Group { steps } => steps.iter_mut().for_each(Self::note_proof),
            _ => {}
        }
    }

    /// What a copy wrote. Earlier releases noted no hash, so its source has to tell.
    fn copied(&self) -> Option<Stamp> {
        match self {
            Self::Copy { bytes, sha256: Some(sha256), .. } => {
                Some(Stamp { bytes: *bytes, sha256: sha256.clone(), modified: None })
            }
            Self::Copy { from, .. } => Stamp::read(from).ok().map(Stamp::timeless),
            _ => None,
        }
    }

    /// Where the person's files are, once it has been taken back.
    pub fn spared(&self) -> Vec<PathBuf> {
        let own = match self {
            Self::Set { path, .. } | Self::Environment { path, .. } => {
                let is_anothers = Inventory::mark_on(path).is_some();
                return Vec::from_iter(
                    (!is_anothers && !files::all_below(path).is_empty()).then(|| path.clone()),
                );
            }
            Self::Copy { path, aside: None, .. } | Self::NewFile { path, .. } => {
                return Vec::from_iter(is_there(path).then(|| path.clone()));
            }
            Self::Copy { path, .. } | Self::MoveAside { path, .. } => vec![path.clone()],
            Self::Constraint(constraint) => vec![constraint.file(), constraint.guard()],
            Self::Wiring { site, before, after, .. } => {
                wiring_plan::files_of(site, &both(before, after))
            }
            _ => Vec::new(),
        };
        own.iter().flat_map(|path| aside::edited(path)).collect()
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
        outdated.map_or(Ok(()), |step| {
            Err(ChangeError::InTheWay { path: crate::base::error::shown(step.path()) }.into())
        })
    }

    /// What an undo would overwrite, in words. Only this looks at each file of a swap.
    pub fn changed_since(&self) -> Option<String> {
        let path = crate::base::error::shown(self.path());
        match self {
            Self::Swap(swap) => Some(swap.changed_since())
                .filter(|names| !names.is_empty())
                .map(|names| format!("{} ({path})", names.join(", "))),
            _ => (self.standing() == Standing::Changed).then_some(path),
        }
    }

    pub fn standing(&self) -> Standing {
        let judge = |gone: bool, as_left: bool| match (gone, as_left) {
            (true, _) => Standing::Gone,
            (false, true) => Standing::InEffect,
            (false, false) => Standing::Changed,
        };
        match self {
            Self::Folder { .. } | Self::Staging { .. } | Self::Uninstall { .. } => Standing::Gone,
            Self::Set { .. } => judge(!is_at_its_place(self), true),
            Self::Wiring { site, before, after, .. } => match Wiring::read(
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
            Self::Packages { installer, before, after } => python::packages_at(&installer.python)
                .map_or(Standing::Gone, |now| {
                    let Some(after) = after else { return judge(now == *before, false) };
                    let all_as = |then: &Versions| {
                        touched(before, after).all(|name| now.get(name) == then.get(name))
                    };
                    judge(all_as(before), all_as(after))
                }),
            Self::Swap(swap) => judge(!swap.is_in_effect(), true),
            Self::Constraint(constraint) => judge(!constraint.is_in_effect(), true),
            Self::Environment { path, after, .. } => judge(
                !is_at_its_place(self),
                after.is_some() && python::packages_at(path) == *after,
            ),
            Self::Group { steps } => {
                steps.iter().map(Self::standing).max().unwrap_or(Standing::Gone)
            }
        }
    }
}

fn both<'a>(before: &'a Option<Box<Wiring>>, after: &'a Option<Box<Wiring>>) -> Vec<&'a Wiring> {
    before.iter().chain(after).map(Box::as_ref).collect()
}
