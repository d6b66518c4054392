//! From a choice to a plan, and on to carrying it out and checking it.

use std::path::Path;

use super::command::{Choice, Page};
use super::wizard::Wizard;
use super::work::Work;
use crate::catalog::Component;
use crate::diagnose::Finding;
use crate::error::{Error, Result};
use crate::fetch::Wanted;
use crate::files;
use crate::install::store;
use crate::job::{Accepted, Destination, Order, Room};
use crate::machine::Environment;
use crate::os::Os;
use crate::plan::{Grid, Matching, MendKind, Need, Plan};
use crate::settings::{Purpose, Unfinished};

/// The Match screen's subject.
pub struct Proposal {
    pub order: Order,
    /// The framework's optional components, those that were unticked too.
    pub extras: Vec<Component>,
    pub matching: Matching,
    pub grid: Grid,
    /// Where cudafit is offline: the files to get by hand.
    pub wanted: Vec<Wanted>,
    pub selected: usize,
    pub plan: Option<(Plan, Room)>,
    /// What stands in the way that the person can change here.
    pub problem: Option<Error>,
}

impl Wizard {
    pub fn need_of(&self, choice: &Choice) -> Option<Result<Need, Finding>> {
        let catalog = &self.job.catalog;
        match choice {
            Choice::Environment(index) => {
                let machine = self.machine.as_ref()?;
                let mut needs = self.job.needs(machine, machine.environments.get(*index)?);
                needs.sort_by_key(|(need, lacks)| {
                    !lacks
                        || need
                            .iter()
                            .flat_map(|need| &need.members)
                            .any(|member| self.served.contains(&member.module))
                });
                needs.into_iter().next().map(|(need, _)| need)
            }
            Choice::Framework(requirement) => Need::of_requirement_on(
                catalog,
                Os::HOST,
                &self.machine.as_ref()?.driver,
                requirement,
            )
            .ok(),
            Choice::Cuda(release) => {
                let cudnn =
                    catalog.newest_cudnn(Os::HOST, release).map(|version| version.shortened(1));
                let mut need = Need::of_release(catalog, Os::HOST, release, cudnn.as_ref()).ok()?;
                need.extras.push(Component::Nvcc);
                Some(Ok(need))
            }
        }
    }

    pub(super) fn propose(&mut self, selected: usize) {
        let Some((machine, choice)) = self.machine.as_ref().zip(self.choice.as_ref()) else {
            return;
        };
        let environment = self.environment().cloned();
        let destination = Destination::Store(files::typed(Path::new(&self.fields.store)));
        let propose = |mut need: Need| {
            let extras = need.extras.clone();
            need.extras.retain(|extra| !self.unticked.contains(extra));
            let (job, order) = (&self.job, Order { need, environment, destination });
            let matching = job.matching(machine, &order, &self.stock.supply);
            let plan = matching
                .combinations
                .get(selected)
                .map(|combination| job.plan(&order, combination));
            let plan = plan.map(|plan| (plan.clone(), job.room(&order, &plan)));
            let problem = match &plan {
                Some((Plan { set: Some(set), .. }, room)) => {
                    store::ensure_usable(set).and(room.ensure()).err()
                }
                Some(_) => None,
                None => job.shortage(machine, &order, &self.stock),
            };
            let grid = Grid::new(&job.catalog, &machine.driver, &order.need);
            let is_short = problem.as_ref().is_some_and(Error::is_want_of_files);
            let wanted =
                if is_short { job.wanted(machine, &order, &self.stock, None) } else { Vec::new() };
            Proposal { order, extras, matching, grid, wanted, selected, plan, problem }
        };
        self.proposal = self.need_of(choice).map(|need| need.map(propose));
    }

