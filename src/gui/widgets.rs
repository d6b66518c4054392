//! The pieces that screens are made of.

use eframe::egui::{
    Align, Align2, Button, Color32, FontId, Frame, Key, Label, Layout, Margin, ProgressBar,
    Response, RichText, Sense, Shape, Spinner, Stroke, TextEdit, Ui, UiBuilder, WidgetInfo,
    accesskit::Role, vec2,
};

use super::command::{Command, Dialog};
use super::theme::{RADIUS, bold, palette};
use crate::text::{Message, Text, say};

/// Each has a shape of its own, so that colour is never the only signal.
#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Good,
    Warning,
    Bad,
    Info,
    Idle,
    Skipped,
    Busy,
    Chosen,
    Number(usize, bool),
}

pub trait Widgets {
    fn ui(&mut self) -> &mut Ui;

    fn bold(&mut self, words: impl Into<String>) -> Response {
        self.ui().label(RichText::new(words).family(bold()))
    }

    fn section(&mut self, words: String) {
        self.ui().add_space(8.0);
        self.bold(words);
    }

    /// Small, and it can be selected and copied.
    fn detail(&mut self, words: impl Into<String>) -> Response {
        self.ui().add(Label::new(RichText::new(words).small().weak()).selectable(true).wrap())
    }

    fn mark(&mut self, mark: Mark) {
        let ui = self.ui();
        let (rect, _) = ui.allocate_exact_size(vec2(20.0, 20.0), Sense::hover());
        let (colours, centre) = (palette(ui), rect.center());
        let painter = ui.painter();
        let disc = |colour: Color32| painter.circle_filled(centre, 9.5, colour);
        let ring = |colour: Color32| painter.circle_stroke(centre, 8.5, Stroke::new(1.5, colour));
        let line = |points: &[(f32, f32)], colour| {
            painter.add(Shape::line(
                points.iter().map(|(x, y)| centre + vec2(*x, *y)).collect(),
                Stroke::new(1.8, colour),
            ))
        };
        let sign = |words: String, colour| {
            painter.text(centre, Align2::CENTER_CENTER, words, FontId::new(12.0, bold()), colour)
        };
        match mark {
            Mark::Good => {
                _ = (
                    disc(colours.good),
                    line(&[(-4.5, 0.0), (-1.2, 3.3), (4.5, -3.3)], colours.page),
                )
            }
            Mark::Bad => {
                disc(colours.bad);
                _ = [1.0, -1.0]
                    .map(|side| line(&[(-3.6, -3.6 * side), (3.6, 3.6 * side)], colours.page));
            }
            Mark::Warning => _ = (disc(colours.warning), sign("!".into(), colours.page)),
            Mark::Info => _ = (ring(colours.accent), sign("i".into(), colours.accent)),
            Mark::Idle => _ = ring(colours.weak.gamma_multiply(0.6)),
            Mark::Skipped => {
                _ = (ring(colours.weak), line(&[(-4.0, 0.0), (4.0, 0.0)], colours.weak))
            }
            Mark::Chosen => {
                _ = (ring(colours.accent), painter.circle_filled(centre, 4.5, colours.accent))
            }
            Mark::Number(number, true) => {
                _ = (disc(colours.accent), sign(number.to_string(), colours.on_accent))
            }
            Mark::Number(number, false) => {
                _ = (ring(colours.line), sign(number.to_string(), colours.weak))
            }
            Mark::Busy => {
                ring(colours.line);
                Spinner::new().color(colours.accent).paint_at(ui, rect.expand(0.5));
            }
        }
    }

    /// A mark, with whatever belongs to it in a column beside it.
    fn marked(&mut self, mark: Mark, content: impl FnOnce(&mut Ui)) {
        self.ui().horizontal_top(|ui| {
            ui.mark(mark);
            ui.vertical(|ui| {
                ui.set_width(ui.available_width());
                ui.spacing_mut().item_spacing.y = 2.0;
                content(ui);
            });
        });
    }

    fn card(&mut self, content: impl FnOnce(&mut Ui)) {
        let ui = self.ui();
        card_frame(ui).show(ui, |ui| {
            ui.set_width(ui.available_width());
            content(ui);
        });
    }

