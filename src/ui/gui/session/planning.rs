//! What the person asks for, and the engine's plan for it.

use std::path::PathBuf;

use super::applying::{Applied, Applying, asking};
use super::survey::Survey;
use crate::base::error::{Error, Result};
use crate::base::version::Version;
use crate::cuda::combination::Combination;
use crate::engine::carry_out::Approval;
use crate::engine::creation::{Accepted, Creation, Draft, Request};
use crate::engine::order::Order;
use crate::engine::propose::{Goal, Options, Proposal};
use crate::engine::recipient::Recipient;
use crate::engine::resolve::{Resolved, unresolved};
use crate::engine::stock::Stock;
use crate::framework::grid::Grid;
use crate::repair::kind::Repair;
use crate::ui::gui::background::{Backend, Background};
use crate::ui::gui::intent::{Page, Revision, Selection};
use crate::ui::text::Text;

#[derive(Clone)]
pub struct BundleOffer {
    pub recipient: Recipient,
    pub order: Order,
    pub stock: Stock,
    pub combination: Combination,
    pub folder: PathBuf,
    pub creation: Option<Creation>,
}

#[derive(Default)]
pub struct Planning {
    pub options: Options,
    /// What the options were chosen for.
    selection: Option<Selection>,
    pub store: PathBuf,
    pub stock: Stock,
    pub stocking: Background<Stock>,
    /// What the indexes have said of the plan's packages.
    resolved: Resolved,
    pub resolving: Background<Resolved>,
    /// Only the page that shows the whole plan asks servers.
    pub may_ask: bool,
    pub proposal: Option<Proposal>,
    pub grid: Option<Grid>,
    /// The release to start with once the stock is known, when unfinished work goes on.
    pub resuming: Option<Version>,
    /// For a new environment, with its folder.
    pub request: Option<(Request, PathBuf)>,
    pub draft: Option<Result<Draft>>,
    pub creation: Option<Result<Creation>>,
    pub drafting: Background<Draft>,
    pub locking: Background<Creation>,
    pub bundle: Option<BundleOffer>,
}

impl Planning {
    pub fn is_running(&self) -> bool {
        self.stocking.is_running()
            || self.resolving.is_running()
            || self.drafting.is_running()
            || self.locking.is_running()
    }

    /// What the person has to change before the work can start.
    pub fn problem(&self) -> Option<Error> {
        let proposal = self.proposal.as_ref()?;
        proposal.problem.clone().or_else(|| proposal.lack_of_room())
    }

    pub fn creation(&self) -> Option<&Creation> {
        self.creation.as_ref()?.as_ref().ok()
    }

    pub fn forget_answers(&mut self) {
        self.resolved.clear();
        self.options.builds.clear();
        // Its answer would be of the sources as they were.
        self.resolving = Background::default();
    }

    /// For an environment it may ask the index, since that can need more than the catalogue has.
    pub fn take_stock(&mut self, backend: &Backend, survey: &Survey) {
        self.forget_answers();
        let both = survey.machine.clone().zip(survey.environment().cloned());
        self.stocking = backend.start(move |engine, progress| match &both {
            Some((machine, found)) => {
                engine.stock_with_index(machine, Goal::Environment(found), None, progress)
            }
            None => engine.stock(progress),
        });
    }

    pub fn propose(&mut self, backend: &Backend, survey: &Survey) {
        let catalog = &backend.engine.catalog;
        if self.selection != survey.selection {
            (self.options, self.selection) = (Options::default(), survey.selection.clone());
        }
        (self.proposal, self.grid) = (None, None);
        let (Some(machine), Some(selection)) = (&survey.machine, &survey.selection) else { return };
        let cudnn;
        let goal = match (selection, survey.environment()) {
            (Selection::Framework(requirement), _) => Goal::Framework(requirement),
            (Selection::Cuda(cuda), _) => {
                cudnn = catalog.newest_cudnn(machine.os, cuda).map(|version| version.shortened(1));
                Goal::Release { cuda, cudnn: cudnn.as_ref() }
            }
            (_, Some(environment)) => Goal::Environment(environment),
            (_, None) => return,
        };
        self.options.store = Some(self.store.clone());
        let proposed = backend.engine.propose(machine, goal, &self.options, &self.stock);
        let proposal = self.proposal.insert(
            proposed
                .unwrap_or_else(|error| Proposal { problem: Some(error), ..Proposal::default() }),
        );
        let first = proposal.offers.first();
        self.grid = first.map(|offer| Grid::new(catalog, &machine.driver, &offer.order.need));
        let is_worth_asking =
            proposal.problem.is_none() || proposal.plan.repairs.iter().any(Repair::is_of_builds);
        if !self.may_ask || !is_worth_asking || self.resolving.is_running() {
            return;
        }
        let orders = unresolved(&proposal.plan.repairs);
        if orders.is_empty() || orders.iter().eq(self.resolved.iter().map(|(order, _)| order)) {
            return proposal.fill_in(&self.resolved);
        }
        let machine = machine.clone();
        self.resolving = backend.start(move |engine, progress| {
            let failed = |error: Error| {
                Ok(orders.iter().map(|order| (order.clone(), Err(error.clone()))).collect())
            };
            engine.resolve(&machine, &orders, progress).or_else(failed)
        });
    }

