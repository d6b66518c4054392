use eframe::egui::Ui;

use super::Footer;
use crate::base::progress::Event;
use crate::catalog::{Fallback, Rules};
use crate::check::stage::Stage;
use crate::repair::kind::{Repair, RepairKind, Topic};
use crate::ui::gui::command::{Command, Page};
use crate::ui::gui::pictures;
use crate::ui::gui::state::create::CreateCommand;
use crate::ui::gui::state::repair::RepairCommand;
use crate::ui::gui::widgets::{Mark, Widgets};
use crate::ui::gui::wizard::Wizard;
use crate::ui::text::{Message, say, size};

pub fn show(ui: &mut Ui, wizard: &mut Wizard, commands: &mut Vec<Command>) {
    let (text, stages) = (&wizard.text, wizard.survey.last_stages());
    if busy(ui, wizard) {
        return;
    }
    pictures::chain(ui, &wizard.survey.links());
    ui.add_space(4.0);
    let environment = wizard.survey.environment();
    let proposal = wizard.matching.proposal.as_ref().filter(|_| environment.is_some());
    if proposal.is_some() {
        super::steps::usual(ui, wizard, commands);
    }
    if let Some((proposal, machine)) = proposal.zip(wizard.survey.machine.as_ref()) {
        let has_failed = Stage::first_failure(stages).is_some();
        super::diagnosis::show(
            ui,
            machine,
            environment,
            &proposal.diagnosis,
            stages,
            has_failed,
            proposal.steps.iter().any(Repair::changes_the_framework),
        );
    }
    if let Some(new_environment) = &wizard.repair.new_environment {
        ui.section(say!(text, "repair-ways-out"));
        super::steps::replacement(ui, wizard, commands);
        match new_environment {
            Ok(repair) => offer_environment(ui, wizard, repair, commands),
            Err(_) => _ = ui.label(say!(text, "repair-new-environment")),
        }
        wizard
            .engine
            .catalog
            .fallback()
            .filter(|_| cfg!(windows))
            .inspect(|(rules, fallback)| wsl(ui, rules, fallback));
    }
    if proposal.is_some() {
        super::steps::optional(ui, wizard, commands);
    }
}

/// Says what is going on while a change is being made. False if none is.
pub fn busy(ui: &mut Ui, wizard: &Wizard) -> bool {
    if !wizard.is_busy() {
        return false;
    }
    ui.marked(Mark::Busy, |ui| {
        ui.label(say!(wizard.text, "repair-working"));
        doing(ui, wizard.change.doing.as_ref());
    });
    true
}

pub fn doing(ui: &mut Ui, event: Option<&Event>) {
    match event {
        Some(Event::Running { command }) => _ = ui.detail(command),
        Some(Event::Building { package }) => {
            _ = ui.detail(say!(ui.text(), "event-building", package = package))
        }
        Some(Event::Swapping { path }) => {
            _ = ui.detail(say!(ui.text(), "event-swapping", path = path))
        }
        Some(Event::Downloading { file, done, total, .. }) => {
            amount(ui, file, *done, total.unwrap_or(*done))
        }
        Some(Event::Unpacking { file, done, total }) => amount(ui, file, *done, *total),
        Some(Event::AskingAdministrator { path }) => {
            _ = ui.bold(say!(ui.text(), "event-administrator", path = path))
        }
        _ => {}
    }
}

fn amount(ui: &mut Ui, file: &str, done: u64, total: u64) {
    ui.row(file, say!(ui.text(), "download-amount", done = size(done), total = size(total)));
    ui.bar(file, done as f32 / total.max(1) as f32, 6.0);
}

fn offer_environment(ui: &mut Ui, wizard: &Wizard, repair: &Repair, commands: &mut Vec<Command>) {
    let (text, words) = (&wizard.text, wizard.text.of("mend-kind", &repair.kind));
    ui.card(|ui| {
        ui.bold(words.text);
        super::steps::changes(ui, repair);
        ui.horizontal(|ui| {
            let (label, command) = match wizard.repair.is_planned {
                true => (words.next.unwrap_or_default(), RepairCommand::Create),
                false => (say!(text, "repair-list-packages"), RepairCommand::ListPackages),
            };
            commands.extend(ui.button(label).clicked().then_some(Command::Repair(command)));
            let jupyter = wizard.repair.jupyter;
            if ui.tick(jupyter, &say!(text, "repair-jupyter")) {
                commands.push(Command::Repair(RepairCommand::Jupyter(!jupyter)));
            }
        });
    });
}

fn wsl(ui: &mut Ui, rules: &Rules, fallback: &Fallback) {
    let text = ui.text();
    ui.card(|ui| {
        ui.marked(Mark::Info, |ui| {
            ui.message(&Message {
                text: say!(text, "repair-wsl", framework = rules.title),
                next: Some(say!(text, "repair-wsl-how")),
            });
            ui.copyable("wsl --install");
            ui.copyable(format!("pip install \"{}\"", fallback.in_wsl));
        });
    });
}

/// The way on where only another release of the framework can help, which needs a yes of its own.
pub fn other_release(wizard: &Wizard) -> Option<(String, Command)> {
    let (state, topic) = (&wizard.matching, Topic::ReplaceFramework);
    let mut steps = state.proposal.as_ref()?.steps.iter();
    let repair = steps.find(|repair| {
        repair.changes_the_framework()
            && repair.topic() == Some(topic)
            && !state.options.wants(topic)
    })?;
    let build = match &repair.kind {
        RepairKind::OtherPackage { requirement } => requirement.replace("==", " "),
        _ => repair.packages.as_ref()?.build().map(|(order, build)| build.title(&order.package))?,
    };
    let label = say!(wizard.text, "build-replace", build = build);
    Some((label, Command::Repair(RepairCommand::OtherRelease)))
}

pub fn footer(wizard: &Wizard) -> Footer {
    let (text, state) = (&wizard.text, &wizard.matching);
    if wizard.change.task.is_some() {
        return Footer::cancel(wizard);
    }
    let check = wizard.repair.new_environment.is_none().then_some(Command::Check);
    if let Some((label, command)) = other_release(wizard) {
        return Footer::new(Page::Welcome, label, Some(command));
    }
    match state.proposal.as_ref().filter(|proposal| proposal.has_repairs(&state.options)) {
        Some(_) => {
            Footer::new(Page::Welcome, say!(text, "repair-plan"), Some(Command::Go(Page::Match)))
                .with(check.map(|command| (say!(text, "repair-check"), command)))
        }
        None if check.is_some() => Footer::new(Page::Welcome, say!(text, "repair-check"), check),
        None => {
            let is_stuck = state.proposal.as_ref().is_some_and(|one| one.wants_another_framework);
            let fallback = wizard.engine.catalog.fallback().filter(|_| is_stuck);
            let create = match fallback.and_then(|(_, fallback)| fallback.pinned()) {
                Some((package, version)) => {
                    Command::Create(CreateCommand::For(format!("{package}=={}", version.series())))
                }
                None => Command::Go(Page::Create),
            };
            Footer::new(Page::Welcome, say!(text, "framework-create"), Some(create))
        }
    }
}