    /// What happened, and below it what to do.
    fn notice(&mut self, mark: Mark, message: &Message) {
        self.card(|ui| {
            ui.marked(mark, |ui| {
                ui.add(Label::new(&message.text).selectable(true));
                if let Some(next) = &message.next {
                    ui.add(Label::new(RichText::new(next).weak()).selectable(true));
                }
            });
        });
    }

    /// A card that works as a radio button. True when it is clicked.
    fn option(&mut self, selected: bool, title: &str, content: impl FnOnce(&mut Ui)) -> bool {
        let scope = self.ui().scope_builder(UiBuilder::new().sense(Sense::click()), |ui| {
            let (response, colours) = (ui.response(), palette(ui));
            let outline = match (response.has_focus(), selected || response.hovered()) {
                (true, _) => colours.text,
                (_, true) => colours.accent,
                _ => colours.line,
            };
            let fill = if selected {
                colours.card.lerp_to_gamma(colours.accent, 0.07)
            } else {
                colours.card
            };
            card_frame(ui).fill(fill).stroke(Stroke::new(1.0, outline)).show(ui, |ui| {
                ui.marked(if selected { Mark::Chosen } else { Mark::Idle }, |ui| {
                    ui.bold(title);
                    content(ui);
                });
            });
        });
        let enabled = scope.response.enabled();
        scope
            .response
            .widget_info(|| WidgetInfo::selected(Role::RadioButton, enabled, selected, title));
        scope.response.clicked()
    }

    fn primary(&mut self, label: &str, enabled: bool) -> bool {
        let ui = self.ui();
        let colours = palette(ui);
        let words = RichText::new(label).family(bold()).color(colours.on_accent);
        ui.add_enabled(enabled, Button::new(words).fill(colours.accent).min_size(vec2(120.0, 32.0)))
            .clicked()
    }

    fn secondary(&mut self, label: &str) -> bool {
        self.ui().add(Button::new(label).min_size(vec2(88.0, 32.0))).clicked()
    }

    fn bar(&mut self, name: &str, fraction: f32, height: f32) {
        let ui = self.ui();
        let bar = ProgressBar::new(fraction)
            .desired_height(height)
            .fill(palette(ui).accent)
            .corner_radius(RADIUS);
        ui.add(bar).widget_info(|| WidgetInfo::labeled(Role::ProgressIndicator, true, name));
    }

    /// A name on the left, cut short if need be, and a figure on the right.
    fn row(&mut self, name: &str, figure: String) {
        self.ui().horizontal(|ui| {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                ui.label(RichText::new(figure).small().weak());
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                    ui.add(Label::new(name).truncate())
                });
            });
        });
    }

    /// Every path can be typed too: on Linux there may be no dialog.
    fn path_field(
        &mut self,
        text: &Text,
        name: &str,
        value: &mut String,
        dialog: Dialog,
    ) -> Option<Command> {
        let ui = self.ui();
        let row = ui.allocate_ui_with_layout(
            vec2(ui.available_width(), 28.0),
            Layout::right_to_left(Align::Center),
            |ui| {
                let browse = ui.button(say!(text, "browse")).clicked();
                let field = TextEdit::singleline(value)
                    .id_salt(name)
                    .hint_text(name)
                    .char_limit(4096)
                    .margin(vec2(8.0, 4.0));
                let field = ui.add(field.desired_width(f32::INFINITY));
                field.widget_info(|| WidgetInfo::labeled(Role::TextInput, true, name));
                let entered = field.lost_focus()
                    && ui.input_mut(|input| input.consume_key(Default::default(), Key::Enter));
                let typed = entered || field.lost_focus() && matches!(dialog, Dialog::Store);
                match browse {
                    true => Some(Command::Browse(dialog)),
                    false => (typed && !value.trim().is_empty())
                        .then(|| Command::Use(dialog, value.clone().into())),
                }
            },
        );
        row.inner
    }
}

impl Widgets for Ui {
    fn ui(&mut self) -> &mut Ui {
        self
    }
}

fn card_frame(ui: &Ui) -> Frame {
    let colours = palette(ui);
    Frame::new()
        .fill(colours.card)
        .stroke(Stroke::new(1.0, colours.line))
        .corner_radius(RADIUS)
        .inner_margin(Margin::symmetric(12, 9))
}
