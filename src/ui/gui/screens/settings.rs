use eframe::egui::{Button, Ui};

use super::Footer;
use crate::base::error::shown;
use crate::catalog::SourceKind;
use crate::home::settings::Appearance;
use crate::ui::gui::command::{Command, Dialog};
use crate::ui::gui::state::settings::SettingsCommand;
use crate::ui::gui::widgets::{Mark, Widgets};
use crate::ui::gui::wizard::Wizard;
use crate::ui::text::{Language, say, size};

pub fn show(ui: &mut Ui, wizard: &mut Wizard, commands: &mut Vec<Command>) {
    if super::repair::busy(ui, wizard) {
        return;
    }
    let text = wizard.text.clone();
    wizard.settings.fault.iter().for_each(|fault| ui.notice(Mark::Warning, &text.error(fault)));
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
    storage_and_network(ui, wizard, commands);
    ui.section(say!(text, "settings-itself"));
    keep(ui, wizard, commands);
    commands.extend(
        ui.button(say!(text, "uninstall"))
            .clicked()
            .then_some(Command::Settings(SettingsCommand::AskToUninstall)),
    );
}

fn storage_and_network(ui: &mut Ui, wizard: &mut Wizard, commands: &mut Vec<Command>) {
    let (text, state) = (&wizard.text, &mut wizard.settings);
    let [(_, store), (_, proxy), mirrors @ ..] = &mut state.fields[..] else { return };
    let set = |name: &str, value: &String| {
        Command::Settings(SettingsCommand::Set(name.into(), value.clone()))
    };
    ui.section(say!(text, "settings-store"));
    commands.extend(ui.path_field(
        &say!(text, "match-destination-path"),
        store,
        Dialog::UsualStore,
    ));
    ui.horizontal(|ui| {
        ui.label(say!(text, "settings-cache", size = size(state.cache_bytes)));
        let free = ui.add_enabled(state.cache_bytes > 0, Button::new(say!(text, "settings-free")));
        commands.extend(free.clicked().then_some(Command::Settings(SettingsCommand::FreeCache)));
    });
    ui.section(say!(text, "settings-network"));
    commands.extend(
        ui.field(&say!(text, "settings-proxy"), &say!(text, "settings-proxy-hint"), proxy)
            .then(|| set("proxy", proxy)),
    );
    ui.fold_open(state.shows_mirrors, say!(text, "settings-mirrors"), "mirrors", |ui| {
        ui.weak(say!(text, "settings-mirrors-about"));
        for ((name, value), source) in mirrors.iter_mut().zip(&wizard.engine.catalog.sources) {
            let hint = match &source.kind {
                SourceKind::Address { url } => url.clone(),
                SourceKind::CondaChannel => say!(text, "settings-conda-hint"),
                SourceKind::PythonIndex => say!(text, "settings-pip-hint"),
            };
            commands.extend(ui.field(&source.name, &hint, value).then(|| set(name, value)));
        }
    });
}

fn languages(ui: &mut Ui, wizard: &Wizard, commands: &mut Vec<Command>) {
    ui.section(say!(wizard.text, "welcome-language"));
    language_choice(ui, wizard, commands);
}

pub fn language_choice(ui: &mut Ui, wizard: &Wizard, commands: &mut Vec<Command>) {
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
    Footer { back: (!wizard.is_busy()).then_some(wizard.route.return_page), ..Footer::default() }
}
