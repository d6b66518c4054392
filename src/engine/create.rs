//! Makes a new environment, which a repair then gives its libraries.

use std::path::{Path, PathBuf};

use super::Engine;
use super::error::TaskError;
use super::resolve::{fill_in, pythons, unresolved};
use crate::base::error::{Error, Result, shown};
use crate::base::files;
use crate::base::progress::Progress;
use crate::journal::Transaction;
use crate::journal::entry::{Action, Entry};
use crate::journal::step::Step;
use crate::machine::environment::Environment;
use crate::machine::snapshot::Machine;
use crate::repair::fallback::new_environment;
use crate::repair::kind::Repair;

impl Engine {
    /// `folder` defaults to a new one beside the sets.
    pub fn new_environment(
        &self,
        machine: &Machine,
        folder: Option<&Path>,
        jupyter: bool,
    ) -> Result<Repair> {
        let (_, fallback) =
            self.catalog.fallback().ok_or_else(|| Error::internal("no fallback"))?;
        let beside_sets = || {
            let numbered = (1..).map(|n| {
                self.home.default_store().join(if n == 1 {
                    fallback.folder.clone()
                } else {
                    format!("{}-{n}", fallback.folder)
                })
            });
            numbered.into_iter().find(|path| !path.exists()).unwrap_or_default()
        };
        let path = folder.map_or_else(beside_sets, files::absolute);
        let kernels = jupyter_kernels().filter(|_| jupyter);
        let python = fallback.python.to_string();
        new_environment(&self.catalog, machine, &path, kernels.as_deref())
            .ok_or(Error::from(TaskError::NoTool { python }))
    }

    /// Adds the exact packages. Where the machine has no Python to ask, the new one will be asked.
    pub fn with_packages(
        &self,
        machine: &Machine,
        mut repair: Repair,
        progress: &Progress,
    ) -> Result<Repair> {
        let mut orders = unresolved(std::slice::from_ref(&repair));
        orders.retain(|order| !pythons(machine, order).is_empty() && !self.sources.offline);
        fill_in(std::slice::from_mut(&mut repair), &self.resolve(machine, &orders, progress)?);
        Ok(repair)
    }

    pub fn create(
        &self,
        repair: &Repair,
        progress: &Progress,
    ) -> Result<(Environment, Option<Entry>)> {
        let folder =
            repair.steps.first().map(Step::path).ok_or_else(|| Error::internal("no folder"))?;
        let action = Action::Repair { environment: shown(folder) };
        let work =
            |transaction: &mut Transaction| self.repair_within(transaction, repair, progress);
        let entry = self.journal(progress)?.transact(action, progress, work)?;
        Ok((self.open(folder)?, entry))
    }
}

pub(super) fn jupyter_kernels() -> Option<PathBuf> {
    let named = std::env::var_os("JUPYTER_DATA_DIR").map(PathBuf::from);
    Some(named.or_else(|| Some(dirs::data_dir()?.join("jupyter")))?.join("kernels"))
}
