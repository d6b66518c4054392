//! Reads another tool's file of settings, and keeps count of those that make no sense.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::base::files;

/// Only their paths are kept, since a parser's message can quote a password.
#[derive(Default)]
pub struct Skipped {
    pub faulty: BTreeSet<PathBuf>,
    /// Where this is set, no file is read twice.
    seen: Option<BTreeSet<PathBuf>>,
}

impl Skipped {
    /// For looking over the files of many environments, most of which they share.
    pub fn once_each() -> Self {
        Self { seen: Some(BTreeSet::new()), ..Self::default() }
    }

    /// `None` for a file that is not there, too.
    pub fn read<T>(&mut self, path: &Path, parse: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        if self.seen.as_mut().is_some_and(|seen| !seen.insert(path.to_owned())) {
            return None;
        }
        let parsed = parse(&files::read_text(path).ok()?);
        if parsed.is_none() {
            self.faulty.insert(path.to_owned());
        }
        parsed
    }
}
