//! The steps of a repair, each with a tick. Repair and Match both show them.

use eframe::egui::Ui;

use crate::install::change::PackageWork;
use crate::repair::kind::{Repair, RepairKind, Topic};
use crate::ui::gui::command::Command;
use crate::ui::gui::state::matching::MatchCommand;
use crate::ui::gui::widgets::{Mark, Widgets};
use crate::ui::gui::wizard::Wizard;
use crate::ui::text::{Message, say};

/// Those that are done unless the person declines.
pub fn usual(ui: &mut Ui, wizard: &Wizard, commands: &mut Vec<Command>) {
    let mut steps = of_topics(wizard, |topic| !topic.is_optional());
    // Without an offer of a new environment, it has no other place.
    let other_release = of_topics(wizard, Topic::is_optional)
        .into_iter()
        .filter(|(_, repair)| repair.changes_the_framework());
    steps.splice(0..0, other_release.filter(|_| wizard.repair.new_environment.is_none()));
    if !steps.is_empty() {
        ui.card(|ui| {
            ui.bold(say!(wizard.text, "repair-steps"));
            ticks(ui, wizard, &steps, commands);
        });
    }
}

/// All that the plan does beside the libraries.
pub fn planned(ui: &mut Ui, wizard: &Wizard, commands: &mut Vec<Command>) {
    let is_shown = |topic: Topic| {
        topic != Topic::Libraries && (!topic.is_optional() || wizard.matching.options.wants(topic))
    };
    let mut steps = of_topics(wizard, |_| true);
    steps.retain(|(topic, repair)| is_shown(*topic) || repair.changes_the_framework());
    if !steps.is_empty() {
        ui.card(|ui| {
            ticks(ui, wizard, &steps, commands);
            if wizard.matching.resolving.is_some() {
                ui.marked(Mark::Busy, |ui| _ = ui.label(say!(wizard.text, "package-asking")));
            }
        });
    }
}

pub fn replacement(ui: &mut Ui, wizard: &Wizard, commands: &mut Vec<Command>) {
    let steps = of_topics(wizard, |topic| topic == Topic::ReplaceFramework);
    if !steps.is_empty() {
        ui.card(|ui| ticks(ui, wizard, &steps, commands));
    }
}

pub fn optional(ui: &mut Ui, wizard: &Wizard, commands: &mut Vec<Command>) {
    let steps = of_topics(wizard, Topic::follows_the_libraries);
    if !steps.is_empty() {
        ui.fold(say!(wizard.text, "repair-options"), "options", |ui| {
            ticks(ui, wizard, &steps, commands)
        });
    }
}

pub fn changes(ui: &mut Ui, repair: &Repair) {
    let steps = Repair { packages: None, ..repair.clone() };
    let is_prose = matches!(repair.kind, RepairKind::Constraint { .. });
    for change in ui.text().repair_changes(&steps) {
        if is_prose { _ = ui.detail(change) } else { ui.copyable(change) }
    }
    repair.packages.iter().for_each(|work| packages(ui, work));
}

/// What the person must know stays in sight, however long the list.
fn packages(ui: &mut Ui, work: &PackageWork) {
    const SHORT_LIST: usize = 6;
    let (text, planned) = (ui.text(), work.planned());
    text.why_build(work).into_iter().for_each(|why| _ = ui.label(why));
    let list = |ui: &mut Ui| planned.iter().for_each(|package| _ = ui.label(text.planned(package)));
    match &work.plan {
        None if work.order.build.is_some() => {}
        None => {
            _ = ui.detail(say!(
                text,
                "changed-packages",
                packages = text.list(&work.order.requirements)
            ))
        }
        Some(Err(error)) => ui.notice(Mark::Warning, &text.error_in_the_window(error)),
        Some(Ok(_)) if planned.len() <= SHORT_LIST => list(ui),
        Some(Ok(_)) => ui.fold(say!(text, "package-list", count = planned.len()), "packages", list),
    }
    text.package_notes(planned).into_iter().for_each(|note| _ = ui.detail(note));
}

fn of_topics(wizard: &Wizard, is_meant: impl Fn(Topic) -> bool) -> Vec<(Topic, &Repair)> {
    let steps = wizard.matching.proposal.iter().flat_map(|proposal| &proposal.steps);
    steps
        .filter_map(|repair| Some((repair.topic().filter(|topic| is_meant(*topic))?, repair)))
        .collect()
}

fn ticks(ui: &mut Ui, wizard: &Wizard, steps: &[(Topic, &Repair)], commands: &mut Vec<Command>) {
    for (index, (topic, repair)) in steps.iter().enumerate() {
        let is_wanted = wizard.matching.options.wants(*topic);
        if matches!(repair.kind, RepairKind::NoConstraint { .. }) {
            let (text, why) = (
                wizard.text.of("mend-kind", &repair.kind).text,
                wizard.text.repair_changes(repair),
            );
            ui.marked(Mark::Info, |ui| ui.message(&Message { text, next: Some(why.concat()) }));
            continue;
        }
        if ui.tick(is_wanted, &wizard.text.of("mend-kind", &repair.kind).text) {
            commands.push(Command::Match(MatchCommand::Step(*topic)));
        }
        if is_wanted && (!repair.steps.is_empty() || repair.packages.is_some()) {
            ui.indent(index, |ui| {
                changes(ui, repair);
                let work = repair.packages.iter().filter(|_| repair.is_of_builds());
                work.for_each(|work| super::builds::choices(ui, wizard, work, commands));
            });
        }
    }
}
