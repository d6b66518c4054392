//! Where the main button leads. A step that needs no decision is passed over.

use std::path::PathBuf;

use crate::diagnose::finding::{DriverFinding, Finding};
use crate::project::is_list_of_packages;
use crate::ui::gui::command::{Choice, Command, Page};
use crate::ui::gui::wizard::Wizard;
use crate::ui::text::say;

impl Wizard {
    /// From the first screen. Without a command while something is still being read.
    pub fn way_in(&self) -> (String, Option<Command>) {
        let survey = &self.survey;
        let is_ready =
            survey.machine.is_some() && survey.opening.is_none() && self.paste.reading.is_none();
        match &survey.trouble {
            _ if !is_ready => (say!(self.text, "repair-plan"), None),
            Some(_) => (say!(self.text, "way-driver"), Some(Command::Go(Page::Driver))),
            None => self.way_past_the_driver(),
        }
    }

    pub fn way_past_the_driver(&self) -> (String, Option<Command>) {
        match self.survey.troubled {
            2.. if !self.survey.is_picked => {
                (say!(self.text, "driver-next"), Some(Command::Go(Page::Framework)))
            }
            _ => self.way_for_the_choice(),
        }
    }

    pub fn way_for_the_choice(&self) -> (String, Option<Command>) {
        let (text, survey) = (&self.text, &self.survey);
        let go = |label, page| (label, Some(Command::Go(page)));
        // The Driver screen has told of the driver. Only a hidden GPU can be mended here.
        let is_open = |finding: &&Finding| {
            Some(*finding) != survey.trouble.as_ref()
                || matches!(finding, Finding::Driver(DriverFinding::GpuHidden { .. }))
        };
        match (&survey.choice, survey.environment().map(|found| &found.framework)) {
            (Some(Choice::Framework(_) | Choice::Cuda(_)), _) => {
                go(say!(text, "framework-next"), Page::Match)
            }
            (_, None | Some(None)) => go(say!(text, "framework-create"), Page::Create),
            _ if survey.has_a_plan => go(say!(text, "repair-plan"), Page::Match),
            _ if survey.diagnosis.findings.iter().any(|finding| is_open(&finding)) => {
                go(say!(text, "way-causes"), Page::Repair)
            }
            _ => (say!(text, "repair-check"), Some(Command::Check)),
        }
    }

    /// A file or a folder of any kind: an environment, a program, a project or a log.
    pub fn take_anything(&mut self, path: PathBuf) {
        self.go(Page::Welcome);
        if path.is_file() && is_list_of_packages(&path) {
            return self.use_project(&path);
        }
        let given = path.clone();
        self.survey.opening = self.start(move |engine, _| {
            let found = engine.open(&given).ok();
            // A project's folder often holds an environment with nothing in it yet.
            Ok(found.filter(|found| {
                found.framework.is_some() || !given.is_dir() || found.root == given
            }))
        });
        self.survey.unplaced = Some(path);
    }

    /// For what has turned out to be no environment.
    pub fn take_unplaced(&mut self, path: PathBuf) {
        if path.is_dir() { self.use_project(&path) } else { self.open_log(path) }
    }
}
