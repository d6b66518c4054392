//! The window's state, and the one place where commands change it.

use std::path::{Path, PathBuf};

use eframe::egui::{Context, ViewportCommand};

use super::task::{self, Task};
use super::theme;
use super::work::Work;
use crate::catalog::Component;
use crate::check::Report;
use crate::diagnose::Finding;
use crate::error::{Error, Result, shown};
use crate::files;
use crate::install::journal::Entry;
use crate::install::store;
use crate::job::{Destination, Job, Order, Room, Stock};
use crate::machine::{Environment, Machine, Scope};
use crate::os::Os;
use crate::plan::{Matching, Need, Plan};
use crate::progress::Progress;
use crate::support::{Activity, SupportLog};
use crate::text::{Language, Message, Text, say};
use crate::version::Version;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Page {
    Welcome,
    Driver,
    Framework,
    Match,
    Download,
    Extract,
    Check,
}

/// What the libraries are for.
#[derive(Clone, Debug, PartialEq)]
pub enum Choice {
    /// An index into the machine's environments.
    Environment(usize),
    TensorFlow(Version),
    Cuda(Version),
}

#[derive(Clone, Copy, Debug)]
pub enum Dialog {
    Environment,
    Store,
    Archives,
    SaveLog,
}

#[derive(Clone, Debug)]
pub enum Command {
    Go(Page),
    Speak(Language),
    LookAgain,
    Choose(Choice),
    Browse(Dialog),
    /// A path from a dialog, or a typed one.
    Use(Dialog, PathBuf),
    Combination(usize),
    Toggle(Component),
    Start,
    Pause(bool),
    Cancel,
    KeepWaiting,
    CheckAgain,
    ShowExport(bool),
    Dismiss,
    /// Asks first if work is going on.
    Close,
    CloseAnyway,
}

/// The Match screen's subject.
pub struct Proposal {
    pub order: Order,
    /// The framework's optional components, those that were unticked too.
    pub extras: Vec<Component>,
    pub matching: Matching,
    pub selected: usize,
    pub plan: Option<(Plan, Room)>,
    /// What stands in the way that the person can change here.
    pub problem: Option<Error>,
}

/// What is typed into the text fields.
#[derive(Default)]
pub struct Fields {
    pub environment: String,
    pub store: String,
    pub archives: String,
    pub log: String,
}

pub enum Overlay {
    Export,
    Notice(Message),
    Closing,
}

#[derive(Default)]
pub struct Tasks {
    pub look: Option<Task<Machine>>,
    pub open: Option<Task<Environment>>,
    pub stock: Option<Task<Stock>>,
    pub install: Option<Task<Option<Entry>>>,
    pub check: Option<Task<(Machine, Report)>>,
    dialog: Option<Task<Option<(Dialog, PathBuf)>>>,
}

pub struct Wizard {
    pub job: Job,
    pub text: Text,
    pub page: Page,
    pub machine: Option<Machine>,
    pub choice: Option<Choice>,
    /// `Err` where the framework cannot use a GPU at all.
    pub proposal: Option<Result<Proposal, Finding>>,
    pub stock: Stock,
    pub work: Work,
    pub fields: Fields,
    pub overlay: Option<Overlay>,
    pub tasks: Tasks,
    pub title: String,
    closing: bool,
    unticked: Vec<Component>,
    context: Context,
}

impl Wizard {
    pub fn new(job: Job, language: Language, context: Context) -> Self {
        theme::install(&context, language);
        let desktop = dirs::desktop_dir().or_else(dirs::home_dir).unwrap_or_default();
        let fields = Fields {
            store: shown(&job.home.default_store()),
            log: shown(&desktop.join("cudafit-support.txt")),
            ..Fields::default()
        };
        let mut wizard = Self {
            job,
            text: Text::new(language),
            page: Page::Welcome,
            machine: None,
            choice: None,
            proposal: None,
            stock: Stock::default(),
            work: Work::default(),
            fields,
            overlay: None,
            tasks: Tasks::default(),
            title: String::new(),
            closing: false,
            unticked: Vec::new(),
            context,
        };
        wizard.apply(Command::LookAgain);
        wizard
    }

