//! The wizard's state and commands for making a bundle.

use std::path::{Path, PathBuf};

use super::overlay::Overlay;
use super::task::{self, Task};
use super::wizard::Wizard;
use super::work::Work;
use crate::diagnose::Finding;
use crate::error::{Error, Result, shown};
use crate::files;
use crate::job::{Bundled, Job, Order, Recipient, Stock};
use crate::machine::StandIn;
use crate::os::Os;
use crate::plan::{Combination, Need};
use crate::progress::Progress;
use crate::support::SupportLog;

#[derive(Clone, Debug)]
pub enum BundleCommand {
    FromLog(bool),
    System(Os),
    Plan,
    /// Back from the plan to the form.
    Revise,
    Write,
}

#[derive(Clone)]
pub struct Form {
    pub from_log: bool,
    pub log: String,
    pub requirement: String,
    pub os: Os,
    pub driver: String,
    pub gpu: String,
    pub folder: String,
}

#[derive(Clone)]
pub struct Offer {
    pub recipient: Recipient,
    pub order: Order,
    stock: Stock,
    pub combination: Combination,
    pub folder: PathBuf,
}

pub struct BundleState {
    pub form: Form,
    /// `Err` where nothing can work on that machine.
    pub offer: Option<Result<Offer, Vec<Finding>>>,
    pub planning: Option<Task<Result<Offer, Vec<Finding>>>>,
    pub writing: Option<Task<Bundled>>,
}

impl BundleState {
    pub fn new(desktop: &Path) -> Self {
        let [log, requirement, driver, gpu] = Default::default();
        let folder = shown(&desktop.join("cudafit-bundle"));
        let form = Form { from_log: false, log, requirement, os: Os::HOST, driver, gpu, folder };
        Self { form, offer: None, planning: None, writing: None }
    }
}

impl Wizard {
    pub(super) fn apply_bundle(&mut self, command: BundleCommand) {
        match command {
            BundleCommand::FromLog(from_log) => self.bundle.form.from_log = from_log,
            BundleCommand::System(os) => self.bundle.form.os = os,
            BundleCommand::Revise => self.bundle.offer = None,
            BundleCommand::Plan => {
                let form = self.bundle.form.clone();
                self.bundle.planning = self.start(move |job, progress| plan(job, &form, progress));
            }
            BundleCommand::Write => {
                let Some(Ok(offer)) = self.bundle.offer.clone() else { return };
                self.work = Work::default();
                self.bundle.writing = self.start(move |job, progress| {
                    let parts = (&offer.order, &offer.stock, &offer.combination);
                    job.bundle(&offer.recipient, parts, progress).map(|(_, bundled)| bundled)
                });
            }
        }
    }

    pub(super) fn collect_bundle_outcomes(&mut self) -> Result<()> {
        if let Some(offer) = task::poll(&mut self.bundle.planning, drop).transpose()? {
            self.bundle.offer = Some(offer);
        }
        if let Some(bundled) =
            task::poll(&mut self.bundle.writing, |event| self.work.take(event)).transpose()?
            && let Some(Ok(offer)) = self.bundle.offer.take()
        {
            self.overlay = Some(Overlay::Done(self.text.bundled(&bundled, &offer.folder)));
        }
        Ok(())
    }
}

fn plan(job: &Job, form: &Form, progress: &Progress) -> Result<Result<Offer, Vec<Finding>>> {
    let recipient = if form.from_log {
        let path = files::typed(form.log.as_ref());
        let log = SupportLog::parse(&files::read_text(&path)?, &path)?;
        job.recipient_of_log(&log.ok_or(Error::NoSupportLog { path: shown(&path) })?)?
    } else {
        let [driver, gpu] = [&form.driver, &form.gpu]
            .map(|field| Some(field.trim()).filter(|text| !text.is_empty()));
        let job = Job { stand_in: StandIn::parse(driver, gpu)?, ..job.clone() };
        Need::of_requirement(&job.catalog, form.os, &form.requirement)?
            .map(|need| job.recipient_of_need(need))
    };
    let (folder, recipient) = match recipient {
        Ok(recipient) => (files::typed(form.folder.as_ref()), recipient),
        Err(finding) => return Ok(Err(vec![finding])),
    };
    let (order, stock, matching) = job.plan_bundle(&recipient, &folder, progress)?;
    match matching.combinations.into_iter().next() {
        Some(combination) => Ok(Ok(Offer { recipient, order, stock, combination, folder })),
        None => job
            .shortage(&recipient.machine, &order, &stock)
            .map_or(Ok(Err(matching.obstacles)), Err),
    }
}
