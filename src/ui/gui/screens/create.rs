use eframe::egui::accesskit::Role;
use eframe::egui::{ComboBox, Ui, WidgetInfo};

use super::Footer;
use crate::base::os::Os;
use crate::framework::choices;
use crate::ui::gui::command::{Command, Dialog, Page};
use crate::ui::gui::state::create::CreateCommand;
use crate::ui::gui::widgets::Widgets;
use crate::ui::gui::wizard::Wizard;
use crate::ui::text::say;

pub fn show(ui: &mut Ui, wizard: &mut Wizard, commands: &mut Vec<Command>) {
    let (text, from_project) = (wizard.text.clone(), wizard.create.from_project);
    let mut own = Vec::new();
    for (is_project, title, about) in [
        (false, say!(text, "create-framework"), say!(text, "create-framework-about")),
        (true, say!(text, "create-project"), say!(text, "create-project-about")),
    ] {
        own.extend(
            ui.option(from_project == is_project, &title, |ui| _ = ui.weak(about))
                .then_some(CreateCommand::FromProject(is_project)),
        );
    }
    ui.add_space(4.0);
    if from_project {
        ui.horizontal(|ui| {
            ui.caption(&say!(text, "create-project-folder"));
            commands.extend(ui.path_field(
                &say!(text, "create-project-folder"),
                &mut wizard.create.project,
                Dialog::Project,
            ));
        });
        own.extend(environments(ui, wizard));
    } else {
        own.extend(frameworks(ui, wizard));
    }
    if !from_project || wizard.create.mended.is_none() {
        ui.horizontal(|ui| {
            ui.caption(&say!(text, "create-folder"));
            commands.extend(ui.path_field(
                &say!(text, "create-folder"),
                &mut wizard.create.folder,
                Dialog::NewEnvironment,
            ));
        });
    }
    let jupyter = wizard.create.jupyter;
    own.extend(
        ui.tick(jupyter, &say!(text, "create-jupyter")).then_some(CreateCommand::Jupyter(!jupyter)),
    );
    commands.extend(own.into_iter().map(Command::Create));
}

fn frameworks(ui: &mut Ui, wizard: &Wizard) -> Option<CreateCommand> {
    let (text, state, all) = (&wizard.text, &wizard.create, wizard.engine.catalog.for_newcomers());
    let named = all.iter().map(|rules| (rules.title.clone(), rules.module.clone()));
    let module = list(ui, &say!(text, "part-framework"), named, &state.module);
    let listed = all
        .iter()
        .filter(|rules| rules.module == state.module)
        .flat_map(|rules| choices::releases(rules, Os::HOST));
    let mut series: Vec<_> = listed
        .flat_map(|release| [release.series.clone(), release.until.clone()])
        .flatten()
        .collect();
    series.dedup();
    let releases = series.iter().rev().map(|series| (series.to_string(), Some(series.to_string())));
    let release = list(
        ui,
        &say!(text, "create-release"),
        [(say!(text, "create-newest"), None)].into_iter().chain(releases),
        &state.release,
    );
    let of_release = release.map(|release| CreateCommand::Framework(state.module.clone(), release));
    module.map(|module| CreateCommand::Framework(module, None)).or(of_release)
}

fn environments(ui: &mut Ui, wizard: &Wizard) -> Option<CreateCommand> {
    let (text, all) =
        (&wizard.text, wizard.survey.machine.iter().flat_map(|machine| &machine.environments));
    let own = all.enumerate().filter(|(_, found)| found.interpreter.is_some());
    let own =
        own.map(|(index, found)| (say!(text, "create-mend", name = found.name()), Some(index)));
    let choices = [(say!(text, "create-new"), None)].into_iter().chain(own);
    list(ui, &say!(text, "create-environment"), choices, &wizard.create.mended)
        .map(CreateCommand::Repair)
}

fn list<T: PartialEq>(
    ui: &mut Ui,
    name: &str,
    all: impl Iterator<Item = (String, T)>,
    chosen: &T,
) -> Option<T> {
    let all: Vec<_> = all.collect();
    let current = all.iter().find(|(_, one)| one == chosen).map(|(label, _)| label.clone());
    let row = ui.horizontal(|ui| {
        ui.caption(name);
        let list = ComboBox::from_id_salt(name)
            .selected_text(current.unwrap_or_default())
            .width(260.0)
            .truncate()
            .show_ui(ui, |ui| {
                let clicked = all
                    .into_iter()
                    .filter(|(label, one)| ui.selectable_label(one == chosen, label).clicked());
                clicked.fold(None, |_, (_, one)| Some(one))
            });
        list.response.widget_info(|| WidgetInfo::labeled(Role::ComboBox, true, name));
        list.inner.flatten()
    });
    row.inner
}

pub fn footer(wizard: &Wizard) -> Footer {
    let state = &wizard.create;
    let is_ready =
        wizard.survey.machine.is_some() && !(state.from_project && state.project.trim().is_empty());
    Footer::new(
        Page::Welcome,
        say!(wizard.text, "create-next"),
        is_ready.then_some(Command::Go(Page::Spec)),
    )
}
