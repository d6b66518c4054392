use eframe::egui::Ui;

use super::Footer;
use crate::gui::command::Command;
use crate::gui::repair::RepairCommand;
use crate::gui::widgets::Widgets;
use crate::gui::wizard::Wizard;
use crate::text::say;

pub fn show(ui: &mut Ui, wizard: &mut Wizard, commands: &mut Vec<Command>) {
    let text = &wizard.text;
    if super::repair::busy(ui, wizard) {
        return;
    }
    if wizard.repair.history.is_empty() {
        ui.label(say!(text, "history-empty"));
    }
    for (entry, can_be_undone) in &wizard.repair.history {
        ui.card(|ui| {
            ui.row(
                &text.of("action", &entry.action).text,
                format!("{}  {}", entry.local_time(), text.of("state", &entry.state).text),
            );
            text.changes_with_paths(entry)
                .iter()
                .for_each(|(change, path)| ui.copyable_as(change, path));
            if *can_be_undone && ui.button(say!(text, "history-undo")).clicked() {
                commands.push(Command::Repair(RepairCommand::Undo { id: entry.id, force: false }));
            }
        });
    }
}

pub fn footer(wizard: &Wizard) -> Footer {
    Footer {
        back: wizard.repair.changing.is_none().then_some(wizard.return_page),
        ..Footer::default()
    }
}
