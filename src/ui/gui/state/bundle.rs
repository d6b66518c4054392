//! The wizard's state and commands for making a bundle.

use std::path::{Path, PathBuf};

use super::work::Work;
use crate::base::error::{Result, shown};
use crate::base::files;
use crate::base::os::Os;
use crate::base::progress::Progress;
use crate::cuda::combination::Combination;
use crate::diagnose::finding::Finding;
use crate::engine::Engine;
use crate::engine::bundle::Bundled;
use crate::engine::creation::{Creation, Request};
use crate::engine::order::Order;
use crate::engine::recipient::Recipient;
use crate::engine::stock::Stock;
use crate::engine::support::SupportLog;
use crate::gpu::driver::StandIn;
use crate::home::settings::Subject;
use crate::machine::snapshot::Machine;
use crate::ui::gui::overlay::Overlay;
use crate::ui::gui::task::{self, Task};
use crate::ui::gui::wizard::Wizard;

#[derive(Clone, Debug)]
pub enum BundleCommand {
    Basis(Basis),
    System(Os),
    Plan,
    /// Back from the plan to the form.
    Revise,
    Write,
}

/// What tells the other machine's needs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Basis {
    Name,
    Log,
    Project,
}

#[derive(Clone)]
pub struct Form {
    pub basis: Basis,
    pub project: String,
    /// Those that the project names. They are shown before they are asked.
    pub addresses: Vec<String>,
    pub log: String,
    pub requirement: String,
    pub os: Os,
    pub driver: String,
    pub gpu: String,
    pub folder: String,
}

#[derive(Clone)]
pub struct BundleOffer {
    pub recipient: Recipient,
    pub order: Order,
    stock: Stock,
    pub combination: Combination,
    pub folder: PathBuf,
    pub creation: Option<Creation>,
}

pub enum Planned {
    Offer(Box<BundleOffer>),
    Impossible(Vec<Finding>),
    Asks(Vec<String>),
}

pub struct BundleState {
    pub form: Form,
    /// `Err` where nothing can work on that machine.
    pub offer: Option<Result<BundleOffer, Vec<Finding>>>,
    pub planning: Option<Task<Planned>>,
    pub writing: Option<Task<Bundled>>,
}

impl BundleState {
    pub fn new(desktop: &Path) -> Self {
        let [project, log, requirement, driver, gpu] = Default::default();
        let folder = shown(&desktop.join("cudafit-bundle"));
        let form = Form {
            basis: Basis::Name,
            project,
            addresses: Vec::new(),
            log,
            requirement,
            os: Os::HOST,
            driver,
            gpu,
            folder,
        };
        Self { form, offer: None, planning: None, writing: None }
    }
}

impl Wizard {
    pub fn apply_bundle(&mut self, command: BundleCommand) {
        match command {
            BundleCommand::Basis(basis) => self.bundle.form.basis = basis,
            BundleCommand::System(os) => self.bundle.form.os = os,
            BundleCommand::Revise => self.bundle.offer = None,
            BundleCommand::Plan => {
                let form = self.bundle.form.clone();
                self.bundle.planning =
                    self.start(move |engine, progress| plan(engine, &form, progress));
            }
            BundleCommand::Write => {
                let Some(Ok(offer)) = self.bundle.offer.clone() else { return };
                self.work = Work::default();
                self.bundle.writing = self.start(move |engine, progress| {
                    offer
                        .creation
                        .iter()
                        .try_for_each(|one| engine.bundle_creation(one, &offer.folder, progress))?;
                    let parts = (&offer.order, &offer.stock, &offer.combination);
                    engine.bundle(&offer.recipient, parts, progress).map(|(_, bundled)| bundled)
                });
            }
        }
    }

    pub fn collect_bundle_outcomes(&mut self) -> Result<()> {
        match task::poll(&mut self.bundle.planning, drop).transpose()? {
            Some(Planned::Offer(offer)) => self.bundle.offer = Some(Ok(*offer)),
            Some(Planned::Impossible(obstacles)) => self.bundle.offer = Some(Err(obstacles)),
            Some(Planned::Asks(addresses)) => self.bundle.form.addresses = addresses,
            None => {}
        }
        if let Some(bundled) =
            task::poll(&mut self.bundle.writing, |event| self.work.take(event)).transpose()?
            && let Some(Ok(offer)) = self.bundle.offer.take()
        {
            self.chrome.overlay = Some(Overlay::Done(self.text.bundled(&bundled, &offer.folder)));
        }
        Ok(())
    }
}

fn plan(engine: &Engine, form: &Form, progress: &Progress) -> Result<Planned> {
    let [driver, gpu] =
        [&form.driver, &form.gpu].map(|field| Some(field.trim()).filter(|text| !text.is_empty()));
    let (mut elsewhere, mut creation) = (engine.clone(), None);
    let recipient = match form.basis {
        Basis::Log => {
            engine.recipient_of_log(&SupportLog::open(&files::typed(form.log.as_ref()))?)?
        }
        Basis::Name => {
            elsewhere.stand_in = StandIn::parse(driver, gpu)?;
            elsewhere.recipient_of_requirement(form.os, &form.requirement)?
        }
        Basis::Project => {
            elsewhere.stand_in = StandIn::parse(driver, gpu)?;
            let machine = Machine::elsewhere(Os::HOST, elsewhere.driver_for(Os::HOST, progress)?);
            let draft = engine.draft(
                &machine,
                Request::of(Subject::Project(files::typed(form.project.as_ref()))),
            )?;
            if !draft.spec.is_possible() {
                return Ok(Planned::Impossible(draft.spec.obstacles));
            }
            if draft.addresses() != form.addresses {
                return Ok(Planned::Asks(draft.addresses()));
            }
            let place = engine.folder_for(&draft.request.subject);
            let planned = engine.plan_creation(
                &machine,
                draft,
                &place,
                &engine.stock(progress)?,
                progress,
            )?;
            Ok(creation.insert(planned).recipient(&machine)?)
        }
    };
    let (folder, recipient) = match recipient {
        Ok(recipient) => (files::typed(form.folder.as_ref()), recipient),
        Err(finding) => return Ok(Planned::Impossible(vec![finding])),
    };
    let (order, stock, matching) = engine.plan_bundle(&recipient, &folder, progress)?;
    match matching.combinations.into_iter().next() {
        Some(combination) => Ok(Planned::Offer(Box::new(BundleOffer {
            recipient,
            order,
            stock,
            combination,
            folder,
            creation,
        }))),
        None => engine
            .shortage(&recipient.machine, &order, &stock)
            .map_or(Ok(Planned::Impossible(matching.obstacles)), Err),
    }
}
