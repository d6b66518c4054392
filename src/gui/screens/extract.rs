use eframe::egui::Ui;

use crate::error::shown;
use crate::gui::command::Command;
use crate::gui::widgets::{Mark, Widgets};
use crate::gui::wizard::Wizard;
use crate::progress::Event;
use crate::text::say;

pub fn show(ui: &mut Ui, wizard: &mut Wizard, _: &mut Vec<Command>) {
    let (text, work) = (&wizard.text, &wizard.work);
    super::download::failure(ui, wizard);
    let Some(plan) = work.plan.as_ref().filter(|_| work.error.is_none()) else { return };
    if let Some(set) = &plan.set {
        let label = say!(text, "extract-into", path = shown(set));
        let done: f32 = work.files.iter().map(|file| file.unpacked * file.done as f32).sum();
        ui.label(&label);
        ui.bar(&label, done / work.totals().0.max(1) as f32, 10.0);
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
        ui.marked(if work.wiring.is_some() { Mark::Busy } else { Mark::Idle }, |ui| {
            ui.label(say!(text, "plan-environment", path = shown(root)));
            if let Some(Event::AskingAdministrator { path }) = &work.wiring {
                ui.bold(say!(text, "event-administrator", path = path));
            }
        });
    }
}
