//! The one way in: an error to paste, a file or a folder to drop, or nothing yet.

use eframe::egui::accesskit::Role;
use eframe::egui::{Event, ScrollArea, TextEdit, TextStyle, Ui, ViewportCommand, WidgetInfo};

use super::Footer;
use crate::base::error::shown;
use crate::check::report::Verdict;
use crate::engine::support::PastCheck;
use crate::home::settings::Purpose;
use crate::machine::snapshot::Machine;
use crate::ui::gui::command::{Command, Dialog, Page};
use crate::ui::gui::state::create::CreateCommand;
use crate::ui::gui::state::paste::PASTE_LIMIT;
use crate::ui::gui::state::repair::RepairCommand;
use crate::ui::gui::widgets::{Mark, Widgets};
use crate::ui::gui::wizard::Wizard;
use crate::ui::text::{Message, say};

pub fn show(ui: &mut Ui, wizard: &mut Wizard, commands: &mut Vec<Command>) {
    unfinished(ui, wizard, commands);
    ui.label(say!(wizard.text, "welcome-about"));
    paste_box(ui, wizard, commands);
    ui.horizontal(|ui| {
        let text = &wizard.text;
        if ui.button(say!(text, "paste")).clicked() {
            ui.ctx().send_viewport_cmd(ViewportCommand::RequestPaste);
        }
        for (key, dialog) in
            [("welcome-file", Dialog::AnyFile), ("welcome-folder", Dialog::AnyFolder)]
        {
            let clicked = ui.button(say!(text, key)).clicked();
            commands.extend(clicked.then_some(Command::Browse(dialog)));
        }
        let name = say!(text, "welcome-path");
        commands.extend(ui.path_field(&name, &mut wizard.paste.file, Dialog::AnyFolder));
    });
    ui.add_space(2.0);
    if !super::brought::show(ui, wizard) {
        likeliest(ui, wizard, commands);
    }
    ui.add_space(6.0);
    super::settings::language_choice(ui, wizard, commands);
    ui.detail(say!(wizard.text, "welcome-not-nvidia"));
}

fn paste_box(ui: &mut Ui, wizard: &mut Wizard, commands: &mut Vec<Command>) {
    let (text, name) = (&wizard.text, say!(wizard.text, "paste-here"));
    // Ctrl+V needs no click into the box first.
    let pasted = |event: &Event| match event {
        Event::Paste(text) => Some(text.clone()),
        _ => None,
    };
    if ui.memory(|memory| memory.focused().is_none()) || !ui.ctx().text_edit_focused() {
        let loose = ui.input(|input| input.events.iter().find_map(pasted));
        commands.extend(loose.filter(|_| wizard.chrome.overlay.is_none()).map(Command::Paste));
    }
    ScrollArea::vertical().id_salt("pasted").max_height(72.0).show(ui, |ui| {
        let field = TextEdit::multiline(&mut wizard.paste.text)
            .hint_text(&name)
            .char_limit(PASTE_LIMIT)
            .margin(8)
            .font(TextStyle::Small);
        let field = ui.add(field.desired_rows(3).desired_width(f32::INFINITY));
        field.widget_info(|| WidgetInfo::labeled(Role::MultilineTextInput, true, &name));
        commands.extend(field.changed().then_some(Command::ExplainPasted));
        field.context_menu(|ui| {
            if ui.button(say!(text, "paste")).clicked() {
                ui.ctx().send_viewport_cmd(ViewportCommand::RequestPaste);
            }
            let clear = ui.button(say!(text, "paste-clear")).clicked();
            commands.extend(clear.then(|| Command::Paste(String::new())));
        });
    });
    if wizard.paste.text.len() >= PASTE_LIMIT {
        ui.notice(Mark::Warning, &Message { text: say!(text, "paste-too-long"), next: None });
    }
}

