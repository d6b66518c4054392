use eframe::egui::{RichText, Ui};

use super::Footer;
use crate::check::{Report, Stage, StageName, Status, Verdict};
use crate::diagnose::{LinkState, Part};
use crate::error::{Error, shown};
use crate::gui::command::{Command, Page};
use crate::gui::settings::SettingsCommand;
use crate::gui::theme::bold;
use crate::gui::widgets::{Mark, Widgets};
use crate::gui::wizard::Wizard;
use crate::gui::{failure, pictures};
use crate::text::{Text, say};

pub fn show(ui: &mut Ui, wizard: &mut Wizard, commands: &mut Vec<Command>) {
    let (text, work) = (&wizard.text, &wizard.work);
    if let Some(error) = work.error.as_ref().filter(|error| **error != Error::Cancelled) {
        failure::card(ui, error, &say!(text, "failure-retry", button = say!(text, "check-again")));
    }
    if let Some(report) = &work.report {
        verdict(ui, wizard, report);
        let mut links = wizard.chain().unwrap_or_default();
        let failed = report.stages.iter().find(|stage| stage.status == Status::Failed);
        for link in
            links.iter_mut().filter(|link| failed.is_some_and(|stage| blames(stage, link.part)))
        {
            link.state = LinkState::Broken;
        }
        pictures::chain(ui, &links);
    }
    ui.add_space(2.0);
    for name in StageName::ALL {
        match work.stages.iter().find(|stage| stage.name == name) {
            Some(stage) => finished(ui, text, stage),
            None if work.running_stage == Some(name) => ui.marked(Mark::Busy, |ui| {
                ui.label(text.of("stage", &name).text);
                if work.slow {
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
    if wizard.tasks.check.is_none() {
        ui.section(say!(text, "check-changes"));
        let changes = wizard.entries.iter().flat_map(|entry| text.changes_with_paths(entry));
        changes.for_each(|(change, path)| ui.copyable_as(&change, &path));
        if wizard.entries.is_empty() {
            ui.detail(say!(text, "changed-nothing"));
        } else if wizard.settings.kept.is_none() {
            ui.detail(say!(text, "keep-about"));
        }
    }
}

fn blames(stage: &Stage, part: Part) -> bool {
    match stage.name {
        StageName::Load => {
            stage.libraries.iter().any(|l| l.path.is_none() && Part::of_file(&l.name) == part)
        }
        StageName::Driver => part == Part::Driver,
        StageName::Cublas => part == Part::Cuda,
        StageName::Cudnn => part == Part::Cudnn,
        StageName::Framework => part == Part::Framework,
    }
}

fn verdict(ui: &mut Ui, wizard: &Wizard, report: &Report) {
    let text = &wizard.text;
    let next = match wizard.environment() {
        Some(found) if found.program.is_some() => say!(text, "check-after-program"),
        Some(_) => say!(text, "check-after-fix"),
        None => say!(text, "after-install"),
    };
    let (mark, next) = match report.verdict {
        Verdict::Pass => (Mark::Good, next),
        Verdict::NotRun => (Mark::Warning, next),
        Verdict::Fail => (Mark::Bad, say!(text, "after-failure")),
    };
    ui.card(|ui| {
        ui.marked(mark, |ui| {
            ui.label(RichText::new(text.verdict(report)).family(bold()).size(15.0));
            for message in report.findings.iter().map(|finding| text.finding(finding)) {
                ui.label(format!("{} {}", message.text, message.next.unwrap_or_default()));
            }
            ui.weak(next);
            if wizard.settings.kept.is_some() && !wizard.entries.is_empty() {
                ui.weak(say!(text, "keep-done"));
            }
            if let Some(python) = &wizard.repair.created {
                ui.copyable_as(
                    &say!(text, "pick-interpreter", path = shown(python)),
                    &shown(python),
                );
            }
        });
    });
}

fn finished(ui: &mut Ui, text: &Text, stage: &Stage) {
    let mark = match stage.status {
        Status::Passed => Mark::Good,
        Status::Failed => Mark::Bad,
        Status::NotRun => Mark::Skipped,
    };
    ui.marked(mark, |ui| {
        ui.row(&text.stage_title(stage), text.of("status", &stage.status).text);
        stage.measure.iter().for_each(|measure| pictures::times(ui, measure));
        if let Some(detail) = stage.reason.as_ref().map(|reason| text.of("reason", reason)) {
            ui.detail(detail.text);
            if let Some(next) = detail.next.filter(|_| stage.status != Status::NotRun) {
                ui.detail(format!("→ {next}"));
            }
        }
        if !stage.libraries.is_empty() || !stage.output.is_empty() {
            ui.fold_small(say!(text, "details"), &format!("{:?}", stage.name), |ui| {
                for library in &stage.libraries {
                    let line = format!("{}  {}", library.name, text.loaded(library));
                    ui.copyable_as(&line, &library.path.as_deref().map_or(line.clone(), shown));
                }
                if !stage.output.is_empty() {
                    ui.copyable(stage.output.join("\n"));
                }
            });
        }
    });
}

pub fn footer(wizard: &Wizard) -> Footer {
    let text = &wizard.text;
    if wizard.tasks.check.is_some() {
        return Footer::cancel(wizard);
    }
    let back = if wizard.repairing { Page::Repair } else { Page::Framework };
    let is_worth_keeping = !wizard.entries.is_empty()
        && wizard.settings.kept.is_none()
        && wizard.settings.keeping.is_none();
    let keep =
        is_worth_keeping.then(|| (say!(text, "keep"), Command::Settings(SettingsCommand::Keep)));
    Footer::new(back, say!(text, "check-finish"), Some(Command::Close))
        .with([(say!(text, "check-again"), Command::Check)])
        .with(keep)
}
