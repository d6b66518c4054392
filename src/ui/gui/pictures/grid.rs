//! A framework's releases against CUDA's, with the person's own row and the chosen cell marked.

use eframe::egui::accesskit::Role;
use eframe::egui::{Align2, FontId, Pos2, Rect, Sense, Stroke, Ui, WidgetInfo, pos2, vec2};

use crate::base::version::Version;
use crate::matching::grid::{Cell, Grid};
use crate::ui::gui::theme::{bold, palette};
use crate::ui::gui::widgets::Widgets;
use crate::ui::text::say;

const ROW: f32 = 19.0;
const NAMES: f32 = 96.0;

pub fn grid(ui: &mut Ui, grid: &Grid, chosen: Option<&Version>) {
    let (text, colours) = (ui.text(), palette(ui));
    let size = vec2(ui.available_width(), ROW * (grid.rows.len() + 2) as f32);
    let (area, _) = ui.allocate_exact_size(size, Sense::hover());
    let step = (area.width() - NAMES) / grid.columns.len().max(1) as f32;
    let x = |column: usize| area.left() + NAMES + (column as f32 + 0.5) * step;
    let y = |row: usize| area.top() + (row as f32 + 0.5) * ROW;
    let write = |at: Pos2, anchor, words: String, strong: bool| {
        let (font, ink) = if strong {
            (FontId::new(12.0, bold()), colours.text)
        } else {
            (FontId::proportional(12.0), colours.weak)
        };
        ui.painter().text(at, anchor, words, font, ink);
    };

    write(pos2(area.left() + 6.0, y(1)), Align2::LEFT_CENTER, grid.framework.clone(), false);
    for (column, release) in grid.columns.iter().enumerate() {
        let edge = x(column) - step / 2.0;
        if column == 0 || grid.columns[column - 1].major() != release.major() {
            ui.painter().vline(edge, area.y_range(), Stroke::new(1.0, colours.line));
            let is_alone =
                grid.columns.get(column + 1).is_none_or(|next| next.major() != release.major());
            let name = if is_alone { "" } else { "CUDA " };
            write(
                pos2(edge + 5.0, y(0)),
                Align2::LEFT_CENTER,
                format!("{name}{}", release.major()),
                false,
            );
        }
        let minor = release.to_string().replacen(&release.major().to_string(), "", 1);
        write(pos2(x(column), y(1)), Align2::CENTER_CENTER, minor, Some(release) == chosen);
    }
    for (index, row) in grid.rows.iter().enumerate() {
        let band =
            Rect::from_center_size(pos2(area.center().x, y(index + 2)), vec2(area.width(), ROW));
        let is_own = grid.own.as_ref().is_some_and(|version| row.covers(version));
        if is_own {
            ui.painter().rect_filled(band, 4, colours.accent.gamma_multiply(0.12));
        }
        write(band.left_center() + vec2(6.0, 0.0), Align2::LEFT_CENTER, row.title(), is_own);
        let mut words = vec![format!("{} {}", grid.framework, row.title())];
        for (column, (cell, release)) in row.cells.iter().zip(&grid.columns).enumerate() {
            let centre = pos2(x(column), band.center().y);
            paint(ui, centre, *cell);
            if is_own && Some(release) == chosen {
                paint_choice(ui, centre);
            }
            if *cell != Cell::Apart {
                words.push(format!("CUDA {release} {}", text.of("cell", cell).text));
            }
        }
        let spot = ui.interact(band, ui.scope_id().with(("grid", index)), Sense::hover());
        spot.widget_info(|| WidgetInfo::labeled(Role::Image, true, text.list(&words)));
    }

    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        let cells = [Cell::Built, Cell::Works, Cell::Blocked].map(Some);
        for cell in cells.into_iter().chain(chosen.map(|_| None)) {
            let centre = ui.allocate_exact_size(vec2(18.0, 18.0), Sense::hover()).0.center();
            cell.map_or_else(|| paint_choice(ui, centre), |cell| paint(ui, centre, cell));
            ui.small(
                cell.map_or_else(|| say!(text, "cell-chosen"), |cell| text.of("cell", &cell).text),
            );
            ui.add_space(10.0);
        }
    });
}

fn paint(ui: &Ui, centre: Pos2, cell: Cell) {
    let (painter, colours) = (ui.painter(), palette(ui));
    match cell {
        Cell::Built => _ = painter.circle_filled(centre, 4.5, colours.good),
        Cell::Works => _ = painter.circle_stroke(centre, 3.6, Stroke::new(1.5, colours.good)),
        Cell::Blocked => {
            for arm in [vec2(3.5, 3.5), vec2(3.5, -3.5)] {
                painter.line_segment([centre - arm, centre + arm], Stroke::new(1.6, colours.bad));
            }
        }
        Cell::Apart => _ = painter.circle_filled(centre, 1.0, colours.line),
    }
}

fn paint_choice(ui: &Ui, centre: Pos2) {
    let (square, line) =
        (Rect::from_center_size(centre, vec2(17.0, 17.0)), Stroke::new(2.0, palette(ui).accent));
    ui.painter().rect_stroke(square, 4, line, eframe::egui::StrokeKind::Inside);
}
