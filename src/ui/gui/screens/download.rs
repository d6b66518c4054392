//! The files as they arrive.

use std::convert::Infallible;
use std::time::Duration;

use eframe::egui::Ui;

use super::Screen;
use crate::base::progress::Event;
use crate::ui::gui::intent::Intents;
use crate::ui::gui::panels::footer::Footer;
use crate::ui::gui::panels::{libraries, progress};
use crate::ui::gui::session::Session;
use crate::ui::gui::session::applying::{Applying, FileProgress};
use crate::ui::gui::widgets::{Mark, Widgets};
use crate::ui::text::{Text, duration, say, size};

#[derive(Default)]
pub struct DownloadScreen {
    archives: String,
}

impl Screen for DownloadScreen {
    type Command = Infallible;

    fn title(&self, session: &Session) -> Option<String> {
        progress::title(session)
    }

    fn show(&mut self, ui: &mut Ui, session: &Session, intents: &mut Intents<Self::Command>) {
        let (text, work) = (&session.text, &session.applying);
        if let Some(plan) = &work.question {
            ui.warning(say!(text, "plan-changed"));
            return libraries::card(ui, &plan.need, &plan.combination);
        }
        if let Some(error) = &work.error {
            progress::failure(ui, error);
        } else if let Some(trouble) = trouble(text, work) {
            ui.warning(trouble);
        }
        if !work.wanted.is_empty() {
            ui.bold(say!(text, "wanted-about"));
            libraries::wanted(ui, &work.wanted);
            libraries::own_files(ui, session, &mut self.archives, intents);
        } else if !work.files.is_empty() {
            total(ui, text, work);
            work.files.iter().for_each(|file| file_row(ui, text, work, file));
        } else if work.error.is_none() {
            ui.status(Mark::Busy, say!(text, "download-asking"));
        }
    }

    fn footer(&self, session: &Session) -> Footer<Self::Command> {
        progress::footer(session, true)
    }
}

fn trouble(text: &Text, work: &Applying) -> Option<String> {
    let (key, error) = match &work.trouble {
        Some(Event::Retrying { error, .. }) => ("event-retrying", error),
        Some(Event::Unreadable { error }) => ("event-unreadable", error),
        Some(Event::SourceFailed { error }) => ("event-source-failed", error),
        _ => return work.has_changed_source.then(|| say!(text, "download-other-source")),
    };
    Some(say!(text, key, reason = text.error(error).text))
}

fn total(ui: &mut Ui, text: &Text, work: &Applying) {
    let (done, total) = work.totals();
    let pace = match work.bytes_per_second() {
        _ if work.is_paused() => say!(text, "download-paused"),
        Some(speed) if work.error.is_none() => {
            ui.ctx().request_repaint_after(Duration::from_secs(1));
            let left = duration(total.saturating_sub(done) / speed);
            say!(text, "download-pace", speed = size(speed), left = left)
        }
        _ => String::new(),
    };
    let amount = say!(text, "download-amount", done = size(done), total = size(total));
    ui.row(&amount, pace);
    ui.bar(&amount, done as f32 / total.max(1) as f32, 10.0);
    ui.detail(say!(text, "download-about"));
    ui.add_space(4.0);
}

fn file_row(ui: &mut Ui, text: &Text, work: &Applying, file: &FileProgress) {
    let (mark, state) = if file.unpacked > 0.0 && file.unpacked < 1.0 && work.error.is_none() {
        let percent = format!("{:.0}", file.unpacked * 100.0);
        (Mark::Busy, say!(text, "download-unpacking", percent = percent))
    } else if file.verified {
        (Mark::Good, say!(text, "download-verified", size = size(file.done)))
    } else if let Some(server) = &file.server {
        let total = file.total.map_or("?".into(), size);
        let amount = say!(text, "download-amount", done = size(file.done), total = total);
        let is_moving = !work.is_paused() && work.error.is_none();
        (if is_moving { Mark::Busy } else { Mark::Idle }, format!("{server} · {amount}"))
    } else {
        (Mark::Idle, say!(text, "download-waiting"))
    };
    ui.marked(mark, |ui| {
        ui.row(&file.name, state);
        if file.server.is_some() && !file.verified {
            let share = file.done as f32 / file.total.unwrap_or(u64::MAX).max(1) as f32;
            ui.bar(&file.name, share, 4.0);
        }
    });
}
