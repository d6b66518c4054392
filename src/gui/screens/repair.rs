use eframe::egui::{CollapsingHeader, Ui};

use super::Footer;
use crate::diagnose::Diagnosis;
use crate::gui::command::{Command, Page};
use crate::gui::repair::RepairCommand;
use crate::gui::widgets::{Mark, Widgets};
use crate::gui::wizard::Wizard;
use crate::plan::{Mend, MendKind};
use crate::progress::Event;
use crate::text::{Message, Text, say};

pub fn show(ui: &mut Ui, wizard: &mut Wizard, commands: &mut Vec<Command>) {
    let (text, state) = (&wizard.text, &wizard.repair);
    if busy(ui, wizard) {
        return;
    }
    if let Some(mend) = state.next() {
        ui.card(|ui| {
            ui.marked(Mark::Info, |ui| {
                changes(
                    ui,
                    text,
                    say!(text, "repair-next-step", step = text.of("mend-kind", &mend.kind).text),
                    mend,
                )
            })
        });
    }
    if let Some(repair) = &state.current {
        diagnosis(ui, text, &repair.diagnosis);
    }
    let (ways_out, options): (Vec<_>, Vec<_>) =
        (state.current.iter().flat_map(|repair| &repair.mends))
            .filter(|mend| mend.is_optional())
            .partition(|mend| mend.kind == MendKind::ReplaceFramework);
    if let Some(way_out) = &state.way_out {
        ui.section(say!(text, "repair-ways-out"));
        ways_out
            .into_iter()
            .chain(way_out.as_ref().ok())
            .for_each(|mend| offer(ui, wizard, mend, commands));
        way_out
            .as_ref()
            .err()
            .iter()
            .for_each(|error| ui.notice(Mark::Warning, &text.error(error)));
        if cfg!(windows) {
            ui.notice(
                Mark::Info,
                &Message {
                    text: say!(text, "repair-wsl"),
                    next: Some(say!(text, "repair-wsl-how")),
                },
            );
        }
    }
    if !options.is_empty() {
        CollapsingHeader::new(say!(text, "repair-options")).id_salt("options").show_unindented(
            ui,
            |ui| {
                options.into_iter().for_each(|mend| offer(ui, wizard, mend, commands));
            },
        );
    }
}

/// Says what is going on while a change is being made. False if none is.
pub fn busy(ui: &mut Ui, wizard: &Wizard) -> bool {
    let Some(_) = wizard.repair.changing else { return false };
    ui.marked(Mark::Busy, |ui| {
        ui.label(say!(wizard.text, "repair-working"));
        match &wizard.repair.doing {
            Some(Event::Running { command }) => _ = ui.detail(command),
            Some(Event::AskingAdministrator { path }) => {
                _ = ui.bold(say!(wizard.text, "event-administrator", path = path))
            }
            _ => {}
        }
    });
    true
}

fn changes(ui: &mut Ui, text: &Text, title: String, mend: &Mend) {
    ui.bold(title);
    text.mend_changes(mend).into_iter().for_each(|change| _ = ui.detail(change));
}

fn offer(ui: &mut Ui, wizard: &Wizard, mend: &Mend, commands: &mut Vec<Command>) {
    let (text, words) = (&wizard.text, wizard.text.of("mend-kind", &mend.kind));
    ui.card(|ui| {
        changes(ui, text, words.text, mend);
        ui.horizontal(|ui| {
            let clicked =
                ui.button(words.next.unwrap_or_else(|| say!(text, "repair-do"))).clicked();
            commands.extend(
                clicked.then(|| Command::Repair(RepairCommand::Do(Box::new(mend.clone())))),
            );
            let mut jupyter = wizard.repair.jupyter;
            if matches!(mend.kind, MendKind::NewEnvironment { .. })
                && ui.checkbox(&mut jupyter, say!(text, "repair-jupyter")).changed()
            {
                commands.push(Command::Repair(RepairCommand::Jupyter(jupyter)));
            }
        });
    });
}

pub fn diagnosis(ui: &mut Ui, text: &Text, diagnosis: &Diagnosis) {
    if diagnosis.findings.is_empty() {
        ui.notice(Mark::Good, &Message { text: say!(text, "doctor-healthy"), next: None });
    }
    for (index, finding) in diagnosis.findings.iter().enumerate() {
        ui.notice(if index == 0 { Mark::Bad } else { Mark::Warning }, &text.finding(finding));
    }
    if !diagnosis.notes.is_empty() {
        CollapsingHeader::new(say!(text, "repair-notes", count = diagnosis.notes.len()))
            .id_salt("notes")
            .show_unindented(ui, |ui| {
                diagnosis.notes.iter().for_each(|note| ui.notice(Mark::Info, &text.finding(note)));
            });
    }
    if !diagnosis.table.is_empty() {
        CollapsingHeader::new(say!(text, "repair-table")).id_salt("table").show_unindented(
            ui,
            |ui| {
                for row in &diagnosis.table {
                    let mark = match row.winner() {
                        Some(file)
                            if file.is_genuine()
                                && row.missing_imports.is_empty()
                                && row.missing_symbols.is_empty() =>
                        {
                            Mark::Good
                        }
                        _ if row.optional => Mark::Skipped,
                        _ => Mark::Bad,
                    };
                    ui.marked(mark, |ui| {
                        ui.label(&row.name);
                        text.copies(row).into_iter().for_each(|line| _ = ui.detail(line));
                    });
                }
            },
        );
    }
}

pub fn footer(wizard: &Wizard) -> Footer {
    let (text, state) = (&wizard.text, &wizard.repair);
    if state.changing.is_some() {
        return Footer::cancel(wizard);
    }
    let (primary, other) = match state.next() {
        Some(mend) => {
            let label =
                text.of("mend-kind", &mend.kind).next.unwrap_or_else(|| say!(text, "repair-do"));
            let skip = Command::Repair(RepairCommand::Skip(mend.kind.clone()));
            (
                (label, Some(Command::Repair(RepairCommand::Do(Box::new(mend.clone()))))),
                Some((say!(text, "repair-skip"), skip)),
            )
        }
        None => {
            ((say!(text, "repair-check"), state.way_out.is_none().then_some(Command::Check)), None)
        }
    };
    Footer {
        back: Some(Page::Framework),
        primary: Some(primary),
        others: other.into_iter().collect(),
    }
}
