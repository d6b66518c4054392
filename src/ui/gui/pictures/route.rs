//! The places in which one file is looked for, from top to bottom, with the copy that wins.

use eframe::egui::{Stroke, Ui};

use crate::base::error::shown;
use crate::cuda::library::LibraryFile;
use crate::diagnose::{LibraryRow, Stop};
use crate::ui::gui::theme::palette;
use crate::ui::gui::widgets::{Mark, Widgets};
use crate::ui::text::say;

/// `is_sound` says whether the copy that wins is the right one.
pub fn route(ui: &mut Ui, row: &LibraryRow, stops: &[Stop], is_sound: bool) {
    let text = ui.text();
    let copy = |ui: &mut Ui, mark, words: String, file: &LibraryFile| {
        ui.marked(mark, |ui| {
            let version = file.version().map(|version| format!(" · {version}")).unwrap_or_default();
            ui.label(format!("{words}{version}"));
            ui.copyable(shown(&file.path));
        });
    };
    let mut above = None;
    let mut follow = |ui: &mut Ui| {
        let top = ui.cursor().left_top();
        if let Some(above) = above.replace(top.y) {
            let line = Stroke::new(1.5, palette(ui).line);
            ui.painter().vline(top.x + 10.0, above + 21.0..=top.y - 1.0, line);
        }
    };
    let winner = if is_sound { Mark::Good } else { Mark::Bad };
    for stop in stops.iter().filter(|stop| !matches!(stop, Stop::Unsearched(_))) {
        follow(ui);
        match stop {
            Stop::Empty(folders) => ui.marked(Mark::Idle, |ui| {
                ui.fold(say!(text, "route-empty", count = folders.len()), "passed", |ui| {
                    ui.details(folders.iter().map(|folder| shown(folder)));
                });
            }),
            Stop::Wins(file) => copy(ui, winner, say!(text, "route-wins"), file),
            Stop::Hidden(file) => copy(ui, Mark::Skipped, say!(text, "route-hidden"), file),
            Stop::Unsearched(_) => {}
        }
    }
    if row.winner().is_none() {
        follow(ui);
        let mark = if row.optional { Mark::Skipped } else { Mark::Bad };
        ui.status(mark, say!(text, "route-ends"));
    }
    for name in row.missing_imports.iter().chain(&row.missing_symbols) {
        ui.status(Mark::Bad, say!(text, "copy-lacks", name = name));
    }
    for stop in stops {
        if let Stop::Unsearched(file) = stop {
            copy(ui, Mark::Info, say!(text, "route-unsearched"), file);
        }
    }
}
