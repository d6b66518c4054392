use eframe::egui::Ui;

use super::Footer;
use crate::base::error::shown;
use crate::ui::gui::command::Command;
use crate::ui::gui::state::clean::CleanCommand;
use crate::ui::gui::widgets::{Mark, Widgets};
use crate::ui::gui::wizard::Wizard;
use crate::ui::text::{say, size};

pub fn show(ui: &mut Ui, wizard: &mut Wizard, commands: &mut Vec<Command>) {
    let text = &wizard.text;
    if super::repair::busy(ui, wizard) {
        return;
    }
    let Some(cleaning) = &wizard.clean.cleaning else {
        return ui.marked(Mark::Busy, |ui| _ = ui.label(say!(text, "clean-measuring")));
    };
    ui.label(if cleaning.offers.is_empty() {
        say!(text, "clean-nothing")
    } else {
        say!(text, "clean-about")
    });
    for toolkit in &cleaning.toolkits {
        ui.card(|ui| {
            ui.row(
                &format!("CUDA {}  {}", toolkit.release, shown(&toolkit.path)),
                size(toolkit.size),
            );
            if toolkit.used_by.is_empty() {
                ui.detail(say!(text, "clean-unused"));
            }
            for root in &toolkit.used_by {
                ui.marked(Mark::Warning, |ui| {
                    _ = ui.label(say!(text, "list-used-by", path = shown(root)))
                });
            }
        });
    }
    ui.add_space(4.0);
    for (name, repair) in &cleaning.offers {
        let ticked = wizard.clean.ticked.contains(name);
        if ui.tick(ticked, &text.of("mend-kind", &repair.kind).text) {
            commands.push(Command::Clean(CleanCommand::Tick(name.clone())));
        }
        if ticked {
            ui.indent(name, |ui| {
                text.repair_changes(repair).into_iter().for_each(|change| _ = ui.detail(change))
            });
        }
    }
}

pub fn footer(wizard: &Wizard) -> Footer {
    if wizard.change.task.is_some() {
        return Footer::cancel(wizard);
    }
    let ready = (!wizard.clean.ticked.is_empty()).then_some(Command::Clean(CleanCommand::Do));
    Footer::new(wizard.route.return_page, say!(wizard.text, "clean-do"), ready)
}
