//! What all screens share: the steps on the side, the title, and the buttons below.

use eframe::egui::{
    Align, Button, CentralPanel, Event, Frame, Id, Key, Layout, Link, Margin, Panel, RichText,
    ScrollArea, Stroke, StrokeKind, Ui, ViewportCommand, vec2,
};

use super::command::{Command, Dialog, Page};
use super::screens::Footer;
use super::theme::{RADIUS, bold, palette};
use super::widgets::{Mark, Widgets};
use super::wizard::Wizard;
use super::{overlay, screens};
use crate::ui::text::say;

const MEND: [Page; 8] = [
    Page::Welcome,
    Page::Driver,
    Page::Framework,
    Page::Repair,
    Page::Match,
    Page::Download,
    Page::Extract,
    Page::Check,
];
const CREATE: [Page; 6] =
    [Page::Welcome, Page::Create, Page::Spec, Page::Download, Page::Extract, Page::Check];

pub fn show(ui: &mut Ui, wizard: &mut Wizard) -> Vec<Command> {
    let (colours, mut commands) = (palette(ui), Vec::new());
    // Asked before anything is drawn, since a text field lets go of the focus on Enter.
    let entered = is_entered(ui) && wizard.chrome.overlay.is_none();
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
        buttons(ui, wizard, &footer, entered, &mut commands);
    });
    CentralPanel::default().frame(panel(colours.page, 0, 0)).show(ui, |ui| {
        ScrollArea::vertical().id_salt(wizard.route.page as u8).auto_shrink(false).show(ui, |ui| {
            panel(colours.page, 24, 16).show(ui, |ui| {
                ui.label(RichText::new(screens::title(wizard)).family(bold()).size(21.0));
                ui.add_space(2.0);
                screens::show(ui, wizard, &mut commands);
                scroll_by_keyboard(ui);
            });
        });
    });
    overlay::show(ui, wizard, &mut commands);
    show_focus(ui);
    let dropped =
        ui.input(|input| input.raw.dropped_files.first().map(|file| file.path().to_owned()));
    let kind = if wizard.route.page == Page::Create { Dialog::Project } else { Dialog::AnyFile };
    commands.extend(dropped.filter(|_| !wizard.is_busy()).map(|path| Command::Use(kind, path)));

    let busy = wizard.is_busy() && wizard.work.question.is_none()
        || wizard.survey.looking.is_some()
        || wizard.survey.opening.is_some()
        || wizard.paste.reading.is_some()
        || wizard.matching.stocking.is_some()
        || wizard.create.drafting.is_some()
        || wizard.create.planning.is_some();
    let title = format!(
        "cudafit – {}{}",
        wizard.text.of("step", &wizard.route.page).text,
        if busy { "…" } else { "" }
    );
    if wizard.chrome.title != title {
        ui.ctx().send_viewport_cmd(ViewportCommand::Title(title.clone()));
        wizard.chrome.title = title;
    }
    commands
}

fn rail(ui: &mut Ui, wizard: &Wizard, commands: &mut Vec<Command>) {
    ui.label(RichText::new("cudafit").family(bold()).size(20.0));
    ui.add_space(10.0);
    let mut steps = if wizard.route.is_creating { CREATE.to_vec() } else { MEND.to_vec() };
    steps.retain(|step| *step != Page::Repair || wizard.route.is_repairing);
    let page =
        if wizard.route.page < Page::Clean { wizard.route.page } else { wizard.route.return_page };
    let reached = steps.iter().rposition(|step| *step <= page).unwrap_or(0);
    let is_known = |step| step <= Page::Framework && wizard.survey.machine.is_some();
    for (index, &step) in steps.iter().enumerate() {
        let name = wizard.text.of("step", &step).text;
        ui.horizontal(|ui| {
            ui.set_min_height(22.0);
            ui.mark(
                if index < reached && step == Page::Driver && wizard.survey.trouble.is_some() {
                    Mark::Warning
                } else if index < reached {
                    Mark::Good
                } else {
                    Mark::Number(index + 1, index == reached)
                },
            );
            if index == reached && page == wizard.route.page {
                ui.bold(name);
            } else if (index <= reached && step <= Page::Match || is_known(step))
                && !wizard.is_busy()
            {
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
        for page in [Page::Settings, Page::Bundle, Page::History, Page::Clean] {
            let name = RichText::new(wizard.text.of("step", &page).text);
            let link = ui.add_enabled(
                !wizard.is_busy(),
                Link::new(if page == wizard.route.page { name.family(bold()) } else { name }),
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
    entered: bool,
    commands: &mut Vec<Command>,
) {
    if !footer.licences.is_empty() {
        // Beside the button that accepts them, wherever the page is scrolled to.
        ui.horizontal_wrapped(|ui| {
            ui.label(RichText::new(say!(wizard.text, "plan-licences")).small());
            for (name, address) in &footer.licences {
                ui.hyperlink_to(
                    RichText::new(say!(wizard.text, "match-licence", name = name)).small(),
                    address,
                );
            }
        });
    }
    ui.horizontal(|ui| {
        ui.set_min_height(32.0);
        if let Some(page) = footer.back {
            commands.extend(ui.secondary(&say!(wizard.text, "back")).then_some(Command::Go(page)));
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if let Some((label, command)) = &footer.primary {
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
pub fn is_entered(ui: &Ui) -> bool {
    let is_fresh = |event: &Event| {
        matches!(event, Event::Key { key: Key::Enter, pressed: true, repeat: false, .. })
    };
    ui.memory(|memory| memory.focused().is_none())
        && ui.input(|input| input.events.iter().any(is_fresh))
}

/// A ring around whatever has the keyboard, which is also scrolled into view.
fn show_focus(ui: &Ui) {
    let focused = ui.memory(|memory| memory.focused());
    let Some(widget) = focused.and_then(|id| ui.ctx().read_response(id)) else { return };
    let painter =
        ui.ctx().layer_painter(widget.layer_id).with_clip_rect(widget.interact_rect.expand(4.0));
    painter.rect_stroke(
        widget.rect.expand(1.5),
        RADIUS,
        Stroke::new(2.0, palette(ui).text),
        StrokeKind::Outside,
    );
}

/// Keeps the focus in view, and lets Page Up and Page Down scroll.
fn scroll_by_keyboard(ui: &Ui) {
    let (focused, id) = (ui.memory(|memory| memory.focused()), Id::unique("last focus"));
    if ui.data_mut(|data| std::mem::replace(data.get_temp_mut_or_default(id), focused)) != focused
        && let Some(widget) = focused.and_then(|id| ui.ctx().read_response(id))
        && widget.layer_id == ui.layer_id()
        && widget.interact_rect != widget.rect
    {
        ui.scroll_to_rect(widget.rect.expand(12.0), None);
    }
    let [up, down] =
        [Key::PageUp, Key::PageDown].map(|key| ui.input(|input| input.num_presses(key)) as f32);
    if up != down {
        ui.scroll_with_delta(vec2(0.0, (up - down) * ui.clip_rect().height() * 0.8));
    }
}
