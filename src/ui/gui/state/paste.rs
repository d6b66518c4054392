//! The error or the support log that the person brought.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::base::error::{At, Result, shown};
use crate::base::files;
use crate::base::os::Os;
use crate::diagnose::explain::{Explanation, Lead};
use crate::engine::Engine;
use crate::engine::examine::Examination;
use crate::engine::support::{Activity, Pasted, SupportLog};
use crate::machine::environment::Environment;
use crate::ui::gui::command::Choice;
use crate::ui::gui::task::{self, Task};
use crate::ui::gui::wizard::Wizard;

/// A text field slows down beyond this; a longer log is opened as a file.
pub const PASTE_LIMIT: usize = 1 << 20;

pub enum Brought {
    /// With what the support log is to get of it, until that has been recorded.
    ErrorLog(Box<Explanation>, Option<Pasted>),
    SupportLog(Box<(SupportLog, Option<Examination>)>),
}

#[derive(Default)]
pub struct PasteState {
    pub text: String,
    pub file: String,
    pub brought: Option<Brought>,
    /// With the environment that the log ran in, if that is on this machine.
    pub reading: Option<Task<(Brought, Option<Environment>)>>,
    named: Option<Environment>,
    /// What that environment adds to the log.
    pub lead: Option<Lead>,
}

impl Wizard {
    pub fn explain_pasted(&mut self) {
        let text = self.paste.text.clone();
        if text.trim().is_empty() {
            self.paste = PasteState { text, ..PasteState::default() };
            return;
        }
        self.paste.reading =
            self.start(move |engine, _| understand(engine, &text, text.as_bytes(), Path::new("-")));
    }

    /// What the person points at counts for more than what a log has named.
    pub fn forget_brought(&mut self) {
        self.record_pasted();
        self.paste = PasteState::default();
    }

    pub fn open_log(&mut self, path: PathBuf) {
        self.paste.file = shown(&path);
        self.paste.reading = self.start(move |engine, _| {
            let file = File::open(&path).at(&path)?;
            understand(engine, &files::read_text(&path).unwrap_or_default(), file, &path)
        });
    }

    /// Not at every keystroke, but when the person goes on.
    pub fn record_pasted(&mut self) {
        if let Some(Brought::ErrorLog(_, pasted)) = &mut self.paste.brought {
            pasted.take().inspect(|pasted| Activity::new(&self.engine.home).pasted(pasted));
        }
    }

    pub fn collect_paste(&mut self) -> Result<()> {
        if let Some((brought, named)) = task::poll(&mut self.paste.reading, drop).transpose()? {
            (self.paste.brought, self.paste.named) = (Some(brought), named);
            self.choose_from_log();
        }
        Ok(())
    }

    /// Picks the environment that the log ran in, and judges the log by what is found there.
    pub fn choose_from_log(&mut self) {
        self.paste.lead = None;
        let Some(machine) = &self.survey.machine else { return };
        let Some(named) = &self.paste.named else { return self.choose_by_framework() };
        self.survey.is_picked = true;
        let is_named = |found: &Environment| Os::HOST.same_path(&found.root, &named.root);
        match machine.environments.iter().position(is_named) {
            Some(index) => self.choose(Some(Choice::Environment(index))),
            None => self.adopt(named.clone()),
        }
        if let (Some(Brought::ErrorLog(explanation, _)), Some(machine), Some(environment)) =
            (&self.paste.brought, &self.survey.machine, self.survey.environment())
        {
            self.paste.lead =
                Some(Lead::new(&self.engine.catalog, machine, environment, explanation));
        }
    }

    /// Where the log has no path of this machine, but only one environment has its framework.
    fn choose_by_framework(&mut self) {
        let (Some(Brought::ErrorLog(explanation, _)), Some(machine), false) =
            (&self.paste.brought, &self.survey.machine, self.survey.is_picked)
        else {
            return;
        };
        let has_it = |found: &Environment| {
            found.frameworks().any(|one| Some(&one.module) == explanation.framework.as_ref())
        };
        let mut places = machine.environments.iter().enumerate().filter(|(_, found)| has_it(found));
        if let (Some((index, _)), None) = (places.next(), places.next()) {
            self.choose(Some(Choice::Environment(index)));
            self.survey.is_picked = true;
        }
    }
}

/// `whole` is the text if it is small enough to be a support log.
fn understand(
    engine: &Engine,
    whole: &str,
    source: impl Read,
    origin: &Path,
) -> Result<(Brought, Option<Environment>)> {
    if let Some(log) = SupportLog::parse(whole, origin)? {
        let examination = engine.replay(&log);
        return Ok((Brought::SupportLog(Box::new((log, examination))), None));
    }
    let (explanation, pasted) = engine.explain(source, origin)?;
    let named = engine.environment_of(&explanation);
    Ok((Brought::ErrorLog(Box::new(explanation), pasted), named))
}
