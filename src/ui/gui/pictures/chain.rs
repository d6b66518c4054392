//! Five boxes from the GPU to the framework. The line into a broken one is cut.

use eframe::egui::accesskit::Role;
use eframe::egui::text::{LayoutJob, TextWrapping};
use eframe::egui::{
    Align, Align2, Color32, FontId, Pos2, Rect, Sense, Stroke, StrokeKind, Ui, WidgetInfo, vec2,
};

use crate::diagnose::{ChainLink, LinkState};
use crate::ui::gui::theme::{RADIUS, bold, palette};
use crate::ui::gui::widgets::{Mark, Widgets};
use crate::ui::text::{Text, say};

const GAP: f32 = 18.0;
const HEIGHT: f32 = 84.0;
/// Half of a mark, which sits on the upper edge of its box.
const LEDGE: f32 = 10.0;

pub fn chain(ui: &mut Ui, links: &[ChainLink]) {
    let (text, colours, count) = (ui.text(), palette(ui), links.len() as f32);
    let (area, _) = ui.allocate_exact_size(vec2(ui.available_width(), HEIGHT), Sense::hover());
    let width = (area.width() - GAP * (count - 1.0)) / count;
    // In the smallest window, the longest name would touch its box.
    let font = FontId::new((width / 6.8).min(14.0), bold());
    for (index, link) in links.iter().enumerate() {
        let corner = area.min + vec2(index as f32 * (width + GAP), LEDGE);
        let rect = Rect::from_min_size(corner, vec2(width, HEIGHT - LEDGE));
        let (mark, outline, fill, ink) = match link.state {
            LinkState::Sound => (Mark::Good, colours.line, colours.card, colours.weak),
            LinkState::Broken => {
                (Mark::Bad, colours.bad, colours.card.lerp_to_gamma(colours.bad, 0.06), colours.bad)
            }
            LinkState::Unknown => (Mark::Idle, colours.line, colours.page, colours.weak),
        };
        ui.painter().rect(rect, RADIUS, fill, Stroke::new(1.0, outline), StrokeKind::Inside);
        let (name, caption) = (text.of("part", &link.part).text, caption(&text, link));
        let badge = Rect::from_center_size(rect.center_top(), vec2(20.0, 20.0));
        ui.painter().circle_filled(badge.center(), 11.0, colours.page);
        mark.paint(ui, badge);
        let top = rect.center_top() + vec2(0.0, 11.0);
        ui.painter().text(top, Align2::CENTER_TOP, &name, font.clone(), colours.text);
        centred(ui, &caption, top + vec2(0.0, 21.0), width - 8.0, ink);
        if index > 0 {
            joint(ui, rect.left_center(), link.state);
        }
        let words = format!("{name}: {}, {caption}", text.of("link", &link.state).text);
        let spot = ui.interact(rect, ui.scope_id().with(("link", index)), Sense::hover());
        spot.widget_info(|| WidgetInfo::labeled(Role::Image, true, &words));
    }
}

fn caption(text: &Text, link: &ChainLink) -> String {
    match (link.state, &link.found, &link.needed) {
        (LinkState::Broken, Some(found), Some(_)) => say!(text, "link-faulty", version = found),
        (LinkState::Broken, None, Some(needed)) => say!(text, "link-needs", version = needed),
        (_, Some(found), _) => found.clone(),
        (state, None, _) => text.of("link", &state).text,
    }
}

fn centred(ui: &Ui, words: &str, top: Pos2, width: f32, ink: Color32) {
    let mut job = LayoutJob::simple(words.to_owned(), FontId::proportional(12.5), ink, width);
    job.halign = Align::Center;
    job.wrap = TextWrapping { max_rows: 2, ..job.wrap };
    ui.painter().galley(top, ui.painter().layout_job(job), ink);
}

fn joint(ui: &Ui, end: Pos2, state: LinkState) {
    let colours = palette(ui);
    let line = |from: (f32, f32), to: (f32, f32), colour| {
        ui.painter().line_segment(
            [end + vec2(from.0, from.1), end + vec2(to.0, to.1)],
            Stroke::new(2.0, colour),
        );
    };
    match state {
        LinkState::Sound => line((-GAP, 0.0), (0.0, 0.0), colours.good),
        LinkState::Unknown => line((-GAP, 0.0), (0.0, 0.0), colours.line),
        LinkState::Broken => {
            for (edge, cut) in [(-GAP, -12.0), (0.0, -6.0)] {
                line((edge, 0.0), (cut, 0.0), colours.bad);
                line((cut - 2.0, 6.0), (cut + 2.0, -6.0), colours.bad);
            }
        }
    }
}
