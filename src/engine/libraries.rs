//! The sets of a plan: for each need, the combinations that are possible and the one that is picked.

use super::Engine;
use super::order::Supplier;
use super::order::{Destination, SetOrder};
use super::plan::Plan;
use super::request::{Options, Request};
use super::space::Room;
use crate::base::error::Error;
use crate::catalog::archive::Archive;
use crate::catalog::component::Component;
use crate::diagnose::{Diagnosis, needs_in_order};
use crate::finding::Finding;
use crate::machine::environment::Environment;
use crate::machine::snapshot::Machine;
use crate::matching::need::Need;
use crate::matching::planner::Matching;
use crate::matching::set_plan::SetPlan;
use crate::net::Wanted;
use crate::repair::kind::Topic;
use crate::store::place;
use crate::store::recognise::Stock;

/// The libraries for one need.
#[derive(Clone, Debug)]
pub struct Offer {
    pub order: SetOrder,
    /// The need's optional components, those that are left out too.
    pub extras: Vec<Component>,
    pub matching: Matching,
    /// `None` where no combination is possible.
    pub picked: Option<(SetPlan, Room)>,
}

#[derive(Default)]
pub(super) struct Libraries {
    pub offers: Vec<Offer>,
    pub obstacles: Vec<Finding>,
    pub problem: Option<Error>,
    pub wanted: Vec<Wanted>,
}

/// What libraries are chosen by.
#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub machine: &'a Machine,
    pub request: &'a Request,
    pub stock: &'a Stock,
    /// Sets that the person has accepted. Their releases are picked again where they can be.
    pub accepted: &'a [SetPlan],
}

impl Offer {
    pub fn set(&self) -> Option<&SetPlan> {
        self.picked.as_ref().map(|(set, _)| set)
    }
}

impl Libraries {
    pub fn sets(&self) -> impl Iterator<Item = &SetPlan> {
        self.offers.iter().filter_map(Offer::set)
    }
}

impl<'a> Setting<'a> {
    pub fn of(Plan { machine, request, stock, sets, .. }: &'a Plan) -> Self {
        Self { machine, request, stock, accepted: sets }
    }
}

impl Engine {
    /// For the first framework, and for each further one that lacks libraries and cannot share them.
    pub(super) fn libraries_of(
        &self,
        setting: &Setting,
        environment: &Environment,
        diagnosis: &Diagnosis,
    ) -> Libraries {
        let mut needs =
            needs_in_order(&self.catalog, setting.machine, environment, diagnosis).into_iter();
        let Some((first, _)) = needs.next() else { return Libraries::default() };
        let further = needs.filter(|(_, lacks)| *lacks).flat_map(|(need, _)| need);
        let needs = first.map(|first| [first].into_iter().chain(further).collect());
        self.libraries(setting, Some(environment), needs)
    }

    pub(super) fn libraries(
        &self,
        setting: &Setting,
        environment: Option<&Environment>,
        needs: Result<Vec<Need>, Finding>,
    ) -> Libraries {
        let (Setting { machine, request, stock, .. }, mut all) = (*setting, Libraries::default());
        let needs = match needs {
            Ok(needs) => needs,
            Err(finding) => return Libraries { obstacles: vec![finding], ..all },
        };
        let of_further =
            Options { release: None, pick: 0, folder: None, ..request.options.clone() };
        for (index, need) in needs.into_iter().enumerate() {
            let options = if index == 0 { &request.options } else { &of_further };
            let offer = self.offer(setting, environment, need, options);
            let supplier = Supplier { engine: self, machine, stock, order: &offer.order };
            let problem = match offer.set() {
                Some(plan) => plan.set.as_deref().and_then(|set| place::ensure_usable(set).err()),
                None => supplier.shortage(&stock.supply),
            };
            if problem.as_ref().is_some_and(Error::is_want_of_files) {
                all.wanted.extend(supplier.wanted(options.release.as_ref()));
            }
            if index == 0 && problem.is_none() {
                all.obstacles.clone_from(&offer.matching.obstacles);
            }
            all.problem = all.problem.or(problem);
            all.offers.push(offer);
            if all.sets().next().is_none() {
                break;
            }
        }
        all
    }

    /// `None` also where the catalogue has no nvcc of the framework's CUDA.
    pub(super) fn toolkit(&self, plan: &Plan) -> Option<Offer> {
        if !plan.sources().any(|source| source.compiles) {
            return None;
        }
        let (cuda, os) = (plan.project.as_ref()?.spec.cuda()?, plan.machine.os);
        let has_nvcc = |archive: &Archive| {
            archive.os == os
                && archive.provides.contains(&Component::Nvcc)
                && archive.cuda.as_ref().is_some_and(|own| own.belongs_to(cuda))
        };
        // PyTorch's helper takes any nvcc of its own family.
        let has_its_own = self.catalog.archives.iter().any(has_nvcc);
        let cuda = if has_its_own { cuda.clone() } else { cuda.shortened(1) };
        let mut need = Need::of_release(&self.catalog, os, &cuda, None).ok()?;
        need.extras.push(Component::Nvcc);
        let store = plan.request.options.store.clone();
        let options = Options { left_out: Vec::new(), store, ..Options::default() };
        let offer =
            self.offer(&Setting { accepted: &[], ..Setting::of(plan) }, None, need, &options);
        let brings_nvcc = |set: &SetPlan| !set.combination.lacks.contains(&Component::Nvcc);
        offer.set().is_some_and(brings_nvcc).then_some(offer)
    }

    fn offer(
        &self,
        &Setting { machine, request, stock, accepted }: &Setting,
        environment: Option<&Environment>,
        mut need: Need,
        options: &Options,
    ) -> Offer {
        let extras = need.extras.clone();
        need.extras.retain(|extra| !options.left_out.contains(extra));
        let destination = match (request.bundle(), &options.folder, &options.store) {
            (Some(folder), ..) => Destination::Bundle(folder.to_owned()),
            (None, Some(folder), _) => Destination::Exactly(folder.clone()),
            (None, None, Some(store)) => Destination::Store(store.clone()),
            (None, None, None) => Destination::Store(self.home.default_store()),
        };
        // Other programs would use these libraries too, and may train.
        let is_for_others = options.wants(Topic::Merge) || options.wants(Topic::AllPrograms);
        need.only_infers &= !is_for_others;
        let order = SetOrder { need, environment: environment.cloned(), destination };
        let supplier = Supplier { engine: self, machine, stock, order: &order };
        let mut matching = supplier.matching(&stock.supply);
        if let Some(release) = &options.release {
            matching.narrow(&release.shortened(2));
        }
        let all = &matching.combinations;
        let as_accepted =
            all.iter().find(|one| accepted.iter().any(|set| set.is_like(&supplier.set_plan(one))));
        let picked = as_accepted.or(all.get(options.pick)).or(all.first()).map(|combination| {
            let plan = supplier.set_plan(combination);
            let room = supplier.room(&plan);
            (plan, room)
        });
        Offer { order, extras, matching, picked }
    }
}
