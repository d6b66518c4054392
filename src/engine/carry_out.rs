//! Makes the changes of an accepted plan, and no others, as one entry of the journal. Then checks.

use std::path::PathBuf;

use super::Engine;
use super::error::TaskError;
use super::gather::{Accepted, Consent};
use super::order::{Destination, Order};
use super::plan::{Plan, SetPlan};
use super::propose::Proposal;
use super::repair::Remedies;
use super::stock::Stock;
use crate::base::error::{Error, Result, shown};
use crate::base::progress::{Event, Progress};
use crate::check::report::{Report, Verdict};
use crate::cuda::{assemble, connect};
use crate::gpu::driver::DriverState;
use crate::gpu::fit::Target;
use crate::install;
use crate::install::change::PackageWork;
use crate::journal::Transaction;
use crate::journal::entry::{Action, Entry};
use crate::machine::environment::Environment;
use crate::machine::snapshot::Machine;
use crate::machine::survey::Scope;
use crate::net::{Cache, Wanted};
use crate::repair::kind::{Repair, RepairKind};

/// How a piece of work ended.
#[derive(Debug)]
pub struct Outcome {
    /// With the archives that the sources could supply.
    pub plan: Plan,
    /// `None` if all was in place already.
    pub entry: Option<Entry>,
    /// Of steps beside the libraries. Each was taken back alone, and cost no other.
    pub failures: Vec<Error>,
    /// A new snapshot.
    pub machine: Machine,
    /// `None` where no library can help, so that there is nothing to check.
    pub report: Option<Report>,
}

impl Outcome {
    /// A set for another machine, or for no framework, needs no GPU here.
    pub fn is_well(&self) -> bool {
        let needs_no_gpu = self.machine.environments.is_empty()
            || self.machine.driver.state == DriverState::StandIn;
        let suffices = |report: &Report| {
            report.verdict.is_well() || report.verdict == Verdict::NotRun && needs_no_gpu
        };
        self.failures.is_empty() && self.report.as_ref().is_some_and(suffices)
    }
}

/// A proposal that the person has said yes to, and what it was made from.
#[derive(Clone, Copy)]
pub struct Approval<'a> {
    pub machine: &'a Machine,
    pub stock: &'a Stock,
    pub proposal: &'a Proposal,
    /// Asks them again, where the sources can supply only other releases than the plan's.
    pub consent: Consent<'a>,
}

impl Engine {
    /// The libraries are all or nothing.
    pub fn apply(&self, approval: Approval, progress: &Progress) -> Result<Outcome> {
        let (proposal, journal) = (approval.proposal, self.journal(progress)?);
        proposal.problem.clone().map_or(Ok(()), Err)?;
        let environment = proposal.environment.as_ref();
        environment.map_or(Ok(()), |planned| self.ensure_unchanged(planned))?;
        let works = proposal.plan.repairs.iter().flat_map(|repair| &repair.packages);
        works.map(PackageWork::planned).try_for_each(install::ensure_not_held)?;
        let (mut plan, mut failures) = (proposal.plan.clone(), Vec::new());
        let entry =
            journal.transact(action(environment, plan.sets.first()), progress, |transaction| {
                plan.sets = self.supply(transaction, approval, progress)?;
                failures = self.mend_the_rest(transaction, proposal, progress)?;
                Ok(())
            })?;
        drop(journal);
        self.remember_places(proposal, &plan);
        progress.send(Event::Applied { entry: entry.clone() });

        let scope = environment.map_or(Scope::NoPython, |found| Scope::Only(found.location()));
        let machine = self.look(scope, progress)?;
        let set = plan.sets.first().and_then(SetPlan::folder);
        let check = || self.check_of(&machine, set.map(PathBuf::as_path), progress);
        let report = proposal.obstacles.is_empty().then(check).transpose()?;
        // After the check, so that a support log still opens with them.
        failures.iter().for_each(|error| progress.send(Event::Failed { error: error.clone() }));
        Ok(Outcome { plan, entry, failures, machine, report })
    }

    /// After the sources have failed: the files to get by hand.
    pub fn still_wanted(
        &self,
        machine: &Machine,
        stock: &Stock,
        proposal: &Proposal,
    ) -> Vec<Wanted> {
        let of_one = |(order, plan): (&Order, &SetPlan)| {
            self.wanted(machine, order, stock, Some(&plan.combination.cuda))
        };
        orders(proposal).flat_map(of_one).collect()
    }

    /// The person may have left the plan open while they installed something. Another cudafit's
    /// wiring is no reason to stop: the journal records what it replaces.
    pub(super) fn ensure_unchanged(&self, planned: &Environment) -> Result<()> {
        let state = |found: &Environment| -> Vec<_> {
            let packages =
                found.packages.iter().filter(|(name, _)| self.catalog.is_of_interest(name));
            packages.map(|(name, version)| (name.clone(), version.clone())).collect()
        };
        if state(&self.open(planned.location())?) == state(planned) {
            return Ok(());
        }
        Err(TaskError::PlanOutdated { path: shown(&planned.root) }.into())
    }

