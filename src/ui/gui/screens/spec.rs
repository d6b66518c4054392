use std::path::Path;

use eframe::egui::Ui;

use super::Footer;
use crate::base::error::Error;
use crate::base::files::file_name;
use crate::base::usage::UsageError;
use crate::engine::creation::{Creation, Draft};
use crate::ui::gui::command::{Command, Page};
use crate::ui::gui::state::create::CreateCommand;
use crate::ui::gui::widgets::{Mark, Widgets};
use crate::ui::gui::wizard::Wizard;
use crate::ui::text::{Message, Text, say};

pub fn show(ui: &mut Ui, wizard: &mut Wizard, commands: &mut Vec<Command>) {
    let (text, state) = (&wizard.text, &wizard.create);
    let draft = match &state.draft {
        None => return ui.marked(Mark::Busy, |ui| _ = ui.label(say!(text, "recipe-reading"))),
        Some(Err(error)) if matches!(error.get(), Some(UsageError::BadDay { .. })) => {
            ui.notice(Mark::Bad, &text.error(error));
            return day(ui, wizard, commands);
        }
        Some(Err(error)) => return refusal(ui, error, commands),
        Some(Ok(draft)) => state.made().map_or(draft, |creation| &creation.draft),
    };
    ui.card(|ui| {
        ui.bold(state.made().map_or_else(|| Text::spec(&draft.spec), Text::creation));
        state
            .made()
            .iter()
            .flat_map(|creation| text.creation_size(creation))
            .for_each(|line| _ = ui.label(line));
        text.basis(draft).into_iter().for_each(|line| _ = ui.detail(line));
    });
    obstacles(ui, draft);
    match &state.creation {
        _ if state.planning.is_some() => ui.marked(Mark::Busy, |ui| {
            ui.label(say!(text, "package-asking"));
            super::repair::doing(ui, state.doing.as_ref());
        }),
        Some(Err(error)) => ui.notice(Mark::Bad, &text.error(error)),
        Some(Ok(creation)) => cautions(ui, creation),
        None => {}
    }
    let avoided = draft.spec.avoided.iter().map(|finding| text.finding(finding).text);
    lines(ui, say!(text, "recipe-addresses"), draft.addresses());
    if state.made().is_none() {
        lines(ui, say!(text, "recipe-compiles"), draft.spec.needs_compiler.clone());
    }
    lines(ui, say!(text, "recipe-differences"), text.differences(draft));
    lines(ui, say!(text, "recipe-remarks"), avoided.chain(text.remarks(&draft.spec)).collect());
    if let Some(creation) = state.made() {
        lines(ui, say!(text, "recipe-libraries"), text.creation_libraries(creation));
        let planned = creation.packages.planned();
        ui.fold(say!(text, "package-list", count = planned.len()), "packages", |ui| {
            planned.iter().for_each(|package| _ = ui.detail(text.planned(package)));
        });
    }
    if draft.project.root.is_some() {
        day(ui, wizard, commands);
    }
}

fn day(ui: &mut Ui, wizard: &mut Wizard, commands: &mut Vec<Command>) {
    let (name, hint) =
        (say!(wizard.text, "recipe-other-day"), say!(wizard.text, "recipe-other-day-hint"));
    ui.add_space(4.0);
    commands.extend(
        ui.field(&name, &hint, &mut wizard.create.day)
            .then_some(Command::Create(CreateCommand::Redraft)),
    );
}

fn lines(ui: &mut Ui, heading: String, lines: Vec<String>) {
    if !lines.is_empty() {
        ui.section(heading);
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = 3.0;
            lines.into_iter().for_each(|line| _ = ui.detail(line));
        });
    }
}

fn refusal(ui: &mut Ui, error: &Error, commands: &mut Vec<Command>) {
    let text = ui.text();
    let Some(UsageError::SeveralProjectFiles { paths }) = error.get() else {
        return ui.notice(Mark::Bad, &text.error(error));
    };
    ui.label(say!(text, "recipe-which-file"));
    for path in paths {
        let is_picked = ui.option(false, file_name(Path::new(path)), |ui| _ = ui.weak(path));
        commands.extend(is_picked.then(|| Command::Create(CreateCommand::File(path.into()))));
    }
}

fn obstacles(ui: &mut Ui, Draft { spec, nearest, .. }: &Draft) {
    let text = ui.text();
    for finding in &spec.obstacles {
        let words = text.finding(finding);
        ui.notice(Mark::Bad, &Message { next: words.next.filter(|_| nearest.is_none()), ..words });
    }
    if let Some(nearest) = nearest {
        let own = text.remarks(spec);
        let news: Vec<_> =
            text.remarks(nearest).into_iter().filter(|line| !own.contains(line)).collect();
        ui.notice(
            Mark::Info,
            &Message {
                text: say!(text, "recipe-nearest", recipe = Text::spec(nearest)),
                next: Some(news.join("\n")),
            },
        );
    }
}

fn cautions(ui: &mut Ui, creation: &Creation) {
    let text = ui.text();
    creation.lack_of_room().inspect(|error| ui.notice(Mark::Bad, &text.error(error)));
    for line in text.creation_cautions(creation) {
        ui.notice(Mark::Warning, &Message { text: line, next: None });
    }
}

pub fn footer(wizard: &Wizard) -> Footer {
    let (text, state) = (&wizard.text, &wizard.create);
    let own = |label, command| Footer::new(Page::Create, label, Some(Command::Create(command)));
    match (&state.draft, &state.creation) {
        (Some(Ok(draft)), Some(Ok(creation))) => {
            let label = if draft.request.existing.is_some() {
                say!(text, "recipe-mend")
            } else {
                say!(text, "recipe-create")
            };
            let start = creation.lack_of_room().is_none().then_some(Command::Start);
            Footer::new(Page::Create, label, start).accepting(wizard, &creation.taken())
        }
        (_, Some(Err(_))) => own(say!(text, "try-again"), CreateCommand::AskIndexes),
        (Some(Ok(draft)), _) if draft.nearest.is_some() => {
            own(say!(text, "recipe-take-nearest"), CreateCommand::Nearest)
        }
        (Some(Ok(draft)), _) if draft.spec.is_possible() && state.planning.is_none() => {
            own(say!(text, "recipe-ask-addresses"), CreateCommand::AskIndexes)
        }
        _ => Footer::new(Page::Create, say!(text, "recipe-create"), None),
    }
}
