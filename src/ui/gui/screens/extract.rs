//! Unpacking, and the changes that follow it.

use std::convert::Infallible;

use eframe::egui::Ui;

use super::Screen;
use crate::base::error::shown;
use crate::base::progress::Event;
use crate::matching::set_plan::SetPlan;
use crate::ui::gui::intent::Intents;
use crate::ui::gui::panels::footer::Footer;
use crate::ui::gui::panels::progress;
use crate::ui::gui::session::Session;
use crate::ui::gui::session::applying::Applying;
use crate::ui::gui::widgets::{Mark, Widgets};
use crate::ui::text::{Text, say};

#[derive(Default)]
pub struct ExtractScreen;

impl Screen for ExtractScreen {
    type Command = Infallible;

    fn title(&self, session: &Session) -> Option<String> {
        progress::title(session)
    }

    fn show(&mut self, ui: &mut Ui, session: &Session, _: &mut Intents<Self::Command>) {
        let work = &session.applying;
        if let Some(error) = &work.error {
            return progress::failure(ui, error);
        }
        if let Some(plan) = &work.plan {
            libraries(ui, &session.text, work, plan);
        }
        let is_past_wiring = !matches!(work.doing, None | Some(Event::Wiring { .. }));
        if work.plan.is_none() || work.changes_packages || is_past_wiring {
            progress::doing(ui, "repair-working", work.doing.as_ref());
        }
    }

    fn footer(&self, session: &Session) -> Footer<Self::Command> {
        progress::footer(session, false)
    }
}

fn libraries(ui: &mut Ui, text: &Text, work: &Applying, plan: &SetPlan) {
    if let Some(set) = &plan.set {
        let label = say!(text, "extract-into", path = shown(set));
        let done: f32 = work.files.iter().map(|file| file.unpacked * file.done as f32).sum();
        let total: f32 = work.files.iter().map(|file| file.done as f32).sum();
        ui.label(&label);
        ui.bar(&label, done / total.max(1.0), 10.0);
        ui.detail(say!(text, "extract-about"));
        ui.add_space(4.0);
    }
    for file in &work.files {
        let mark = match file.unpacked {
            1.0.. => Mark::Good,
            0.0 => Mark::Idle,
            _ => Mark::Busy,
        };
        ui.marked(mark, |ui| ui.row(&file.name, format!("{:.0}%", file.unpacked * 100.0)));
    }
    if let Some(root) = plan.environment_to_wire() {
        let mark = match work.doing {
            None => Mark::Idle,
            Some(_) if work.changes_packages => Mark::Good,
            Some(_) => Mark::Busy,
        };
        ui.status(mark, say!(text, "plan-environment", path = shown(root)));
    }
}
