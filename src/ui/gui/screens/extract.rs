use eframe::egui::Ui;

use crate::base::error::shown;
use crate::base::progress::Event;
use crate::engine::plan::SetPlan;
use crate::ui::gui::command::Command;
use crate::ui::gui::state::work::Work;
use crate::ui::gui::widgets::{Mark, Widgets};
use crate::ui::gui::wizard::Wizard;
use crate::ui::text::{Text, say};

pub fn show(ui: &mut Ui, wizard: &mut Wizard, _: &mut Vec<Command>) {
    let (text, work) = (&wizard.text, &wizard.work);
    super::download::failure(ui, wizard);
    if work.error.is_some() {
        return;
    }
    if let Some(plan) = &work.plan {
        libraries(ui, text, work, plan);
    }
    if work.plan.is_none()
        || work.changes_packages
        || matches!(
            work.doing,
            Some(
                Event::Running { .. } | Event::Building { .. } | Event::AskingAdministrator { .. }
            )
        )
    {
        ui.marked(Mark::Busy, |ui| {
            ui.label(say!(text, "repair-working"));
            super::repair::doing(ui, work.doing.as_ref());
        });
    }
}

fn libraries(ui: &mut Ui, text: &Text, work: &Work, plan: &SetPlan) {
    if let Some(set) = &plan.set {
        let label = say!(text, "extract-into", path = shown(set));
        let done: f32 = work.files.iter().map(|file| file.unpacked * file.done as f32).sum();
        ui.label(&label);
        ui.bar(
            &label,
            done / work.files.iter().map(|file| file.done as f32).sum::<f32>().max(1.0),
            10.0,
        );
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
        ui.marked(mark, |ui| _ = ui.label(say!(text, "plan-environment", path = shown(root))));
    }
}