    /// Every set is complete before the environment is touched.
    pub(super) fn supply(
        &self,
        transaction: &mut Transaction,
        approval: Approval,
        progress: &Progress,
    ) -> Result<Vec<SetPlan>> {
        let Approval { machine, stock, proposal, consent } = approval;
        let mut supplied = Vec::new();
        for (order, planned) in orders(proposal) {
            let accepted =
                Accepted { machine, order, stock, combination: &planned.combination, consent };
            supplied.push((order, self.unpack(transaction, accepted, progress)?));
        }
        progress.control.checkpoint()?;
        if let Some(mut environment) = proposal.environment.clone() {
            for replacement in proposal.plan.repairs.iter().filter(|repair| comes_first(repair)) {
                self.repair_within(transaction, replacement, progress)?;
                environment = self.open(environment.location())?;
            }
            for (order, (plan, _)) in &supplied {
                progress.send(Event::Wiring { path: shown(&environment.root) });
                connect::wire(
                    transaction,
                    &self.catalog,
                    plan,
                    &environment,
                    order.plain_temp(&self.home),
                )?;
            }
        }
        let (plans, spills): (Vec<_>, Vec<_>) = supplied.into_iter().map(|(_, both)| both).unzip();
        // Not worth failing the work for.
        spills.into_iter().flatten().for_each(|folder| _ = Cache { folder }.empty());
        Ok(plans)
    }

    /// Returns the plan that could be supplied, and the folder that the downloads had to go to.
    fn unpack(
        &self,
        transaction: &mut Transaction,
        accepted: Accepted,
        progress: &Progress,
    ) -> Result<(SetPlan, Option<PathBuf>)> {
        let environment = accepted.order.environment.as_ref();
        let mut pythons = environment.into_iter().chain(&accepted.machine.environments);
        let python = pythons.find_map(|found| found.interpreter.clone());
        let card = Target::new(&accepted.machine.driver, accepted.order.need.os).capability;
        self.gather(accepted, python, progress, |plan, arrivals| {
            transaction.rename(action(environment, Some(plan)));
            let Some(set) = &plan.set else { return Ok(()) };
            transaction.attempt(|attempt| {
                assemble::create(
                    attempt,
                    &self.catalog,
                    (plan, card.as_ref()),
                    set,
                    arrivals,
                    progress,
                )
            })
        })
    }

    fn mend_the_rest(
        &self,
        transaction: &mut Transaction,
        proposal: &Proposal,
        progress: &Progress,
    ) -> Result<Vec<Error>> {
        let planned: Vec<_> =
            proposal.plan.repairs.iter().filter(|repair| !comes_first(repair)).collect();
        let counts_on_libraries = |repair: &&Repair| {
            repair.kind == RepairKind::MoveAside || repair.awaits_the_libraries()
        };
        let mut now = Remedies::default();
        if let Some(found) =
            proposal.environment.as_ref().filter(|_| planned.iter().any(counts_on_libraries))
        {
            let machine = self.look(Scope::Only(found.location()), progress)?;
            now = machine.environments.first().map_or(now, |fresh| self.remedies(&machine, fresh));
        }
        let mut failures = Vec::new();
        for repair in planned {
            let ready = match &repair.kind {
                RepairKind::MoveAside => Some(repair).filter(|_| now.may_move_aside),
                _ if !repair.awaits_the_libraries() => Some(repair),
                // Into the toolkit that the plan names, and no other.
                RepairKind::Merge { .. } => {
                    now.repairs.iter().find(|full| full.kind == repair.kind)
                }
                _ => now.repairs.iter().find(|full| full.topic() == repair.topic()),
            };
            match ready.map_or(Ok(()), |repair| self.repair_within(transaction, repair, progress)) {
                Err(error) if error.is_cancelled() => return Err(error),
                outcome => failures.extend(outcome.err()),
            }
        }
        Ok(failures)
    }

    fn remember_places(&self, proposal: &Proposal, done: &Plan) {
        done.sets.iter().flat_map(|plan| &plan.set).for_each(|set| self.note_made(set));
        if let Some(Destination::Store(store)) =
            orders(proposal).next().map(|(order, _)| &order.destination)
            && store.is_dir()
            && *store != self.home.usual_store()
        {
            // The work is done by now, and this is not worth failing it for.
            let _ = self.home.update_settings(|settings| settings.store = Some(store.clone()));
        }
    }
}

/// Each of the plan's sets, with what it was ordered for.
fn orders(proposal: &Proposal) -> impl Iterator<Item = (&Order, &SetPlan)> {
    let possible = proposal.offers.iter().filter(|offer| offer.picked.is_some());
    possible.map(|offer| &offer.order).zip(&proposal.plan.sets)
}

/// The wiring names the framework's build, so that must be in place before it.
fn comes_first(repair: &Repair) -> bool {
    repair.replaces_a_framework() && repair.failure().is_none()
}

fn action(environment: Option<&Environment>, set: Option<&SetPlan>) -> Action {
    match (environment.map(|found| shown(&found.root)), set) {
        (Some(environment), Some(_)) => Action::Fix { environment },
        (Some(environment), None) => Action::Repair { environment },
        (None, _) => Action::Install {
            set: set.and_then(|plan| plan.set.as_deref()).map(shown).unwrap_or_default(),
        },
    }
}
