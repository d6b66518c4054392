//! Writes the constraint that keeps pip from replacing a mended framework, and takes it out.

use memchr::memmem;

use super::constraint::{CONSTRAINTS_FILE, Constraint};
use super::constraint_plan::place_in;
use crate::base::erase::{Proof, erase};
use crate::base::error::Result;
use crate::base::files;
use crate::base::files::is_there;
use crate::base::private;
use crate::journal::aside;

const GUARD: &str = include_str!("../../assets/python/pip_guard.py");
const GUARD_START: &str = "# Written by cudafit, so that pip still works";

impl Constraint {
    /// The settings come last, so that pip never meets a file that is not there yet.
    pub fn apply(&self) -> Result<()> {
        let guard = format!(
            "{GUARD_START} if {CONSTRAINTS_FILE} moves.\n\
             import sys; exec({}, {{}})\n",
            serde_json::json!(GUARD)
        );
        files::write_atomically(&self.guard(), guard.as_bytes())?;
        files::write_atomically(&self.file(), self.pin_file().as_bytes())?;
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
                erase(&self.settings, Proof::Content(&|bytes| bytes == settings))?
            }
            Some(rest) if rest != settings => self.write_settings(&rest)?,
            _ => {}
        }
        let is_ours = |bytes: &[u8]| {
            let text = String::from_utf8_lossy(bytes);
            let pin = self.pin_file();
            text == pin
                || Some(&*text) == self.earlier.as_deref()
                || text.starts_with(GUARD_START) && text.lines().count() == 2
        };
        let earlier = self.earlier.as_ref().filter(|_| self.site.is_dir());
        for file in [self.file(), self.guard()].iter().take(if earlier.is_some() { 1 } else { 2 }) {
            erase(&files::scratch_twin(file), Proof::Scratch)?;
            aside::make_way(file, &[Proof::Content(&is_ours)])?;
        }
        earlier.map_or(Ok(()), |text| files::write_atomically(&self.file(), text.as_bytes()))
    }

    /// The pin has no build in it, or a source build could not fetch the framework that it needs.
    fn pin_file(&self) -> String {
        format!(
            "# Written by cudafit. pip keeps this release, and picks other packages to fit it.\n\
             # To lift that, delete this file, or undo the repair in cudafit. uv ignores it.\n{}\n",
            self.pin
        )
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
