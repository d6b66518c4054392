//! A new Python environment: from conda-forge's packages, or by a command.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::new_python::NewPython;
use crate::base::child;
use crate::base::child::Ending;
use crate::base::command::Invocation;
use crate::base::control::Control;
use crate::base::erase::{Proof, erase};
use crate::base::error::{FileError, Result, shown};
use crate::base::files;
use crate::base::files::file_name;
use crate::base::os::Os;
use crate::base::progress::Progress;
use crate::journal::Transaction;
use crate::journal::error::ChangeError;
use crate::journal::own_folder;
use crate::journal::step::Step;

/// conda fetches a Python, and lines are slow.
const TIME_LIMIT: Duration = Duration::from_secs(4 * 3600);

impl Invocation {
    /// `place` is the folder that it makes.
    pub fn run(&self, place: &Path, control: &Control) -> Result<()> {
        let mut command = Command::new(&self.program);
        command
            .args(&self.arguments)
            .env("PIP_DISABLE_PIP_VERSION_CHECK", "1")
            .current_dir(std::env::temp_dir());
        // Without activation, conda's Python for Windows finds its OpenSSL only through PATH.
        let conda = self
            .program
            .ancestors()
            .skip(1)
            .take(2)
            .map(|root| root.join(r"Library\bin"))
            .filter(|folder| folder.is_dir());
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        command.env(
            "PATH",
            child::joined(&conda.chain(std::env::split_paths(&inherited)).collect::<Vec<_>>()),
        );
        let finished = child::run(&mut command, "", TIME_LIMIT, control, || {})?;
        if finished.ending == Ending::Exited {
            return Ok(());
        }
        let detail = finished.last_words(4);
        if ["No space left on device", "[Errno 28]", "WinError 112", "os error 112"]
            .iter()
            .any(|sign| finished.output.iter().any(|line| line.contains(sign)))
        {
            return Err(FileError::DiskFull { path: shown(place) }.into());
        }
        Err(ChangeError::CommandFailed { command: self.line(Os::HOST), detail }.into())
    }
}

impl NewPython<'_> {
    /// The inventory comes first, so that undo knows the files whenever the work is cut short.
    pub fn install(
        &self,
        transaction: &mut Transaction,
        folder: &Path,
        progress: &Progress,
    ) -> Result<()> {
        let mark = own_folder::new_mark();
        let staging = folder.join(format!(".cudafit-{mark:x}-new"));
        transaction.make_folders(folder)?;
        transaction.make(Step::new_environment(folder, Some(mark), true))?;
        transaction.make(Step::Staging { path: staging.clone() })?;
        self.stage(&staging, folder, progress)?;
        let mut moves = Vec::new();
        gather_moves(&staging, folder, &mut moves)?;
        own_folder::mark(folder, mark, &staging)?;
        moves.iter().try_for_each(|(from, to)| files::rename(from, to))?;
        erase(&staging, Proof::Scratch)
    }
}

/// The person's files may lie in the folder since an earlier try. None of them is replaced.
fn gather_moves(from: &Path, to: &Path, moves: &mut Vec<(PathBuf, PathBuf)>) -> Result<()> {
    let is_a_folder = |path: &Path| path.symlink_metadata().is_ok_and(|found| found.is_dir());
    for inner in files::children(from) {
        match to.join(file_name(&inner)) {
            place if !files::is_there(&place) => moves.push((inner, place)),
            place if is_a_folder(&place) && is_a_folder(&inner) => {
                gather_moves(&inner, &place, moves)?
            }
            place => return Err(ChangeError::InTheWay { path: shown(&place) }.into()),
        }
    }
    Ok(())
}
