use eframe::egui::Ui;

use super::Footer;
use crate::error::shown;
use crate::gui::command::Command;
use crate::gui::settings::SettingsCommand;
use crate::gui::widgets::{Mark, Widgets};
use crate::gui::wizard::Wizard;
use crate::settings::Appearance;
use crate::text::{Language, say};

pub fn show(ui: &mut Ui, wizard: &mut Wizard, commands: &mut Vec<Command>) {
    if super::repair::busy(ui, wizard) {
        return;
    }
    let text = &wizard.text;
    languages(ui, wizard, commands);
    ui.section(say!(text, "settings-appearance"));
    ui.horizontal(|ui| {
        for appearance in [Appearance::System, Appearance::Light, Appearance::Dark] {
            let picked = ui.pick(
                appearance == wizard.settings.saved.appearance,
                &text.of("appearance", &appearance).text,
            );
            commands
                .extend(picked.then_some(Command::Settings(SettingsCommand::Appear(appearance))));
        }
    });
    ui.section(say!(text, "settings-itself"));
    keep(ui, wizard, commands);
    commands.extend(
        ui.button(say!(text, "uninstall"))
            .clicked()
            .then_some(Command::Settings(SettingsCommand::AskToUninstall)),
    );
}

pub fn languages(ui: &mut Ui, wizard: &Wizard, commands: &mut Vec<Command>) {
    ui.section(say!(wizard.text, "welcome-language"));
    ui.horizontal(|ui| {
        for language in Language::ALL {
            let picked = ui.pick(language == wizard.text.language, language.own_name());
            commands.extend(picked.then_some(Command::Speak(language)));
        }
    });
}

/// The offer to keep a copy or, once it is taken, where that is.
pub fn keep(ui: &mut Ui, wizard: &Wizard, commands: &mut Vec<Command>) {
    let (text, state) = (&wizard.text, &wizard.settings);
    ui.card(|ui| match &state.kept {
        Some(kept) => ui.marked(Mark::Good, |ui| {
            ui.label(say!(text, "keep-done"));
            ui.copyable(shown(&kept.program));
        }),
        None => ui.marked(if state.keeping.is_some() { Mark::Busy } else { Mark::Info }, |ui| {
            ui.label(say!(text, "keep-about"));
            ui.add_space(2.0);
            let clicked = ui.button(say!(text, "keep")).clicked() && state.keeping.is_none();
            commands.extend(clicked.then_some(Command::Settings(SettingsCommand::Keep)));
        }),
    });
}

pub fn footer(wizard: &Wizard) -> Footer {
    Footer { back: (!wizard.is_busy()).then_some(wizard.return_page), ..Footer::default() }
}
