use std::time::Duration;

use eframe::egui::Ui;

use super::Footer;
use crate::base::error::Error;
use crate::base::progress::Event;
use crate::net::{SourceError, Wanted};
use crate::ui::gui::command::{Command, Page};
use crate::ui::gui::failure;
use crate::ui::gui::widgets::{Mark, Widgets};
use crate::ui::gui::wizard::Wizard;
use crate::ui::text::{Message, Text, duration, say, size};

fn is_paused(wizard: &Wizard) -> bool {
    wizard.work.task.as_ref().is_some_and(|task| task.control.is_paused())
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

/// Each file's address and hash, for a browser or a download manager.
pub fn wanted(ui: &mut Ui, files: &[Wanted]) {
    if files.is_empty() {
        return;
    }
    let text = ui.text();
    ui.fold(say!(text, "wanted-files", count = files.len()), "wanted", |ui| {
        let addresses: Vec<_> = files.iter().map(Wanted::way).collect();
        ui.copy_button(&say!(text, "wanted-copy"), &addresses.join("\n"));
        for file in files {
            ui.row(&file.name, file.size.map(size).unwrap_or_default());
            ui.copyable(file.way());
            ui.copyable_as(&format!("SHA-256 {}", file.sha256), &file.sha256);
        }
    });
}

pub fn show(ui: &mut Ui, wizard: &mut Wizard, commands: &mut Vec<Command>) {
    failure(ui, wizard);
    if !wizard.work.wanted.is_empty() {
        ui.bold(say!(wizard.text, "wanted-about"));
        wanted(ui, &wizard.work.wanted);
        return super::matching::own_files(ui, wizard, commands);
    }
    let (text, work) = (&wizard.text, &wizard.work);
    if let Some(plan) = &work.question {
        ui.notice(Mark::Warning, &Message { text: say!(text, "plan-changed"), next: None });
        return ui.card(|ui| {
            ui.bold(Text::pair(&plan.combination));
            super::matching::about(ui, &plan.need, &plan.combination);
        });
    }
    let trouble = match &work.trouble {
        Some(Event::Retrying { error, .. }) => {
            Some(say!(text, "event-retrying", reason = text.error(error).text))
        }
        Some(Event::Unreadable { error }) => {
            Some(say!(text, "event-unreadable", reason = text.error(error).text))
        }
        Some(Event::SourceFailed { error }) => {
            Some(say!(text, "event-source-failed", reason = text.error(error).text))
        }
        _ => work.has_changed_source.then(|| say!(text, "download-other-source")),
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
            _ if file.unpacked > 0.0 && file.unpacked < 1.0 && work.error.is_none() => (
                Mark::Busy,
                say!(text, "download-unpacking", percent = format!("{:.0}", file.unpacked * 100.0)),
            ),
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
    if wizard.work.task.is_none() {
        let direct = matches!(
            wizard.work.error.as_ref().and_then(Error::get),
            Some(SourceError::UnreachableByProxy { .. })
        )
        .then(|| (say!(text, "download-direct"), Command::StartDirect));
        let ready = wizard.matching.stocking.is_none().then_some(Command::Start);
        let mirror = wizard.work.error.as_ref().filter(|error| error.is_of_a_source());
        let mirror = mirror.map(|_| (say!(text, "download-mirror"), Command::Mirrors));
        let footer = Footer::new(wizard.route.plan_page(), say!(text, "try-again"), ready);
        return footer.with(direct).with(mirror);
    }
    let mut footer = Footer::cancel(wizard);
    if let Some(plan) = &wizard.work.question {
        footer.primary = Some((say!(text, "match-download"), Some(Command::Pause(false))));
        return footer.accepting(wizard, &plan.combination.taken());
    } else if is_paused(wizard) {
        footer.primary = Some((say!(text, "download-resume"), Some(Command::Pause(false))));
    } else if wizard.route.page == Page::Download {
        footer.others.insert(0, (say!(text, "download-pause"), Command::Pause(true)));
    }
    footer
}
