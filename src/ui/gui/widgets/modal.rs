//! Dialogs that lie over the screen. Their buttons are given as the keys of messages.

use eframe::egui::{
    Align, Event, Frame, Id, Key, Label, Layout, Modal, RichText, ScrollArea, TextStyle, Ui,
};

use super::Widgets;
use crate::ui::text::say;

/// True once it is acknowledged.
pub fn tell(ui: &Ui, button: &str, content: impl FnOnce(&mut Ui)) -> bool {
    show(ui, button, None, content).is_some()
}

/// The answer, once there is one.
pub fn ask(ui: &Ui, yes: &str, no: &str, content: impl FnOnce(&mut Ui)) -> Option<bool> {
    show(ui, yes, Some(no), content)
}

fn show(ui: &Ui, yes: &str, no: Option<&str>, content: impl FnOnce(&mut Ui)) -> Option<bool> {
    let (text, mut answer) = (ui.text(), None);
    let frame = Frame::window(ui.style()).inner_margin(20);
    let modal = Modal::new(Id::unique(yes)).frame(frame).show(ui.ctx(), |ui| {
        ui.set_width(500.0);
        content(ui);
        ui.add_space(8.0);
        ui.horizontal(|ui| {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                // Enter only ever acknowledges; what changes something has to be picked.
                if ui.primary(&say!(text, yes), true) || no.is_none() && is_entered(ui) {
                    answer = Some(true);
                }
                if no.is_some_and(|no| ui.secondary(&say!(text, no))) {
                    answer = Some(false);
                }
            });
        });
    });
    answer.or(modal.should_close().then_some(false))
}

/// A key that is held down must not carry anyone past a plan or a licence.
pub fn is_entered(ui: &Ui) -> bool {
    let is_fresh = |event: &Event| {
        matches!(event, Event::Key { key: Key::Enter, pressed: true, repeat: false, .. })
    };
    ui.memory(|memory| memory.focused().is_none())
        && ui.input(|input| input.events.iter().any(is_fresh))
}

/// Only the lines in view are laid out: a support log has thousands.
pub fn lines(ui: &mut Ui, lines: &[impl AsRef<str>]) {
    ui.card(|ui| {
        let height = ui.text_style_height(&TextStyle::Small);
        ui.spacing_mut().item_spacing.y = 0.0;
        let area = ScrollArea::vertical().max_height(130.0).auto_shrink([false, true]);
        area.show_rows(ui, height, lines.len(), |ui, rows| {
            for line in &lines[rows] {
                ui.add(Label::new(RichText::new(line.as_ref()).small()).truncate());
            }
        });
    });
}
