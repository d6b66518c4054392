//! The changes that the journal knows, each with its inverse.
//!
//! A crash can fall between the record and the change, so `revert` copes with any part of it.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::store;
use super::wiring::{self, Wiring};
use crate::error::{At, Result};
use crate::{files, system};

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
}

/// How a finished step stands today.
#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    InEffect,
    /// There is nothing left to take back.
    Gone,
    /// Something else has changed the same thing since.
    Changed,
}

impl Step {
    pub fn path(&self) -> &Path {
        match self {
            Self::Folder { path, .. } | Self::Staging { path } | Self::Set { path, .. } => path,
            Self::Wiring { site, .. } => site,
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
            Self::Wiring { site, after, .. } => wiring::write(site, after.as_deref()),
        }
    }

    pub fn revert(&self) -> Result<()> {
        match self {
            Self::Folder { path, .. } => {
                // One that holds something else by now stays.
                let _ = fs::remove_dir(path);
                Ok(())
            }
            Self::Staging { path } => files::remove_tree(path),
            Self::Set { staging, path, replaces_empty_folder } => {
                if !staging.exists() {
                    store::delete(path)?;
                }
                if *replaces_empty_folder { fs::create_dir_all(path).at(path) } else { Ok(()) }
            }
            Self::Wiring { site, .. } if !site.is_dir() => Ok(()),
            Self::Wiring { site, before, .. } => wiring::write(site, before.as_deref()),
        }
    }

    pub fn standing(&self) -> Standing {
        match self {
            Self::Set { path, .. } if store::open(path).is_some() => Standing::InEffect,
            Self::Folder { .. } | Self::Staging { .. } | Self::Set { .. } => Standing::Gone,
            Self::Wiring { site, after, .. } => match Wiring::read(site) {
                Ok(now) if site.is_dir() && now.as_ref() == after.as_deref() => Standing::InEffect,
                Ok(None) => Standing::Gone,
                _ => Standing::Changed,
            },
        }
    }

    /// Whether an administrator may be asked to do this. The helper asks again for itself.
    pub fn may_be_elevated(&self) -> bool {
        match self {
            Self::Wiring { site, .. } => {
                site.is_absolute()
                    && matches!(files::file_name(site), "site-packages" | "dist-packages")
            }
            Self::Folder { .. } | Self::Staging { .. } | Self::Set { .. } => false,
        }
    }
}
