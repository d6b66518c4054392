//! A stage's time on the GPU beside the CPU's, and how far their results differ.

use eframe::egui::accesskit::Role;
use eframe::egui::{Align2, FontId, Rect, Sense, Ui, WidgetInfo, vec2};

use crate::gpu::worker::Measure;
use crate::ui::gui::theme::palette;
use crate::ui::gui::widgets::Widgets;
use crate::ui::text::{difference, say};

const LINE: f32 = 15.0;

pub fn times(ui: &mut Ui, measure: &Measure) {
    let (text, colours) = (ui.text(), palette(ui));
    let (area, spot) =
        ui.allocate_exact_size(vec2(ui.available_width(), 2.0 * LINE), Sense::hover());
    spot.widget_info(|| WidgetInfo::labeled(Role::Image, true, text.measure(measure)));

    let write = |at, anchor, words: String, ink| {
        ui.painter().text(at, anchor, words, FontId::proportional(12.0), ink)
    };
    let longest = measure.gpu_ms.max(measure.cpu_ms).max(f64::MIN_POSITIVE);
    let bars = [("GPU", measure.gpu_ms, colours.accent), ("CPU", measure.cpu_ms, colours.line)];
    for (index, (name, time, fill)) in bars.into_iter().enumerate() {
        let start = area.left_top() + vec2(0.0, (index as f32 + 0.5) * LINE);
        let length = ((time / longest) as f32 * (area.width() - 290.0)).max(3.0);
        let bar = Rect::from_min_size(start + vec2(32.0, -4.0), vec2(length, 8.0));
        write(start, Align2::LEFT_CENTER, name.into(), colours.weak);
        ui.painter().rect_filled(bar, 3, fill);
        let end = bar.right_center() + vec2(6.0, 0.0);
        write(end, Align2::LEFT_CENTER, format!("{time:.2} ms"), colours.weak);
    }
    let ink = if measure.is_right() { colours.weak } else { colours.bad };
    let words = say!(text, "times-difference", error = difference(measure.error));
    write(area.right_center(), Align2::RIGHT_CENTER, words, ink);
}