    fn start<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Job, &Progress) -> Result<T> + Send + 'static,
    ) -> Option<Task<T>> {
        let job = self.job.clone();
        Some(Task::start(&self.context, Activity::new(&job.home), move |progress| {
            work(&job, progress)
        }))
    }

    /// While this holds, leaving the page would hide work that is going on.
    pub fn is_busy(&self) -> bool {
        self.tasks.install.is_some() || self.tasks.check.is_some()
    }

    pub fn proposed(&self) -> Option<&Proposal> {
        self.proposal.as_ref()?.as_ref().ok()
    }

    pub fn apply(&mut self, command: Command) {
        let running = self.tasks.install.as_ref().map(|task| &task.control);
        let running = running
            .or(self.tasks.check.as_ref().map(|task| &task.control))
            .cloned()
            .unwrap_or_default();
        match command {
            Command::Go(page) => {
                self.page = page;
                if page == Page::Match {
                    self.propose(0);
                    self.tasks.stock = self.start(Job::stock);
                }
            }
            Command::Speak(language) => {
                self.text = Text::new(language);
                theme::install(&self.context, language);
                // The choice holds for this run even where it cannot be saved.
                let _ = self
                    .job
                    .home
                    .update_settings(|settings| settings.language = Some(language.tag().into()));
            }
            Command::LookAgain => {
                (self.machine, self.choice, self.proposal) = (None, None, None);
                self.tasks.look = self.start(|job, progress| job.look(Scope::All, progress));
            }
            Command::Choose(choice) => self.choice = Some(choice),
            Command::Browse(dialog) => {
                let log = PathBuf::from(&self.fields.log);
                self.tasks.dialog = self
                    .start(move |_, _| Ok(ask_for_path(dialog, &log).map(|path| (dialog, path))));
            }
            Command::Use(dialog, path) => self.use_path(dialog, &path),
            Command::Combination(index) => self.propose(index),
            Command::Toggle(component) => {
                let was_unticked =
                    self.unticked.extract_if(.., |other| *other == component).count() > 0;
                self.unticked.extend((!was_unticked).then_some(component));
                self.propose(0);
            }
            Command::Start => self.start_work(),
            Command::Pause(paused) => running.set_paused(paused),
            Command::Cancel => running.cancel(),
            Command::KeepWaiting => {
                running.keep_waiting();
                self.work.slow = false;
            }
            Command::CheckAgain => self.start_check(),
            Command::ShowExport(show) => self.overlay = show.then_some(Overlay::Export),
            Command::Dismiss => self.overlay = None,
            Command::Close if self.tasks.install.is_some() => self.overlay = Some(Overlay::Closing),
            Command::Close | Command::CloseAnyway => {
                running.cancel();
                (self.closing, self.overlay) = (true, None);
            }
        }
        self.context.request_repaint();
    }

    pub fn poll(&mut self) {
        if self.context.input(|input| input.viewport().close_requested()) && self.is_busy() {
            self.context.send_viewport_cmd(ViewportCommand::CancelClose);
            self.apply(Command::Close);
        }
        let outcome = self.collect_outcomes();
        self.report(outcome);
        // A cancelled piece of work is left to roll back first.
        if self.closing && !self.is_busy() {
            self.context.send_viewport_cmd(ViewportCommand::Close);
        }
    }

    fn report(&mut self, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.overlay = Some(Overlay::Notice(self.text.error(&error)));
        }
    }

    fn collect_outcomes(&mut self) -> Result<()> {
        if let Some(machine) = task::poll(&mut self.tasks.look, drop).transpose()? {
            self.choice = machine
                .environments
                .iter()
                .position(|e| e.framework.is_some())
                .map(Choice::Environment);
            self.machine = Some(machine);
        }
        if let Some(environment) = task::poll(&mut self.tasks.open, drop).transpose()? {
            self.choice = self.remember(environment).map(Choice::Environment);
        }
        if let Some(Some((dialog, path))) = task::poll(&mut self.tasks.dialog, drop).transpose()? {
            self.use_path(dialog, &path);
        }
        if let Some(stock) = task::poll(&mut self.tasks.stock, drop) {
            self.stock = stock.inspect_err(|_| self.job.sources.folders.clear())?;
            self.propose(0);
        }
        match task::poll(&mut self.tasks.install, |event| self.work.take(event)) {
            Some(Ok(entry)) => {
                self.work.entry = entry;
                self.start_check();
            }
            Some(Err(Error::Cancelled)) => self.apply(Command::Go(Page::Match)),
            Some(Err(error)) => self.work.error = Some(error),
            None => {}
        }
        if self.page == Page::Download && self.work.unpacking {
            self.page = Page::Extract;
        }
        match task::poll(&mut self.tasks.check, |event| self.work.take(event)) {
            Some(Ok((fresh, report))) => {
                self.work.report = Some(report);
                self.refresh(fresh);
            }
            Some(Err(error)) => (self.work.error, self.work.running_stage) = (Some(error), None),
            None => {}
        }
        Ok(())
    }

    /// Adds an environment to the list, or renews it there.
    fn remember(&mut self, environment: Environment) -> Option<usize> {
        let known = &mut self.machine.as_mut()?.environments;
        let index =
            known.iter().position(|other| Os::HOST.same_path(&other.root, &environment.root));
        let index = index.unwrap_or(known.len());
        known.splice(index..known.len().min(index + 1), [environment]);
        Some(index)
    }

    /// Takes over a snapshot of one environment, and keeps the others.
    fn refresh(&mut self, mut fresh: Machine) {
        let others = self.machine.take().map(|machine| machine.environments).unwrap_or_default();
        let renewed = std::mem::replace(&mut fresh.environments, others);
        self.machine = Some(fresh);
        for environment in renewed {
            self.remember(environment);
        }
    }

    fn use_path(&mut self, dialog: Dialog, path: &Path) {
        let path = files::typed(path);
        match dialog {
            Dialog::Environment => {
                self.tasks.open = self.start(move |_, _| Environment::open(&path))
            }
            Dialog::Store => {
                self.fields.store = shown(&path);
                self.propose(self.proposed().map_or(0, |proposal| proposal.selected));
            }
            Dialog::Archives => {
                self.fields.archives = shown(&path);
                self.job.sources.folders = vec![path];
                self.tasks.stock = self.start(Job::stock);
            }
            Dialog::SaveLog => {
                let plan = self
                    .work
                    .plan
                    .as_ref()
                    .or(self.proposed().and_then(|p| Some(&p.plan.as_ref()?.0)));
                let log = SupportLog::collect(&self.job.home, self.machine.as_ref(), &plan);
                let saved = say!(self.text, "report-saved", path = shown(&path));
                self.overlay = Some(Overlay::Notice(Message { text: saved, next: None }));
                let outcome = log.and_then(|log| log.save(&self.text, &path));
                self.report(outcome);
            }
        }
    }

    pub fn need_of(&self, choice: &Choice) -> Option<Result<Need, Finding>> {
        let catalog = &self.job.catalog;
        match choice {
            Choice::Environment(index) => {
                let framework =
                    self.machine.as_ref()?.environments.get(*index)?.framework.as_ref()?;
                Some(Need::of_installed(catalog, Os::HOST, framework))
            }
            Choice::TensorFlow(series) => {
                Need::of_requirement(catalog, Os::HOST, &format!("tensorflow-gpu=={series}"))
                    .ok()
                    .map(|need| {
                        need.map(|need| Need {
                            framework: Some(format!("TensorFlow {series}")),
                            ..need
                        })
                    })
            }
            Choice::Cuda(release) => {
                let cudnn =
                    catalog.newest_cudnn(Os::HOST, release).map(|version| version.shortened(1));
                Need::of_release(catalog, Os::HOST, release, cudnn.as_ref()).ok().map(Ok)
            }
        }
    }

    fn propose(&mut self, selected: usize) {
        let Some((machine, choice)) = self.machine.as_ref().zip(self.choice.as_ref()) else {
            return;
        };
        let environment = match choice {
            Choice::Environment(index) => machine.environments.get(*index).cloned(),
            Choice::TensorFlow(_) | Choice::Cuda(_) => None,
        };
        let destination = Destination::Store(files::typed(Path::new(&self.fields.store)));
        let propose = |mut need: Need| {
            let extras = need.extras.clone();
            need.extras.retain(|extra| !self.unticked.contains(extra));
            let (job, order) = (&self.job, Order { need, environment, destination });
            let matching = job.matching(machine, &order, &self.stock.supply);
            let plan = matching
                .combinations
                .get(selected)
                .map(|combination| job.plan(&order, combination));
            let plan = plan.map(|plan| (plan.clone(), job.room(&plan)));
            let problem = match &plan {
                Some((Plan { set: Some(set), .. }, room)) => {
                    store::ensure_usable(set).and(room.ensure()).err()
                }
                Some(_) => None,
                None => job.shortage(machine, &order, &self.stock),
            };
            Proposal { order, extras, matching, selected, plan, problem }
        };
        self.proposal = self.need_of(choice).map(|need| need.map(propose));
    }

    fn start_work(&mut self) {
        let Some((proposal, machine)) = self.proposed().zip(self.machine.clone()) else { return };
        let Some(combination) = proposal.matching.combinations.get(proposal.selected).cloned()
        else {
            return;
        };
        let (order, stock) = (proposal.order.clone(), self.stock.clone());
        self.tasks.install = self.start(move |job, progress| {
            let journal = job.journal(progress)?;
            let gathered = job.gather(&machine, &order, &stock, &combination, progress)?;
            job.install(&journal, &order, &gathered, progress)
        });
        (self.work, self.page) = (Work::default(), Page::Download);
    }

    fn start_check(&mut self) {
        let Some((order, plan)) =
            self.proposed().map(|p| p.order.clone()).zip(self.work.plan.clone())
        else {
            return;
        };
        self.tasks.check = self.start(move |job, progress| job.check_plan(&order, &plan, progress));
        (self.work.stages, self.work.report, self.work.error) = (Vec::new(), None, None);
        self.page = Page::Check;
    }
}

fn ask_for_path(dialog: Dialog, log: &Path) -> Option<PathBuf> {
    let picker = rfd::FileDialog::new();
    match dialog {
        Dialog::SaveLog => {
            picker.set_directory(log.parent()?).set_file_name(files::file_name(log)).save_file()
        }
        Dialog::Environment | Dialog::Store | Dialog::Archives => picker.pick_folder(),
    }
}
