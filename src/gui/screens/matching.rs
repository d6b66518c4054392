use eframe::egui::Ui;

use super::Footer;
use crate::diagnose::Finding;
use crate::error::shown;
use crate::gui::command::{Command, Dialog, Page};
use crate::gui::proposal::Proposal;
use crate::gui::theme::palette;
use crate::gui::widgets::{Mark, Widgets};
use crate::gui::wizard::Wizard;
use crate::gui::{failure, pictures};
use crate::plan::{Combination, Need, Plan};
use crate::text::{Message, Text, say, size};
use crate::version::Version;

pub fn show(ui: &mut Ui, wizard: &mut Wizard, commands: &mut Vec<Command>) {
    let text = wizard.text.clone();
    let proposal = match &wizard.proposal {
        Some(Ok(proposal)) => proposal,
        Some(Err(finding)) => return ui.finding(Mark::Bad, finding),
        None => return,
    };
    match &proposal.problem {
        Some(problem) => failure::card(ui, problem, &say!(text, "failure-not-begun")),
        None => proposal
            .matching
            .obstacles
            .iter()
            .for_each(|finding| ui.notice(Mark::Bad, &text.finding(finding))),
    }
    combination(ui, proposal, 0, commands);
    let count = proposal.matching.combinations.len();
    if count > 1 {
        ui.fold(say!(text, "match-others", count = count - 1), "others", |ui| {
            (1..count).for_each(|index| combination(ui, proposal, index, commands));
        });
    }
    if let Some((_, room)) = proposal.plan.as_ref().filter(|(plan, _)| plan.set.is_some()) {
        let free = room.free_bytes.map_or("?".into(), size);
        ui.row(
            &say!(text, "match-destination"),
            say!(text, "match-space", needed = size(room.needed_bytes), free = free),
        );
        commands.extend(ui.path_field(
            &say!(text, "match-destination-path"),
            &mut wizard.fields.store,
            Dialog::Store,
        ));
    }
    if proposal.problem.is_some() || proposal.plan.iter().any(|(plan, _)| plan.set.is_some()) {
        ui.fold_open(proposal.plan.is_none(), say!(text, "match-own-files"), "own", |ui| {
            own_files(ui, wizard, commands)
        });
    }
    let Some(proposal) = wizard.proposed() else { return };
    super::download::wanted(ui, &proposal.wanted);
    if !proposal.grid.rows.is_empty() {
        let chosen = proposal.plan.as_ref().map(|(plan, _)| &plan.combination.cuda);
        ui.card(|ui| pictures::grid(ui, &proposal.grid, chosen));
    }
    if !proposal.matching.rejected.is_empty() {
        ui.fold(say!(text, "match-rejected"), "rejected", |ui| {
            rejected(ui, &text, &proposal.matching.rejected)
        });
    }
    if let Some((plan, _)) = proposal.plan.as_ref().filter(|(plan, _)| !plan.need.brings_own) {
        ui.fold(say!(text, "match-components"), "components", |ui| {
            components(ui, &text, proposal, plan, commands)
        });
    }
}

pub fn own_files(ui: &mut Ui, wizard: &mut Wizard, commands: &mut Vec<Command>) {
    let Wizard { text, fields, job, stock, tasks, .. } = wizard;
    ui.weak(say!(text, "match-own-files-about"));
    commands.extend(ui.path_field(
        &say!(text, "match-own-files-path"),
        &mut fields.archives,
        Dialog::Archives,
    ));
    if let Some(folder) = job.sources.folders.first() {
        let count = stock.supply.at_hand.values().filter(|path| path.starts_with(folder)).count();
        match tasks.stock {
            Some(_) => ui.marked(Mark::Busy, |ui| _ = ui.label(say!(text, "match-recognising"))),
            None => _ = ui.label(say!(text, "match-recognised", count = count)),
        }
    }
    stock.damaged.iter().for_each(|damaged| ui.notice(Mark::Warning, &text.error(damaged)));
    for (_, path) in &stock.unknown {
        ui.notice(
            Mark::Warning,
            &Message { text: say!(text, "own-file-unknown", path = shown(path)), next: None },
        );
    }
    if !stock.unknown.is_empty() && ui.button(say!(text, "own-file-trust")).clicked() {
        commands.push(Command::Trust);
    }
}

fn combination(ui: &mut Ui, proposal: &Proposal, index: usize, commands: &mut Vec<Command>) {
    let Some(combination) = proposal.matching.combinations.get(index) else { return };
    let (text, pair) = (ui.text(), Text::pair(combination));
    let title = if index == 0 { say!(text, "match-recommended", pair = pair) } else { pair };
    let clicked = ui.option(index == proposal.selected, &title, |ui| {
        about(ui, &proposal.order.need, combination)
    });
    commands.extend(clicked.then_some(Command::Combination(index)));
}

pub fn about(ui: &mut Ui, need: &Need, combination: &Combination) {
    let text = ui.text();
    ui.label(text.why(need, combination));
    for caution in &combination.cautions {
        ui.colored_label(
            palette(ui).warning,
            say!(text, "plan-caution", caution = text.finding(caution).text),
        );
    }
    ui.weak(text.download_size(combination));
    need.command.iter().for_each(|command| ui.copyable(command));
}

/// Neighbouring releases that lack the same file share a line.
fn rejected(ui: &mut Ui, text: &Text, all: &[(Version, Finding)]) {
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
            let ticked = proposal.order.need.extras.contains(&extra);
            commands.extend(ui.tick(ticked, extra.title()).then_some(Command::Toggle(extra)));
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
        Some(plan) if plan.need.brings_own => say!(text, "match-check"),
        Some(plan) if plan.combination.takes.is_empty() => say!(text, "match-connect"),
        Some(plan) if plan.combination.downloads().next().is_none() => say!(text, "match-install"),
        _ => say!(text, "match-download"),
    };
    let ready = plan.is_some()
        && proposal.is_some_and(|p| p.problem.is_none())
        && wizard.tasks.stock.is_none();
    let back = if wizard.repairing { Page::Repair } else { Page::Framework };
    let way_out = (plan.is_none() && !wizard.repairing && wizard.environment().is_some())
        .then(|| (say!(text, "framework-diagnose"), Command::Go(Page::Repair)));
    Footer::new(back, label, ready.then_some(Command::Start))
        .with(way_out)
        .accepting(wizard, plan.map(|plan| &plan.combination))
}
