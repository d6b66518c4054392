//! The plan for a new environment, or for one that is mended towards a project.

use std::path::{Path, PathBuf};

use eframe::egui::Ui;

use super::{Next, Screen};
use crate::base::error::Error;
use crate::base::files::file_name;
use crate::base::progress::Event;
use crate::base::usage::UsageError;
use crate::engine::creation::{Creation, Draft, Request};
use crate::home::settings::Subject;
use crate::ui::gui::intent::{Intent, Intents};
use crate::ui::gui::panels::footer::Footer;
use crate::ui::gui::panels::progress;
use crate::ui::gui::session::Session;
use crate::ui::gui::widgets::{Mark, Widgets};
use crate::ui::text::{Message, Text, say};

pub enum SpecCommand {
    /// One of several files that could be meant.
    File(PathBuf),
    Day,
    Nearest,
    /// Says yes to the project's addresses, or tries again.
    AskIndexes,
}

#[derive(Default)]
pub struct SpecScreen {
    day: String,
}

impl SpecScreen {
    pub fn enter(&mut self, session: &mut Session) {
        if session.planning.request.as_ref().is_some_and(|(request, _)| request.day.is_none()) {
            self.day.clear();
        }
        session.planning.start_draft(&session.backend, &session.survey);
    }

    fn day_field(&mut self, ui: &mut Ui, intents: &mut Intents<SpecCommand>) {
        let text = ui.text();
        ui.add_space(4.0);
        if ui.field(
            &say!(text, "recipe-other-day"),
            &say!(text, "recipe-other-day-hint"),
            &mut self.day,
        ) {
            intents.push(Intent::Own(SpecCommand::Day));
        }
    }
}

impl Screen for SpecScreen {
    type Command = SpecCommand;

    fn show(&mut self, ui: &mut Ui, session: &Session, intents: &mut Intents<Self::Command>) {
        let Session { text, planning, .. } = session;
        let creation = planning.creation();
        let draft = match &planning.draft {
            None => return ui.status(Mark::Busy, say!(text, "recipe-reading")),
            Some(Err(error)) if matches!(error.get(), Some(UsageError::BadDay { .. })) => {
                ui.error(Mark::Bad, error);
                return self.day_field(ui, intents);
            }
            Some(Err(error)) => return refusal(ui, error, intents),
            Some(Ok(draft)) => creation.map_or(draft, |creation| &creation.draft),
        };
        ui.card(|ui| {
            ui.bold(creation.map_or_else(|| Text::spec(&draft.spec), Text::creation));
            ui.labels(creation.iter().flat_map(|creation| text.creation_size(creation)));
            ui.details(text.basis(draft));
        });
        obstacles(ui, draft);
        match &planning.creation {
            _ if planning.locking.is_running() => {
                let is_download = |event: &&Event| matches!(event, Event::Downloading { .. });
                progress::doing(
                    ui,
                    "package-asking",
                    planning.locking.latest.as_ref().filter(is_download),
                );
            }
            Some(Err(error)) => ui.error(Mark::Bad, error),
            Some(Ok(creation)) => cautions(ui, creation),
            None => {}
        }
        let avoided = draft.spec.avoided.iter().map(|finding| text.finding(finding).text);
        lines(ui, say!(text, "recipe-addresses"), draft.addresses());
        if creation.is_none() {
            lines(ui, say!(text, "recipe-compiles"), draft.spec.needs_compiler.clone());
        }
        lines(ui, say!(text, "recipe-differences"), text.differences(draft));
        lines(ui, say!(text, "recipe-remarks"), avoided.chain(text.remarks(&draft.spec)).collect());
        if let Some(creation) = creation {
            lines(ui, say!(text, "recipe-libraries"), text.creation_libraries(creation));
            let planned = creation.packages.planned();
            ui.fold(say!(text, "package-list", count = planned.len()), "packages", |ui| {
                ui.details(planned.iter().map(|package| text.planned(package)));
            });
        }
        if draft.project.root.is_some() {
            self.day_field(ui, intents);
        }
    }

    fn footer(&self, session: &Session) -> Footer<Self::Command> {
        let Session { text, planning, .. } = session;
        let own = |key, command| Footer::new(say!(text, key), Intent::Own(command));
        match (&planning.draft, &planning.creation) {
            (Some(Ok(draft)), Some(Ok(creation))) => {
                let key =
                    if draft.request.existing.is_some() { "recipe-mend" } else { "recipe-create" };
                let start = creation.lack_of_room().is_none().then_some(Intent::Start);
                Footer::new(say!(text, key), start)
                    .accepting(&session.engine().catalog, &creation.taken())
            }
            (_, Some(Err(_))) => own("try-again", SpecCommand::AskIndexes),
            (Some(Ok(draft)), _) if draft.nearest.is_some() => {
                own("recipe-take-nearest", SpecCommand::Nearest)
            }
            (Some(Ok(draft)), _) if draft.spec.is_possible() && !planning.is_running() => {
                own("recipe-ask-addresses", SpecCommand::AskIndexes)
            }
            _ => Footer::new(say!(text, "recipe-create"), None),
        }
    }

    fn run(&mut self, command: SpecCommand, session: &mut Session) -> Next {
        let Session { backend, survey, planning, .. } = session;
        let Some((request, _)) = &mut planning.request else { return Ok(None) };
        match command {
            SpecCommand::File(path) => request.subject = Subject::Project(path),
            SpecCommand::Day if self.day.trim().is_empty() => request.day = None,
            SpecCommand::Day => match Request::day_of(&self.day) {
                Ok(day) => request.day = Some(day),
                Err(error) => {
                    planning.forget_creation();
                    planning.draft = Some(Err(error));
                    return Ok(None);
                }
            },
            SpecCommand::Nearest => request.may_replace = true,
            SpecCommand::AskIndexes => {
                planning.ask_indexes(backend, survey);
                return Ok(None);
            }
        }
        planning.start_draft(backend, survey);
        Ok(None)
    }
}

fn lines(ui: &mut Ui, heading: String, lines: Vec<String>) {
    if !lines.is_empty() {
        ui.section(heading);
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = 3.0;
            ui.details(lines);
        });
    }
}

fn refusal(ui: &mut Ui, error: &Error, intents: &mut Intents<SpecCommand>) {
    let Some(UsageError::SeveralProjectFiles { paths }) = error.get() else {
        return ui.error(Mark::Bad, error);
    };
    ui.label(say!(ui.text(), "recipe-which-file"));
    for path in paths {
        if ui.option(false, file_name(Path::new(path)), |ui| _ = ui.weak(path)) {
            intents.push(Intent::Own(SpecCommand::File(path.into())));
        }
    }
}

fn obstacles(ui: &mut Ui, Draft { spec, nearest, .. }: &Draft) {
    let text = ui.text();
    for finding in &spec.obstacles {
        let mut message = text.finding(finding);
        if nearest.is_some() {
            message.next = None;
        }
        ui.notice(Mark::Bad, &message);
    }
    if let Some(nearest) = nearest {
        let (own, mut news) = (text.remarks(spec), text.remarks(nearest));
        news.retain(|line| !own.contains(line));
        let offer = say!(text, "recipe-nearest", recipe = Text::spec(nearest));
        ui.notice(Mark::Info, &Message { text: offer, next: Some(news.join("\n")) });
    }
}

fn cautions(ui: &mut Ui, creation: &Creation) {
    if let Some(error) = creation.lack_of_room() {
        ui.error(Mark::Bad, &error);
    }
    for line in ui.text().creation_cautions(creation) {
        ui.warning(line);
    }
}
