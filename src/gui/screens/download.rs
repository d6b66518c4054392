use std::time::Duration;

use eframe::egui::Ui;

use super::Footer;
use crate::gui::command::{Command, Page};
use crate::gui::failure;
use crate::gui::widgets::{Mark, Widgets};
use crate::gui::wizard::Wizard;
use crate::progress::Event;
use crate::text::{Message, duration, say, size};

fn is_paused(wizard: &Wizard) -> bool {
    wizard.tasks.install.as_ref().is_some_and(|task| task.control.is_paused())
}

/// What stopped the work, if anything did.
pub fn failure(ui: &mut Ui, wizard: &Wizard) {
    if let Some(error) = &wizard.work.error {
        failure::card(
            ui,
            error,
            &say!(wizard.text, "nothing-lost", button = say!(wizard.text, "try-again")),
        );
        ui.add_space(4.0);
    }
}

pub fn show(ui: &mut Ui, wizard: &mut Wizard, _: &mut Vec<Command>) {
    let (text, work) = (&wizard.text, &wizard.work);
    failure(ui, wizard);
    let trouble = match &work.trouble {
        Some(Event::Retrying { error, .. }) => {
            Some(say!(text, "event-retrying", reason = text.error(error).text))
        }
        Some(Event::SourceFailed { error }) => {
            Some(say!(text, "event-source-failed", reason = text.error(error).text))
        }
        _ => None,
    };
    if let Some(trouble) = trouble.filter(|_| work.error.is_none()) {
        ui.notice(Mark::Warning, &Message { text: trouble, next: None });
    }
    if work.files.is_empty() {
        if work.error.is_none() {
            ui.marked(Mark::Busy, |ui| _ = ui.label(say!(text, "download-asking")));
        }
        return;
    }

    let (done, total) = work.totals();
    let pace = match work.bytes_per_second() {
        _ if is_paused(wizard) => say!(text, "download-paused"),
        Some(speed) if work.error.is_none() => {
            ui.ctx().request_repaint_after(Duration::from_secs(1));
            say!(
                text,
                "download-pace",
                speed = size(speed),
                left = duration(total.saturating_sub(done) / speed)
            )
        }
        _ => String::new(),
    };
    let amount = say!(text, "download-amount", done = size(done), total = size(total));
    ui.row(&amount, pace);
    ui.bar(&amount, done as f32 / total.max(1) as f32, 10.0);
    ui.detail(say!(text, "download-about"));
    ui.add_space(4.0);
    for file in &work.files {
        let moving = file.server.is_some() && !is_paused(wizard) && work.error.is_none();
        let (mark, state) = match &file.server {
            _ if file.verified => {
                (Mark::Good, say!(text, "download-verified", size = size(file.done)))
            }
            Some(server) => {
                let amount = say!(
                    text,
                    "download-amount",
                    done = size(file.done),
                    total = file.total.map_or("?".into(), size)
                );
                (if moving { Mark::Busy } else { Mark::Idle }, format!("{server} · {amount}"))
            }
            None => (Mark::Idle, say!(text, "download-waiting")),
        };
        ui.marked(mark, |ui| {
            ui.row(&file.name, state);
            if file.server.is_some() && !file.verified {
                ui.bar(
                    &file.name,
                    file.done as f32 / file.total.unwrap_or(u64::MAX).max(1) as f32,
                    4.0,
                );
            }
        });
    }
}

pub fn footer(wizard: &Wizard) -> Footer {
    let text = &wizard.text;
    if wizard.tasks.install.is_none() {
        return Footer::new(Page::Match, say!(text, "try-again"), Some(Command::Start));
    }
    let mut footer = Footer::cancel(wizard);
    if is_paused(wizard) {
        footer.primary = Some((say!(text, "download-resume"), Some(Command::Pause(false))));
    } else if wizard.page == Page::Download {
        footer.others.insert(0, (say!(text, "download-pause"), Command::Pause(true)));
    }
    footer
}
