//! Writes the constraint that keeps pip from replacing a mended framework, and takes it out.

use memchr::memmem;

use crate::base::erase::{Made, erase};
use crate::base::error::Result;
use crate::base::files::{self, is_there};
use crate::base::system::private;
use crate::model::constraint::{CONSTRAINTS_FILE, Constraint};
use crate::probe::constraint::place_in;

const GUARD: &str = include_str!("../../assets/python/pip_guard.py");

impl Constraint {
    /// The settings come last, so that pip never meets a file that is not there yet.
    pub fn apply(&self) -> Result<()> {
        let guard = format!(
            "# Written by cudafit, so that pip still works if {CONSTRAINTS_FILE} moves.\n\
             import sys; exec({}, {{}})\n",
            serde_json::json!(GUARD)
        );
        // The pin has no build in it, or a source build could not fetch the framework that it needs.
        let pin = format!(
            "# Written by cudafit. pip keeps this release, and picks other packages to fit it.\n\
             # To lift that, delete this file, or undo the repair in cudafit. uv ignores it.\n{}\n",
            self.pin
        );
        files::write_atomically(&self.guard(), guard.as_bytes())?;
        files::write_atomically(&self.file(), pin.as_bytes())?;
        let Some(lines) = &self.lines else { return Ok(()) };
        let mut settings = self.read_settings()?;
        let place = place_in(&settings);
        settings.splice(place..place, lines.bytes());
        self.write_settings(&settings)
    }

    pub fn revert(&self) -> Result<()> {
        let settings = self.read_settings()?;
        match self.lines.as_ref().map(|lines| without(&settings, lines)) {
            Some(rest) if rest.is_empty() && self.makes_settings => {
                erase(Made::File(&self.settings))?
            }
            Some(rest) if rest != settings => self.write_settings(&rest)?,
            _ => {}
        }
        match &self.earlier {
            Some(text) if self.site.is_dir() => {
                files::write_atomically(&self.file(), text.as_bytes())
            }
            _ => [self.file(), self.guard()].iter().try_for_each(|file| erase(Made::File(file))),
        }
    }

    pub fn is_in_effect(&self) -> bool {
        is_there(&self.guard()) || is_there(&self.file())
    }

    fn read_settings(&self) -> Result<Vec<u8>> {
        if is_there(&self.settings) { files::read_small(&self.settings) } else { Ok(Vec::new()) }
    }

    /// They may hold a password, and be readable by their owner alone.
    fn write_settings(&self, content: &[u8]) -> Result<()> {
        let rights = self.settings.metadata().map(|found| found.permissions());
        private::write(&self.settings, content)?;
        let _ = rights.and_then(|rights| std::fs::set_permissions(&self.settings, rights));
        Ok(())
    }
}

/// The person may have written on below our lines, and `pip config` drops comments.
fn without(settings: &[u8], lines: &str) -> Vec<u8> {
    let is_ours = |line: &&[u8]| {
        memmem::find(line, CONSTRAINTS_FILE.as_bytes()).is_some()
            || line.starts_with(b"#")
                && memmem::find(lines.as_bytes(), line).is_some()
                && line.len() > 9
    };
    let others = settings.split_inclusive(|byte| *byte == b'\n').filter(|line| !is_ours(line));
    settings
        .strip_suffix(lines.as_bytes())
        .map_or_else(|| others.flatten().copied().collect(), Vec::from)
}
