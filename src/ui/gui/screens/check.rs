use std::path::Path;

use eframe::egui::{RichText, Ui};

use super::Footer;
use crate::base::error::shown;
use crate::check::report::{Report, Verdict};
use crate::check::stage::{Stage, StageName, Status};
use crate::diagnose::after_check;
use crate::engine::creation::Creation;
use crate::framework::harmless::warnings;
use crate::python::inside::Opening;
use crate::ui::gui::command::{Command, Page};
use crate::ui::gui::state::create::CreateCommand;
use crate::ui::gui::state::settings::SettingsCommand;
use crate::ui::gui::theme::bold;
use crate::ui::gui::widgets::{Mark, Widgets};
use crate::ui::gui::wizard::Wizard;
use crate::ui::gui::{failure, pictures};
use crate::ui::text::{Text, say};

pub fn show(ui: &mut Ui, wizard: &mut Wizard, commands: &mut Vec<Command>) {
    let (text, state) = (&wizard.text, &wizard.check);
    if let Some(error) = state.error.as_ref().filter(|error| !error.is_cancelled()) {
        failure::card(ui, error, &say!(text, "failure-retry", button = say!(text, "check-again")));
    }
    if let Some(report) = &state.report {
        verdict(ui, wizard, report);
        wizard
            .create
            .made()
            .filter(|_| wizard.route.is_creating)
            .inspect(|creation| ways_in(ui, creation, commands));
        afterwards(ui, wizard, report);
        pictures::chain(ui, &after_check(wizard.survey.chain.clone(), &report.stages));
    }
    state.failures.iter().for_each(|failure| ui.notice(Mark::Bad, &text.error(failure)));
    ui.add_space(2.0);
    for name in StageName::ALL {
        match state.stages.iter().find(|stage| stage.name == name) {
            Some(stage) => {
                // One cause is told once, at the first stage that it stopped.
                let mut earlier = state.stages.iter().take_while(|other| other.name != name);
                let is_news = !earlier.any(|other| other.reason == stage.reason);
                stage.rows().into_iter().for_each(|row| finished(ui, text, row, is_news))
            }
            None if state.running_stage == Some(name) => ui.marked(Mark::Busy, |ui| {
                ui.label(text.of("stage", &name).text);
                if state.is_slow {
                    ui.weak(say!(text, "event-slow"));
                    commands.extend(
                        ui.button(say!(text, "check-keep-waiting"))
                            .clicked()
                            .then_some(Command::KeepWaiting),
                    );
                }
            }),
            None => ui.marked(Mark::Idle, |ui| _ = ui.weak(text.of("stage", &name).text)),
        }
    }
    if !wizard.is_busy() {
        ui.section(say!(text, "check-changes"));
        let changes = wizard.check.entries.iter().flat_map(|entry| text.changes_with_paths(entry));
        changes.for_each(|(change, path)| ui.copyable_as(&change, &path));
        if wizard.check.entries.is_empty() {
            ui.detail(say!(text, "changed-nothing"));
        } else if wizard.settings.kept.is_none() {
            ui.section(say!(text, "check-keep"));
            ui.detail(say!(text, "keep-about"));
        }
    }
}

pub(super) fn mark_of(verdict: Verdict) -> Mark {
    match verdict {
        Verdict::Pass => Mark::Good,
        Verdict::Partial => Mark::Info,
        Verdict::NotRun => Mark::Warning,
        Verdict::Fail => Mark::Bad,
    }
}

fn verdict(ui: &mut Ui, wizard: &Wizard, report: &Report) {
    let text = &wizard.text;
    let next = match wizard.survey.environment() {
        _ if wizard.route.is_creating => String::new(),
        Some(found) if found.program.is_some() => say!(text, "check-after-program"),
        Some(_) => say!(text, "check-after-fix"),
        None => say!(text, "after-install"),
    };
    let next = Some(next).filter(|_| report.verdict != Verdict::Fail);
    ui.card(|ui| {
        ui.marked(mark_of(report.verdict), |ui| {
            ui.label(RichText::new(text.verdict(report.verdict)).family(bold()).size(15.0));
            let results = text.results(&report.stages);
            let differ = results.iter().any(|(verdict, _)| *verdict != report.verdict);
            for (verdict, result) in results {
                match differ {
                    true => ui.marked(mark_of(verdict), |ui| _ = ui.label(result)),
                    false => _ = ui.label(result),
                }
            }
            // A finding is more exact than the advice for a failed stage.
            let advice = text.advice(&report.stages).filter(|_| report.findings.is_empty());
            let findings = report.findings.iter().map(|finding| text.finding(finding));
            findings.chain(advice).for_each(|message| ui.message(&message));
            if let Some(next) = next.filter(|next| !next.is_empty()) {
                ui.weak(next);
            }
            if wizard.settings.kept.is_some() && !wizard.check.entries.is_empty() {
                ui.weak(say!(text, "keep-done"));
            }
            wizard.repair.created.iter().for_each(|python| interpreter(ui, python));
        });
    });
}

