use eframe::egui::Ui;

use super::Footer;
use crate::base::error::shown;
use crate::ui::gui::command::{Command, Page};
use crate::ui::gui::state::history::Listed;
use crate::ui::gui::widgets::Widgets;
use crate::ui::gui::wizard::Wizard;
use crate::ui::text::say;

pub fn show(ui: &mut Ui, wizard: &mut Wizard, commands: &mut Vec<Command>) {
    let text = &wizard.text;
    if super::repair::busy(ui, wizard) {
        return;
    }
    if wizard.history.entries.is_empty() {
        ui.label(say!(text, "history-empty"));
    }
    for Listed { entry, can_be_undone, set_aside, kept } in &wizard.history.entries {
        ui.card(|ui| {
            ui.row(
                &format!("{}. {}", entry.id, text.of("action", &entry.action).text),
                format!("{}  {}", entry.local_time(), text.of("state", &entry.state).text),
            );
            text.changes_with_paths(entry)
                .iter()
                .for_each(|(change, path)| ui.copyable_as(change, path));
            set_aside.iter().for_each(|(folder, bytes)| {
                ui.copyable_as(&text.set_aside(folder, *bytes), &shown(folder))
            });
            for path in kept.iter().map(|folder| shown(folder)) {
                ui.copyable_as(&say!(text, "undo-kept", path = path.clone()), &path);
            }
            if !can_be_undone && set_aside.is_empty() {
                return;
            }
            ui.horizontal(|ui| {
                if *can_be_undone && ui.button(say!(text, "history-undo")).clicked() {
                    commands.push(Command::AskToUndo(entry.id));
                }
                if !set_aside.is_empty() && ui.button(say!(text, "history-free")).clicked() {
                    commands.push(Command::Go(Page::Clean));
                }
            });
        });
    }
}

pub fn footer(wizard: &Wizard) -> Footer {
    Footer {
        back: wizard.change.task.is_none().then_some(wizard.route.return_page),
        ..Footer::default()
    }
}
