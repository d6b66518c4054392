//! Makes the environment of an accepted plan as one entry of the journal. Then checks it.

use std::path::{Path, PathBuf};

use super::plan::Creation;
use super::record;
use crate::base::error::{Error, Result, shown};
use crate::base::os::Os;
use crate::base::progress::{Event, Progress};
use crate::engine::Engine;
use crate::engine::carry_out::{Approval, Outcome};
use crate::engine::chooser::is_installed;
use crate::engine::gather::Consent;
use crate::engine::plan::{Plan, SetPlan};
use crate::engine::propose::{Goal, Options};
use crate::engine::stock::Stock;
use crate::home::settings::Creating;
use crate::install;
use crate::install::build::Builder;
use crate::install::change::PackageOrder;
use crate::install::source_package::SourcePackage;
use crate::journal::Transaction;
use crate::journal::entry::Action;
use crate::journal::error::ChangeError;
use crate::machine::snapshot::Machine;
use crate::machine::survey::Scope;
use crate::python::Python;
use crate::python::new_python::NewPython;
use crate::python::package::Package;
use crate::python::requirement::{for_pip, markers, parsed};

/// A creation that the person has said yes to, and what it was made from.
#[derive(Clone, Copy)]
pub struct Accepted<'a> {
    pub machine: &'a Machine,
    pub stock: &'a Stock,
    pub creation: &'a Creation,
    /// Asks again, where the installed framework needs other libraries than the plan's.
    pub consent: Consent<'a>,
}

impl Engine {
    /// Whatever was fetched stays in the cache, so another try goes on from there.
    pub fn carry_out_creation(&self, accepted: Accepted, progress: &Progress) -> Result<Outcome> {
        let (creation, journal) = (accepted.creation, self.journal(progress)?);
        let Creation { draft, folder, packages: work, .. } = creation;
        creation.lack_of_room().map_or(Ok(()), Err)?;
        match &draft.request.existing {
            Some(planned) => {
                self.ensure_unchanged(planned)?;
                install::ensure_not_held(work.planned())?;
            }
            None => self.ensure_free_for(folder)?,
        }
        let (subject, jupyter) = (draft.request.subject.clone(), draft.request.jupyter);
        if draft.request.existing.is_none() {
            self.home.update_settings(|settings| {
                settings.creating = Some(Creating { subject, folder: folder.clone(), jupyter })
            })?;
        }
        let (archives, wheels) =
            (&self.fetch_python(&creation.python, progress)?, self.fetch_packages(work, progress)?);
        let (mut plan, mut failures) = (Plan::default(), Vec::new());
        let action = Action::Fix { environment: shown(folder) };
        let entry = journal.transact(action.clone(), progress, |transaction| {
            if !archives.is_empty() {
                NewPython { series: &draft.spec.python, archives }.install(
                    transaction,
                    folder,
                    progress,
                )?;
            }
            self.swap(transaction, &work.order, &wheels, progress)?;
            failures = self.build_sources(transaction, accepted, progress)?;
            for step in record::files_of(creation)? {
                transaction.make_folders(step.path().parent().unwrap_or(folder))?;
                transaction.make(step)?;
            }
            transaction.note_packages()?;
            plan.sets = self.supply_libraries(transaction, accepted, progress)?;
            transaction.rename(action);
            Ok(())
        })?;
        drop(journal);
        progress.send(Event::Applied { entry: entry.clone() });
        let machine = self.look(Scope::Only(&work.order.python), progress)?;
        let report = Some(self.check_of(&machine, None, progress)?);
        if self.home.settings().creating.is_some_and(|begun| begun.folder == *folder) {
            self.forget_creation();
        }
        failures.iter().for_each(|error| progress.send(Event::Failed { error: error.clone() }));
        Ok(Outcome { plan, entry, failures, machine, report })
    }