    pub fn revise(&mut self, backend: &mut Backend, survey: &Survey, revision: Revision) {
        let (engine, options) = (&mut backend.engine, &mut self.options);
        if !matches!(revision, Revision::Store(_)) {
            options.pick = 0;
        }
        match revision {
            Revision::Pick(index) => options.pick = index,
            Revision::Extra(component) => toggle(&mut options.left_out, component),
            Revision::Step(topic) => toggle(&mut options.toggled, topic),
            Revision::Store(folder) => self.store = folder,
            Revision::Archives(folder) => {
                engine.sources.folders = vec![folder];
                return self.take_stock(backend, survey);
            }
            Revision::Trust => engine.trust(&mut self.stock),
            Revision::Without(packages) => options.without.extend(packages),
            Revision::BuildsFrom(address) => {
                let setting = engine.build_source().map(|source| format!("mirror.{}", source.name));
                engine.sources.network.build_index = None;
                // The choice holds for this run even where it cannot be saved.
                let _ = engine.set(&setting.unwrap_or_default(), &address);
                self.forget_answers();
            }
            Revision::AskAgain => self.forget_answers(),
        }
        self.propose(backend, survey);
    }

    pub fn forget_creation(&mut self) {
        (self.draft, self.creation, self.drafting, self.locking) = Default::default();
    }

    pub fn start_draft(&mut self, backend: &Backend, survey: &Survey) {
        self.forget_creation();
        if let Some((machine, (request, _))) = survey.machine.clone().zip(self.request.clone()) {
            self.drafting = backend.start(move |engine, _| engine.draft(&machine, request));
        }
    }

    pub fn ask_indexes(&mut self, backend: &Backend, survey: &Survey) {
        let (Some(Ok(draft)), Some(machine), Some((_, folder))) =
            (self.draft.clone(), survey.machine.clone(), self.request.clone())
        else {
            return;
        };
        self.creation = None;
        self.locking = backend.start(move |engine, progress| {
            engine.plan_creation(&machine, draft, &folder, &engine.stock(progress)?, progress)
        });
    }

    /// True where unfinished work can now go on.
    pub fn poll(&mut self, backend: &mut Backend, survey: &Survey) -> Result<bool> {
        if let Some(draft) = self.drafting.poll() {
            // A project's own addresses are asked only after a yes.
            let goes_on = draft
                .as_ref()
                .is_ok_and(|draft| draft.spec.is_possible() && draft.addresses().is_empty());
            self.draft = Some(draft);
            if goes_on {
                self.ask_indexes(backend, survey);
            }
        }
        self.creation = self.locking.poll().or(self.creation.take());
        if let Some(resolved) = self.resolving.poll().transpose()? {
            if resolved.iter().any(|(order, _)| order.build.is_some()) {
                self.options.builds = resolved;
            } else {
                self.resolved = resolved;
            }
            self.propose(backend, survey);
        }
        let Some(stock) = self.stocking.poll() else { return Ok(false) };
        if stock.is_err() {
            backend.engine.sources.folders.clear();
        }
        self.stock = stock?;
        backend.engine.adopt(&mut self.stock);
        self.revise(backend, survey, Revision::Pick(0));
        Ok(self.resume(backend, survey))
    }

    /// The person has accepted this release before. A plan with anything else waits for a new yes.
    fn resume(&mut self, backend: &mut Backend, survey: &Survey) -> bool {
        let Some(release) = self.resuming.take() else { return false };
        let offer = self.proposal.iter().flat_map(|proposal| proposal.offers.first());
        let mut combinations = offer.flat_map(|offer| &offer.matching.combinations);
        let Some(index) = combinations.position(|one| one.cuda == release) else { return false };
        self.revise(backend, survey, Revision::Pick(index));
        let is_that_alone =
            |proposal: &Proposal| proposal.plan.sets.len() == 1 && proposal.plan.repairs.is_empty();
        self.may_ask
            && self.problem().is_none()
            && self.proposal.as_ref().is_some_and(is_that_alone)
    }

    /// Starts on the plan that this page has shown.
    pub fn apply(
        &self,
        backend: &Backend,
        survey: &Survey,
        text: &Text,
        page: Page,
    ) -> Option<Applying> {
        let (machine, stock) = (survey.machine.clone(), self.stock.clone());
        if page == Page::Bundle {
            let (offer, language) = (self.bundle.clone()?, text.language);
            let task = backend.start(move |engine, progress| {
                if let Some(creation) = &offer.creation {
                    engine.bundle_creation(creation, &offer.folder, progress)?;
                }
                let parts = (&offer.order, &offer.stock, &offer.combination);
                let (_, bundled) = engine.bundle(&offer.recipient, parts, progress)?;
                Ok(Applied::Bundle(Text::new(language).bundled(&bundled, &offer.folder)))
            });
            return Some(Applying::of(task, 0));
        }
        let machine = machine?;
        if page == Page::Spec {
            let creation = self.creation()?.clone();
            let total = creation.download_bytes;
            let task = backend.start(move |engine, progress| {
                let (stock, consent) = (&engine.stock(progress)?, &asking(progress));
                let accepted = Accepted { machine: &machine, stock, creation: &creation, consent };
                Ok(Applied::Outcome(engine.carry_out_creation(accepted, progress)?.into()))
            });
            return Some(Applying::of(task, total));
        }
        let proposal = self.proposal.clone()?;
        let task = backend.start(move |engine, progress| {
            let consent = &asking(progress);
            let approval =
                Approval { machine: &machine, stock: &stock, proposal: &proposal, consent };
            Ok(Applied::Outcome(engine.apply(approval, progress)?.into()))
        });
        Some(Applying::of(task, 0))
    }
}

/// Takes an item out of a list of ticks or, if it was not there, puts it in.
pub fn toggle<T: PartialEq>(items: &mut Vec<T>, item: T) {
    match items.iter().position(|other| *other == item) {
        Some(index) => _ = items.remove(index),
        None => items.push(item),
    }
}
