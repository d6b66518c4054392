//! A change that has no screen of its own: an undo, a clean-up, a new environment.

use std::path::PathBuf;

use crate::base::control::Control;
use crate::base::error::{Error, Result, shown};
use crate::base::progress::{Event, Progress};
use crate::engine::Engine;
use crate::engine::support::Activity;
use crate::journal::entry::Entry;
use crate::machine::environment::Environment;
use crate::machine::snapshot::Machine;
use crate::machine::survey::Scope;
use crate::repair::kind::Repair;
use crate::ui::gui::command::Command;
use crate::ui::gui::overlay::Overlay;
use crate::ui::gui::task::{self, Task};
use crate::ui::gui::wizard::Wizard;
use crate::ui::text::{Message, say};

pub enum Changed {
    Made(Option<Entry>),
    Created(Box<Environment>, Option<Entry>),
    /// A new environment, with its exact packages. Nothing has changed yet.
    Planned(Box<Repair>),
    /// Like the next, with the places where the person's own files were kept.
    Undone(u32, Vec<PathBuf>),
    Cleaned(Option<Entry>, Vec<PathBuf>),
    /// An undo that has obstacles, and waits for a yes.
    Held(u32, Vec<Error>),
}

#[derive(Default)]
pub struct ChangeState {
    pub task: Option<Task<(Result<Changed>, Machine)>>,
    /// The command that is running, or the administrator that is being asked for.
    pub doing: Option<Event>,
}

impl Wizard {
    /// Looks again afterwards. After a failure or a cancel too, or an outdated step would be offered.
    pub fn change(
        &mut self,
        work: impl FnOnce(&Engine, &Progress) -> Result<Changed> + Send + 'static,
    ) {
        let chosen = self.survey.environment().map(|found| found.location().to_owned());
        self.change.doing = None;
        self.change.task = self.start(move |engine, progress| {
            let (outcome, quiet) =
                (work(engine, progress), Progress::new(Control::default(), drop));
            let mut machine = engine.look(Scope::All, &quiet)?;
            // It may be one that only its name leads to.
            let named = chosen.and_then(|path| engine.look(Scope::Only(&path), &quiet).ok());
            machine.environments.extend(named.into_iter().flat_map(|named| named.environments));
            Ok((outcome, machine))
        });
    }

    pub fn collect_change(&mut self) -> Result<()> {
        let ended = task::poll(&mut self.change.task, |event| self.change.doing = Some(event));
        let Some((outcome, fresh)) = ended.transpose()? else { return Ok(()) };
        self.refresh(fresh);
        self.repair.created.take_if(|python| !python.exists());
        let planned = match &outcome {
            Ok(Changed::Planned(repair)) => Some(*repair.clone()),
            _ => None,
        };
        let outcome = outcome.map(|changed| self.take_change(changed));
        self.enter_page();
        planned.into_iter().for_each(|repair| self.show_planned(repair));
        outcome.inspect_err(|error| Activity::new(&self.engine.home).failed(error))
    }

    fn tell_of_kept(&mut self, text: String, kept: &[PathBuf]) {
        let lines = kept.iter().map(|path| say!(self.text, "undo-kept", path = shown(path)));
        if let Some(next) = lines.reduce(|one, two| format!("{one}\n{two}")) {
            self.chrome.overlay = Some(Overlay::Done(Message { text, next: Some(next) }));
        }
    }

    fn take_change(&mut self, changed: Changed) {
        match changed {
            Changed::Made(entry) => self.check.entries.extend(entry),
            Changed::Created(environment, entry) => {
                self.repair.created = Some(environment.location().to_owned());
                self.check.entries.extend(entry);
                self.adopt(*environment);
            }
            Changed::Planned(_) => {}
            Changed::Cleaned(entry, kept) => {
                self.check.entries.extend(entry);
                self.tell_of_kept(say!(self.text, "clean-done"), &kept);
            }
            Changed::Undone(id, kept) => {
                self.tell_of_kept(say!(self.text, "undo-done"), &kept);
                self.check.entries.retain(|entry| entry.id != id);
                self.check.mended.clear();
            }
            Changed::Held(id, obstacles) => {
                self.chrome.overlay = Some(Overlay::Overwrite {
                    obstacles,
                    force: Command::Undo { id, force: true },
                });
            }
        }
    }
}
