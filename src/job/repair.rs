//! The repair: which steps there are for an environment, and carrying one out.

use std::path::{Path, PathBuf};

use super::Job;
use crate::catalog::Component;
use crate::diagnose::{Diagnosis, Finding, diagnose};
use crate::error::{Error, Result, shown};
use crate::fetch::Cache;
use crate::files::{self, file_name};
use crate::install::journal::{Action, Entry, Journal, Transaction};
use crate::install::{Step, store};
use crate::machine::clutter::Clutter;
use crate::machine::{Environment, Machine, Origin, Scope};
use crate::os::Os;
use crate::plan::{Cleaning, Mend, MendKind, Mender, Need, new_environment};
use crate::progress::{Event, Progress};

#[derive(Clone, Debug, Default)]
pub struct Repair {
    pub diagnosis: Diagnosis,
    pub mends: Vec<Mend>,
    /// False until every bad file has a genuine one in its place.
    may_move_aside: bool,
    /// No library can help, and another release of the framework could.
    pub wants_another_framework: bool,
}

impl Repair {
    pub fn is_ready(&self, mend: &Mend) -> bool {
        mend.kind != MendKind::MoveAside || self.may_move_aside
    }
}

impl Job {
    pub fn repair(&self, machine: &Machine, environment: &Environment) -> Repair {
        let (diagnosis, aside) =
            (diagnose(&self.catalog, machine, Some(environment)), self.home.new_aside());
        let mender = Mender {
            catalog: &self.catalog,
            machine,
            environment,
            diagnosis: &diagnosis,
            aside: &aside,
            wheels: self
                .sources
                .bundles()
                .map(|bundle| bundle.join(super::bundle::PACKAGES))
                .find(|folder| folder.is_dir()),
        };
        let mut mends = mender.mends();
        mends.extend(merge(machine, environment, &diagnosis, &aside));
        let (may_move_aside, wants_another_framework) =
            (mender.may_move_aside(), mender.wants_another_framework());
        Repair { diagnosis, mends, may_move_aside, wants_another_framework }
    }

    /// An environment's needs in the order to serve them: those that lack libraries first, and
    /// each with whether it does.
    pub fn needs(
        &self,
        machine: &Machine,
        environment: &Environment,
    ) -> Vec<(Result<Need, Finding>, bool)> {
        let needs = Need::of_environment(&self.catalog, machine, environment);
        let pending = if needs.len() > 1 {
            diagnose(&self.catalog, machine, Some(environment)).pending
        } else {
            Vec::new()
        };
        let is_pending =
            |need: &Need| need.members.iter().any(|member| pending.contains(&member.module));
        let mut needs: Vec<_> = needs
            .into_iter()
            .map(|need| {
                let lacks = need.as_ref().is_ok_and(is_pending);
                (need, lacks)
            })
            .collect();
        needs.sort_by_key(|(need, lacks)| {
            (!lacks, need.as_ref().map(|need| need.brings_own).map_err(drop))
        });
        needs
    }

    /// `folder` defaults to a new one beside the sets.
    pub fn new_environment(
        &self,
        machine: &Machine,
        folder: Option<&Path>,
        jupyter: bool,
    ) -> Result<Mend> {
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
        let data = std::env::var_os("JUPYTER_DATA_DIR")
            .map(PathBuf::from)
            .or_else(|| Some(dirs::data_dir()?.join("jupyter")));
        let kernels = data.filter(|_| jupyter).map(|data| data.join("kernels"));
        let python = fallback.python.to_string();
        new_environment(&self.catalog, machine, &path, kernels.as_deref())
            .ok_or(Error::NoTool { python })
    }

    pub fn cleaning(&self, progress: &Progress) -> Result<Cleaning> {
        let machine = self.look(Scope::All, progress)?;
        Ok(Cleaning::new(&self.catalog, &machine, &Clutter::look(&self.home, &progress.control)?))
    }

