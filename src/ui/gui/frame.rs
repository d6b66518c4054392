//! What all screens share: the steps on the side, the title, and the buttons below.

use eframe::egui::{
    Align, Button, CentralPanel, Frame, Id, Key, Layout, Link, Margin, Panel, RichText, ScrollArea,
    Stroke, StrokeKind, Ui, vec2,
};

use super::intent::{Intent, Intents, Page};
use super::panels::footer::Footer;
use super::screens::Screen;
use super::session::Session;
use super::theme::{RADIUS, bold, palette};
use super::widgets::{Mark, Widgets, modal};
use crate::ui::text::say;

pub fn show<S: Screen>(
    ui: &mut Ui,
    screen: &mut S,
    session: &Session,
    is_busy: bool,
) -> Intents<S::Command> {
    let (colours, page, mut intents) = (palette(ui), session.route.page, Vec::new());
    // Asked before anything is drawn, since a text field lets go of the focus on Enter.
    let entered = modal::is_entered(ui) && session.overlay.is_none();
    let panel = |fill, x, y| Frame::new().fill(fill).inner_margin(Margin::symmetric(x, y));
    Panel::left("steps")
        .exact_size(196.0)
        .resizable(false)
        .frame(panel(colours.rail, 16, 18))
        .show(ui, |ui| rail(ui, session, is_busy, &mut intents));
    Panel::bottom("buttons").frame(panel(colours.page, 24, 10)).show(ui, |ui| {
        let has_back = page != Page::Welcome && !is_busy;
        buttons(ui, screen.footer(session), has_back, entered, &mut intents);
    });
    CentralPanel::default().frame(panel(colours.page, 0, 0)).show(ui, |ui| {
        ScrollArea::vertical().id_salt(page as u8).auto_shrink(false).show(ui, |ui| {
            panel(colours.page, 24, 16).show(ui, |ui| {
                let title = screen.title(session).unwrap_or(session.text.of("title", &page).text);
                ui.label(RichText::new(title).family(bold()).size(21.0));
                ui.add_space(2.0);
                screen.show(ui, session, &mut intents);
                scroll_by_keyboard(ui);
            });
        });
    });
    intents
}

fn rail<C>(ui: &mut Ui, session: &Session, is_busy: bool, intents: &mut Intents<C>) {
    let Session { text, route, survey, .. } = session;
    ui.label(RichText::new("cudafit").family(bold()).size(20.0));
    ui.add_space(10.0);
    let steps = route.steps();
    let reached = steps.iter().rposition(|step| *step <= route.step()).unwrap_or(0);
    for (index, step) in steps.into_iter().enumerate() {
        let name = text.of("step", &step).text;
        let is_open = index <= reached && step <= Page::Match
            || step <= Page::Framework && survey.machine.is_some();
        ui.horizontal(|ui| {
            ui.set_min_height(22.0);
            ui.mark(if index >= reached {
                Mark::Number(index + 1, index == reached)
            } else if step == Page::Driver && survey.trouble.is_some() {
                Mark::Warning
            } else {
                Mark::Good
            });
            ui.spacing_mut().button_padding.x = 0.0;
            if index == reached && route.step() == route.page {
                ui.bold(name);
            } else if !is_open || is_busy {
                ui.weak(name);
            } else if ui.add(Button::new(name).frame(false)).clicked() {
                intents.push(Intent::Go(step));
            }
        });
    }
    ui.with_layout(Layout::bottom_up(Align::Min), |ui| {
        if ui.link(say!(text, "export")).clicked() {
            intents.push(Intent::Export);
        }
        for page in [Page::Settings, Page::Bundle, Page::History, Page::Clean] {
            let name = RichText::new(text.of("step", &page).text);
            let is_here = page == route.page || page == Page::Bundle && route.is_bundling;
            let name = if is_here { name.family(bold()) } else { name };
            if ui.add_enabled(!is_busy, Link::new(name)).clicked() {
                intents.push(Intent::Go(page));
            }
        }
    });
}

/// Enter presses the main button while nothing has the focus.
fn buttons<C>(
    ui: &mut Ui,
    footer: Footer<C>,
    has_back: bool,
    entered: bool,
    intents: &mut Intents<C>,
) {
    let text = ui.text();
    if !footer.licences.is_empty() {
        // Beside the button that accepts them, wherever the page is scrolled to.
        ui.horizontal_wrapped(|ui| {
            ui.small(say!(text, "plan-licences"));
            for (name, address) in &footer.licences {
                let name = RichText::new(say!(text, "match-licence", name = name));
                ui.hyperlink_to(name.small(), address);
            }
        });
    }
    ui.horizontal(|ui| {
        ui.set_min_height(32.0);
        if has_back && ui.secondary(&say!(text, "back")) {
            intents.push(Intent::Back);
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if let Some((label, intent)) = footer.primary
                && (ui.primary(&label, intent.is_some()) || entered)
            {
                intents.extend(intent);
            }
            for (label, intent) in footer.others {
                if ui.secondary(&label) {
                    intents.push(intent);
                }
            }
        });
    });
}

/// A ring around whatever has the keyboard, which is also scrolled into view.
pub fn show_focus(ui: &Ui) {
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
