//! The window's state, and the one place where commands reach it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use eframe::egui::{Context, ViewportCommand};

use super::command::{Command, Dialog, Page};
use super::overlay::Overlay;
use super::task::Task;
use super::{task, theme};
use crate::base::control::Control;
use crate::base::error::{Result, shown};
use crate::base::files;
use crate::base::progress::Progress;
use crate::engine::Engine;
use crate::engine::support::{Activity, SupportLog};
use crate::home::keep::Kept;
use crate::net::Proxy;
use crate::ui::gui::state::bundle::BundleState;
use crate::ui::gui::state::change::ChangeState;
use crate::ui::gui::state::check::CheckState;
use crate::ui::gui::state::clean::CleanState;
use crate::ui::gui::state::create::CreateState;
use crate::ui::gui::state::history::HistoryState;
use crate::ui::gui::state::matching::MatchState;
use crate::ui::gui::state::paste::{PASTE_LIMIT, PasteState};
use crate::ui::gui::state::repair::RepairState;
use crate::ui::gui::state::settings::{SettingsCommand, SettingsState};
use crate::ui::gui::state::survey::Survey;
use crate::ui::gui::state::work::Work;
use crate::ui::text::{Language, Text};

/// Where the person is.
pub struct Route {
    pub page: Page,
    /// Where Back leads from the pages on the side.
    pub return_page: Page,
    pub is_repairing: bool,
    pub is_creating: bool,
}

impl Route {
    /// Where the work that is going on was planned.
    pub fn plan_page(&self) -> Page {
        if self.is_creating { Page::Spec } else { Page::Match }
    }
}

/// What lies around and over the screens.
#[derive(Default)]
pub struct Chrome {
    pub overlay: Option<Overlay>,
    pub title: String,
    /// Where the support log is to be saved.
    pub log: String,
    pub is_closing: bool,
    dialog: Option<Task<Option<(Dialog, PathBuf)>>>,
}

pub struct Wizard {
    pub engine: Engine,
    pub text: Arc<Text>,
    pub context: Context,
    pub route: Route,
    pub chrome: Chrome,
    pub survey: Survey,
    pub change: ChangeState,
    pub paste: PasteState,
    pub repair: RepairState,
    pub create: CreateState,
    pub matching: MatchState,
    pub work: Work,
    pub check: CheckState,
    pub clean: CleanState,
    pub history: HistoryState,
    pub bundle: BundleState,
    pub settings: SettingsState,
}

impl Wizard {
    pub fn new(engine: Engine, language: Language, context: Context) -> Self {
        let settings = SettingsState {
            saved: engine.home.settings(),
            kept: Kept::read(&engine.home),
            ..SettingsState::default()
        };
        theme::appear(&context, settings.saved.appearance);
        let desktop = dirs::desktop_dir().or_else(dirs::home_dir).unwrap_or_default();
        let mut wizard = Self {
            text: theme::install(&context, language),
            route: Route {
                page: Page::Welcome,
                return_page: Page::Welcome,
                is_repairing: false,
                is_creating: false,
            },
            chrome: Chrome {
                log: shown(&desktop.join("cudafit-support.txt")),
                ..Chrome::default()
            },
            survey: Survey::default(),
            change: ChangeState::default(),
            paste: PasteState::default(),
            repair: RepairState::default(),
            create: CreateState::default(),
            matching: MatchState {
                store: shown(&engine.home.default_store()),
                ..MatchState::default()
            },
            work: Work::default(),
            check: CheckState::default(),
            clean: CleanState::default(),
            history: HistoryState::default(),
            bundle: BundleState::new(&desktop),
            settings,
            engine,
            context,
        };
        wizard.look_again();
        wizard
    }

