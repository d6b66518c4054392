//! The whole job, in the pieces that both views call: look, match, gather, install, check.

mod bundle;
mod gather;
mod repair;
mod sources;
mod space;
mod uninstall;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

pub use bundle::{Bundled, Recipient};
pub use gather::Accepted;
pub use repair::Repair;
pub use sources::Sources;
pub use space::Room;

use crate::catalog::{Archive, Catalog};
use crate::check::{Check, Report, Subject};
use crate::diagnose::Finding;
use crate::error::{At, Error, Result, shown};
use crate::fetch::{self, Cache, Locator};
use crate::home::Home;
use crate::install::journal::{Action, Entry, Journal, Transaction};
use crate::install::{self, store};
use crate::machine::{Environment, Machine, Scope, StandIn};
use crate::os::Os;
use crate::plan::{Combination, Matching, Need, Plan, Planner, Supply};
use crate::progress::{Event, Progress};
use crate::version::Version;

/// What stays the same throughout a run.
#[derive(Clone)]
pub struct Job {
    pub home: Home,
    pub catalog: Arc<Catalog>,
    /// Our own exe, for child processes.
    pub program: PathBuf,
    pub stand_in: StandIn,
    pub sources: Sources,
    pub time_limit: Option<Duration>,
}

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

/// The archives that can be had, before any server has been asked.
#[derive(Clone, Debug, Default)]
pub struct Stock {
    pub supply: Supply,
    /// Files of the person's own that are not what their names say.
    pub damaged: Vec<Error>,
    /// cuDNN archives of their own that the catalogue does not know.
    pub unknown: Vec<(Archive, PathBuf)>,
}

impl Order {
    /// A folder for temporary files, where Windows' own has a name that is not ASCII.
    fn plain_temp(&self, home: &Home) -> Option<PathBuf> {
        let is_plain = |path: &Path| shown(path).is_ascii();
        let wired = self
            .environment
            .as_ref()
            .and_then(|environment| environment.wiring.as_ref()?.temp.clone());
        let store = match &self.destination {
            Destination::Store(store) => store.clone(),
            Destination::Exactly(_) | Destination::Bundle(_) => home.default_store(),
        };
        let own =
            crate::machine::variable("TEMP").filter(|_| cfg!(windows) && !self.need.brings_own)?;
        Some(wired.unwrap_or_else(|| store.join("temp")))
            .filter(|folder| is_plain(folder) && !own.is_ascii())
    }
}

impl Job {
    pub fn new(home: Home) -> Result<Self> {
        Ok(Self {
            home,
            catalog: Arc::new(Catalog::built_in()?),
            program: std::env::current_exe().at(Path::new("cudafit"))?,
            stand_in: StandIn::default(),
            sources: Sources::default(),
            time_limit: None,
        })
    }

    pub fn look(&self, scope: Scope, progress: &Progress) -> Result<Machine> {
        let machine =
            Machine::look(&self.home, &self.program, scope, &self.stand_in, &progress.control)?;
        progress.control.checkpoint().map(|()| machine)
    }

    pub fn journal(&self, progress: &Progress) -> Result<Journal> {
        Journal::open(&self.home, &self.program, progress)
    }

    pub fn stock(&self, progress: &Progress) -> Result<Stock> {
        self.stock_for(Os::HOST, progress)
    }

    fn stock_for(&self, os: Os, progress: &Progress) -> Result<Stock> {
        let supply = Supply {
            at_hand: Cache { folder: self.home.cache() }.contents(),
            near_sources: Locator::new(&self.catalog, &self.sources.network, None).near_sources(),
            offline: self.sources.offline,
            ..Supply::default()
        };
        let mut stock = Stock { supply, ..Stock::default() };
        for folder in self.sources.folders.iter().chain(&self.sources.bundle) {
            let recognised = fetch::recognise(&self.catalog, os, folder, progress)?;
            stock.supply.at_hand.extend(recognised.files);
            stock.damaged.extend(recognised.damaged);
            stock.unknown.extend(recognised.unknown);
        }
        Ok(stock)
    }

    /// Takes the person's word for their own archives.
    pub fn trust(&mut self, stock: &mut Stock) {
        for (archive, path) in stock.unknown.drain(..) {
            stock.supply.at_hand.insert(archive.sha256.clone(), path);
            Arc::make_mut(&mut self.catalog).archives.insert(0, archive);
        }
    }

