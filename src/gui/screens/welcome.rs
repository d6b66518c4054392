use eframe::egui::Ui;

use super::Footer;
use crate::gui::command::{Command, Page};
use crate::gui::widgets::Widgets;
use crate::gui::wizard::Wizard;
use crate::text::{Language, say};

pub fn show(ui: &mut Ui, wizard: &mut Wizard, commands: &mut Vec<Command>) {
    let text = &wizard.text;
    ui.label(say!(text, "welcome-about"));
    ui.add_space(6.0);
    for (repairing, title, about) in [
        (false, say!(text, "welcome-set-up"), say!(text, "welcome-set-up-about")),
        (true, say!(text, "welcome-repair"), say!(text, "welcome-repair-about")),
    ] {
        commands.extend(
            ui.option(wizard.repairing == repairing, &title, |ui| _ = ui.weak(about))
                .then_some(Command::Repairing(repairing)),
        );
    }
    ui.section(say!(text, "welcome-language"));
    ui.horizontal(|ui| {
        for language in Language::ALL {
            commands.extend(
                ui.radio(language == text.language, language.own_name())
                    .clicked()
                    .then_some(Command::Speak(language)),
            );
        }
    });
    ui.add_space(12.0);
    ui.detail(say!(text, "welcome-not-nvidia"));
}

pub fn footer(wizard: &Wizard) -> Footer {
    let (label, page) = match wizard.repairing {
        true => (say!(wizard.text, "welcome-start-repair"), Page::Paste),
        false => (say!(wizard.text, "welcome-start"), Page::Driver),
    };
    Footer { primary: Some((label, Some(Command::Go(page)))), ..Footer::default() }
}
