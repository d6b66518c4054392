//! The wizard's state and commands for a new environment, or one that is mended towards a project.

use std::path::{Path, PathBuf};

use super::work::{Work, asking};
use crate::base::error::{Result, shown};
use crate::base::files;
use crate::base::progress::Event;
use crate::engine::creation::{Accepted, Creation, Draft, Request};
use crate::home::settings::Subject;
use crate::python::inside::Opening;
use crate::ui::gui::command::Page;
use crate::ui::gui::task::{self, Task};
use crate::ui::gui::wizard::Wizard;

#[derive(Clone, Debug)]
pub enum CreateCommand {
    /// Starts an environment for a requirement, as pip takes it.
    For(String),
    FromProject(bool),
    /// A module, and a release of it or else the newest.
    Framework(String, Option<String>),
    /// An index into the machine's environments, in place of a new one.
    Repair(Option<usize>),
    Jupyter(bool),
    /// One of several files that could be meant.
    File(PathBuf),
    Redraft,
    Nearest,
    /// Says yes to the project's addresses, or tries again.
    AskIndexes,
    Resume(bool),
    Open(Opening),
}

#[derive(Default)]
pub struct CreateState {
    pub from_project: bool,
    pub module: String,
    pub release: Option<String>,
    pub project: String,
    pub mended: Option<usize>,
    pub folder: String,
    /// The last that cudafit has proposed. It follows the subject until the person changes it.
    proposed_folder: String,
    pub day: String,
    pub jupyter: bool,
    may_replace: bool,
    pub draft: Option<Result<Draft>>,
    pub creation: Option<Result<Creation>>,
    pub drafting: Option<Task<Draft>>,
    pub planning: Option<Task<Creation>>,
    pub doing: Option<Event>,
}

impl CreateState {
    fn subject(&self) -> Subject {
        match (self.from_project, &self.release) {
            (true, _) => Subject::Project(files::typed(self.project.as_ref())),
            (false, Some(release)) => Subject::Framework(format!("{}=={release}", self.module)),
            (false, None) => Subject::Framework(self.module.clone()),
        }
    }

    fn name(&mut self, requirement: &str) {
        let (module, release) = requirement.split_once("==").unzip();
        self.release = release.map(String::from);
        (self.from_project, self.module) = (false, module.unwrap_or(requirement).to_owned());
    }

    pub fn made(&self) -> Option<&Creation> {
        self.creation.as_ref()?.as_ref().ok()
    }
}

impl Wizard {
    pub fn apply_create(&mut self, command: CreateCommand) -> Result<()> {
        let state = &mut self.create;
        match command {
            CreateCommand::For(requirement) => {
                state.name(&requirement);
                self.go(Page::Create);
            }
            CreateCommand::FromProject(from_project) => state.from_project = from_project,
            CreateCommand::Framework(module, release) => {
                (state.module, state.release) = (module, release)
            }
            CreateCommand::Repair(index) => state.mended = index,
            CreateCommand::Jupyter(wanted) => state.jupyter = wanted,
            CreateCommand::File(path) => {
                state.project = shown(&path);
                self.enter_spec();
            }
            CreateCommand::Redraft => self.enter_spec(),
            CreateCommand::Nearest => {
                state.may_replace = true;
                self.enter_spec();
            }
            CreateCommand::AskIndexes => self.ask_indexes(),
            CreateCommand::Resume(goes_on) => self.resume_creation(goes_on),
            CreateCommand::Open(opening) => {
                let Some(Creation { draft, packages, .. }) = state.made() else { return Ok(()) };
                let folder = draft.workplace().map(Path::to_owned).or_else(dirs::home_dir);
                let mut child =
                    opening.in_a_window(&packages.order.python, &folder.unwrap_or_default())?;
                std::thread::spawn(move || child.wait());
            }
        }
        self.propose_folder();
        Ok(())
    }

    pub fn enter_create(&mut self) {
        let state = &mut self.create;
        (state.draft, state.creation, state.drafting, state.planning) = Default::default();
        (state.day, state.may_replace) = Default::default();
        if state.module.is_empty() {
            state.module = self
                .engine
                .catalog
                .for_newcomers()
                .first()
                .map(|rules| rules.module.clone())
                .unwrap_or_default();
        }
        self.propose_folder();
    }

