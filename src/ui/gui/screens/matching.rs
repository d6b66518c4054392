use eframe::egui::Ui;

use super::Footer;
use crate::base::error::shown;
use crate::base::version::Version;
use crate::cuda::combination::Combination;
use crate::cuda::need::Need;
use crate::diagnose::finding::{BuildFinding, Finding};
use crate::engine::error::TaskError;
use crate::engine::plan::{Plan, SetPlan};
use crate::engine::propose::{Offer, Proposal};
use crate::repair::kind::{Repair, Topic};
use crate::ui::gui::command::{Choice, Command, Dialog, Page};
use crate::ui::gui::state::create::CreateCommand;
use crate::ui::gui::state::matching::{MatchCommand, MatchState};
use crate::ui::gui::theme::palette;
use crate::ui::gui::widgets::{Mark, Widgets};
use crate::ui::gui::wizard::Wizard;
use crate::ui::gui::{failure, pictures};
use crate::ui::text::{Message, Text, say, size};

pub fn show(ui: &mut Ui, wizard: &mut Wizard, commands: &mut Vec<Command>) {
    let (text, problem) = (wizard.text.clone(), wizard.matching.problem());
    let Some(proposal) = &wizard.matching.proposal else { return };
    problem.iter().for_each(|problem| failure::card(ui, problem, &say!(text, "failure-not-begun")));
    let has_a_build = proposal.steps.iter().any(Repair::changes_the_framework);
    if let Some(main) = proposal.diagnosis.findings.iter().find(|one| one.is_mendable())
        && proposal.obstacles.is_empty()
    {
        ui.label(text.finding_in_brief(main).text);
    }
    for finding in &proposal.obstacles {
        match has_a_build && finding.is_mended_by_another_package() {
            true => ui.notice(Mark::Bad, &Message { next: None, ..text.finding(finding) }),
            false => ui.finding(Mark::Bad, finding),
        }
    }
    let wants_libraries = wizard.matching.options.wants(Topic::Libraries);
    if wants_libraries {
        offers(ui, proposal, wizard.matching.options.pick, commands);
    }
    super::steps::planned(ui, wizard, commands);
    if wants_libraries {
        places(ui, wizard, problem.is_some(), commands);
        particulars(ui, wizard, commands);
    }
}

fn offers(ui: &mut Ui, proposal: &Proposal, pick: usize, commands: &mut Vec<Command>) {
    let (text, Some((main, further))) = (ui.text(), proposal.offers.split_first()) else { return };
    // The step for the build says all that there is to say.
    if main.order.need.brings_own
        && further.is_empty()
        && proposal.plan.repairs.iter().any(Repair::is_of_builds)
    {
        return;
    }
    combination(ui, main, 0, pick, commands);
    let count = main.matching.combinations.len();
    if count > 1 {
        ui.fold(say!(text, "match-others", count = count - 1), "others", |ui| {
            (1..count).for_each(|index| combination(ui, main, index, pick, commands));
        });
    }
    if !further.is_empty() || !proposal.plan.repairs.is_empty() {
        ui.section(say!(text, "match-also"));
    }
    for offer in further {
        match &offer.picked {
            Some((plan, _)) => ui.card(|ui| {
                ui.bold(Text::pair(&plan.combination));
                about(ui, &plan.need, &plan.combination);
            }),
            None => offer
                .matching
                .obstacles
                .iter()
                .for_each(|finding| ui.finding(Mark::Warning, finding)),
        }
    }
}

/// Where the libraries go, and where the person's own archives are.
fn places(ui: &mut Ui, wizard: &mut Wizard, has_problem: bool, commands: &mut Vec<Command>) {
    let (text, MatchState { proposal: Some(proposal), store, .. }) =
        (ui.text(), &mut wizard.matching)
    else {
        return;
    };
    let picked = proposal.offers.iter().filter_map(|offer| offer.picked.as_ref());
    let rooms: Vec<_> =
        picked.filter(|(plan, _)| plan.set.is_some()).map(|(_, room)| room).collect();
    if let Some(first) = rooms.first() {
        let needed = size(rooms.iter().map(|room| room.needed_bytes).fold(0, u64::saturating_add));
        let free = first.free_bytes.map_or("?".into(), size);
        ui.row(
            &say!(text, "match-destination"),
            say!(text, "match-space", needed = needed, free = free),
        );
        commands.extend(ui.path_field(&say!(text, "match-destination-path"), store, Dialog::Store));
    }
    let wants_files = proposal.obstacles.iter().any(Finding::is_want_of_files);
    let takes_tensorrt = proposal.offers.iter().any(|offer| offer.order.need.tensorrt().is_some());
    if has_problem || wants_files || takes_tensorrt || !rooms.is_empty() {
        ui.fold_open(
            !proposal.wanted.is_empty() || wants_files,
            say!(text, "match-own-files"),
            "own",
            |ui| own_files(ui, wizard, commands),
        );
    }
}