/// What was mended, and the warnings that will stay.
fn afterwards(ui: &mut Ui, wizard: &Wizard, report: &Report) {
    let (text, survey) = (&wizard.text, &wizard.survey);
    if !wizard.check.mended.is_empty() {
        ui.card(|ui| {
            ui.marked(Mark::Good, |ui| {
                ui.bold(say!(text, "check-mended"));
                let before = wizard.check.mended.iter();
                before.for_each(|finding| _ = ui.weak(text.finding_in_brief(finding).text));
            })
        });
    }
    let both = survey.machine.as_ref().zip(survey.environment());
    let Some((machine, found)) = both.filter(|_| report.verdict != Verdict::Fail) else { return };
    let harmless = warnings(&wizard.engine.catalog, machine.os, found, &survey.diagnosis.notes);
    if !harmless.is_empty() {
        ui.card(|ui| {
            ui.marked(Mark::Info, |ui| {
                ui.bold(say!(text, "harmless-about"));
                harmless.into_iter().for_each(|line| _ = ui.detail(line));
            })
        });
    }
}

fn interpreter(ui: &mut Ui, python: &Path) {
    ui.copyable_as(&say!(ui.text(), "pick-interpreter", path = shown(python)), &shown(python));
}

fn ways_in(ui: &mut Ui, creation: &Creation, commands: &mut Vec<Command>) {
    let text = ui.text();
    let jupyter = creation
        .draft
        .request
        .jupyter
        .then(|| (say!(text, "create-open-jupyter"), Opening::Jupyter));
    ui.card(|ui| {
        ui.horizontal(|ui| {
            for (label, opening) in
                [(say!(text, "create-open-terminal"), Opening::Terminal)].into_iter().chain(jupyter)
            {
                commands.extend(
                    ui.secondary(&label).then_some(Command::Create(CreateCommand::Open(opening))),
                );
            }
        });
        interpreter(ui, &creation.packages.order.python);
    });
}

fn finished(ui: &mut Ui, text: &Text, stage: &Stage, is_news: bool) {
    let mark = match stage.status {
        Status::Passed => Mark::Good,
        Status::Failed => Mark::Bad,
        Status::NotRun => Mark::Skipped,
    };
    ui.marked(mark, |ui| {
        ui.row(&text.stage_title(stage), text.of("status", &stage.status).text);
        stage.gpu.iter().for_each(|gpu| _ = ui.detail(gpu));
        stage.measure.iter().for_each(|measure| pictures::times(ui, measure));
        if let Some(detail) =
            stage.reason.as_ref().filter(|_| is_news).map(|reason| text.of("reason", reason))
        {
            ui.detail(detail.text);
        }
        if !stage.libraries.is_empty() || !stage.output.is_empty() {
            ui.fold_small(
                say!(text, "details"),
                &format!("{:?}", (stage.name, &stage.framework)),
                |ui| {
                    for library in &stage.libraries {
                        let line = format!("{}  {}", library.name, text.loaded(library));
                        ui.copyable_as(&line, &library.path.as_deref().map_or(line.clone(), shown));
                    }
                    if !stage.output.is_empty() {
                        ui.copyable(stage.output.join("\n"));
                    }
                },
            );
        }
    });
}

pub fn footer(wizard: &Wizard) -> Footer {
    let text = &wizard.text;
    if wizard.is_busy() {
        return Footer::cancel(wizard);
    }
    let back = if wizard.route.is_creating { Page::Create } else { Page::Welcome };
    let is_worth_keeping = !wizard.check.entries.is_empty()
        && wizard.settings.kept.is_none()
        && wizard.settings.keeping.is_none();
    let keep =
        is_worth_keeping.then(|| (say!(text, "keep"), Command::Settings(SettingsCommand::Keep)));
    let finish = (say!(text, "check-finish"), Command::Close);
    let again = (say!(text, "check-again"), Command::Check);
    let has_failed =
        wizard.check.report.as_ref().is_none_or(|report| report.verdict == Verdict::Fail);
    let has_a_cause = wizard.survey.environment().is_some()
        && wizard
            .survey
            .diagnosis
            .findings
            .iter()
            .any(|one| Some(one) != wizard.survey.trouble.as_ref());
    let causes = (say!(text, "way-causes"), Command::Go(Page::Repair));
    let ((label, command), other) = match has_failed {
        true if has_a_cause => (causes, again),
        true => (again, finish),
        false => (finish, again),
    };
    Footer::new(back, label, Some(command)).with([other]).with(keep)
}
