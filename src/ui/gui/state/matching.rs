//! The engine's proposal for the person's choice, which Repair and Match show.

use std::path::{Path, PathBuf};

use super::toggle;
use crate::base::error::{Error, Result, shown};
use crate::base::files;
use crate::base::version::Version;
use crate::catalog::component::Component;
use crate::engine::plan::Plan;
use crate::engine::propose::{Goal, Options, Proposal};
use crate::engine::resolve::{Resolved, unresolved};
use crate::engine::stock::Stock;
use crate::framework::grid::Grid;
use crate::home::settings::{Purpose, Unfinished};
use crate::repair::kind::{Repair, Topic};
use crate::ui::gui::command::{Choice, Page};
use crate::ui::gui::task::{self, Task};
use crate::ui::gui::wizard::Wizard;

#[derive(Clone, Debug)]
pub enum MatchCommand {
    Pick(usize),
    Extra(Component),
    Step(Topic),
    Trust,
    /// Lets companions go that have no fitting build.
    Without(Vec<String>),
    /// Takes a framework's builds from this address from now on, or with none from their origin.
    BuildsFrom(String),
    AskAgain,
}

#[derive(Default)]
pub struct MatchState {
    pub options: Options,
    pub store: String,
    pub archives: String,
    pub stock: Stock,
    pub stocking: Option<Task<Stock>>,
    /// What the indexes have said of the plan's packages, and the asking.
    pub resolved: Resolved,
    pub resolving: Option<Task<Resolved>>,
    pub proposal: Option<Proposal>,
    pub grid: Option<Grid>,
    /// The release to start with once the stock is known, when unfinished work goes on.
    pub resuming: Option<Version>,
}

impl MatchState {
    fn forget_answers(&mut self) {
        self.resolved.clear();
        self.options.builds.clear();
        // Its answer would be of the sources as they were.
        self.resolving = None;
    }

    /// What the person has to change before the work can start.
    pub fn problem(&self) -> Option<Error> {
        self.proposal
            .as_ref()
            .and_then(|proposal| proposal.problem.clone().or_else(|| proposal.lack_of_room()))
    }
}

impl Wizard {
    pub fn enter_match(&mut self) {
        self.matching.forget_answers();
        self.propose();
        self.take_stock();
    }

    /// For an environment it may ask the index, since that can need more than the catalogue has.
    fn take_stock(&mut self) {
        let both = self.survey.machine.clone().zip(self.survey.environment().cloned());
        self.matching.stocking = self.start(move |engine, progress| match &both {
            Some((machine, found)) => {
                engine.stock_with_index(machine, Goal::Environment(found), None, progress)
            }
            None => engine.stock(progress),
        });
    }

    pub fn propose(&mut self) {
        let (catalog, state) = (&self.engine.catalog, &mut self.matching);
        (state.proposal, state.grid) = (None, None);
        let Some((machine, choice)) = self.survey.machine.as_ref().zip(self.survey.choice.as_ref())
        else {
            return;
        };
        let cudnn;
        let goal = match (choice, self.survey.environment()) {
            (Choice::Framework(requirement), _) => Goal::Framework(requirement),
            (Choice::Cuda(cuda), _) => {
                cudnn = catalog.newest_cudnn(machine.os, cuda).map(|version| version.shortened(1));
                Goal::Release { cuda, cudnn: cudnn.as_ref() }
            }
            (_, Some(environment)) => Goal::Environment(environment),
            (_, None) => return,
        };
        state.options.store = Some(files::typed(Path::new(&state.store)));
        let proposed = self.engine.propose(machine, goal, &state.options, &state.stock);
        let proposal = proposed
            .unwrap_or_else(|error| Proposal { problem: Some(error), ..Proposal::default() });
        state.grid = proposal
            .offers
            .first()
            .map(|offer| Grid::new(catalog, &machine.driver, &offer.order.need));
        state.proposal = Some(proposal);
        self.resolve();
    }

    /// Only for the page that shows the whole plan, since it asks servers.
    fn resolve(&mut self) {
        let state = &mut self.matching;
        let may_ask = |proposal: &&mut Proposal| {
            proposal.problem.is_none() || proposal.plan.repairs.iter().any(Repair::is_of_builds)
        };
        let shown = state
            .proposal
            .as_mut()
            .filter(|proposal| self.route.page == Page::Match && may_ask(proposal));
        let (Some(proposal), Some(machine), None) = (shown, &self.survey.machine, &state.resolving)
        else {
            return;
        };
        let orders = unresolved(&proposal.plan.repairs);
        if orders.is_empty() || orders.iter().eq(state.resolved.iter().map(|(order, _)| order)) {
            return proposal.fill_in(&state.resolved);
        }
        let machine = machine.clone();
        self.matching.resolving = self.start(move |engine, progress| {
            let failed = |error: Error| {
                Ok(orders.iter().map(|order| (order.clone(), Err(error.clone()))).collect())
            };
            engine.resolve(&machine, &orders, progress).or_else(failed)
        });
    }