fn particulars(ui: &mut Ui, wizard: &Wizard, commands: &mut Vec<Command>) {
    let (text, MatchState { proposal: Some(proposal), grid, .. }) =
        (&wizard.text, &wizard.matching)
    else {
        return;
    };
    super::download::wanted(ui, &proposal.wanted);
    let Some(offer) = proposal.offers.first() else { return };
    let plan = offer.picked.as_ref().map(|(plan, _)| plan);
    if let Some(grid) = grid.as_ref().filter(|grid| !grid.rows.is_empty()) {
        ui.fold(say!(text, "match-grid"), "grid", |ui| {
            ui.card(|ui| pictures::grid(ui, grid, plan.map(|plan| &plan.combination.cuda)))
        });
    }
    if !offer.matching.rejected.is_empty() {
        ui.fold(say!(text, "match-rejected"), "rejected", |ui| {
            rejected(ui, text, &offer.matching.rejected)
        });
    }
    if let Some(plan) = plan.filter(|plan| !plan.need.brings_own) {
        ui.fold(say!(text, "match-components"), "components", |ui| {
            components(ui, text, offer, plan, commands)
        });
    }
}

pub fn own_files(ui: &mut Ui, wizard: &mut Wizard, commands: &mut Vec<Command>) {
    let Wizard { text, engine, matching: MatchState { archives, stock, stocking, .. }, .. } =
        wizard;
    ui.weak(say!(text, "match-own-files-about"));
    commands.extend(ui.path_field(&say!(text, "match-own-files-path"), archives, Dialog::Archives));
    if let Some(folder) = engine.sources.folders.first() {
        let count = stock.supply.at_hand.values().filter(|path| path.starts_with(folder)).count();
        match stocking {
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
        commands.push(Command::Match(MatchCommand::Trust));
    }
}

fn combination(ui: &mut Ui, offer: &Offer, index: usize, pick: usize, commands: &mut Vec<Command>) {
    let Some(combination) = offer.matching.combinations.get(index) else { return };
    let (text, pair) = (ui.text(), Text::pair(combination));
    let title = if index == 0 { say!(text, "match-recommended", pair = pair) } else { pair };
    let clicked = ui.option(index == pick, &title, |ui| about(ui, &offer.order.need, combination));
    commands.extend(clicked.then_some(Command::Match(MatchCommand::Pick(index))));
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
    text.vouchers(combination).into_iter().for_each(|line| _ = ui.label(line));
    ui.weak(text.download_size(combination));
}

/// Neighbouring releases that lack the same file share a line.
fn rejected(ui: &mut Ui, text: &Text, all: &[(Version, Finding)]) {
    let lacking = |finding: &Finding| match finding {
        Finding::Build(BuildFinding::OtherFileNames { library, .. }) => Some(library.clone()),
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
    offer: &Offer,
    plan: &SetPlan,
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
        for &extra in &offer.extras {
            let ticked = offer.order.need.extras.contains(&extra);
            commands.extend(
                ui.tick(ticked, extra.title())
                    .then_some(Command::Match(MatchCommand::Extra(extra))),
            );
        }
    });
    if !plan.combination.lacks.is_empty() {
        ui.detail(say!(text, "plan-lacks", components = text.components(&plan.combination.lacks)));
    }
}

pub fn footer(wizard: &Wizard) -> Footer {
    let (text, state) = (&wizard.text, &wizard.matching);
    let back = match wizard.survey.environment() {
        _ if wizard.route.is_repairing => Page::Repair,
        Some(_) => Page::Welcome,
        None => Page::Framework,
    };
    // Such a framework has no libraries to prepare: it is installed with them.
    let mut offers = state.proposal.iter().flat_map(|proposal| &proposal.offers);
    if let Some(Choice::Framework(requirement)) = &wizard.survey.choice
        && offers.any(|offer| offer.order.need.brings_own)
    {
        let create = Command::Create(CreateCommand::For(requirement.clone()));
        return Footer::new(back, say!(text, "framework-create"), Some(create));
    }
    if let Some((label, command)) = super::repair::other_release(wizard) {
        return Footer::new(back, label, Some(command));
    }
    if let Some(Some(TaskError::NotEnoughSpace { .. })) =
        state.problem().as_ref().map(|error| error.get())
    {
        let browse = Command::Browse(Dialog::Store);
        return Footer::new(back, say!(text, "match-other-folder"), Some(browse));
    }
    let plan =
        state.proposal.as_ref().map(|proposal| &proposal.plan).filter(|plan| !plan.is_empty());
    let takes = || plan.iter().flat_map(|plan| &plan.sets).flat_map(|set| &set.combination.takes);
    let label = match plan {
        _ if plan.is_none() || takes().any(|take| !take.at_hand) => say!(text, "match-download"),
        Some(plan) if plan.brings_cuda() => say!(text, "match-download"),
        _ if takes().next().is_some() => say!(text, "match-install"),
        Some(plan) if !plan.repairs.is_empty() => say!(text, "match-repair"),
        Some(plan) if plan.sets.iter().all(|set| set.need.brings_own) => say!(text, "match-check"),
        _ => say!(text, "match-connect"),
    };
    let is_ready = plan.is_some()
        && state.problem().is_none()
        && state.stocking.is_none()
        && state.resolving.is_none();
    let causes = |label| wizard.survey.environment().map(|_| (label, Command::Go(Page::Repair)));
    if let Some((label, command)) = causes(say!(text, "way-causes"))
        .filter(|_| plan.is_none() && state.problem().is_none() && state.stocking.is_none())
    {
        return Footer::new(back, label, Some(command));
    }
    Footer::new(back, label, is_ready.then_some(Command::Start))
        .with(causes(say!(text, "match-details")).filter(|_| !wizard.route.is_repairing))
        .accepting(wizard, &plan.map(Plan::taken).unwrap_or_default())
}
