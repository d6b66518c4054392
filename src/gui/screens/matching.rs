use eframe::egui::{CollapsingHeader, Ui};

use super::Footer;
use crate::diagnose::Finding;
use crate::error::shown;
use crate::gui::command::{Command, Dialog, Page};
use crate::gui::proposal::Proposal;
use crate::gui::theme::palette;
use crate::gui::widgets::{Mark, Widgets};
use crate::gui::wizard::Wizard;
use crate::plan::Plan;
use crate::text::{Message, Text, say, size};

pub fn show(ui: &mut Ui, wizard: &mut Wizard, commands: &mut Vec<Command>) {
    let Wizard { text, proposal: Some(proposal), fields, job, stock, tasks, .. } = wizard else {
        return;
    };
    let proposal = match proposal {
        Ok(proposal) => proposal,
        Err(finding) => return ui.notice(Mark::Bad, &text.finding(finding)),
    };
    match &proposal.problem {
        Some(problem) => ui.notice(Mark::Bad, &text.error(problem)),
        None => proposal
            .matching
            .obstacles
            .iter()
            .for_each(|finding| ui.notice(Mark::Bad, &text.finding(finding))),
    }
    combinations(ui, text, proposal, commands);
    if let Some((plan, room)) = &proposal.plan {
        CollapsingHeader::new(say!(text, "match-components")).id_salt("components").show(
            ui,
            |ui| {
                components(ui, text, proposal, plan, commands);
            },
        );
        if plan.set.is_some() {
            ui.section(say!(text, "match-destination"));
            commands.extend(ui.path_field(
                text,
                &say!(text, "match-destination-path"),
                &mut fields.store,
                Dialog::Store,
            ));
            let free = room.free_bytes.map_or("?".into(), size);
            ui.detail(say!(text, "match-space", needed = size(room.needed_bytes), free = free));
        }
    }
    if proposal.problem.is_some() || proposal.plan.iter().any(|(plan, _)| plan.set.is_some()) {
        CollapsingHeader::new(say!(text, "match-own-files"))
            .id_salt("own")
            .default_open(proposal.plan.is_none())
            .show(ui, |ui| {
                ui.weak(say!(text, "match-own-files-about"));
                commands.extend(ui.path_field(
                    text,
                    &say!(text, "match-own-files-path"),
                    &mut fields.archives,
                    Dialog::Archives,
                ));
                if let Some(folder) = job.sources.folders.first() {
                    let count = stock
                        .supply
                        .at_hand
                        .values()
                        .filter(|path| path.starts_with(folder))
                        .count();
                    match tasks.stock {
                        Some(_) => ui
                            .marked(Mark::Busy, |ui| _ = ui.label(say!(text, "match-recognising"))),
                        None => _ = ui.label(say!(text, "match-recognised", count = count)),
                    }
                }
                stock
                    .damaged
                    .iter()
                    .for_each(|damaged| ui.notice(Mark::Warning, &text.error(damaged)));
                for (_, path) in &stock.unknown {
                    ui.notice(
                        Mark::Warning,
                        &Message {
                            text: say!(text, "own-file-unknown", path = shown(path)),
                            next: None,
                        },
                    );
                }
                if !stock.unknown.is_empty() && ui.button(say!(text, "own-file-trust")).clicked() {
                    commands.push(Command::Trust);
                }
            });
    }
    let licences = proposal
        .plan
        .as_ref()
        .map(|(plan, _)| job.catalog.licences(&plan.combination.taken()))
        .unwrap_or_default();
    if !licences.is_empty() {
        ui.horizontal_wrapped(|ui| {
            ui.label(say!(text, "plan-licences"));
            for (name, address) in licences {
                ui.hyperlink_to(say!(text, "match-licence", name = name), address);
            }
        });
    }
}