    pub fn use_project(&mut self, path: &Path) {
        (self.create.from_project, self.create.project) = (true, shown(path));
        self.go(Page::Create);
    }

    fn propose_folder(&mut self) {
        let state = &mut self.create;
        let has_subject =
            !if state.from_project { &state.project } else { &state.module }.trim().is_empty();
        if has_subject
            && self.route.page <= Page::Create
            && [&state.proposed_folder, ""].contains(&state.folder.as_str())
        {
            state.folder = shown(&self.engine.folder_for(&state.subject()));
            state.proposed_folder.clone_from(&state.folder);
        }
    }

    /// A folder that holds other things is where the environment gets a folder of its own.
    pub fn use_new_folder(&mut self, folder: &Path) {
        let own = self.engine.folder_for(&self.create.subject());
        self.create.folder = shown(&match self.engine.ensure_free_for(folder) {
            Err(_) if folder.is_dir() => files::free_name(&folder.join(files::file_name(&own))),
            _ => folder.to_owned(),
        });
    }

    pub fn enter_spec(&mut self) {
        if self.create.folder.trim().is_empty() {
            self.create.folder = shown(&self.engine.folder_for(&self.create.subject()));
        }
        let (state, Some(machine)) = (&self.create, self.survey.machine.clone()) else { return };
        let existing = state
            .mended
            .filter(|_| state.from_project)
            .and_then(|index| machine.environments.get(index).cloned());
        let request = Request {
            jupyter: state.jupyter,
            may_replace: state.may_replace,
            existing,
            ..Request::of(state.subject())
        };
        let day = Some(state.day.trim().to_owned()).filter(|day| !day.is_empty());
        (self.create.draft, self.create.creation, self.create.planning) = Default::default();
        self.create.drafting = self.start(move |engine, _| {
            engine.draft(
                &machine,
                Request { day: day.as_deref().map(Request::day_of).transpose()?, ..request },
            )
        });
    }

    fn ask_indexes(&mut self) {
        let (Some(Ok(draft)), Some(machine)) =
            (self.create.draft.clone(), self.survey.machine.clone())
        else {
            return;
        };
        let folder = files::typed(self.create.folder.as_ref());
        (self.create.creation, self.create.doing) = (None, None);
        self.create.planning = self.start(move |engine, progress| {
            engine.plan_creation(&machine, draft, &folder, &engine.stock(progress)?, progress)
        });
    }

    fn resume_creation(&mut self, goes_on: bool) {
        let Some(begun) = self.settings.saved.creating.take() else { return };
        if !goes_on {
            return self.engine.forget_creation();
        }
        let state = &mut self.create;
        (state.folder, state.jupyter) = (shown(&begun.folder), begun.jupyter);
        match begun.subject {
            Subject::Project(path) => (state.from_project, state.project) = (true, shown(&path)),
            Subject::Framework(text) => state.name(&text),
        }
        self.go(Page::Spec);
    }

    pub fn start_creation(&mut self) {
        let (Some(creation), Some(machine)) =
            (self.create.made().cloned(), self.survey.machine.clone())
        else {
            return;
        };
        let total = creation.download_bytes;
        self.route.page = Page::Download;
        let task = self.start(move |engine, progress| {
            let (stock, consent) = (&engine.stock(progress)?, &asking(progress));
            engine.carry_out_creation(
                Accepted { machine: &machine, stock, creation: &creation, consent },
                progress,
            )
        });
        self.work = Work::of(task, total);
    }

    pub fn collect_create(&mut self) -> Result<()> {
        if let Some(draft) = task::poll(&mut self.create.drafting, drop) {
            // A project's own addresses are asked only after a yes.
            let goes_on = draft
                .as_ref()
                .is_ok_and(|draft| draft.spec.is_possible() && draft.addresses().is_empty());
            self.create.draft = Some(draft);
            if goes_on {
                self.ask_indexes();
            }
        }
        let (planning, doing) = (&mut self.create.planning, &mut self.create.doing);
        let is_moving = |event: &Event| matches!(event, Event::Downloading { .. });
        self.create.creation = task::poll(planning, |event| *doing = Some(event).filter(is_moving))
            .or(self.create.creation.take());
        Ok(())
    }
}
