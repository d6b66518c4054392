//! A new Python environment: the command that makes it.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::error::ChangeError;
use crate::base::child::{self, Ending};
use crate::base::control::Control;
use crate::base::error::{FileError, Result, shown};
use crate::model::command::Invocation;
use crate::model::os::Os;

/// conda fetches a Python, and lines are slow.
const TIME_LIMIT: Duration = Duration::from_secs(4 * 3600);
/// What venv, uv and conda put into a new environment by themselves.
pub const SEEDS: [&str; 4] = ["pip", "setuptools", "wheel", "packaging"];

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
