//! The plan for what a form has asked for: a new environment, a project or a bundle.

use std::path::Path;

use eframe::egui::Ui;

use super::{Next, Screen};
use crate::base::error::Error;
use crate::base::files::file_name;
use crate::base::progress::Event;
use crate::base::usage::UsageError;
use crate::engine::plan::Plan;
use crate::engine::project::ProjectPlan;
use crate::engine::request::{Options, Target};
use crate::repair::kind::Topic;
use crate::ui::gui::intent::{Intent, Intents, Revision};
use crate::ui::gui::panels::footer::Footer;
use crate::ui::gui::panels::{libraries, progress, steps};
use crate::ui::gui::session::Session;
use crate::ui::gui::widgets::{Mark, Widgets};
use crate::ui::text::{Message, Text, say};

pub struct UseTypedDay;

#[derive(Default)]
pub struct SpecScreen {
    day: String,
}

impl SpecScreen {
    pub fn enter(&mut self, session: &mut Session) {
        if session.planning.request.options.day.is_none() {
            self.day.clear();
        }
        session.planning.begin(&session.backend, true);
    }
}

impl Screen for SpecScreen {
    type Command = UseTypedDay;

    fn show(&mut self, ui: &mut Ui, session: &Session, intents: &mut Intents<Self::Command>) {
        let Session { text, planning, .. } = session;
        let plan = match &planning.plan {
            None => return ui.status(Mark::Busy, say!(text, "recipe-reading")),
            Some(Err(error)) => return refusal(ui, error, intents),
            Some(Ok(plan)) => plan,
        };
        let is_whole = plan.works().all(|work| work.plan.is_some())
            && plan.obstacles.is_empty()
            && plan.problem.is_none();
        if plan.project.is_some() || is_whole {
            ui.card(|ui| summary(ui, plan, is_whole));
        }
        obstacles(ui, plan);
        if planning.resolving.is_running() {
            let latest = planning.resolving.latest.as_ref();
            let download = latest.filter(|event| matches!(event, Event::Downloading { .. }));
            progress::doing(ui, "package-asking", download);
        } else if let Some(problem) = planning.problem() {
            ui.error(Mark::Bad, &problem);
        }
        if is_whole {
            text.cautions(plan).into_iter().for_each(|line| ui.warning(line));
        }
        if let Some(project) = &plan.project {
            particulars(ui, project, is_whole);
        }
        if is_whole {
            contents(ui, session, plan, intents);
        }
        if plan.project.as_ref().is_some_and(|planned| planned.project.root.is_some()) {
            ui.add_space(4.0);
            let (name, hint) =
                (say!(text, "recipe-other-day"), say!(text, "recipe-other-day-hint"));
            if ui.field(&name, &hint, &mut self.day) {
                intents.push(Intent::Own(UseTypedDay));
            }
        }
    }

    fn footer(&self, session: &Session) -> Footer<Self::Command> {
        let Session { text, planning, .. } = session;
        let start = match planning.request.target {
            Target::Bundle { .. } => say!(text, "match-download"),
            Target::Environment(_) => say!(text, "recipe-mend"),
            Target::NewFolder(_) | Target::Store => say!(text, "recipe-create"),
        };
        let revise = |key, revision| Footer::new(say!(text, key), Intent::Revise(revision));
        match planning.plan() {
            None => Footer::new(start, None),
            Some(_) if planning.is_running() => Footer::new(start, None),
            Some(Plan { project: Some(ProjectPlan { nearest: Some(_), .. }), .. }) => {
                revise("recipe-take-nearest", Revision::Step(Topic::ReplaceFramework))
            }
            Some(plan) if is_in_vain(plan) => Footer::new(start, None),
            Some(_) if planning.waits_for_consent() => {
                revise("recipe-ask-addresses", Revision::AcceptAddresses)
            }
            Some(plan) if plan.problem.is_some() => revise("try-again", Revision::AskAgain),
            Some(plan) => Footer::new(start, plan.ensure_room().is_ok().then_some(Intent::Start))
                .accepting(&session.engine().catalog, &plan.licensed()),
        }
    }

    fn run(&mut self, _: UseTypedDay, _: &mut Session) -> Next {
        let day = if self.day.trim().is_empty() { None } else { Some(Options::day_of(&self.day)?) };
        Ok(Some(Intent::Revise(Revision::Day(day))))
    }
}

fn is_in_vain(plan: &Plan) -> bool {
    !plan.obstacles.is_empty() && (plan.is_empty() || plan.request.bundle().is_some())
}

fn summary(ui: &mut Ui, plan: &Plan, is_whole: bool) {
    let text = ui.text();
    if let Some(project) = &plan.project {
        ui.bold(Text::spec_with_cuda(&project.spec, plan.cuda()));
    }
    if is_whole {
        ui.labels(text.totals(plan));
    }
    ui.details(plan.project.iter().flat_map(|project| text.basis(project)));
}

fn refusal(ui: &mut Ui, error: &Error, intents: &mut Intents<UseTypedDay>) {
    let Some(UsageError::SeveralProjectFiles { paths }) = error.get() else {
        return ui.error(Mark::Bad, error);
    };
    ui.label(say!(ui.text(), "recipe-which-file"));
    for path in paths {
        if ui.option(false, file_name(Path::new(path)), |ui| _ = ui.weak(path)) {
            intents.push(Intent::Revise(Revision::ProjectFile(path.into())));
        }
    }
}

fn obstacles(ui: &mut Ui, plan: &Plan) {
    let text = ui.text();
    let nearest = plan.project.as_ref().and_then(|project| text.nearest(project));
    for finding in &plan.obstacles {
        let mut message = text.finding(finding);
        // The offer takes the place of the advice.
        if nearest.is_some() {
            message.next = None;
        }
        ui.notice(Mark::Bad, &message);
    }
    if let Some((offer, news)) = nearest {
        ui.notice(Mark::Info, &Message { text: offer, next: Some(news.join("\n")) });
    }
}

fn particulars(ui: &mut Ui, project: &ProjectPlan, is_whole: bool) {
    let (text, spec) = (ui.text(), &project.spec);
    for (heading, lines) in [
        ("recipe-addresses", project.addresses()),
        ("recipe-compiles", if is_whole { Vec::new() } else { spec.needs_compiler.clone() }),
        ("recipe-differences", text.differences(project)),
        ("recipe-remarks", text.reasons(spec)),
    ] {
        if !lines.is_empty() {
            ui.section(say!(text, heading));
            ui.scope(|ui| {
                ui.spacing_mut().item_spacing.y = 3.0;
                ui.details(lines);
            });
        }
    }
}

/// The libraries, the packages, and the steps beside them.
fn contents(ui: &mut Ui, session: &Session, plan: &Plan, intents: &mut Intents<UseTypedDay>) {
    let is_bundle = plan.request.bundle().is_some();
    for set in plan.all_sets().filter(|set| !set.need.brings_own) {
        libraries::card(ui, &set.need, &set.combination);
        if is_bundle {
            libraries::archives(ui, &set.combination);
        }
    }
    for (index, repair) in plan.repairs.iter().enumerate() {
        if let Some(work) = &repair.packages
            && (is_bundle || repair.topic() == Some(Topic::Project))
        {
            ui.push_id(index, |ui| steps::packages(ui, work, 0));
        }
    }
    if !is_bundle {
        steps::beside_libraries(ui, session, intents);
    }
}
