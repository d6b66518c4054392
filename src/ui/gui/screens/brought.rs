//! What is said of a pasted error or a support log, on the first screen.

use eframe::egui::Ui;

use crate::diagnose::explain::{Explanation, Lead};
use crate::diagnose::{after_check, chain};
use crate::engine::examine::Examination;
use crate::engine::support::SupportLog;
use crate::ui::gui::pictures;
use crate::ui::gui::state::paste::Brought;
use crate::ui::gui::widgets::{Mark, Widgets};
use crate::ui::gui::wizard::Wizard;
use crate::ui::text::{Text, say};

/// True where it has told of a machine too, so that nothing need be said of this one.
pub fn show(ui: &mut Ui, wizard: &Wizard) -> bool {
    let text = &wizard.text;
    match &wizard.paste.brought {
        _ if wizard.paste.reading.is_some() => {
            ui.marked(Mark::Busy, |ui| _ = ui.label(say!(text, "paste-reading")))
        }
        Some(Brought::ErrorLog(explanation, _)) => match &wizard.paste.lead {
            Some(lead) => followed(ui, text, lead),
            None => explained(ui, text, explanation),
        },
        Some(Brought::SupportLog(brought)) => {
            ui.label(say!(text, "paste-support-log"));
            headlines(ui, &brought.0);
            brought.1.iter().for_each(|examination| examined(ui, examination));
        }
        None => {}
    }
    wizard.paste.lead.is_some() || matches!(wizard.paste.brought, Some(Brought::SupportLog(_)))
}

fn examined(ui: &mut Ui, examination: &Examination) {
    let Examination { machine, subjects, past, .. } = examination;
    for (index, (environment, diagnosis)) in subjects.iter().enumerate() {
        let environment = environment.as_ref();
        environment.inspect(|found| ui.section(ui.text().environment(found)));
        ui.push_id(index, |ui| {
            let stages = past.stages_of(machine, environment);
            pictures::chain(ui, &after_check(chain(machine, environment, diagnosis), stages));
            super::diagnosis::show(
                ui,
                machine,
                environment,
                diagnosis,
                stages,
                examination.has_failed(environment),
                false,
            );
        });
    }
}

fn headlines(ui: &mut Ui, log: &SupportLog) {
    let mark = match log.outcome.verdict() {
        _ if log.outcome.has_failed() => Mark::Bad,
        verdict => super::check::mark_of(verdict),
    };
    let mut lines = log.headlines(&ui.text()).into_iter();
    ui.card(|ui| {
        ui.marked(mark, |ui| {
            ui.bold(lines.next().unwrap_or_default());
            lines.for_each(|line| _ = ui.detail(line));
        })
    });
}

fn explained(ui: &mut Ui, text: &Text, explanation: &Explanation) {
    let mark = match explanation.causes.is_empty() {
        true => Mark::Info,
        false if explanation.is_harmless() => Mark::Good,
        false => Mark::Bad,
    };
    for (message, evidence) in text.explanation(explanation) {
        ui.notice(mark, &message);
        evidence.inspect(|evidence| _ = ui.detail(*evidence));
    }
    text.explanation_facts(explanation).into_iter().for_each(|fact| _ = ui.label(fact));
}

fn followed(ui: &mut Ui, text: &Text, lead: &Lead) {
    explained(ui, text, &lead.explanation);
    ui.add_space(4.0);
    ui.bold(text.lead(lead));
    let main = lead.other_findings().next().map(|finding| text.finding_in_brief(finding));
    main.into_iter().for_each(|message| _ = ui.label(message.text));
}