fn combinations(ui: &mut Ui, text: &Text, proposal: &Proposal, commands: &mut Vec<Command>) {
    let all = &proposal.matching.combinations;
    let mut card = |ui: &mut Ui, index: usize| {
        let Some(combination) = all.get(index) else { return };
        let pair = Text::pair(combination);
        let title = if index == 0 { say!(text, "match-recommended", pair = pair) } else { pair };
        let clicked = ui.option(index == proposal.selected, &title, |ui| {
            ui.label(text.why(&proposal.order.need, combination));
            for caution in &combination.cautions {
                ui.colored_label(
                    palette(ui).warning,
                    say!(text, "plan-caution", caution = text.finding(caution).text),
                );
            }
            ui.weak(text.download_size(combination));
        });
        commands.extend(clicked.then_some(Command::Combination(index)));
    };
    card(ui, 0);
    if all.len() > 1 {
        CollapsingHeader::new(say!(text, "match-others", count = all.len() - 1))
            .id_salt("others")
            .show_unindented(ui, |ui| {
                (1..all.len()).for_each(|index| card(ui, index));
            });
    }
    if !proposal.matching.rejected.is_empty() {
        CollapsingHeader::new(say!(text, "match-rejected"))
            .id_salt("rejected")
            .show(ui, |ui| rejected(ui, text, &proposal.matching.rejected));
    }
}

/// Neighbouring releases that lack the same file share a line.
fn rejected(ui: &mut Ui, text: &Text, all: &[(crate::version::Version, Finding)]) {
    let lacking = |finding: &Finding| match finding {
        Finding::OtherFileNames { library, .. } => Some(library.clone()),
        _ => None,
    };
    for run in all.chunk_by(|(_, a), (_, b)| lacking(a).is_some() && lacking(a) == lacking(b)) {
        let [(first, finding), .., (last, _)] = run else {
            run.iter().for_each(|(_, finding)| _ = ui.detail(text.finding(finding).text));
            continue;
        };
        ui.detail(say!(
            text,
            "finding-other-file-names",
            cuda = format!("{first}–{last}"),
            library = lacking(finding).unwrap_or_default()
        ));
    }
}

fn components(
    ui: &mut Ui,
    text: &Text,
    proposal: &Proposal,
    plan: &Plan,
    commands: &mut Vec<Command>,
) {
    for reuse in &plan.combination.reused {
        ui.detail(say!(
            text,
            "plan-reuse",
            component = reuse.component.title(),
            path = shown(&reuse.root)
        ));
    }
    for take in &plan.combination.takes {
        ui.row(
            &text.components(&take.components),
            format!("{}  {}", take.archive.file_name(), text.take_size(take)),
        );
    }
    ui.horizontal_wrapped(|ui| {
        ui.label(say!(text, "match-optional"));
        for &extra in &proposal.extras {
            let mut ticked = proposal.order.need.extras.contains(&extra);
            commands.extend(
                ui.checkbox(&mut ticked, extra.title()).changed().then_some(Command::Toggle(extra)),
            );
        }
    });
    if !plan.combination.lacks.is_empty() {
        ui.detail(say!(text, "plan-lacks", components = text.components(&plan.combination.lacks)));
    }
}

pub fn footer(wizard: &Wizard) -> Footer {
    let (text, proposal) = (&wizard.text, wizard.proposed());
    let plan = proposal.and_then(|proposal| Some(&proposal.plan.as_ref()?.0));
    let label = match plan {
        Some(plan) if plan.combination.takes.is_empty() => say!(text, "match-connect"),
        Some(plan) if plan.combination.downloads().next().is_none() => say!(text, "match-install"),
        _ => say!(text, "match-download"),
    };
    let ready = plan.is_some()
        && proposal.is_some_and(|p| p.problem.is_none())
        && wizard.tasks.stock.is_none();
    Footer {
        back: Some(if wizard.repairing { Page::Repair } else { Page::Framework }),
        primary: Some((label, ready.then_some(Command::Start))),
        others: (plan.is_none() && !wizard.repairing && wizard.environment().is_some())
            .then(|| (say!(text, "framework-diagnose"), Command::Go(Page::Repair)))
            .into_iter()
            .collect(),
    }
}
