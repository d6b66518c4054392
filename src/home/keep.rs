//! A copy of the program in its home, with a menu entry, so that undo outlives the download.
//!
//! This is no entry of the journal: `undo` would take away the very means of undoing the rest.

use std::fs;
use std::path::{Path, PathBuf};

use memchr::memmem;
use serde::{Deserialize, Serialize};

use super::folder::{Home, HomeError};
use crate::base::erase::{Proof, erase};
use crate::base::error::{At, Result};
use crate::base::{aside, files, system};

const FORMAT: u32 = 1;

/// Written before the files that it names.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Kept {
    format: u32,
    pub program: PathBuf,
    pub menu_entry: PathBuf,
}

impl Kept {
    pub fn read(home: &Home) -> Option<Self> {
        files::read_versioned(&home.kept_record(), FORMAT).ok()
    }

    /// Replaces an earlier copy, which is how that is updated.
    pub fn make(home: &Home, original: &Path) -> Result<Self> {
        let _lock = home.lock()?;
        let menu_entry = system::menu_entry(&home.env).ok_or(HomeError::NoHome)?;
        let kept = Self { format: FORMAT, program: home.kept_program(), menu_entry };
        files::write_atomically(&home.kept_record(), files::to_json(&kept)?.as_bytes())?;
        if !files::is_same(original, &kept.program) {
            aside::copy(original, &kept.program)?;
        }
        files::create_parent(&kept.menu_entry)?;
        system::write_shortcut(&kept.menu_entry, &kept.program).at(&kept.menu_entry)?;
        Ok(kept)
    }

    pub fn remove(home: &Home, running: &Path) -> Result<()> {
        let Some(kept) = Self::read(home) else { return Ok(()) };
        let program = home.kept_program();
        if files::is_same(running, &program) {
            system::delete_running_program(&program).at(&program)?;
        }
        // A shortcut of Windows has the name in UTF-16, and every release has its own icon inside.
        let names_us = |bytes: &[u8]| {
            [&b"cudafit"[..], b"c\0u\0d\0a\0f\0i\0t"]
                .iter()
                .any(|name| memmem::find(bytes, name).is_some())
        };
        let code = fs::read(&program).or_else(|_| fs::read(running)).unwrap_or_default();
        let is_our_icon = |bytes: &[u8]| memmem::find(&code, bytes).is_some();
        erase(&program.with_extension("png"), Proof::Content(&is_our_icon))?;
        [kept.menu_entry, program]
            .iter()
            .try_for_each(|file| erase(file, Proof::Content(&names_us)))?;
        erase(&home.kept_record(), Proof::Record)
    }
}
