//! A set for one shell or one command: `env` and `run`.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use serde_json::{Map, json};

use super::{ALL_WELL, PROBLEM, Terminal};
use crate::base::error::At;
use crate::base::error::{Error, Result, RunError, shown};
use crate::cuda::set::InstalledSet;
use crate::cuda::shell;
use crate::cuda::shell::Shell;
use crate::engine::error::TaskError;
use crate::home::folder::HomeError;
use crate::machine::environment::Environment;
use crate::python::inside::Opening;
use crate::store;

impl Terminal {
    pub(super) fn open(&self, environment: &Path, jupyter: bool) -> Result<u8> {
        let (found, opening) = (
            Environment::open(&self.engine.catalog, environment)?,
            if jupyter { Opening::Jupyter } else { Opening::Terminal },
        );
        let status = opening.here(found.location(), Path::new("."))?.wait().at(found.location())?;
        Ok(if status.success() { ALL_WELL } else { PROBLEM })
    }

    /// Both systems' loaders split their search path at a semicolon, quoted or not.
    fn searchable(&self, name: &str) -> Result<InstalledSet> {
        let set = store::find(&self.engine.home, name)?;
        if shown(&set.path).contains(';') {
            self.console.note(
                self.text()
                    .error(&Error::from(HomeError::UnusableFolderName { path: shown(&set.path) }))
                    .text,
            );
        }
        Ok(set)
    }

    pub(super) fn env(&self, set: &str, shell: Option<Shell>) -> Result<u8> {
        let set = self.searchable(set)?;
        // cmd sets PROMPT for its children; PowerShell does not.
        let usual = match (cfg!(windows), std::env::var_os("PROMPT")) {
            (false, _) => Shell::Sh,
            (true, Some(_)) => Shell::Cmd,
            (true, None) => Shell::Powershell,
        };
        let (shell, mut values) = (shell.unwrap_or(usual), Map::new());
        if matches!(shell, Shell::Cmd) && !shown(&set.path).is_ascii() {
            self.console.line(shell::UTF_8);
        }
        for variable in shell::variables(&set.path) {
            self.console.line(variable.assignment(shell));
            values
                .insert(variable.name.to_owned(), variable.whole_value().to_string_lossy().into());
        }
        self.console.document(json!({"set": set.path, "variables": values}));
        Ok(ALL_WELL)
    }

    /// `set` may be a program or an environment that `fix` has mended. Ends with the command's status.
    pub(super) fn run(&self, set: &str, words: &[OsString]) -> Result<u8> {
        let variables =
            self.searchable(set).map(|set| shell::variables(&set.path)).or_else(|no_set| {
                let environment =
                    Environment::open(&self.engine.catalog, Path::new(set)).map_err(|_| no_set)?;
                let folders: Vec<_> =
                    environment.wirings().flat_map(|wiring| wiring.folders.clone()).collect();
                (!folders.is_empty())
                    .then(|| vec![shell::search(&folders)])
                    .ok_or(Error::from(TaskError::NotWired { path: shown(environment.location()) }))
            })?;
        let Some((program, arguments)) = words.split_first() else { return Ok(ALL_WELL) };
        let mut command = Command::new(program);
        command
            .args(arguments)
            .envs(variables.iter().map(|variable| (variable.name, variable.whole_value())));
        let cannot_start = |error: std::io::Error| {
            Error::from(RunError::CannotStart {
                program: program.to_string_lossy().into_owned(),
                detail: error.to_string(),
            })
        };
        std::process::exit(command.status().map_err(cannot_start)?.code().unwrap_or(PROBLEM.into()))
    }
}