/// What the look at this computer has found, in one sentence.
fn likeliest(ui: &mut Ui, wizard: &Wizard, commands: &mut Vec<Command>) {
    let (text, survey) = (&wizard.text, &wizard.survey);
    let Some(machine) = survey.machine.as_ref().filter(|_| survey.opening.is_none()) else {
        return ui.marked(Mark::Busy, |ui| _ = ui.label(say!(text, "driver-looking")));
    };
    if replaced_builds(ui, machine, commands) {
        return;
    }
    let found = survey.environment().and_then(|found| Some((found, found.framework.as_ref()?)));
    let (mark, sentence) = match (&survey.trouble, survey.diagnosis.findings.first(), found) {
        (Some(trouble), ..) => (Mark::Bad, text.finding(trouble).text),
        (None, _, None) => (Mark::Info, say!(text, "welcome-no-framework")),
        _ if survey.troubled > 1 && !survey.is_picked => {
            (Mark::Warning, say!(text, "welcome-several", count = survey.troubled))
        }
        (None, Some(finding), _) => (Mark::Warning, text.finding_in_brief(finding).text),
        (None, None, _) => match survey.last_check.as_ref().filter(|check| is_telling(check)) {
            Some(check) => {
                (super::check::mark_of(Verdict::of(&check.stages)), check.in_brief(text).join("\n"))
            }
            None => (Mark::Info, say!(text, "welcome-healthy")),
        },
    };
    let is_of_one = survey.trouble.is_none() && (survey.troubled < 2 || survey.is_picked);
    ui.card(|ui| {
        ui.marked(mark, |ui| {
            ui.bold(match found.filter(|_| is_of_one) {
                Some((found, framework)) => {
                    say!(text, "welcome-in", framework = framework.title(), name = found.name())
                }
                None => say!(text, "welcome-here"),
            });
            ui.label(sentence);
        });
    });
}

/// A check that did not run, or left the environment out and passed, adds nothing to its files.
fn is_telling(check: &PastCheck) -> bool {
    let is_own = check.subject.environment.is_some();
    check.has_failed() || is_own && Verdict::of(&check.stages).is_well()
}

fn unfinished(ui: &mut Ui, wizard: &Wizard, commands: &mut Vec<Command>) {
    if let Some(unfinished) = &wizard.settings.saved.unfinished {
        let subject = match &unfinished.purpose {
            Purpose::Environment(path) => shown(path),
            Purpose::Framework(requirement) => requirement.clone(),
            Purpose::Cuda(release) => format!("CUDA {release}"),
        };
        commands.extend(resume(ui, wizard, subject).map(Command::Resume));
    }
    if let Some(begun) = &wizard.settings.saved.creating {
        let answer = resume(ui, wizard, shown(&begun.folder));
        commands.extend(answer.map(CreateCommand::Resume).map(Command::Create));
    }
    if wizard.engine.sources.bundle.is_some() {
        ui.notice(Mark::Good, &Message { text: say!(wizard.text, "welcome-bundle"), next: None });
    }
}

/// True where the person goes on with unfinished work, and false where they give it up.
fn resume(ui: &mut Ui, wizard: &Wizard, subject: String) -> Option<bool> {
    let (text, mut answer) = (&wizard.text, None);
    ui.card(|ui| {
        ui.marked(Mark::Info, |ui| {
            ui.bold(say!(text, "resume-about"));
            ui.detail(subject);
            ui.horizontal(|ui| {
                let goes_on =
                    ui.secondary(&say!(text, "resume")) && wizard.survey.machine.is_some();
                answer = (ui.secondary(&say!(text, "resume-forget")) || goes_on).then_some(goes_on);
            });
        });
    });
    answer
}

/// Offers a mended build again where something has put one in its place that cannot use the GPU.
/// False where there is none.
fn replaced_builds(ui: &mut Ui, machine: &Machine, commands: &mut Vec<Command>) -> bool {
    let (text, mut has_any) = (ui.text(), false);
    for (index, environment) in
        machine.environments.iter().enumerate().filter(|_| !machine.mended.is_empty())
    {
        let mut without_gpu =
            environment.frameworks().filter(|found| found.gpu_build == Some(false));
        let Some(mended) = without_gpu.find_map(|found| machine.replaced_build(found)) else {
            continue;
        };
        has_any = true;
        ui.card(|ui| {
            ui.marked(Mark::Warning, |ui| {
                ui.bold(say!(text, "build-replaced", build = mended.title()));
                ui.detail(shown(&environment.root));
                let again = Command::Repair(RepairCommand::Again(index));
                let button = ui.horizontal(|ui| ui.secondary(&say!(text, "build-again")));
                commands.extend(button.inner.then_some(again));
            });
        });
    }
    has_any
}

pub fn footer(wizard: &Wizard) -> Footer {
    let (text, (label, command)) = (&wizard.text, wizard.way_in());
    let others = [("driver-next", Page::Framework), ("welcome-create", Page::Create)];
    let is_other = |page: &Page| !matches!(command, Some(Command::Go(main)) if main == *page);
    let others = others.into_iter().filter(|(_, page)| is_other(page) && command.is_some());
    let others = others.map(|(key, page)| (say!(text, key), Command::Go(page))).collect();
    Footer { primary: Some((label, command)), others, ..Footer::default() }
}
