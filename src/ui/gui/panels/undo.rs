//! The question before something is undone.

use eframe::egui::Ui;

use crate::base::error::Error;
use crate::ui::gui::widgets::{Mark, Widgets, modal};
use crate::ui::text::say;

pub enum UndoQuestion {
    Changes(Vec<String>),
    /// A yes goes on in spite of them.
    Obstacles(Vec<Error>),
}

impl UndoQuestion {
    /// The answer, once there is one. `heading` and the button `yes` go with a list of changes.
    pub fn ask(&self, ui: &Ui, yes: &str, heading: impl FnOnce(&mut Ui)) -> Option<bool> {
        let text = ui.text();
        match self {
            Self::Changes(changes) => modal::ask(ui, yes, "cancel", |ui| {
                heading(ui);
                if !changes.is_empty() {
                    ui.label(say!(text, "undo-will"));
                    modal::lines(ui, changes);
                }
            }),
            Self::Obstacles(obstacles) => modal::ask(ui, "history-overwrite", "cancel", |ui| {
                for obstacle in obstacles {
                    ui.status(Mark::Warning, text.error(obstacle).text);
                }
                ui.weak(say!(text, "history-overwrite-about"));
            }),
        }
    }

    pub fn is_about_force(&self) -> bool {
        matches!(self, Self::Obstacles(_))
    }
}
