//! Several plots on one pair of scales, under one legend.

use super::labels::{axis_title, legend, room_for_names};
use super::measure::Font;
use super::palette::{FAINT, TEXT};
use super::plot::{self, Room};
use super::sheet::{Drawn, Sheet};
use super::spec::{Plot, Series, Width};

const GAP: f64 = 22.0;

pub(super) fn draw(sheet: &Sheet, panels: &[(String, Plot)], top: f64, width: Width) -> Drawn<f64> {
    let Some((_, first)) = panels.first() else { return Ok(top) };
    let mut frame = Plot::new(first.x.clone(), first.y.clone(), Vec::new());
    let mut entries: Vec<Series> = Vec::new();
    for (_, plot) in panels {
        frame.series.extend(plot.series.iter().cloned());
        frame.spans.extend(plot.spans.iter().cloned());
        frame.rules.extend(plot.rules.iter().cloned());
    }
    for series in &frame.series {
        if entries.iter().all(|it| (&it.name, it.ink) != (&series.name, series.ink)) {
            entries.push(series.clone());
        }
    }
    let columns = match (width, panels.len()) {
        (Width::Phone, _) => 1,
        (_, 4) => 2,
        (_, count) => count.min(3),
    };
    let height = if panels.len() > columns { 160.0 } else { 240.0 };
    let each = (sheet.width - GAP * (columns - 1) as f64) / columns as f64;
    let for_names = room_for_names(&frame.series, each);
    let top = if for_names > 0.0 { top + 2.0 } else { legend(sheet, &entries, top + 2.0)? };
    let mut bottom = sheet.paragraph(&frame.y.title, top, Font::BODY, TEXT)?;
    let mut notes = Vec::new();
    for row in panels.chunks(columns) {
        let titles = row.iter().map(|it| Font::BOLD.height(&Font::BOLD.wrap(&it.0, each, 6)));
        let (top, title_height) = (bottom + 6.0, titles.fold(0.0, f64::max));
        for ((title, plot), column) in row.iter().zip(0..) {
            let room = Room { top: top + title_height, height, width, for_names };
            bottom = bottom.max(sheet.strip(f64::from(column) * (each + GAP), each, title, |sheet| {
                sheet.paragraph(title, top, Font::BOLD, TEXT)?;
                plot::draw_within(sheet, &frame, plot, &plot.series, room, &mut notes)
            })?);
        }
    }
    let bottom = axis_title(sheet, &frame.x.title, sheet.width / 2.0, bottom)?;
    notes.extend(plot::sample_notes(&frame));
    notes.iter().try_fold(bottom, |top, words| sheet.paragraph(words, top, Font::SMALL, FAINT))
}