    /// By the framework's own files, now that they are there.
    fn supply_libraries(
        &self,
        transaction: &mut Transaction,
        accepted: Accepted,
        progress: &Progress,
    ) -> Result<Vec<SetPlan>> {
        let Accepted { stock, creation, consent, .. } = accepted;
        let machine = &self.look(Scope::Only(&creation.packages.order.python), progress)?;
        let environment =
            machine.environments.first().ok_or_else(|| Error::internal("no environment"))?;
        let mut proposal =
            self.propose(machine, Goal::Environment(environment), &Options::default(), stock)?;
        proposal.problem.clone().map_or(Ok(()), Err)?;
        proposal.plan.repairs.clear();
        let is_news = |set: &&SetPlan| {
            set.set.is_some()
                && !creation.libraries.plan.sets.iter().any(|shown| shown.is_like(set))
        };
        proposal.plan.sets.iter().filter(is_news).try_for_each(consent)?;
        self.supply(
            transaction,
            Approval { machine, stock, proposal: &proposal, consent },
            progress,
        )
    }

    /// Each failure is taken back alone, and the rest of the environment stays.
    fn build_sources(
        &self,
        transaction: &mut Transaction,
        accepted: Accepted,
        progress: &Progress,
    ) -> Result<Vec<Error>> {
        let Accepted { machine, stock, creation, consent } = accepted;
        let (mut failures, mut toolkit) = (Vec::new(), None::<PathBuf>);
        let mut note = |outcome: Result<()>| match outcome {
            Err(error) if error.is_cancelled() => Err(error),
            outcome => {
                failures.extend(outcome.err());
                Ok(())
            }
        };
        if let Some(proposal) = &creation.toolkit {
            note(transaction.attempt(|transaction| {
                let sets = self.supply(
                    transaction,
                    Approval { machine, stock, proposal, consent },
                    progress,
                )?;
                toolkit = sets.first().and_then(SetPlan::folder).cloned();
                Ok(())
            }))?;
        }
        let (python, mut built) = (&creation.packages.order.python, Vec::new());
        for package in &creation.sources {
            let toolkit = toolkit.as_deref().filter(|_| package.compiles);
            note(transaction.attempt(|transaction| {
                ensure_compiler(creation, package, toolkit)?;
                progress.send(Event::Building { package: package.name.clone() });
                let bench = self.cache().workbench()?;
                let builder = Builder {
                    python,
                    bench: bench.path(),
                    toolkit,
                    capability: machine.driver.capability(),
                    index: creation.index.as_ref(),
                };
                let (wheel, found) =
                    (builder.build(package, &progress.control)?, Python::open(python)?);
                let placed =
                    install::place(&found, &PackageOrder::default(), std::slice::from_ref(&wheel))?;
                let with_file: Vec<_> =
                    placed.iter().map(|one| (one, wheel.local_file())).collect();
                install::change(transaction, &found, &with_file, None, progress)?;
                built.push(wheel.project);
                Ok(())
            }))?;
        }
        failures.extend(unmet(python, &built)?);
        Ok(failures)
    }
}

fn ensure_compiler(
    creation: &Creation,
    package: &SourcePackage,
    toolkit: Option<&Path>,
) -> Result<()> {
    let name = package.name.clone();
    let Some(compiler) = creation.compiler.as_ref() else {
        return if package.compiles {
            Err(ChangeError::NeedsCompiler { package: name }.into())
        } else {
            Ok(())
        };
    };
    toolkit.and_then(|set| compiler.too_new_for(set)).map_or(Ok(()), |newest| {
        Err(ChangeError::CompilerTooNew {
            package: name,
            compiler: compiler.title(),
            newest: newest.title(),
        }
        .into())
    })
}

/// Only a built wheel tells for certain what its package needs, and the plan did not have that.
fn unmet(python: &Path, built: &[String]) -> Result<Vec<Error>> {
    let found = Python::open(python)?;
    let (installed, here) = (found.installed(), markers(Os::HOST, found.version.as_ref()));
    let of_one = |package: &Package| {
        let own = package.requires();
        let holding = parsed(&own)
            .filter(|one| here.as_ref().is_none_or(|here| one.evaluate_markers(here, &[])));
        let absent = holding.filter(|one| !is_installed(one, &installed));
        let requirements: Vec<_> = absent.map(|one| for_pip(&one)).collect();
        (!requirements.is_empty())
            .then(|| ChangeError::NeedsMore { package: package.name.clone(), requirements }.into())
    };
    Ok(installed
        .iter()
        .filter(|package| built.contains(&package.name))
        .filter_map(of_one)
        .collect())
}
