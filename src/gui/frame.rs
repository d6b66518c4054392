//! What all screens share: the steps on the side, the title, the buttons below, and dialogs.

use eframe::egui::{
    Align, Button, CentralPanel, Event, Frame, Id, Key, Label, Layout, Link, Margin, Modal, Panel,
    RichText, ScrollArea, TextStyle, Ui, ViewportCommand,
};

use super::command::{Command, Dialog, Page};
use super::repair::RepairCommand;
use super::screens::{self, Footer};
use super::theme::{bold, palette};
use super::widgets::{Mark, Widgets};
use super::wizard::{Overlay, Wizard};
use crate::text::say;

const SET_UP: [Page; 7] = [
    Page::Welcome,
    Page::Driver,
    Page::Framework,
    Page::Match,
    Page::Download,
    Page::Extract,
    Page::Check,
];
const REPAIR: [Page; 5] = [Page::Welcome, Page::Paste, Page::Framework, Page::Repair, Page::Check];

pub fn show(ui: &mut Ui, wizard: &mut Wizard) -> Vec<Command> {
    let (colours, mut commands) = (palette(ui), Vec::new());
    let was_typing = ui.memory(|memory| memory.focused().is_some());
    let panel = |fill, x, y| Frame::new().fill(fill).inner_margin(Margin::symmetric(x, y));
    Panel::left("steps")
        .exact_size(196.0)
        .resizable(false)
        .frame(panel(colours.rail, 16, 18))
        .show(ui, |ui| {
            rail(ui, wizard, &mut commands);
        });
    let footer = screens::footer(wizard);
    Panel::bottom("buttons").frame(panel(colours.page, 24, 10)).show(ui, |ui| {
        buttons(ui, wizard, &footer, !was_typing && wizard.overlay.is_none(), &mut commands);
    });
    CentralPanel::default().frame(panel(colours.page, 0, 0)).show(ui, |ui| {
        ScrollArea::vertical().id_salt(wizard.page as u8).auto_shrink(false).show(ui, |ui| {
            panel(colours.page, 24, 16).show(ui, |ui| {
                ui.label(
                    RichText::new(wizard.text.of("title", &wizard.page).text)
                        .family(bold())
                        .size(21.0),
                );
                ui.add_space(2.0);
                screens::show(ui, wizard, &mut commands);
            });
        });
    });
    overlay(ui, wizard, &mut commands);

    let busy = wizard.is_busy() || wizard.tasks.look.is_some() || wizard.tasks.stock.is_some();
    let title = format!(
        "cudafit – {}{}",
        wizard.text.of("step", &wizard.page).text,
        if busy { "…" } else { "" }
    );
    if wizard.title != title {
        ui.ctx().send_viewport_cmd(ViewportCommand::Title(title.clone()));
        wizard.title = title;
    }
    commands
}

fn rail(ui: &mut Ui, wizard: &Wizard, commands: &mut Vec<Command>) {
    ui.label(RichText::new("cudafit").family(bold()).size(20.0));
    ui.add_space(10.0);
    let steps: &[Page] = if wizard.repairing { &REPAIR } else { &SET_UP };
    let page = if wizard.page < Page::Clean { wizard.page } else { wizard.return_page };
    let reached = steps.iter().rposition(|step| *step <= page).unwrap_or(0);
    for (index, &step) in steps.iter().enumerate() {
        let name = wizard.text.of("step", &step).text;
        ui.horizontal(|ui| {
            ui.set_min_height(28.0);
            ui.mark(if index < reached {
                Mark::Good
            } else {
                Mark::Number(index + 1, index == reached)
            });
            if index == reached && page == wizard.page {
                ui.bold(name);
            } else if index <= reached && step <= Page::Match && !wizard.is_busy() {
                ui.spacing_mut().button_padding.x = 0.0;
                commands.extend(
                    ui.add(Button::new(name).frame(false)).clicked().then_some(Command::Go(step)),
                );
            } else {
                ui.weak(name);
            }
        });
    }
    ui.with_layout(Layout::bottom_up(Align::Min), |ui| {
        commands.extend(ui.link(say!(wizard.text, "export")).clicked().then_some(Command::Export));
        for page in [Page::History, Page::Clean] {
            let name = RichText::new(wizard.text.of("step", &page).text);
            let link = ui.add_enabled(
                !wizard.is_busy(),
                Link::new(if page == wizard.page { name.family(bold()) } else { name }),
            );
            commands.extend(link.clicked().then_some(Command::Go(page)));
        }
    });
}