    pub fn collect_resolved(&mut self) -> Result<()> {
        if let Some(resolved) = task::poll(&mut self.matching.resolving, drop).transpose()? {
            match resolved.iter().any(|(order, _)| order.build.is_some()) {
                true => self.matching.options.builds = resolved,
                false => self.matching.resolved = resolved,
            }
            self.propose();
        }
        Ok(())
    }

    pub fn apply_match(&mut self, command: MatchCommand) {
        let MatchState { options, stock, .. } = &mut self.matching;
        options.pick = 0;
        match command {
            MatchCommand::Pick(index) => options.pick = index,
            MatchCommand::Extra(component) => toggle(&mut options.left_out, component),
            MatchCommand::Step(topic) => toggle(&mut options.toggled, topic),
            MatchCommand::Trust => self.engine.trust(stock),
            MatchCommand::Without(packages) => options.without.extend(packages),
            MatchCommand::BuildsFrom(address) => {
                let setting =
                    self.engine.build_source().map(|source| format!("mirror.{}", source.name));
                self.engine.sources.network.build_index = None;
                // The choice holds for this run even where it cannot be saved.
                let _ = self.engine.set(&setting.unwrap_or_default(), &address);
                self.settings.saved.mirrors = self.engine.home.settings().mirrors;
                self.matching.forget_answers();
            }
            MatchCommand::AskAgain => self.matching.forget_answers(),
        }
        self.propose();
    }

    pub fn use_store(&mut self, folder: &Path) {
        self.matching.store = shown(folder);
        self.propose();
    }

    pub fn use_archives(&mut self, folder: PathBuf) {
        self.matching.archives = shown(&folder);
        self.engine.sources.folders = vec![folder];
        self.matching.forget_answers();
        self.take_stock();
    }

    pub fn collect_stock(&mut self) -> Result<()> {
        let Some(stock) = task::poll(&mut self.matching.stocking, drop) else { return Ok(()) };
        self.matching.stock = stock.inspect_err(|_| self.engine.sources.folders.clear())?;
        self.engine.adopt(&mut self.matching.stock);
        self.matching.options.pick = 0;
        self.propose();
        self.start_resumed();
        Ok(())
    }

    /// Kept until the work has ended, so that the next start can offer to go on with it.
    pub fn note_unfinished(&mut self, plan: &Plan) {
        let purpose = match self.survey.choice.clone() {
            Some(Choice::Framework(requirement)) => Some(Purpose::Framework(requirement)),
            Some(Choice::Cuda(release)) => Some(Purpose::Cuda(release)),
            _ => self
                .survey
                .environment()
                .map(|found| Purpose::Environment(found.location().to_owned())),
        };
        let unfinished = purpose.zip(plan.sets.first()).map(|(purpose, set)| Unfinished {
            purpose,
            cuda: set.combination.cuda.clone(),
            store: files::typed(Path::new(&self.matching.store)),
            archives: self.engine.sources.folders.clone(),
        });
        // The work itself will say so if the home cannot be written.
        let _ = self.save(|settings| settings.unfinished.clone_from(&unfinished));
    }

    pub fn forget_unfinished(&mut self) {
        let _ = self.save(|settings| settings.unfinished = None);
    }

    pub fn resume(&mut self) -> Result<()> {
        let Some(unfinished) = self.settings.saved.unfinished.clone() else { return Ok(()) };
        match unfinished.purpose {
            Purpose::Environment(path) => self.adopt(self.engine.open(&path)?),
            Purpose::Framework(requirement) => self.choose(Some(Choice::Framework(requirement))),
            Purpose::Cuda(release) => self.choose(Some(Choice::Cuda(release))),
        }
        self.matching.store = shown(&unfinished.store);
        self.engine.sources.folders =
            unfinished.archives.into_iter().filter(|folder| folder.exists()).collect();
        (self.route.is_repairing, self.matching.resuming) = (false, Some(unfinished.cuda));
        self.go(Page::Match);
        Ok(())
    }

    /// The person has accepted this release before. A plan with anything else waits for a new yes.
    fn start_resumed(&mut self) {
        let Some(release) =
            self.matching.resuming.take().filter(|_| self.route.page == Page::Match)
        else {
            return;
        };
        let offer = self.matching.proposal.iter().flat_map(|proposal| proposal.offers.first());
        let mut combinations = offer.flat_map(|offer| &offer.matching.combinations);
        let Some(index) = combinations.position(|combination| combination.cuda == release) else {
            return;
        };
        self.apply_match(MatchCommand::Pick(index));
        let is_that_alone =
            |proposal: &Proposal| proposal.plan.sets.len() == 1 && proposal.plan.repairs.is_empty();
        if self.matching.problem().is_none()
            && self.matching.proposal.as_ref().is_some_and(is_that_alone)
        {
            self.start_work();
        }
    }
}
