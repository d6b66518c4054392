//! The libraries for one need: which combinations there are, and the plan for one of them.

use std::path::{Path, PathBuf};

use super::Engine;
use super::plan::Plan;
use crate::base::error::{Error, shown};
use crate::base::version::Version;
use crate::home::folder::Home;
use crate::machine::environment::Environment;
use crate::machine::snapshot::Machine;
use crate::matching::combination::{Combination, Supply};
use crate::matching::need::Need;
use crate::matching::planner::{Matching, Planner};
use crate::matching::set_plan::SetPlan;
use crate::net::{Locator, SourceError};
use crate::net::{Network, Wanted};
use crate::store;
use crate::store::place;

/// What the person wants, and where.
#[derive(Clone, Debug)]
pub struct SetOrder {
    pub need: Need,
    pub environment: Option<Environment>,
    pub destination: Destination,
}

#[derive(Clone, Debug)]
pub enum Destination {
    /// A folder in which the set gets a folder of its own.
    Store(PathBuf),
    Exactly(PathBuf),
    /// No set is made: the archives go into this folder, for another machine.
    Bundle(PathBuf),
}

/// An order, with all that its combinations follow from.
#[derive(Clone, Copy)]
pub(super) struct Supplier<'a> {
    pub engine: &'a Engine,
    pub plan: &'a Plan,
    pub order: &'a SetOrder,
}

impl SetOrder {
    /// A folder for temporary files, where Windows' own has a name that is not ASCII.
    pub fn plain_temp(&self, machine: &Machine, home: &Home) -> Option<PathBuf> {
        if !cfg!(windows) || self.need.brings_own || machine.variables.get("TEMP")?.is_ascii() {
            return None;
        }
        let wired = self.environment.as_ref().and_then(|found| found.wiring.as_ref()?.temp.clone());
        let store = match &self.destination {
            Destination::Store(store) => store.clone(),
            Destination::Exactly(_) | Destination::Bundle(_) => home.default_store(),
        };
        Some(wired.unwrap_or_else(|| store.join("temp"))).filter(|folder| shown(folder).is_ascii())
    }
}

impl Supplier<'_> {
    pub fn network(&self) -> Network {
        self.engine.sources.network_of(self.order.environment.as_ref().map(|found| &*found.root))
    }

    /// A set without an environment must stand alone, so it builds on nothing that is here.
    pub fn matching(&self, supply: &Supply) -> Matching {
        let (Self { engine, plan: Plan { machine, .. }, order }, catalog) =
            (*self, &self.engine.catalog);
        let near_sources = Locator::new(catalog, &self.network(), None).near_sources();
        let is_for_bundle = matches!(order.destination, Destination::Bundle(_));
        let mut supply = Supply { near_sources, is_for_bundle, ..supply.clone() };
        for archive in &catalog.archives {
            if supply.may_trim(archive, &order.need) {
                supply.accept_trimmed(archive);
            }
        }
        let from = |supply: &Supply| {
            let groups = order.environment.iter().flat_map(|found| machine.groups_for(Some(found)));
            Planner::new(catalog, &order.need, &machine.driver, supply, groups).matching()
        };
        // Whoever brings a bundle has no network to speak of, so it is not tried for the sake of an extra.
        if !is_for_bundle && engine.sources.bundles().next().is_some() {
            let offline = from(&Supply { offline: true, ..supply.clone() });
            let suffices =
                |best: &Combination| best.lacks.iter().all(|part| order.need.extras.contains(part));
            if offline.combinations.first().is_some_and(suffices) {
                return offline;
            }
        }
        from(&supply)
    }

    /// Why there is no combination, where the supply is the reason and not the machine.
    pub fn shortage(&self, supply: &Supply) -> Option<Error> {
        if !supply.offline {
            return None;
        }
        let possible = nearest(self.matching(&Supply { offline: false, ..supply.clone() }), None)?;
        let files = possible.downloads().map(|archive| archive.file_name().to_owned()).collect();
        Some(
            self.plan
                .stock
                .damaged
                .first()
                .cloned()
                .unwrap_or(SourceError::Offline { files }.into()),
        )
    }

    /// What is still to be got, by a browser or a download manager, after every source has failed.
    pub fn wanted(&self, release: Option<&Version>) -> Vec<Wanted> {
        let supply =
            Supply { at_hand: self.plan.stock.supply.at_hand.clone(), ..Supply::default() };
        let (combination, network) = (nearest(self.matching(&supply), release), self.network());
        let locator = Locator::new(&self.engine.catalog, &network, None);
        combination
            .iter()
            .flat_map(Combination::downloads)
            .map(|archive| locator.wanted(archive))
            .collect()
    }

    pub fn set_plan(&self, combination: &Combination) -> SetPlan {
        let (order, existing) = (self.order, self.same_set(combination));
        let mut combination = combination.clone();
        if existing.is_some() {
            combination.takes.clear();
        }
        let set = match &order.destination {
            _ if !combination.makes_a_set() => None,
            Destination::Store(folder) => Some(place::place_for(folder, &combination)),
            Destination::Exactly(folder) => Some(folder.clone()),
            Destination::Bundle(_) => None,
        };
        let need = order.need.of_combination(&self.engine.catalog, &combination);
        let environment = order.environment.as_ref().map(|found| found.root.clone());
        SetPlan { need, set, existing, environment, combination }
    }

    fn same_set(&self, combination: &Combination) -> Option<PathBuf> {
        let SetOrder { need, environment: None, destination } = self.order else { return None };
        let in_place = |path: &Path| match destination {
            Destination::Store(folder) => path.parent() == Some(folder),
            Destination::Exactly(folder) => path == folder,
            Destination::Bundle(_) => false,
        };
        let sets = store::installed(&self.engine.home).into_iter();
        sets.filter(|set| in_place(&set.path))
            .find(|set| need.is_met_by(set, combination) && set.altered_files().is_empty())
            .map(|set| set.path)
    }
}

/// The same release again if it is still possible, else the best that is.
pub fn nearest(matching: Matching, release: Option<&Version>) -> Option<Combination> {
    let same =
        matching.combinations.iter().position(|combination| Some(&combination.cuda) == release);
    matching.combinations.into_iter().nth(same.unwrap_or(0))
}
