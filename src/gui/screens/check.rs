use eframe::egui::{CollapsingHeader, RichText, Ui};

use super::Footer;
use crate::check::{Report, Stage, StageName, Status, Verdict};
use crate::gui::command::{Command, Page};
use crate::gui::theme::bold;
use crate::gui::widgets::{Mark, Widgets};
use crate::gui::wizard::Wizard;
use crate::text::{Text, say};

pub fn show(ui: &mut Ui, wizard: &mut Wizard, commands: &mut Vec<Command>) {
    let (text, work) = (&wizard.text, &wizard.work);
    if let Some(error) = &work.error {
        ui.notice(Mark::Warning, &text.error(error));
    }
    if let Some(report) = &work.report {
        verdict(ui, wizard, report);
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
        wizard
            .entries
            .iter()
            .flat_map(|entry| text.changes(entry))
            .for_each(|change| _ = ui.detail(change));
        if wizard.entries.is_empty() {
            ui.detail(say!(text, "changed-nothing"));
        }
    }
}

fn verdict(ui: &mut Ui, wizard: &Wizard, report: &Report) {
    let text = &wizard.text;
    let wired = wizard.environment().is_some();
    let next = if wired { say!(text, "after-fix") } else { say!(text, "after-install") };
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
            if let Some(python) = &wizard.repair.created {
                ui.detail(say!(text, "pick-interpreter", path = crate::error::shown(python)));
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
        ui.row(&text.of("stage", &stage.name).text, text.of("status", &stage.status).text);
        if let Some(detail) = text.stage_detail(stage) {
            ui.detail(detail.text);
            if let Some(next) = detail.next.filter(|_| stage.status != Status::NotRun) {
                ui.detail(format!("→ {next}"));
            }
        }
        if !stage.libraries.is_empty() || !stage.output.is_empty() {
            CollapsingHeader::new(RichText::new(say!(text, "details")).small())
                .id_salt(stage.name as u8)
                .show(ui, |ui| {
                    for library in &stage.libraries {
                        ui.detail(format!("{}  {}", library.name, text.loaded(library)));
                    }
                    stage.output.iter().for_each(|line| _ = ui.detail(line));
                });
        }
    });
}

pub fn footer(wizard: &Wizard) -> Footer {
    let text = &wizard.text;
    if wizard.tasks.check.is_some() {
        return Footer::cancel(wizard);
    }
    Footer {
        back: Some(if wizard.repairing { Page::Repair } else { Page::Framework }),
        primary: Some((say!(text, "check-finish"), Some(Command::Close))),
        others: vec![(say!(text, "check-again"), Command::Check)],
    }
}
