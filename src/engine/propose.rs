//! From what the person wants to the one plan that every view shows.

use std::path::PathBuf;

use super::Engine;
use super::build_step;
use super::error::TaskError;
use super::order::{Destination, Order};
use super::plan::{Plan, SetPlan};
use super::repair::Remedies;
use super::resolve::{Resolved, fill_in, unresolved};
use super::space::Room;
use super::stock::Stock;
use crate::base::error::{Error, Result, shown};
use crate::base::os::Os;
use crate::base::progress::Progress;
use crate::base::version::Version;
use crate::catalog::component::Component;
use crate::cuda::matching::Matching;
use crate::cuda::need::Need;
use crate::cuda::{store, wiring_plan};
use crate::diagnose::finding::Finding;
use crate::diagnose::{Diagnosis, needs_in_order};
use crate::gpu::driver::Driver;
use crate::machine::environment::Environment;
use crate::machine::snapshot::Machine;
use crate::machine::survey::Scope;
use crate::net::Wanted;
use crate::repair::fallback::with_fallback;
use crate::repair::kind::{Repair, RepairKind, Topic};
use crate::repair::planner::repairs_after;

/// What the libraries are for.
#[derive(Clone, Copy)]
pub enum Goal<'a> {
    Environment(&'a Environment),
    /// A requirement, as pip takes it.
    Framework(&'a str),
    Release {
        cuda: &'a Version,
        cudnn: Option<&'a Version>,
    },
}

impl<'a> Goal<'a> {
    pub fn environment(self) -> Option<&'a Environment> {
        match self {
            Self::Environment(found) => Some(found),
            Self::Framework(_) | Self::Release { .. } => None,
        }
    }
}

/// Where the person departs from what is recommended.
#[derive(Clone, Debug)]
pub struct Options {
    /// Keeps to one release or family of CUDA.
    pub release: Option<Version>,
    /// Which of the combinations, the recommended one being 0.
    pub pick: usize,
    /// The folder in which sets stand side by side, if not the usual one.
    pub store: Option<PathBuf>,
    /// The first set's own folder.
    pub folder: Option<PathBuf>,
    /// Optional components to do without.
    pub left_out: Vec<Component>,
    /// Usual steps that are declined, and optional ones that are asked for.
    pub toggled: Vec<Topic>,
    /// Companions that may go, should they have no fitting build.
    pub without: Vec<String>,
    /// What the indexes have said of a framework's build, which the rest of a plan follows from.
    pub builds: Resolved,
}

impl Default for Options {
    fn default() -> Self {
        let left_out = vec![Component::Nvcc];
        Self {
            release: None,
            pick: 0,
            store: None,
            folder: None,
            left_out,
            toggled: Vec::new(),
            without: Vec::new(),
            builds: Resolved::new(),
        }
    }
}

impl Options {
    pub fn wants(&self, topic: Topic) -> bool {
        topic.is_optional() == self.toggled.contains(&topic)
    }

    fn includes(&self, repair: &Repair) -> bool {
        repair.topic().is_some_and(|topic| self.wants(topic))
    }
}

/// The libraries for one need.
#[derive(Clone, Debug)]
pub struct Offer {
    pub order: Order,
    /// The need's optional components, those that are left out too.
    pub extras: Vec<Component>,
    pub matching: Matching,
    /// `None` where no combination is possible.
    pub picked: Option<(SetPlan, Room)>,
}

/// A plan, with all that the person needs in order to judge it.
#[derive(Clone, Debug, Default)]
pub struct Proposal {
    pub plan: Plan,
    /// As it was when the plan was made.
    pub environment: Option<Environment>,
    pub diagnosis: Diagnosis,
    /// The first is the main one. The others are for frameworks that need a set of their own.
    pub offers: Vec<Offer>,
    /// Every step that could be part of the plan.
    pub steps: Vec<Repair>,
    /// Why no library can help on this machine.
    pub obstacles: Vec<Finding>,
    /// What stands in the way, and is in the person's hands: the folder, or files that are not here.
    pub problem: Option<Error>,
    /// For such files, where to get them.
    pub wanted: Vec<Wanted>,
    /// No library can help, and another release of the framework could.
    pub wants_another_framework: bool,
}

impl Proposal {
    /// Whether it mends something, beyond wiring the libraries that are found already.
    pub fn has_repairs(&self, options: &Options) -> bool {
        self.steps.iter().any(|repair| options.includes(repair))
    }

    /// Takes over what the indexes have said. Without its new framework, the rest of a plan is in vain.
    pub fn fill_in(&mut self, resolved: &Resolved) {
        [&mut self.plan.repairs, &mut self.steps]
            .into_iter()
            .for_each(|repairs| fill_in(repairs, resolved));
        let changes_nothing = |repair: &Repair| {
            repair.packages.as_ref().is_some_and(
                |work| matches!(&work.plan, Some(Ok(plan)) if plan.packages.is_empty()),
            )
        };
        self.plan.repairs.retain(|repair| !changes_nothing(repair));
        let replacement = self
            .plan
            .repairs
            .iter()
            .find(|repair| matches!(repair.kind, RepairKind::ReplaceFramework { .. }));
        self.problem = self.problem.take().or(replacement.and_then(Repair::failure).cloned());
    }

