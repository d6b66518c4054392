//! What is shown while work goes on, and once it has stopped.

use eframe::egui::Ui;

use super::footer::Footer;
use crate::base::error::Error;
use crate::base::progress::Event;
use crate::net::SourceError;
use crate::ui::gui::background::Background;
use crate::ui::gui::intent::Intent;
use crate::ui::gui::session::Session;
use crate::ui::gui::widgets::{Mark, Widgets};
use crate::ui::text::{say, size};

/// Says what the work is doing. False if it is not running.
pub fn busy<T>(ui: &mut Ui, work: &Background<T>) -> bool {
    if work.is_running() {
        doing(ui, "repair-working", work.latest.as_ref());
    }
    work.is_running()
}

/// `heading` is the key of a message.
pub fn doing(ui: &mut Ui, heading: &str, event: Option<&Event>) {
    let text = ui.text();
    ui.marked(Mark::Busy, |ui| {
        ui.label(say!(text, heading));
        match event {
            Some(Event::Building { package }) => {
                _ = ui.detail(say!(text, "event-building", package = package))
            }
            Some(Event::Swapping { path }) => {
                _ = ui.detail(say!(text, "event-swapping", path = path))
            }
            Some(Event::Downloading { file, done, total, .. }) => {
                amount(ui, file, *done, total.unwrap_or(*done))
            }
            Some(Event::Unpacking { file, done, total }) => amount(ui, file, *done, *total),
            Some(Event::AskingAdministrator { path }) => {
                _ = ui.bold(say!(text, "event-administrator", path = path))
            }
            _ => {}
        }
    });
}

fn amount(ui: &mut Ui, file: &str, done: u64, total: u64) {
    ui.row(file, say!(ui.text(), "download-amount", done = size(done), total = size(total)));
    ui.bar(file, done as f32 / total.max(1) as f32, 6.0);
}

pub fn failure(ui: &mut Ui, error: &Error) {
    let text = ui.text();
    ui.card(|ui| ui.failure(error, &say!(text, "nothing-lost", button = say!(text, "try-again"))));
    ui.add_space(4.0);
}

pub fn title(Session { text, applying, .. }: &Session) -> Option<String> {
    if applying.question.is_some() {
        return Some(say!(text, "title-download-changed"));
    }
    applying.error.is_some().then(|| say!(text, "title-stopped"))
}

pub fn footer<C>(session: &Session, can_pause: bool) -> Footer<C> {
    let Session { text, applying, planning, .. } = session;
    if !applying.task.is_running() {
        let error = applying.error.as_ref();
        let is_of_proxy =
            matches!(error.and_then(Error::get), Some(SourceError::UnreachableByProxy { .. }));
        let is_of_source = error.is_some_and(Error::is_of_a_source);
        return Footer::new(
            say!(text, "try-again"),
            (!planning.is_running()).then_some(Intent::Start),
        )
        .with(say!(text, "download-direct"), is_of_proxy.then_some(Intent::StartDirect))
        .with(say!(text, "download-mirror"), is_of_source.then_some(Intent::Mirrors));
    }
    let footer = if let Some(plan) = &applying.question {
        Footer::new(say!(text, "match-download"), Intent::Pause(false))
            .accepting(&session.engine().catalog, &plan.combination.taken())
    } else if applying.is_paused() {
        Footer::new(say!(text, "download-resume"), Intent::Pause(false))
    } else {
        Footer::default()
            .with(say!(text, "download-pause"), can_pause.then_some(Intent::Pause(true)))
    };
    footer.with(say!(text, "cancel"), Intent::Cancel)
}