    /// A set without an environment must stand alone, so it builds on nothing that is here.
    pub fn matching(&self, machine: &Machine, order: &Order, supply: &Supply) -> Matching {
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
    pub fn shortage(&self, machine: &Machine, order: &Order, stock: &Stock) -> Option<Error> {
        if !stock.supply.offline {
            return None;
        }
        let online = Supply { offline: false, ..stock.supply.clone() };
        let possible = self.matching(machine, order, &online).combinations.into_iter().next()?;
        let files = possible.downloads().map(|archive| archive.file_name().to_owned()).collect();
        Some(stock.damaged.first().cloned().unwrap_or(Error::Offline { files }))
    }

    /// The recommended combination, or why the machine allows none. A shortage is an error.
    pub fn best(
        &self,
        machine: &Machine,
        order: &Order,
        stock: &Stock,
    ) -> Result<Result<Combination, Vec<Finding>>> {
        let Matching { combinations, obstacles, .. } = self.matching(machine, order, &stock.supply);
        match combinations.into_iter().next() {
            Some(best) => Ok(Ok(best)),
            None => self.shortage(machine, order, stock).map_or(Ok(Err(obstacles)), Err),
        }
    }

    pub fn plan(&self, order: &Order, combination: &Combination) -> Plan {
        let existing = self.same_set(order, combination);
        let set = match &order.destination {
            Destination::Store(folder) => Some(store::place_for(folder, combination)),
            Destination::Exactly(folder) => Some(folder.clone()),
            Destination::Bundle(_) => None,
        };
        let mut combination = combination.clone();
        if existing.is_some() {
            combination.takes.clear();
        }
        Plan {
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
            .find(|set| set.holds(&order.need, combination))
            .map(|set| set.path)
    }

    /// Fetches, unpacks and wires, all or nothing, and then does `more` as part of the same entry.
    /// Returns the plan that the sources could supply, and no entry if all was in place already.
    pub fn install(
        &self,
        accepted: Accepted,
        progress: &Progress,
        more: impl FnOnce(&mut Transaction) -> Result<()>,
    ) -> Result<(Plan, Option<Entry>)> {
        let (order, journal) = (accepted.order, self.journal(progress)?);
        let mut plan = self.plan(order, accepted.combination);
        let entry = journal.transact(action(&plan), progress, |transaction| {
            plan = self.install_within(transaction, accepted, progress)?;
            more(transaction)
        })?;
        // The work is done by now, and this is not worth failing it for.
        if let Destination::Store(store) = &order.destination
            && store.is_dir()
            && *store != self.home.usual_store()
        {
            let _ = self.home.update_settings(|settings| settings.store = Some(store.clone()));
        }
        progress.send(Event::Applied);
        Ok((plan, entry))
    }

    /// Fetches, unpacks and wires one set, as part of a larger entry.
    pub fn install_within(
        &self,
        transaction: &mut Transaction,
        accepted: Accepted,
        progress: &Progress,
    ) -> Result<Plan> {
        let Accepted { machine, order, .. } = accepted;
        let python = order
            .environment
            .iter()
            .chain(&machine.environments)
            .find_map(|e| e.interpreter.clone());
        let (plan, spill) = self.gather(accepted, python, progress, |plan, arrivals| {
            transaction.rename(action(plan));
            let Some(set) = &plan.set else { return Ok(()) };
            transaction.attempt(|attempt| {
                store::create(attempt, &self.catalog, plan, set, arrivals, progress)
            })
        })?;
        progress.control.checkpoint()?;
        if let Some(environment) = &order.environment {
            progress.send(Event::Wiring { path: shown(&environment.root) });
            install::wire(
                transaction,
                &self.catalog,
                &plan,
                environment,
                order.plain_temp(&self.home),
            )?;
        }
        // Not worth failing the work for.
        let _ = spill.map(|folder| Cache { folder }.empty());
        Ok(plan)
    }

    /// Checks an environment, or else a plan's set, on a new snapshot.
    pub fn check_afresh(
        &self,
        environment: Option<&Environment>,
        plan: Option<&Plan>,
        progress: &Progress,
    ) -> Result<(Machine, Report)> {
        let set = plan.and_then(|plan| {
            plan.set.iter().chain(&plan.existing).find_map(|path| store::open(path))
        });
        let machine = self.look(
            environment.map_or(Scope::NoPython, |found| Scope::Only(found.location())),
            progress,
        )?;
        let subject = machine
            .environments
            .first()
            .map(Subject::Environment)
            .or(set.as_ref().map(Subject::Set));
        let report = self.check(&machine, subject.unwrap_or(Subject::DriverAlone), progress)?;
        Ok((machine, report))
    }

    pub fn check(
        &self,
        machine: &Machine,
        subject: Subject,
        progress: &Progress,
    ) -> Result<Report> {
        let (catalog, program) = (&*self.catalog, self.program.as_path());
        Check { catalog, machine, subject, program, time_limit: self.time_limit, progress }.run()
    }
}

fn action(plan: &Plan) -> Action {
    match (&plan.environment, &plan.set) {
        (Some(root), _) => Action::Fix { environment: shown(root) },
        (None, set) => Action::Install { set: set.as_deref().map(shown).unwrap_or_default() },
    }
}

/// The same release again if it is still possible, else the best that is.
fn nearest(matching: Matching, release: Option<&Version>) -> Option<Combination> {
    let same =
        matching.combinations.iter().position(|combination| Some(&combination.cuda) == release);
    matching.combinations.into_iter().nth(same.unwrap_or(0))
}