    pub(super) fn start<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Engine, &Progress) -> Result<T> + Send + 'static,
    ) -> Option<Task<T>> {
        let engine = self.engine.clone();
        Some(Task::start(&self.context, Activity::new(&engine.home), move |progress| {
            work(&engine, progress)
        }))
    }

    /// While this holds, leaving the page would hide work that is going on.
    pub fn is_busy(&self) -> bool {
        self.running().is_some()
    }

    fn running(&self) -> Option<&Control> {
        task::control(&self.work.task)
            .or(task::control(&self.check.task))
            .or(task::control(&self.change.task))
            .or(task::control(&self.bundle.writing))
            .or(task::control(&self.settings.uninstalling))
    }

    pub fn apply(&mut self, command: Command) {
        let outcome = self.dispatch(command);
        self.report(outcome);
        self.context.request_repaint();
    }

    fn dispatch(&mut self, command: Command) -> Result<()> {
        let running = self.running().cloned().unwrap_or_default();
        match command {
            Command::Go(page) => self.go(page),
            Command::AskToUndo(id) => self.ask_to_undo(id),
            Command::Mirrors => {
                self.go(Page::Settings);
                self.settings.shows_mirrors = true;
            }
            Command::Paste(text) => {
                self.paste.text = text.chars().take(PASTE_LIMIT).collect();
                self.explain_pasted();
            }
            Command::Create(command) => self.apply_create(command)?,
            Command::Speak(language) => {
                self.text = theme::install(&self.context, language);
                let _ = self.save(|settings| settings.language = Some(language.tag().into()));
            }
            Command::LookAgain => self.look_again(),
            Command::Choose(choice) => {
                self.choose(Some(choice));
                self.survey.is_picked = true;
            }
            Command::Browse(dialog) => {
                let log = PathBuf::from(&self.chrome.log);
                self.chrome.dialog = self
                    .start(move |_, _| Ok(ask_for_path(dialog, &log).map(|path| (dialog, path))));
            }
            Command::Use(dialog, path) => self.use_path(dialog, &path)?,
            Command::ExplainPasted => self.explain_pasted(),
            Command::Repair(command) => self.apply_repair(command),
            Command::Match(command) => self.apply_match(command),
            Command::Resume(true) => self.resume()?,
            Command::Resume(false) => self.forget_unfinished(),
            Command::Start => self.start_work(),
            Command::StartDirect => {
                self.engine.sources.network.proxy = Proxy::None;
                self.start_work();
            }
            Command::Pause(paused) => {
                running.set_paused(paused);
                self.work.question = None;
            }
            Command::Cancel => running.cancel(),
            Command::KeepWaiting => {
                running.keep_waiting();
                self.check.is_slow = false;
            }
            Command::Check => self.start_check(),
            Command::Clean(command) => self.apply_clean(command),
            Command::Undo { id, force } => self.undo(id, force),
            Command::Bundle(command) => self.apply_bundle(command),
            Command::Settings(command) => self.apply_settings(command)?,
            Command::Export => self.export()?,
            Command::Dismiss => self.chrome.overlay = None,
            Command::Close if self.is_busy() && self.route.page != Page::Check => {
                self.chrome.overlay = Some(Overlay::Closing)
            }
            Command::Close | Command::CloseAnyway => {
                running.cancel();
                (self.chrome.is_closing, self.chrome.overlay) = (true, None);
            }
        }
        Ok(())
    }

    pub(super) fn go(&mut self, page: Page) {
        self.record_pasted();
        let route = &mut self.route;
        match page {
            Page::Create | Page::Spec => (route.is_creating, route.is_repairing) = (true, false),
            Page::Welcome => (route.is_creating, route.is_repairing) = (false, false),
            Page::Driver | Page::Framework | Page::Repair | Page::Match => {
                route.is_creating = false
            }
            _ => {}
        }
        if page >= Page::Clean && route.page < Page::Clean {
            route.return_page = match route.page {
                Page::Download | Page::Extract | Page::Spec => route.plan_page(),
                Page::Check if route.is_creating => Page::Create,
                Page::Check => Page::Welcome,
                page => page,
            };
        }
        route.is_repairing |= page == Page::Repair;
        route.page = page;
        self.enter_page();
    }

    /// Gets ready what the present page shows.
    pub(super) fn enter_page(&mut self) {
        match self.route.page {
            Page::Welcome => self.choose_from_log(),
            Page::Repair => self.enter_repair(),
            Page::Match => self.enter_match(),
            Page::Create => self.enter_create(),
            Page::Spec => self.enter_spec(),
            Page::Clean => self.enter_clean(),
            Page::History => self.enter_history(),
            Page::Settings => self.read_settings(),
            _ => {}
        }
    }

    fn export(&mut self) -> Result<()> {
        self.record_pasted();
        let (Engine { catalog, home, .. }, survey) = (&self.engine, &self.survey);
        let plan = self.matching.proposal.as_ref().map(|proposal| &proposal.plan);
        let log = SupportLog::collect(
            catalog,
            home,
            survey.machine.as_ref(),
            survey.chosen_index(),
            plan,
        )?;
        let (page, summary) = (log.page(catalog, &self.text)?, log.summary(catalog, &self.text));
        self.chrome.overlay = Some(Overlay::Export { page, summary });
        Ok(())
    }

    pub fn poll(&mut self) {
        if self.context.input(|input| input.viewport().close_requested()) && self.is_busy() {
            self.context.send_viewport_cmd(ViewportCommand::CancelClose);
            self.apply(Command::Close);
        }
        for collect in [
            Self::collect_dialog,
            Self::collect_survey,
            Self::collect_paste,
            Self::collect_stock,
            Self::collect_resolved,
            Self::collect_create,
            Self::collect_work,
            Self::collect_check,
            Self::collect_change,
            Self::collect_clean,
            Self::collect_settings_outcomes,
            Self::collect_bundle_outcomes,
        ] {
            let outcome = collect(self);
            self.report(outcome);
        }
        // A cancelled piece of work is left to roll back first.
        if self.chrome.is_closing && !self.is_busy() {
            self.context.send_viewport_cmd(ViewportCommand::Close);
        }
    }

    fn report(&mut self, outcome: Result<()>) {
        if let Some(error) = outcome.err().filter(|error| !error.is_cancelled()) {
            self.chrome.overlay = Some(Overlay::Failure(error));
        }
    }

    fn collect_dialog(&mut self) -> Result<()> {
        let picked = task::poll(&mut self.chrome.dialog, drop).transpose()?.flatten();
        picked.map_or(Ok(()), |(dialog, path)| self.use_path(dialog, &path))
    }

    fn use_path(&mut self, dialog: Dialog, path: &Path) -> Result<()> {
        let path = files::typed(path);
        match dialog {
            Dialog::Environment => {
                self.survey.unplaced = None;
                self.survey.opening = self.start(move |engine, _| engine.open(&path).map(Some))
            }
            Dialog::Store => self.use_store(&path),
            Dialog::Archives => self.use_archives(path),
            Dialog::UsualStore => {
                self.apply_settings(SettingsCommand::Set("store".into(), shown(&path)))?
            }
            Dialog::BundleLog => self.bundle.form.log = shown(&path),
            Dialog::BundleProject => self.bundle.form.project = shown(&path),
            Dialog::BundleFolder => self.bundle.form.folder = shown(&path),
            Dialog::Project => self.use_project(&path),
            Dialog::NewEnvironment => self.use_new_folder(&path),
            Dialog::AnyFile | Dialog::AnyFolder => self.take_anything(path),
            Dialog::SaveLog => {
                if let Some(Overlay::Export { page, .. }) = self.chrome.overlay.take() {
                    files::write_atomically(&path, page.as_bytes())?;
                    self.chrome.overlay = Some(Overlay::Saved(shown(&path)));
                }
            }
        }
        Ok(())
    }
}

fn ask_for_path(dialog: Dialog, log: &Path) -> Option<PathBuf> {
    let picker = rfd::FileDialog::new();
    match dialog {
        Dialog::SaveLog => {
            picker.set_directory(log.parent()?).set_file_name(files::file_name(log)).save_file()
        }
        Dialog::AnyFile | Dialog::BundleLog => picker.pick_file(),
        Dialog::Environment
        | Dialog::AnyFolder
        | Dialog::Store
        | Dialog::Archives
        | Dialog::UsualStore
        | Dialog::Project
        | Dialog::BundleProject
        | Dialog::NewEnvironment
        | Dialog::BundleFolder => picker.pick_folder(),
    }
}
