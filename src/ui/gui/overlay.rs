//! The dialogs that lie over a screen.

use eframe::egui::{Align, Frame, Id, Label, Layout, Modal, RichText, ScrollArea, TextStyle, Ui};

use super::command::{Command, Dialog};
use super::failure;
use super::widgets::{Mark, Widgets};
use super::wizard::{Chrome, Wizard};
use crate::base::error::Error;
use crate::ui::gui::state::settings::SettingsCommand;
use crate::ui::text::{Message, say};

pub enum Overlay {
    Export {
        page: String,
        summary: String,
    },
    /// Asks before an undo goes on in spite of these.
    Overwrite {
        obstacles: Vec<Error>,
        force: Command,
    },
    Undo {
        id: u32,
        changes: Vec<String>,
    },
    Uninstall {
        changes: Vec<String>,
    },
    Failure(Error),
    Saved(String),
    Done(Message),
    /// Nothing is left to work with, so its button closes the window.
    Farewell(Message),
    Closing,
}

pub fn show(ui: &Ui, wizard: &mut Wizard, commands: &mut Vec<Command>) {
    let Wizard { chrome: Chrome { overlay: Some(overlay), log, .. }, text, .. } = wizard else {
        return;
    };
    let frame = Frame::window(ui.style()).inner_margin(20);
    let leave =
        if matches!(overlay, Overlay::Farewell(_)) { Command::Close } else { Command::Dismiss };
    let modal = Modal::new(Id::unique("overlay")).frame(frame).show(ui.ctx(), |ui| {
        ui.set_width(500.0);
        let (ok, cancel) = (say!(text, "ok"), Some(say!(text, "cancel")));
        let (label, command, cancel) = match overlay {
            Overlay::Overwrite { obstacles, force } => {
                for obstacle in obstacles {
                    ui.marked(Mark::Warning, |ui| _ = ui.label(text.error(obstacle).text));
                }
                ui.weak(say!(text, "history-overwrite-about"));
                (say!(text, "history-overwrite"), force.clone(), cancel)
            }
            Overlay::Undo { id, changes } => {
                ui.bold(say!(text, "history-ask"));
                ui.label(say!(text, "undo-will"));
                lines(ui, &changes.iter().map(String::as_str).collect::<Vec<_>>());
                (say!(text, "history-undo"), Command::Undo { id: *id, force: false }, cancel)
            }
            Overlay::Uninstall { changes } => {
                ui.bold(say!(text, "uninstall-do"));
                ui.label(say!(text, "uninstall-about"));
                if !changes.is_empty() {
                    ui.weak(say!(text, "undo-will"));
                    lines(ui, &changes.iter().map(String::as_str).collect::<Vec<_>>());
                }
                (
                    say!(text, "uninstall-do"),
                    Command::Settings(SettingsCommand::Uninstall { force: false }),
                    cancel,
                )
            }
            Overlay::Export { page, summary } => {
                ui.bold(say!(text, "export"));
                ui.label(say!(text, "export-about"));
                lines(ui, &page.lines().collect::<Vec<_>>());
                ui.copy_button(&say!(text, "export-copy"), summary);
                commands.extend(ui.path_field(&say!(text, "export-file"), log, Dialog::SaveLog));
                (
                    say!(text, "export-save"),
                    Command::Use(Dialog::SaveLog, log.clone().into()),
                    cancel,
                )
            }
            Overlay::Failure(error) => {
                ScrollArea::vertical().max_height(300.0).show(ui, |ui| {
                    failure::show(ui, error, &say!(text, "failure-go-back", button = ok));
                });
                (ok, Command::Dismiss, None)
            }
            Overlay::Saved(path) => {
                ui.marked(Mark::Good, |ui| {
                    ui.label(say!(text, "export-saved"));
                    ui.copyable(path.as_str());
                });
                (ok, Command::Dismiss, None)
            }
            Overlay::Done(message) => {
                ui.marked(Mark::Good, |ui| ui.message(message));
                (ok, Command::Dismiss, None)
            }
            Overlay::Farewell(message) => {
                ui.marked(Mark::Good, |ui| ui.message(message));
                (say!(text, "close"), Command::Close, None)
            }
            Overlay::Closing => {
                ui.bold(say!(text, "closing-title"));
                ui.label(say!(text, "closing-about"));
                (say!(text, "closing-stop"), Command::CloseAnyway, Some(say!(text, "closing-stay")))
            }
        };
        ui.add_space(8.0);
        ui.horizontal(|ui| {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                // Enter only ever acknowledges; what changes something has to be picked.
                let entered = cancel.is_none() && super::frame::is_entered(ui);
                commands.extend((ui.primary(&label, true) || entered).then_some(command));
                commands
                    .extend(cancel.filter(|label| ui.secondary(label)).map(|_| Command::Dismiss));
            });
        });
    });
    commands.extend(modal.should_close().then_some(leave));
}

/// Only the lines in view are laid out: a support log has thousands.
fn lines(ui: &mut Ui, lines: &[&str]) {
    ui.card(|ui| {
        let height = ui.text_style_height(&TextStyle::Small);
        ui.spacing_mut().item_spacing.y = 0.0;
        let area = ScrollArea::vertical().max_height(130.0).auto_shrink([false, true]);
        area.show_rows(ui, height, lines.len(), |ui, rows| {
            for line in &lines[rows] {
                ui.add(Label::new(RichText::new(*line).small()).truncate());
            }
        });
    });
}
