//! The libraries for one need: which combinations there are, and the plan for one of them.

use std::path::{Path, PathBuf};

use super::Engine;
use super::stock::Stock;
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
use crate::store;
use crate::store::place;

/// What the person wants, and where.
#[derive(Clone, Debug)]
pub struct Order {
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

impl Order {
    pub fn root(&self) -> Option<&Path> {
        self.environment.as_ref().map(|found| found.root.as_path())
    }

    /// A folder for temporary files, where Windows' own has a name that is not ASCII.
    pub fn plain_temp(&self, home: &Home) -> Option<PathBuf> {
        let is_plain = |path: &Path| shown(path).is_ascii();
        let wired = self
            .environment
            .as_ref()
            .and_then(|environment| environment.wiring.as_ref()?.temp.clone());
        let store = match &self.destination {
            Destination::Store(store) => store.clone(),
            Destination::Exactly(_) | Destination::Bundle(_) => home.default_store(),
        };
        let own = crate::base::variables::variable("TEMP")
            .filter(|_| cfg!(windows) && !self.need.brings_own)?;
        Some(wired.unwrap_or_else(|| store.join("temp")))
            .filter(|folder| is_plain(folder) && !own.is_ascii())
    }
}

impl Engine {
    /// A set without an environment must stand alone, so it builds on nothing that is here.
    pub(super) fn matching(&self, machine: &Machine, order: &Order, supply: &Supply) -> Matching {
        let network = self.sources.network_of(order.root());
        let near_sources = Locator::new(&self.catalog, &network, None).near_sources();
        let mut supply = Supply { near_sources, ..supply.clone() };
        if order.need.only_infers && !matches!(order.destination, Destination::Bundle(_)) {
            supply.accept_trimmed(&self.catalog.archives);
        }
        let supply = &supply;
        let from = |supply: &Supply| {
            let groups = order
                .environment
                .iter()
                .flat_map(|environment| machine.groups_for(Some(environment)));
            Planner::new(&self.catalog, &order.need, &machine.driver, supply, groups).matching()
        };
        // Whoever brings a bundle has no network to speak of, so it is not tried for the sake of an extra.
        let bundled = self
            .sources
            .bundles()
            .next()
            .filter(|_| !matches!(order.destination, Destination::Bundle(_)));
        let offline = bundled.map(|_| from(&Supply { offline: true, ..supply.clone() }));
        let suffices = |matching: &Matching| {
            matching
                .combinations
                .first()
                .is_some_and(|best| best.lacks.iter().all(|part| order.need.extras.contains(part)))
        };
        offline.filter(suffices).unwrap_or_else(|| from(supply))
    }

    /// Why there is no combination, where the stock is the reason and not the machine.
    pub(super) fn shortage(
        &self,
        machine: &Machine,
        order: &Order,
        stock: &Stock,
    ) -> Option<Error> {
        if !stock.supply.offline {
            return None;
        }
        let online = Supply { offline: false, ..stock.supply.clone() };
        let possible = self.matching(machine, order, &online).combinations.into_iter().next()?;
        let files = possible.downloads().map(|archive| archive.file_name().to_owned()).collect();
        Some(stock.damaged.first().cloned().unwrap_or(Error::from(SourceError::Offline { files })))
    }

    pub(super) fn set_plan(&self, order: &Order, combination: &Combination) -> SetPlan {
        let existing = self.same_set(order, combination);
        let set = match &order.destination {
            Destination::Store(folder) => Some(place::place_for(folder, combination)),
            Destination::Exactly(folder) => Some(folder.clone()),
            Destination::Bundle(_) => None,
        };
        let mut combination = combination.clone();
        if existing.is_some() {
            combination.takes.clear();
        }
        SetPlan {
            need: order.need.of_combination(&self.catalog, &combination),
            set: set.filter(|_| combination.makes_a_set()),
            existing,
            environment: order.environment.as_ref().map(|environment| environment.root.clone()),
            combination,
        }
    }

    fn same_set(&self, order: &Order, combination: &Combination) -> Option<PathBuf> {
        if order.environment.is_some() {
            return None;
        }
        let in_place = |path: &Path| match &order.destination {
            Destination::Store(folder) => path.parent() == Some(folder),
            Destination::Exactly(folder) => path == folder,
            Destination::Bundle(_) => false,
        };
        let sets = store::installed(&self.home).into_iter();
        sets.filter(|set| in_place(&set.path))
            .find(|set| order.need.is_met_by(set, combination) && set.altered_files().is_empty())
            .map(|set| set.path)
    }
}

/// The same release again if it is still possible, else the best that is.
pub fn nearest(matching: Matching, release: Option<&Version>) -> Option<Combination> {
    let same =
        matching.combinations.iter().position(|combination| Some(&combination.cuda) == release);
    matching.combinations.into_iter().nth(same.unwrap_or(0))
}
