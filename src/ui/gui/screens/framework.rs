use eframe::egui::accesskit::Role;
use eframe::egui::{
    CollapsingHeader, ComboBox, Label, PopupCloseBehavior, RichText, TextEdit, Ui, WidgetInfo,
};

use super::Footer;
use crate::base::error::shown;
use crate::base::os::Os;
use crate::diagnose::cause::Cause;
use crate::framework::choices;
use crate::machine::environment::Environment;
use crate::ui::gui::command::{Choice, Command, Dialog, Page};
use crate::ui::gui::theme::palette;
use crate::ui::gui::widgets::{Mark, Widgets};
use crate::ui::gui::wizard::Wizard;
use crate::ui::text::{Message, say};

pub fn show(ui: &mut Ui, wizard: &mut Wizard, commands: &mut Vec<Command>) {
    let (text, environments) =
        (&wizard.text, wizard.survey.machine.iter().flat_map(|machine| &machine.environments));
    let (listed, bare): (Vec<_>, Vec<_>) = environments.enumerate().partition(|(index, found)| {
        found.framework.is_some() || wizard.survey.choice == Some(Choice::Environment(*index))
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
                .extend(card(ui, wizard, *index, environment).then_some(Command::Choose(choice)));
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
        &mut wizard.survey.path,
        Dialog::Environment,
    ));
    ui.section(say!(text, "framework-no-python"));
    ui.horizontal(|ui| {
        let (catalog, mut frameworks) = (&wizard.engine.catalog, Vec::new());
        for rules in catalog.for_newcomers() {
            frameworks.extend(choices::releases(rules, Os::HOST).into_iter().rev().map(
                |release| {
                    let versions = choices::versions(release.series.as_ref(), release.last());
                    (
                        format!(
                            "{} {}",
                            rules.title,
                            release.package.as_ref().unwrap_or(&versions)
                        ),
                        Choice::Framework(choices::requirement(rules, release)),
                    )
                },
            ));
        }
        let releases = catalog.cuda_releases(Os::HOST).into_iter().rev();
        let releases: Vec<_> =
            releases.map(|release| (format!("CUDA {release}"), Choice::Cuda(release))).collect();
        commands.extend(list(ui, wizard, &say!(text, "framework-pick"), &frameworks));
        commands.extend(list(ui, wizard, &say!(text, "framework-pick-cuda"), &releases));
    });
}

fn card(ui: &mut Ui, wizard: &Wizard, place: usize, environment: &Environment) -> bool {
    let (text, choice) = (&wizard.text, &Choice::Environment(place));
    let python = environment.python.as_ref().map(|version| format!("Python {}", version.series()));
    let title: Vec<_> = [environment.name(), text.of("kind", &environment.kind).text]
        .into_iter()
        .chain(python)
        .collect();
    ui.option(wizard.survey.choice.as_ref() == Some(choice), &title.join(" · "), |ui| {
        for (index, (title, need)) in
            wizard.survey.needs.get(place).into_iter().flatten().enumerate()
        {
            match need {
                Ok(need) => ui.label(format!("{title} · {}", text.need(need))),
                Err(finding) if index > 0 && finding.cause() == Cause::CpuOnlyBuild => continue,
                Err(finding) => ui.colored_label(palette(ui).warning, text.finding(finding).text),
            };
        }
        if environment.framework.is_none() {
            ui.weak(say!(text, "framework-absent"));
        }
        ui.add(Label::new(RichText::new(shown(&environment.root)).small().weak()).truncate());
    })
}

fn list(ui: &mut Ui, wizard: &Wizard, prompt: &str, all: &[(String, Choice)]) -> Option<Command> {
    let is_chosen = |choice: &Choice| wizard.survey.choice.as_ref() == Some(choice);
    let current = all.iter().find(|(_, choice)| is_chosen(choice)).map_or(prompt, |(name, _)| name);
    let list = ComboBox::from_id_salt(prompt)
        .selected_text(current)
        .width(240.0)
        .close_behavior(PopupCloseBehavior::CloseOnClickOutside)
        .show_ui(ui, |ui| {
            let wanted = search_field(ui);
            let matching = all.iter().filter(|(name, _)| name.to_lowercase().contains(&wanted));
            let clicked = matching
                .filter(|(name, choice)| ui.selectable_label(is_chosen(choice), name).clicked());
            let picked = clicked.fold(None, |_, (_, choice)| Some(Command::Choose(choice.clone())));
            picked.inspect(|_| ui.close())
        });
    list.response.widget_info(|| WidgetInfo::labeled(Role::ComboBox, true, prompt));
    list.inner.flatten()
}

/// What has been typed, in lower case.
fn search_field(ui: &mut Ui) -> String {
    let (id, name) = (ui.scope_id().with("search"), say!(ui.text(), "search"));
    let mut typed = ui.data(|data| data.get_temp::<String>(id)).unwrap_or_default();
    let field = ui.add(TextEdit::singleline(&mut typed).hint_text(&name).char_limit(40));
    field.widget_info(|| WidgetInfo::labeled(Role::TextInput, true, &name));
    ui.data_mut(|data| data.insert_temp(id, typed.clone()));
    typed.trim().to_lowercase()
}

pub fn footer(wizard: &Wizard) -> Footer {
    Footer::of_way(Page::Welcome, wizard.way_for_the_choice())
}
