use eframe::egui::{CollapsingHeader, ComboBox, Label, RichText, Ui};

use super::Footer;
use crate::error::shown;
use crate::gui::command::{Choice, Command, Dialog, Page};
use crate::gui::theme::palette;
use crate::gui::widgets::{Mark, Widgets};
use crate::gui::wizard::Wizard;
use crate::machine::Environment;
use crate::os::Os;
use crate::text::{Message, say};
use crate::version::Version;

pub fn show(ui: &mut Ui, wizard: &mut Wizard, commands: &mut Vec<Command>) {
    let (text, environments) =
        (&wizard.text, wizard.machine.iter().flat_map(|machine| &machine.environments));
    let (listed, bare): (Vec<_>, Vec<_>) = environments.enumerate().partition(|(index, found)| {
        found.framework.is_some() || wizard.choice == Some(Choice::Environment(*index))
    });
    ui.label(say!(text, "framework-about"));
    if listed.is_empty() {
        ui.notice(
            Mark::Info,
            &Message {
                text: say!(text, "framework-none"),
                next: Some(say!(text, "framework-none-next")),
            },
        );
    }
    let cards = |ui: &mut Ui,
                 environments: &[(usize, &Environment)],
                 commands: &mut Vec<Command>| {
        for (index, environment) in environments {
            let choice = Choice::Environment(*index);
            commands
                .extend(card(ui, wizard, &choice, environment).then_some(Command::Choose(choice)));
        }
    };
    cards(ui, &listed, commands);
    if !bare.is_empty() {
        let heading = say!(text, "framework-others", count = bare.len());
        CollapsingHeader::new(heading)
            .id_salt("others")
            .show_unindented(ui, |ui| cards(ui, &bare, commands));
    }

    ui.section(say!(text, "framework-elsewhere"));
    commands.extend(ui.path_field(
        &say!(text, "framework-path"),
        &mut wizard.fields.environment,
        Dialog::Environment,
    ));
    if wizard.repairing {
        return;
    }
    ui.section(say!(text, "framework-no-python"));
    ui.horizontal(|ui| {
        let (catalog, rules) = (&wizard.job.catalog, &wizard.job.catalog.tensorflow);
        let series = rules.releases.iter().map(|release| release.series.clone());
        let series = series
            .filter(|series| Os::HOST == Os::Linux || *series <= rules.last_on_windows)
            .collect();
        let (tensorflow, cuda) =
            (say!(text, "framework-pick-tensorflow"), say!(text, "framework-pick-cuda"));
        commands.extend(versions(ui, wizard, ("TensorFlow", &tensorflow), series, |series| {
            Choice::Framework(format!("tensorflow-gpu=={series}"))
        }));
        commands.extend(versions(
            ui,
            wizard,
            ("CUDA", &cuda),
            catalog.cuda_releases(Os::HOST),
            Choice::Cuda,
        ));
    });
}

fn card(ui: &mut Ui, wizard: &Wizard, choice: &Choice, environment: &Environment) -> bool {
    let text = &wizard.text;
    let python = environment
        .python
        .as_ref()
        .map(|version| format!(" {}", version.series()))
        .unwrap_or_default();
    let title = format!(
        "{} · {} · Python{python}",
        environment.name(),
        text.of("kind", &environment.kind).text
    );
    ui.option(wizard.choice.as_ref() == Some(choice), &title, |ui| {
        match environment.framework.as_ref().zip(wizard.need_of(choice)) {
            Some((found, Ok(need))) => {
                ui.label(format!("{} {} · {}", found.package, found.version, text.need(&need)))
            }
            Some((_, Err(finding))) => {
                ui.colored_label(palette(ui).warning, text.finding(&finding).text)
            }
            None => ui.weak(say!(text, "framework-absent")),
        };
        ui.add(Label::new(RichText::new(shown(&environment.root)).small().weak()).truncate());
    })
}

fn versions(
    ui: &mut Ui,
    wizard: &Wizard,
    (name, prompt): (&str, &str),
    all: Vec<Version>,
    choice: fn(Version) -> Choice,
) -> Option<Command> {
    let is_chosen = |version: &Version| wizard.choice == Some(choice(version.clone()));
    let current = all
        .iter()
        .find(|version| is_chosen(version))
        .map_or(prompt.to_owned(), |version| format!("{name} {version}"));
    let list = ComboBox::from_id_salt(name).selected_text(current).width(220.0).show_ui(ui, |ui| {
        let clicked = all
            .iter()
            .rev()
            .filter(|v| ui.selectable_label(is_chosen(v), format!("{name} {v}")).clicked());
        clicked.fold(None, |_, version| Some(Command::Choose(choice(version.clone()))))
    });
    list.response.widget_info(|| {
        eframe::egui::WidgetInfo::labeled(eframe::egui::accesskit::Role::ComboBox, true, prompt)
    });
    list.inner.flatten()
}

/// Where no library can help, the repair has the ways out.
pub fn footer(wizard: &Wizard) -> Footer {
    let text = &wizard.text;
    let (label, page) = match wizard.choice.as_ref().and_then(|choice| wizard.need_of(choice)) {
        Some(Ok(_)) if !wizard.repairing || wizard.environment().is_none() => {
            (say!(text, "framework-next"), Page::Match)
        }
        Some(_) => (say!(text, "framework-diagnose"), Page::Repair),
        None => (say!(text, "framework-create"), Page::Repair),
    };
    let back = if wizard.repairing { Page::Paste } else { Page::Driver };
    Footer::new(back, label, Some(Command::Go(page)))
}
