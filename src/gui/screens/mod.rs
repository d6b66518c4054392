//! One module for each step. Each draws its page and says which buttons it has.

mod check;
mod download;
mod driver;
mod extract;
mod framework;
mod matching;
mod welcome;

use eframe::egui::Ui;

use super::wizard::{Command, Page, Wizard};

#[derive(Default)]
pub struct Footer {
    pub back: Option<Page>,
    /// Without a command it is greyed out.
    pub primary: Option<(String, Option<Command>)>,
    pub others: Vec<(String, Command)>,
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
        Page::Check => (check::show, check::footer),
    }
}

pub fn show(ui: &mut Ui, wizard: &mut Wizard, commands: &mut Vec<Command>) {
    screen(wizard.page).0(ui, wizard, commands);
}

pub fn footer(wizard: &Wizard) -> Footer {
    screen(wizard.page).1(wizard)
}