    /// Each is planned afresh, since the one before may have changed PATH.
    pub fn clean(
        &self,
        journal: &Journal,
        names: &[String],
        progress: &Progress,
    ) -> Result<Option<Entry>> {
        journal.transact(Action::Clean, progress, |transaction| {
            for name in names {
                let machine = self.look(Scope::NoPython, progress)?;
                let offers = Cleaning::new(
                    &self.catalog,
                    &machine,
                    &Clutter::look(&self.home, &progress.control)?,
                )
                .offers;
                offers
                    .iter()
                    .filter(|(offered, _)| offered == name)
                    .try_for_each(|(_, mend)| self.mend_within(transaction, mend, progress))?;
            }
            Ok(())
        })
    }

    /// One step of a repair, as an entry of its own.
    pub fn mend(
        &self,
        journal: &Journal,
        environment: &Path,
        mend: &Mend,
        progress: &Progress,
    ) -> Result<Option<Entry>> {
        let action = Action::Repair { environment: shown(environment) };
        journal
            .transact(action, progress, |transaction| self.mend_within(transaction, mend, progress))
    }

    /// A failure takes back this step alone, and leaves the transaction usable.
    pub fn mend_within(
        &self,
        transaction: &mut Transaction,
        mend: &Mend,
        progress: &Progress,
    ) -> Result<()> {
        if matches!(mend.kind, MendKind::FreeDownloads { .. }) {
            return Cache { folder: self.home.cache() }.empty();
        }
        if let Some(command) =
            mend.commands.iter().find(|command| self.sources.offline && command.needs_network())
        {
            return Err(Error::CommandOffline { command: command.line(Os::HOST) });
        }
        let outcome = transaction.attempt(|transaction| {
            for step in &mend.steps {
                step.ensure_current()?;
                if let Step::NewFile { path, .. } | Step::Environment { path, .. } = step {
                    transaction.make_folders(path.parent().unwrap_or(path))?;
                }
                transaction.make(step.refreshed())?;
            }
            for command in &mend.commands {
                progress.send(Event::Running { command: command.line(Os::HOST) });
                command.run(&progress.control)?;
            }
            transaction.note_packages()
        });
        let _ = mend.scratch.as_deref().map(files::remove_tree);
        outcome
    }
}

/// Copies the cuDNN of one of our sets into the toolkit that the environment uses.
fn merge(
    machine: &Machine,
    environment: &Environment,
    diagnosis: &Diagnosis,
    aside: &Path,
) -> Option<Mend> {
    let home_of = |component, origin| {
        let winner =
            diagnosis.table.iter().find(|row| row.component == Some(component))?.winner()?;
        let mut groups = machine.groups_for(Some(environment));
        groups
            .find(|group| group.origin == origin && group.files.contains(winner))
            .map(|group| &group.root)
    };
    let (toolkit, set) = (
        home_of(Component::Cudart, Origin::Toolkit)?,
        store::open(home_of(Component::Cudnn, Origin::Set)?)?,
    );
    let is_cudnns = |name: &str| {
        matches!(
            Component::of_file(file_name(name.as_ref())),
            Some(Component::Cudnn | Component::Zlib)
        )
    };
    let copy = |(name, bytes): (&String, &u64)| {
        let place = name
            .strip_prefix("lib/")
            .filter(|_| toolkit.join("lib64").is_dir())
            .map(|rest| format!("lib64/{rest}"));
        let (from, path) = (
            Os::HOST.join(&set.path, name),
            Os::HOST.join(toolkit, place.as_ref().unwrap_or(name)),
        );
        let aside = path.symlink_metadata().is_ok().then(|| aside.join(file_name(&path)));
        Step::Copy { from, path, bytes: *bytes, aside }
    };
    let steps: Vec<_> = set
        .manifest
        .files
        .iter()
        .filter(|(name, _)| is_cudnns(name) && !name.starts_with("licenses/"))
        .map(copy)
        .collect();
    let size = |path: &Path| path.metadata().map(|found| found.len()).ok();
    let is_there =
        |step: &Step| matches!(step, Step::Copy { from, path, .. } if size(from) == size(path));
    Mend::of(MendKind::Merge { path: shown(toolkit) }, steps.clone())
        .filter(|_| !steps.iter().all(is_there))
}
