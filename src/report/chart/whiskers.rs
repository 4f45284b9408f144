//! One labelled row for each value.

use plotters::style::text_anchor::HPos;

use super::axis::{Extent, FittedAxis};
use super::labels::axis_title;
use super::measure::Font;
use super::palette::{FAINT, GRID, TEXT};
use super::panel::{Direction, Panel};
use super::sheet::{Drawn, Sheet, stroke, tint};
use super::spec::{WhiskerRow, Whiskers};

const LABEL_LINES: usize = 6;
const GUTTER: f64 = 20.0;
/// With more rows than this, the scale is repeated above them.
const MANY_ROWS: usize = 14;

struct Columns {
    label: f64,
    value: f64,
    /// Too narrow for three columns: each row's text goes above its whisker.
    stacked: bool,
}

impl Columns {
    fn new(rows: &[WhiskerRow], width: f64) -> Self {
        let label = Font::BODY.widest(rows.iter().map(|row| &row.label)).min(0.36 * width);
        let value = Font::SMALL.widest(rows.iter().map(|row| &row.value_text));
        let beside = value.min(0.27 * width);
        if width - label - beside - 2.0 * GUTTER >= 200.0 {
            return Self { label, value: beside, stacked: false };
        }
        Self { label: width, value: width, stacked: true }
    }
}

pub(super) fn draw(sheet: &Sheet, chart: &Whiskers, top: f64) -> Drawn<f64> {
    let width = sheet.width;
    let columns = Columns::new(&chart.rows, width);
    let (left, right) = if columns.stacked {
        (14.0, width - 14.0)
    } else {
        (columns.label + GUTTER, width - columns.value - GUTTER)
    };
    let marks = || chart.rows.iter().map(|row| &row.mark).filter(|mark| chart.axis.scale.holds(mark.value));
    let intervals: Vec<_> = marks().filter_map(|mark| mark.interval).collect();
    let values = marks().map(|mark| mark.value).chain(chart.reference);
    let axis = Extent::new(&chart.axis, values, &intervals).across(left, right, width);
    let panel = |top, bottom| Panel::new(sheet, axis.clone(), FittedAxis::pixels(bottom, top));

    let mut y = top + 4.0;
    if chart.rows.len() > MANY_ROWS {
        y = panel(top - 1.0, top)?.x_axis(false)? + 2.0;
    }
    let mut strips = Vec::new();
    for (index, row) in chart.rows.iter().enumerate() {
        match &row.heading {
            Some(heading) => {
                y = sheet.paragraph(heading, if index == 0 { y } else { y + 10.0 }, Font::BOLD, TEXT)? + 2.0
            }
            None if columns.stacked && index > 0 => y += 9.0,
            None => {}
        }
        let (top, bottom) = write_row(sheet, row, &columns, y)?;
        strips.push((top, bottom, row));
        y = bottom;
    }
    // Rows that touch share a panel, so that the grid never runs through text.
    for block in strips.chunk_by(|above, below| above.1 == below.0) {
        let (top, bottom) = (block[0].0, block[block.len() - 1].1);
        let mut panel = panel(top, bottom)?;
        if columns.stacked {
            sheet.shade((0.0, top), (width, bottom), tint(FAINT, 0.07))?;
        }
        panel.grid(Direction::Across)?;
        if let Some(x) = chart.reference.filter(|&value| axis.scale.holds(value)) {
            panel.line(vec![(x, 0.0), (x, bottom - top)], stroke(FAINT, 1.2), None)?;
        }
        for (from, to, row) in block {
            let height = bottom - (from + to) / 2.0;
            if !columns.stacked {
                // Leads the eye from a name to its mark.
                panel.line(vec![(axis.low, height), (axis.high, height)], stroke(GRID, 0.6), None)?;
            }
            if axis.scale.holds(row.mark.value) {
                panel.mark(&row.mark, height, Direction::Across, row.ink, 4.0)?;
            }
        }
    }
    axis_title(sheet, &chart.axis.title, (left + right) / 2.0, panel(y - 1.0, y)?.x_axis(true)?)
}

/// Writes a row's text, and returns the top and bottom of the strip left for its whisker.
fn write_row(sheet: &Sheet, row: &WhiskerRow, columns: &Columns, top: f64) -> Drawn<(f64, f64)> {
    let label = Font::BODY.wrap(&row.label, columns.label, LABEL_LINES);
    let value = Font::SMALL.wrap(&row.value_text, columns.value, 4);
    let (label_height, value_height) = (Font::BODY.height(&label), Font::SMALL.height(&value));
    let (height, label_top, value_top) = if columns.stacked {
        // The value shares the label's last line where there is room.
        let fits = Font::BODY.widest(label.last()) + 12.0 + Font::SMALL.widest(&value) <= sheet.width;
        let height = if fits { label_height.max(Font::BODY.leading()) } else { label_height + value_height };
        (height, 0.0, height - value_height)
    } else {
        let height = label_height.max(value_height).max(Font::BODY.leading()) + 5.0;
        (height, (height - label_height) / 2.0, (height - value_height) / 2.0)
    };
    sheet.write(&label, (0.0, top + label_top), Font::BODY, TEXT, HPos::Left)?;
    // A label that fills all its lines may have been shortened.
    if label.len() == LABEL_LINES {
        sheet.tooltip(
            &row.label,
            (0.0, top + label_top),
            (columns.label, top + label_top + label_height),
            0.0,
        );
    }
    sheet.write(&value, (sheet.width - 1.0, top + value_top), Font::SMALL, FAINT, HPos::Right)?;
    Ok(if columns.stacked { (top + height, top + height + 18.0) } else { (top, top + height) })
}
