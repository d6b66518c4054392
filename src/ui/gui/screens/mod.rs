//! One module for each step. Each draws its page and says which buttons it has.

mod brought;
mod builds;
mod bundle;
mod check;
mod clean;
mod create;
mod diagnosis;
mod download;
mod driver;
mod extract;
mod framework;
mod history;
mod matching;
mod repair;
mod settings;
mod spec;
mod steps;
mod welcome;

use eframe::egui::Ui;

use super::command::{Command, Page};
use super::wizard::Wizard;
use crate::catalog::component::Component;
use crate::repair::kind::Repair;
use crate::ui::text::say;

#[derive(Default)]
pub struct Footer {
    pub back: Option<Page>,
    /// Without a command it is greyed out.
    pub primary: Option<(String, Option<Command>)>,
    pub others: Vec<(String, Command)>,
    /// The names and addresses of those that the main button accepts.
    pub licences: Vec<(String, String)>,
}

impl Footer {
    fn new(back: Page, label: String, command: Option<Command>) -> Self {
        Self { back: Some(back), primary: Some((label, command)), ..Self::default() }
    }

    fn of_way(back: Page, (label, command): (String, Option<Command>)) -> Self {
        Self::new(back, label, command)
    }

    fn with(mut self, others: impl IntoIterator<Item = (String, Command)>) -> Self {
        self.others.extend(others);
        self
    }

    fn accepting(self, wizard: &Wizard, components: &[Component]) -> Self {
        let licences = wizard.engine.catalog.licences(components).into_iter();
        Self {
            licences: licences.map(|(name, address)| (name.into(), address.into())).collect(),
            ..self
        }
    }

    fn cancel(wizard: &Wizard) -> Self {
        Self {
            others: vec![(crate::ui::text::say!(wizard.text, "cancel"), Command::Cancel)],
            ..Self::default()
        }
    }
}

type Show = fn(&mut Ui, &mut Wizard, &mut Vec<Command>);

fn screen(page: Page) -> (Show, fn(&Wizard) -> Footer) {
    match page {
        Page::Welcome => (welcome::show, welcome::footer),
        Page::Driver => (driver::show, driver::footer),
        Page::Framework => (framework::show, framework::footer),
        Page::Match => (matching::show, matching::footer),
        Page::Download => (download::show, download::footer),
        Page::Extract => (extract::show, download::footer),
        Page::Repair => (repair::show, repair::footer),
        Page::Create => (create::show, create::footer),
        Page::Spec => (spec::show, spec::footer),
        Page::Clean => (clean::show, clean::footer),
        Page::History => (history::show, history::footer),
        Page::Settings => (settings::show, settings::footer),
        Page::Bundle => (bundle::show, bundle::footer),
        Page::Check => (check::show, check::footer),
    }
}

pub fn show(ui: &mut Ui, wizard: &mut Wizard, commands: &mut Vec<Command>) {
    screen(wizard.route.page).0(ui, wizard, commands);
}

pub fn title(wizard: &Wizard) -> String {
    let (text, page) = (&wizard.text, wizard.route.page);
    if wizard.work.question.is_some() {
        say!(text, "title-download-changed")
    } else if wizard.work.error.is_some() && matches!(page, Page::Download | Page::Extract) {
        say!(text, "title-stopped")
    } else if let Some(report) = wizard.check.report.as_ref().filter(|_| page == Page::Check) {
        text.of("title-check", &report.verdict).text
    } else if page == Page::Match
        && let Some(proposal) = &wizard.matching.proposal
        && let Some(framework) = proposal.steps.iter().find_map(Repair::framework_of_builds)
    {
        say!(text, "title-match-build", framework = framework)
    } else {
        text.of("title", &page).text
    }
}

pub fn footer(wizard: &Wizard) -> Footer {
    screen(wizard.route.page).1(wizard)
}