/// Enter presses the main button while nothing has the focus.
fn buttons(
    ui: &mut Ui,
    wizard: &Wizard,
    footer: &Footer,
    takes_enter: bool,
    commands: &mut Vec<Command>,
) {
    ui.horizontal(|ui| {
        ui.set_min_height(32.0);
        if let Some(page) = footer.back {
            commands.extend(ui.secondary(&say!(wizard.text, "back")).then_some(Command::Go(page)));
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if let Some((label, command)) = &footer.primary {
                let entered =
                    takes_enter && ui.input(|input| input.events.iter().any(is_fresh_enter));
                let pressed = ui.primary(label, command.is_some()) || entered;
                commands.extend(command.clone().filter(|_| pressed));
            }
            for (label, command) in &footer.others {
                commands.extend(ui.secondary(label).then(|| command.clone()));
            }
        });
    });
}

/// A key that is held down must not carry anyone past a plan or a licence.
fn is_fresh_enter(event: &Event) -> bool {
    matches!(event, Event::Key { key: Key::Enter, pressed: true, repeat: false, .. })
}

fn overlay(ui: &Ui, wizard: &mut Wizard, commands: &mut Vec<Command>) {
    let Wizard { overlay: Some(overlay), text, fields, .. } = wizard else { return };
    let frame = Frame::window(ui.style()).inner_margin(20);
    let modal = Modal::new(Id::unique("overlay")).frame(frame).show(ui.ctx(), |ui| {
        ui.set_width(480.0);
        let (primary, cancel) = match overlay {
            Overlay::Overwrite { id, error } => {
                ui.label(text.error(error).text);
                ui.weak(say!(text, "history-overwrite-about"));
                let force = Command::Repair(RepairCommand::Undo { id: *id, force: true });
                ((say!(text, "history-overwrite"), force), Some(say!(text, "cancel")))
            }
            Overlay::Export { page, summary } => {
                ui.bold(say!(text, "export"));
                ui.label(say!(text, "export-about"));
                ui.card(|ui| {
                    let (lines, height) =
                        (page.lines().collect::<Vec<_>>(), ui.text_style_height(&TextStyle::Small));
                    ui.spacing_mut().item_spacing.y = 0.0;
                    ScrollArea::both().max_height(140.0).auto_shrink(false).show_rows(
                        ui,
                        height,
                        lines.len(),
                        |ui, rows| {
                            lines[rows].iter().for_each(|line| {
                                _ = ui.add(Label::new(RichText::new(*line).small()).extend())
                            });
                        },
                    );
                });
                if ui.button(say!(text, "export-copy")).clicked() {
                    ui.ctx().copy_text(summary.clone());
                }
                commands.extend(ui.path_field(
                    text,
                    &say!(text, "export-file"),
                    &mut fields.log,
                    Dialog::SaveLog,
                ));
                (
                    (
                        say!(text, "export-save"),
                        Command::Use(Dialog::SaveLog, fields.log.clone().into()),
                    ),
                    Some(say!(text, "cancel")),
                )
            }
            Overlay::Notice(message) => {
                ui.label(&message.text);
                message.next.iter().for_each(|next| _ = ui.weak(next));
                ((say!(text, "ok"), Command::Dismiss), None)
            }
            Overlay::Closing => {
                ui.bold(say!(text, "closing-title"));
                ui.label(say!(text, "closing-about"));
                (
                    (say!(text, "closing-stop"), Command::CloseAnyway),
                    Some(say!(text, "closing-stay")),
                )
            }
        };
        ui.add_space(8.0);
        ui.horizontal(|ui| {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                commands.extend(ui.primary(&primary.0, true).then_some(primary.1));
                commands
                    .extend(cancel.filter(|label| ui.secondary(label)).map(|_| Command::Dismiss));
            });
        });
    });
    commands.extend(modal.should_close().then_some(Command::Dismiss));
}