    pub(super) fn start_work(&mut self) {
        let Some((proposal, machine)) = self.proposed().zip(self.machine.clone()) else { return };
        let Some(combination) = proposal.matching.combinations.get(proposal.selected).cloned()
        else {
            return;
        };
        let (order, stock) = (proposal.order.clone(), self.stock.clone());
        let purpose = match self.choice.clone() {
            Some(Choice::Framework(requirement)) => Some(Purpose::Framework(requirement)),
            Some(Choice::Cuda(release)) => Some(Purpose::Cuda(release)),
            _ => self.environment().map(|found| Purpose::Environment(found.location().to_owned())),
        };
        let unfinished = purpose.map(|purpose| Unfinished {
            purpose,
            cuda: combination.cuda.clone(),
            store: files::typed(Path::new(&self.fields.store)),
            archives: self.job.sources.folders.clone(),
        });
        // The work itself will say so if the home cannot be written.
        let _ = self.save(|settings| settings.unfinished.clone_from(&unfinished));
        self.tasks.install = self.start(move |job, progress| {
            let accepted = Accepted {
                machine: &machine,
                order: &order,
                stock: &stock,
                combination: &combination,
            };
            job.install(accepted, progress, |_| Ok(())).map(|(_, entry)| entry)
        });
        (self.work, self.page) = (Work::default(), Page::Download);
    }

    pub(super) fn work_failed(&mut self, error: Error) {
        if let Some((proposal, machine)) =
            self.proposed().zip(self.machine.as_ref()).filter(|_| error.is_want_of_files())
        {
            let release = proposal.plan.as_ref().map(|(plan, _)| &plan.combination.cuda);
            self.work.wanted = self.job.wanted(machine, &proposal.order, &self.stock, release);
        }
        self.work.error = Some(error);
    }

    pub(super) fn forget_unfinished(&mut self) {
        let _ = self.save(|settings| settings.unfinished = None);
    }

    pub(super) fn resume(&mut self) -> Result<()> {
        let Some(unfinished) = self.settings.saved.unfinished.clone() else { return Ok(()) };
        self.choice = match unfinished.purpose {
            Purpose::Environment(path) => {
                self.remember(Environment::open(&path)?).map(Choice::Environment)
            }
            Purpose::Framework(requirement) => Some(Choice::Framework(requirement)),
            Purpose::Cuda(release) => Some(Choice::Cuda(release)),
        };
        self.fields.store = crate::error::shown(&unfinished.store);
        self.job.sources.folders =
            unfinished.archives.into_iter().filter(|folder| folder.exists()).collect();
        (self.repairing, self.resuming) = (false, Some(unfinished.cuda));
        self.apply(super::command::Command::Go(Page::Match));
        Ok(())
    }

    /// The person has accepted this release before. Any other plan waits for a new yes.
    pub(super) fn start_resumed(&mut self) {
        let Some(release) = self.resuming.take().filter(|_| self.page == Page::Match) else {
            return;
        };
        let mut combinations =
            self.proposed().into_iter().flat_map(|proposal| &proposal.matching.combinations);
        if let Some(index) = combinations.position(|combination| combination.cuda == release) {
            self.propose(index);
            if self.proposed().is_some_and(|proposal| proposal.problem.is_none()) {
                self.start_work();
            }
        }
    }

    pub(super) fn start_check(&mut self) {
        let (environment, plan) = (self.environment().cloned(), self.work.plan.clone());
        self.tasks.check = self.start(move |job, progress| {
            job.check_afresh(environment.as_ref(), plan.as_ref(), progress)
        });
        (self.work.stages, self.work.report, self.work.error) = (Vec::new(), None, None);
        self.page = Page::Check;
    }

    /// A repair looks again for what is left. So does a set-up that has more than libraries to mend.
    pub(super) fn after_install(&mut self) {
        let subject = self.machine.as_ref().zip(self.environment());
        let repair = subject
            .map(|(machine, environment)| self.job.repair(machine, environment))
            .unwrap_or_default();
        let members = self.work.plan.iter().flat_map(|plan| &plan.need.members);
        self.served.extend(members.map(|member| member.module.clone()));
        let others_wait =
            repair.diagnosis.pending.iter().any(|module| !self.served.contains(module));
        if self.repairing
            || others_wait
            || repair
                .mends
                .iter()
                .any(|mend| !mend.is_optional() && mend.kind != MendKind::Libraries)
        {
            // Wiring a second time would change nothing.
            self.repair.skipped.extend((!others_wait).then_some(MendKind::Libraries));
            (self.page, self.repairing) = (Page::Repair, true);
            self.change(self.environment().map(|found| found.location().to_owned()), |_, _| {
                Ok(None)
            });
        } else {
            self.start_check();
        }
    }
}
