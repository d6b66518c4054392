use eframe::egui::Ui;

use super::Footer;
use crate::diagnose::LinkState;
use crate::diagnose::finding::Part;
use crate::framework::choices;
use crate::framework::choices::Span;
use crate::ui::gui::command::{Command, Page};
use crate::ui::gui::pictures;
use crate::ui::gui::widgets::{Mark, Widgets};
use crate::ui::gui::wizard::Wizard;
use crate::ui::text::say;

pub fn show(ui: &mut Ui, wizard: &mut Wizard, _: &mut Vec<Command>) {
    findings(ui, wizard);
    let (text, Some(machine)) = (&wizard.text, &wizard.survey.machine) else { return };
    if machine.driver.gpus.is_empty() {
        return;
    }
    ui.fold(say!(text, "choices-title"), "choices", |ui| {
        let spans = wizard
            .survey
            .spans
            .get_or_init(|| choices::spans(&wizard.engine.catalog, machine.os, &machine.driver));
        spans
            .chunk_by(|one, two| one.framework == two.framework)
            .for_each(|of_one| table(ui, of_one));
    });
}

fn table(ui: &mut Ui, spans: &[Span]) {
    let text = ui.text();
    ui.card(|ui| {
        ui.bold(&spans[0].framework);
        for span in spans {
            let mark = match (span.possible, &span.reason) {
                (true, None) => Mark::Good,
                (true, Some(_)) => Mark::Warning,
                (false, _) => Mark::Bad,
            };
            ui.marked(mark, |ui| {
                ui.row(&span.title(), format!("CUDA {} · {}", span.cuda, text.outlook(span)))
            });
        }
    });
}

fn findings(ui: &mut Ui, wizard: &Wizard) {
    let text = &wizard.text;
    let Some(machine) = &wizard.survey.machine else {
        return ui.marked(Mark::Busy, |ui| _ = ui.label(say!(text, "driver-looking")));
    };
    let links = wizard.survey.links();
    pictures::chain(ui, &links);
    ui.add_space(4.0);
    let trouble = &wizard.survey.trouble;
    let mark = |part, is_well: bool| {
        let is_broken = links.iter().any(|it| it.part == part && it.state == LinkState::Broken);
        if is_well && !is_broken { Mark::Good } else { Mark::Warning }
    };
    for gpu in &machine.driver.gpus {
        ui.card(|ui| {
            ui.marked(mark(Part::Gpu, trouble.is_none()), |ui| _ = ui.bold(text.gpu(gpu)))
        });
    }
    let outdated = &wizard.survey.outdated_driver;
    if let Some(driver) = text.driver(&machine.driver) {
        ui.card(|ui| {
            ui.marked(mark(Part::Driver, trouble.is_none() && outdated.is_none()), |ui| {
                ui.bold(driver);
                ui.weak(say!(text, "driver-ceiling-about"));
            });
        });
    }
    if let Some(finding) = outdated {
        ui.notice(Mark::Warning, &text.finding(finding));
    }
    let Some(finding) = trouble else { return };
    ui.notice(Mark::Bad, &text.finding(finding));
    if let Some(adapters) = machine.adapters.as_ref().filter(|adapters| !adapters.is_empty()) {
        ui.detail(say!(
            text,
            "driver-hardware",
            adapters = text.list(adapters.iter().map(|adapter| &adapter.name))
        ));
    }
    ui.label(say!(text, "driver-go-on-about"));
}

pub fn footer(wizard: &Wizard) -> Footer {
    let (text, (label, command)) = (&wizard.text, wizard.way_past_the_driver());
    let label = if wizard.survey.trouble.is_some() { say!(text, "driver-go-on") } else { label };
    let again =
        wizard.survey.looking.is_none().then(|| (say!(text, "look-again"), Command::LookAgain));
    Footer::new(Page::Welcome, label, command.filter(|_| wizard.survey.machine.is_some()))
        .with(again)
}
