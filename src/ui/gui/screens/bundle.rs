//! A bundle for a machine that is described, or whose support log is at hand.

use eframe::egui::Ui;

use super::{Next, Screen};
use crate::base::error::{Result, shown};
use crate::base::files;
use crate::base::os::Os;
use crate::base::progress::Progress;
use crate::diagnose::finding::Finding;
use crate::engine::Engine;
use crate::engine::creation::{Creation, Request};
use crate::engine::support::SupportLog;
use crate::gpu::driver::StandIn;
use crate::home::settings::Subject;
use crate::machine::snapshot::Machine;
use crate::ui::gui::background::Background;
use crate::ui::gui::file_dialog::FileDialog;
use crate::ui::gui::intent::{Intent, Intents};
use crate::ui::gui::panels::footer::Footer;
use crate::ui::gui::panels::libraries;
use crate::ui::gui::session::planning::BundleOffer;
use crate::ui::gui::session::{Session, on_the_desktop};
use crate::ui::gui::widgets::{Mark, Widgets};
use crate::ui::text::{Message, Text, say};

pub enum BundleCommand {
    Plan,
    /// Back from the plan to the form.
    Revise,
}

/// What tells the other machine's needs.
#[derive(Clone, Copy, PartialEq)]
enum Basis {
    Name,
    Log,
    Project,
}

#[derive(Clone)]
struct BundleForm {
    basis: Basis,
    project: String,
    /// Those that the project names. They are shown before they are asked.
    addresses: Vec<String>,
    log: String,
    requirement: String,
    os: Os,
    driver: String,
    gpu: String,
    folder: String,
}

enum Planned {
    Offer(Box<BundleOffer>),
    Impossible(Vec<Finding>),
    Asks(Vec<String>),
}

#[derive(Default)]
pub struct BundleScreen {
    form: BundleForm,
    /// Why nothing can work on that machine.
    obstacles: Option<Vec<Finding>>,
    planning: Background<Planned>,
}

impl Default for BundleForm {
    fn default() -> Self {
        let [project, log, requirement, driver, gpu] = Default::default();
        let (basis, os, folder) = (Basis::Name, Os::HOST, on_the_desktop("cudafit-bundle"));
        Self { basis, project, addresses: Vec::new(), log, requirement, os, driver, gpu, folder }
    }
}

impl BundleScreen {
    pub fn poll(&mut self, session: &mut Session) -> Next {
        match self.planning.poll().transpose()? {
            Some(Planned::Offer(offer)) => session.planning.bundle = Some(*offer),
            Some(Planned::Impossible(obstacles)) => self.obstacles = Some(obstacles),
            Some(Planned::Asks(addresses)) => self.form.addresses = addresses,
            None => {}
        }
        Ok(None)
    }
}

impl Screen for BundleScreen {
    type Command = BundleCommand;

    fn show(&mut self, ui: &mut Ui, session: &Session, _: &mut Intents<Self::Command>) {
        let text = &session.text;
        if let Some(obstacles) = &self.obstacles {
            return obstacles
                .iter()
                .for_each(|finding| ui.notice(Mark::Bad, &text.finding(finding)));
        }
        let Some(offer) = &session.planning.bundle else { return self.form.show(ui) };
        if let Some(creation) = &offer.creation {
            ui.card(|ui| {
                ui.bold(Text::creation(creation));
                ui.details(text.creation_size(creation).into_iter().take(1));
                ui.details(text.remarks(&creation.draft.spec));
                ui.details(text.package_cautions(creation.packages.planned()));
            });
        }
        libraries::card(ui, &offer.order.need, &offer.combination);
        let folder = shown(&offer.folder);
        ui.copyable_as(&say!(text, "bundle-into", path = folder.clone()), &folder);
        for take in &offer.combination.takes {
            ui.row(take.archive.file_name(), text.take_size(take));
        }
        ui.labels(text.further(&offer.recipient));
        if !offer.recipient.packages.is_empty() {
            let packages = text.list(&offer.recipient.packages);
            ui.label(say!(text, "changed-packages", packages = packages));
        }
    }

    fn footer(&self, session: &Session) -> Footer<Self::Command> {
        let (text, form, offer) = (&session.text, &self.form, session.planning.bundle.as_ref());
        if offer.is_none() && self.obstacles.is_none() {
            let subject = match form.basis {
                Basis::Name => &form.requirement,
                Basis::Log => &form.log,
                Basis::Project => &form.project,
            };
            let is_ready = !self.planning.is_running()
                && [subject, &form.folder].iter().all(|field| !field.trim().is_empty());
            return Footer::new(
                say!(text, "framework-next"),
                is_ready.then_some(Intent::Own(BundleCommand::Plan)),
            );
        }
        let taken = offer.map(|offer| {
            offer
                .creation
                .as_ref()
                .map_or_else(|| offer.recipient.taken(&offer.combination), Creation::taken)
        });
        Footer::new(say!(text, "match-download"), offer.is_some().then_some(Intent::Start))
            .with(say!(text, "bundle-revise"), Intent::Own(BundleCommand::Revise))
            .accepting(&session.engine().catalog, &taken.unwrap_or_default())
    }

    fn run(&mut self, command: BundleCommand, session: &mut Session) -> Next {
        (self.obstacles, session.planning.bundle) = (None, None);
        if let BundleCommand::Plan = command {
            let form = self.form.clone();
            self.planning =
                session.backend.start(move |engine, progress| plan(engine, &form, progress));
        }
        Ok(None)
    }
}

impl BundleForm {
    fn show(&mut self, ui: &mut Ui) {
        let text = ui.text();
        ui.label(say!(text, "bundle-about"));
        ui.section(say!(text, "bundle-for"));
        let bases = [
            (say!(text, "bundle-by-name"), Basis::Name),
            (say!(text, "bundle-by-log"), Basis::Log),
            (say!(text, "bundle-by-project"), Basis::Project),
        ];
        self.basis = ui.horizontal(|ui| ui.picks(&self.basis, bases)).inner.unwrap_or(self.basis);
        match self.basis {
            Basis::Log => {
                ui.path_field(&say!(text, "bundle-log"), &mut self.log, Some(FileDialog::File));
            }
            Basis::Project => {
                ui.folder_setting(&say!(text, "create-project-folder"), &mut self.project);
            }
            Basis::Name => {
                let hint = say!(text, "bundle-framework-hint");
                ui.field(&say!(text, "part-framework"), &hint, &mut self.requirement);
            }
        }
        if self.basis != Basis::Log {
            ui.field(&say!(text, "part-driver"), &say!(text, "bundle-driver"), &mut self.driver);
            ui.field(&say!(text, "part-gpu"), &say!(text, "bundle-gpu"), &mut self.gpu);
        }
        if self.basis == Basis::Project && !self.addresses.is_empty() {
            let next = Some(self.addresses.join("\n"));
            ui.notice(Mark::Warning, &Message { text: say!(text, "recipe-addresses"), next });
        }
        if self.basis == Basis::Name {
            let systems = [Os::Windows, Os::Linux].map(|os| (format!("{os:?}"), os));
            let picked =
                ui.captioned(&say!(text, "bundle-system"), |ui| ui.picks(&self.os, systems));
            self.os = picked.unwrap_or(self.os);
        }
        ui.section(say!(text, "bundle-where"));
        ui.folder_setting(&say!(text, "bundle-folder"), &mut self.folder);
    }
}

fn plan(engine: &Engine, form: &BundleForm, progress: &Progress) -> Result<Planned> {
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
