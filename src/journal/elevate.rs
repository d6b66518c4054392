//! One step at a time as an administrator.
//!
//! The helper may run as another account, so it gets a typed step with explicit paths and takes
//! nothing from its own home or variables. The request's hash is on the command line, which
//! cannot be changed after the person has agreed, as the file could be.

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::step::Step;
use crate::base::aside::Seals;
use crate::base::change_error::ChangeError;
use crate::base::error::{At, Error, FileError, Result, shown};
use crate::base::stamp::Stamp;
use crate::base::{files, system};

pub const COMMAND: &str = "elevated-step";

/// The helper's exit statuses. It writes no report, since any path that it was given for one could
/// be made to lead elsewhere.
const DENIED: u8 = 10;
const READ_ONLY: u8 = 11;
const IN_USE: u8 = 12;
const DISK_FULL: u8 = 13;
const ALTERED: u8 = 14;
const OTHER: u8 = 15;

#[derive(Serialize, Deserialize)]
pub struct ElevationRequest {
    step: Step,
    revert: bool,
    #[serde(default)]
    seals: Seals,
}

impl ElevationRequest {
    /// Seals the files that the step takes from folders that need no administrator.
    pub fn new(step: &Step, revert: bool) -> Result<Self> {
        let sources = sources(step, revert).filter(|path| files::is_there(path));
        let seals = sources
            .map(|path| Ok((path.clone(), Stamp::read(path)?.sha256)))
            .collect::<Result<_>>()?;
        Ok(Self { step: step.clone(), revert, seals })
    }

    /// Asks the system for an administrator, and waits for the helper.
    pub fn perform_elevated(&self, program: &Path, folder: &Path) -> Result<()> {
        let text = files::to_json(self)?;
        let mut file = tempfile::NamedTempFile::new_in(folder).at(folder)?;
        file.write_all(text.as_bytes()).at(folder)?;
        let (request, hash) = (file.into_temp_path(), hex::encode(Sha256::digest(&text)));
        let ended = system::run_elevated(
            program,
            &[OsStr::new(COMMAND), request.as_os_str(), OsStr::new(&hash)],
        );
        let path = shown(self.step.path());
        let Ok(Some(status)) = ended else {
            return Err(ChangeError::NoAdministrator { path }.into());
        };
        Err(match u8::try_from(status) {
            Ok(0) => return Ok(()),
            Ok(READ_ONLY) => FileError::ReadOnly { path }.into(),
            Ok(IN_USE) => FileError::InUse { path }.into(),
            Ok(DISK_FULL) => FileError::DiskFull { path }.into(),
            Ok(ALTERED) => ChangeError::AlteredMeanwhile { path }.into(),
            Ok(DENIED) => ChangeError::DeniedToAdministrator { path }.into(),
            _ => ChangeError::HelperFailed { path, status }.into(),
        })
    }
}

/// The files that a step brings into a protected folder. A toolkit's folder never leaves one.
fn sources(step: &Step, revert: bool) -> impl Iterator<Item = &PathBuf> {
    step.parts().iter().filter_map(move |part| match part {
        Step::Copy { from, .. } if !revert => Some(from),
        Step::Copy { aside: Some(aside), path, .. } | Step::MoveAside { aside, path } => {
            (revert && aside.parent() != path.parent()).then_some(aside)
        }
        _ => None,
    })
}

/// The helper's side. Returns its exit status.
pub fn serve(path: &Path, hash: &str) -> u8 {
    let Err(error) = perform(path, hash) else { return 0 };
    match (error.get(), error.get()) {
        (Some(FileError::Denied { .. }), _) => DENIED,
        (Some(FileError::ReadOnly { .. }), _) => READ_ONLY,
        (Some(FileError::InUse { .. }), _) => IN_USE,
        (Some(FileError::DiskFull { .. }), _) => DISK_FULL,
        (_, Some(ChangeError::AlteredMeanwhile { .. })) => ALTERED,
        _ => OTHER,
    }
}

fn perform(path: &Path, hash: &str) -> Result<()> {
    let bytes = files::read_small(path)?;
    let altered = |path: &Path| Error::from(ChangeError::AlteredMeanwhile { path: shown(path) });
    if hex::encode(Sha256::digest(&bytes)) != hash {
        return Err(altered(path));
    }
    let ElevationRequest { step, revert, seals } =
        serde_json::from_slice(&bytes).map_err(Error::internal)?;
    if !step.may_be_elevated() {
        return Err(FileError::Denied { path: shown(step.path()) }.into());
    }
    let is_unsealed =
        |source: &&PathBuf| !seals.contains_key(*source) && (!revert || files::is_there(source));
    if let Some(source) = sources(&step, revert).find(is_unsealed) {
        return Err(altered(source));
    }
    if revert {
        return step.revert_sealed(&seals);
    }
    let outcome = step.apply(&seals);
    if outcome.is_err() {
        // Only we have the rights to take half a step back.
        let _ = step.revert_sealed(&Seals::new());
    }
    outcome
}
