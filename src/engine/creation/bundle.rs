//! The files of an environment in a bundle, from which a machine without a network makes the same.

use std::fs;
use std::path::Path;

use super::plan::Creation;
use super::record::{RECORD, record};
use crate::base::error::{At, Error, Result};
use crate::base::files;
use crate::base::progress::Progress;
use crate::engine::Engine;
use crate::engine::recipient::Recipient;
use crate::engine::sources::PACKAGES;
use crate::install::source_package::SourceCode;
use crate::journal::aside;
use crate::machine::snapshot::Machine;

impl Creation {
    /// The machine that is to get it. `machine` is the one that it was planned for.
    pub fn recipient(&self, machine: &Machine) -> Result<Recipient> {
        let mut needs = self.sets().map(|set| set.need.clone());
        Ok(Recipient {
            machine: machine.clone(),
            need: needs.next().ok_or_else(|| Error::internal("no need"))?,
            further: needs.filter(|need| !need.brings_own).collect(),
            environment: None,
            packages: Vec::new(),
            pythons: Vec::new(),
            build: None,
        })
    }
}

impl Engine {
    /// The Python, the packages and the record. [`Engine::bundle`] adds the libraries.
    pub fn bundle_creation(
        &self,
        creation: &Creation,
        folder: &Path,
        progress: &Progress,
    ) -> Result<()> {
        let (_lock, packages) = (self.home.lock()?, folder.join(PACKAGES));
        fs::create_dir_all(&packages).at(&packages)?;
        for (archive, file) in self.fetch_python(&creation.python, progress)? {
            aside::copy(&file, &packages.join(archive.file_name()))?;
        }
        let fetched = self.fetch_wheels(&creation.packages, progress, |client, wheel, _| {
            client.fetch(wheel, &self.cache())
        })?;
        for (wheel, file) in fetched.wheels() {
            aside::copy(file, &packages.join(&wheel.file))?;
        }
        for source in &creation.sources {
            if let SourceCode::Archive { file, path, .. } = &source.code {
                aside::copy(path, &packages.join(file))?;
            }
        }
        files::write_atomically(&folder.join(RECORD), record(creation).as_bytes())
    }
}