    /// By the recommended archives. Another source's may be smaller, so applying decides.
    pub fn lack_of_room(&self) -> Option<Error> {
        let rooms = self.offers.iter().filter_map(|offer| offer.picked.as_ref());
        let mut needed = rooms.filter(|(plan, _)| plan.set.is_some() && !self.plan.sets.is_empty());
        needed.find_map(|(_, room)| room.ensure().err())
    }
}

impl Engine {
    /// Changes nothing, and asks no server. For its packages, [`Engine::resolve`] comes next.
    pub fn propose(
        &self,
        machine: &Machine,
        goal: Goal,
        options: &Options,
        stock: &Stock,
    ) -> Result<Proposal> {
        let (catalog, os) = (&*self.catalog, machine.os);
        let need = match goal {
            Goal::Environment(found) => {
                return Ok(self.propose_repair(machine, found, options, stock));
            }
            Goal::Framework(text) => Need::of_requirement_on(catalog, os, &machine.driver, text)?,
            Goal::Release { cuda, cudnn } => {
                let mut need = Need::of_release(catalog, os, cuda, cudnn)?;
                need.extras.push(Component::Nvcc);
                Ok(need)
            }
        };
        Ok(self.propose_sets(machine, None, need.map(|need| vec![need]), options, stock))
    }

    /// The proposal with its exact packages, for a caller that may wait for the indexes.
    pub fn propose_in_full(
        &self,
        machine: &Machine,
        goal: Goal,
        options: &Options,
        stock: &Stock,
        progress: &Progress,
    ) -> Result<Proposal> {
        let mut proposal = self.propose(machine, goal, options, stock)?;
        let mut orders = unresolved(&proposal.plan.repairs);
        if orders.iter().any(|order| order.build.is_some()) {
            let options =
                Options { builds: self.resolve(machine, &orders, progress)?, ..options.clone() };
            proposal = self.propose(machine, goal, &options, stock)?;
            orders = unresolved(&proposal.plan.repairs);
        }
        if proposal.problem.is_none() {
            proposal.fill_in(&self.resolve(machine, &orders, progress)?);
        }
        Ok(proposal)
    }

    /// For a framework that is only named: here, or on the machine that `os` and the stand-in describe.
    pub fn propose_named(
        &self,
        requirement: &str,
        os: Os,
        progress: &Progress,
    ) -> Result<Proposal> {
        let mut stock = self.stock_for(os, progress)?;
        // It says what a download would bring, whether or not one is allowed now.
        stock.supply.offline = false;
        let machine = Machine::elsewhere(os, self.driver_for(os, progress)?);
        self.propose(&machine, Goal::Framework(requirement), &Options::default(), &stock)
    }

    /// This machine's, unless another system or another driver is named.
    pub fn driver_for(&self, os: Os, progress: &Progress) -> Result<Driver> {
        match os == Os::HOST {
            true => Ok(self.look(Scope::NoPython, progress)?.driver),
            false => Ok(self.stand_in.describe()),
        }
    }

    fn propose_repair(
        &self,
        machine: &Machine,
        present: &Environment,
        options: &Options,
        stock: &Stock,
    ) -> Proposal {
        let Remedies {
            diagnosis, mut repairs, mut may_move_aside, wants_another_framework, ..
        } = self.remedies(machine, present);
        let (mut leading, future) = self.replacements(&repairs, present, options);
        let environment = future.as_ref().unwrap_or(present);
        let needs = match &future {
            Some(future) => {
                let then = self.remedies(machine, future);
                (repairs, may_move_aside) = (then.repairs, then.may_move_aside);
                needs_in_order(&self.catalog, machine, future, &then.diagnosis)
            }
            None => needs_in_order(&self.catalog, machine, present, &diagnosis),
        };
        leading.extend(repairs.into_iter().filter(|repair| !repair.replaces_a_framework()));
        let (mut repairs, mut needs) = (leading, needs.into_iter());
        let Some((first, _)) = needs.next() else {
            let problem = Some(TaskError::NoFramework { path: shown(&present.root) }.into());
            return Proposal { diagnosis, problem, ..Proposal::default() };
        };
        let further = needs.filter(|(_, lacks)| *lacks).flat_map(|(need, _)| need);
        let needs = first.map(|first| [first].into_iter().chain(further).collect());
        let mut proposal = self.propose_sets(machine, Some(environment), needs, options, stock);

        let rewires = environment.active_wiring().is_none()
            || repairs.iter().any(|repair| repair.kind == RepairKind::Libraries);
        if !proposal.obstacles.is_empty() {
            repairs.retain(|repair| repair.replaces_a_framework() || needs_no_libraries(repair));
        } else if !options.wants(Topic::Libraries) {
            repairs.retain(|repair| may_move_aside || repair.kind != RepairKind::MoveAside);
            (proposal.plan.sets, proposal.problem, proposal.wanted) =
                (Vec::new(), None, Vec::new());
        } else if let Some(set) = proposal.plan.sets.first().filter(|_| rewires) {
            repairs.retain(|repair| !repair.topic().is_some_and(Topic::follows_the_libraries));
            repairs.extend(repairs_after(machine, environment, set));
        }
        if !proposal.plan.sets.is_empty() {
            proposal.problem =
                proposal.problem.or(wiring_plan::ensure_launcher_is_free(environment).err());
        }
        let is_planned = |repair: &&Repair| {
            let is_in_vain = !proposal.obstacles.is_empty() && !needs_no_libraries(repair);
            options.includes(repair) && repair.kind != RepairKind::Libraries && !is_in_vain
        };
        proposal.plan.repairs = repairs.iter().filter(is_planned).cloned().collect();
        Proposal {
            environment: Some(present.clone()),
            diagnosis,
            steps: repairs,
            wants_another_framework,
            ..proposal
        }
    }

