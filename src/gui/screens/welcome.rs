use eframe::egui::Ui;

use super::Footer;
use crate::gui::widgets::Widgets;
use crate::gui::wizard::{Command, Page, Wizard};
use crate::text::{Language, say};

pub fn show(ui: &mut Ui, wizard: &mut Wizard, commands: &mut Vec<Command>) {
    let text = &wizard.text;
    ui.label(say!(text, "welcome-about"));
    ui.add_space(6.0);
    ui.option(true, &say!(text, "welcome-set-up"), |ui| {
        _ = ui.weak(say!(text, "welcome-set-up-about"))
    });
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
    Footer {
        primary: Some((say!(wizard.text, "welcome-start"), Some(Command::Go(Page::Driver)))),
        ..Footer::default()
    }
}