    /// The steps that put another build or release in place, and the environment after those that are wished.
    fn replacements(
        &self,
        repairs: &[Repair],
        present: &Environment,
        options: &Options,
    ) -> (Vec<Repair>, Option<Environment>) {
        let (mut steps, mut future) = (Vec::new(), None);
        for repair in repairs.iter().filter(|repair| repair.replaces_a_framework()) {
            let (repair, before) = (
                build_step::as_wished(repair.clone(), &options.without, &options.builds),
                future.as_ref().unwrap_or(present),
            );
            let is_wished = options.includes(&repair);
            let after = if repair.is_of_builds() {
                build_step::after(&repair, before)
            } else {
                with_fallback(&self.catalog, before)
            };
            let constraint = build_step::constraint(&repair, present).filter(|_| is_wished);
            future = after.filter(|_| is_wished).or(future);
            steps.extend([repair].into_iter().chain(constraint));
        }
        (steps, future)
    }

    fn propose_sets(
        &self,
        machine: &Machine,
        environment: Option<&Environment>,
        needs: Result<Vec<Need>, Finding>,
        options: &Options,
        stock: &Stock,
    ) -> Proposal {
        let mut proposal = Proposal::default();
        let needs = match needs {
            Ok(needs) => needs,
            Err(finding) => return Proposal { obstacles: vec![finding], ..proposal },
        };
        let of_further = Options { release: None, pick: 0, folder: None, ..options.clone() };
        for (index, need) in needs.into_iter().enumerate() {
            let options = if index == 0 { options } else { &of_further };
            let offer = self.offer(machine, environment, need, options, stock);
            let problem = match &offer.picked {
                Some((plan, _)) => {
                    plan.set.as_deref().and_then(|set| store::ensure_usable(set).err())
                }
                None => self.shortage(machine, &offer.order, stock),
            };
            if problem.as_ref().is_some_and(Error::is_want_of_files) {
                proposal.wanted.extend(self.wanted(
                    machine,
                    &offer.order,
                    stock,
                    options.release.as_ref(),
                ));
            }
            if index == 0 && problem.is_none() {
                proposal.obstacles.clone_from(&offer.matching.obstacles);
            }
            proposal.problem = proposal.problem.or(problem);
            proposal.plan.sets.extend(offer.picked.iter().map(|(plan, _)| plan.clone()));
            proposal.offers.push(offer);
            if proposal.plan.sets.is_empty() {
                break;
            }
        }
        proposal
    }

    fn offer(
        &self,
        machine: &Machine,
        environment: Option<&Environment>,
        mut need: Need,
        options: &Options,
        stock: &Stock,
    ) -> Offer {
        let extras = need.extras.clone();
        need.extras.retain(|extra| !options.left_out.contains(extra));
        let in_store = || {
            Destination::Store(options.store.clone().unwrap_or_else(|| self.home.default_store()))
        };
        let destination = options.folder.clone().map_or_else(in_store, Destination::Exactly);
        // Other programs would use these libraries too, and may train.
        let is_for_others = options.wants(Topic::Merge) || options.wants(Topic::AllPrograms);
        need.only_infers &= !is_for_others;
        let order = Order { need, environment: environment.cloned(), destination };
        let mut matching = self.matching(machine, &order, &stock.supply);
        if let Some(release) = &options.release {
            matching.narrow(&release.shortened(2));
        }
        let combination = matching.combinations.get(options.pick).or(matching.combinations.first());
        let picked = combination.map(|combination| {
            let plan = self.set_plan(&order, combination);
            let room = self.room(&order, &plan);
            (plan, room)
        });
        Offer { order, extras, matching, picked }
    }
}

/// Worth doing even where no library can give the environment a GPU.
fn needs_no_libraries(repair: &Repair) -> bool {
    repair.changes_the_framework() && repair.failure().is_none()
        || matches!(repair.topic(), Some(Topic::OldWiring | Topic::Constraint))
}
