//! One labelled row for each value.

use super::axis::{Extent, Ruler};
use super::canvas::{Align, Canvas, Font, dashes, fill, stroke, tint};
use super::labels::axis_title;
use super::palette::{FAINT, GRID, TEXT};
use super::spec::{WhiskerRow, Whiskers};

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

pub(super) fn draw(canvas: &mut Canvas, chart: &Whiskers, top: f64) -> f64 {
    let width = canvas.width;
    let columns = Columns::new(&chart.rows, width);
    let (left, right) = if columns.stacked {
        (14.0, width - 14.0)
    } else {
        (columns.label + GUTTER, width - columns.value - GUTTER)
    };
    let marks = || chart.rows.iter().map(|row| &row.mark).filter(|mark| chart.axis.scale.holds(mark.value));
    let intervals: Vec<_> = marks().filter_map(|mark| mark.interval).collect();
    let values = marks().map(|mark| mark.value).chain(chart.reference);
    let ruler = Extent::new(&chart.axis, values, &intervals).across(left, right, width);

    let mut y = top + 4.0;
    if chart.rows.len() > MANY_ROWS {
        canvas.group(&fill(FAINT), "", |canvas| y = ruler.label(canvas, y) + 2.0);
    }
    // The grid is drawn in strips, so that it never runs through text.
    let mut strips: Vec<(f64, f64)> = Vec::new();
    let mut centres = Vec::new();
    canvas.group(&fill(TEXT), "", |canvas| {
        for (index, row) in chart.rows.iter().enumerate() {
            if let Some(heading) = &row.heading {
                y += if index == 0 { 0.0 } else { 10.0 };
                let lines = Font::BOLD.wrap(heading, width, 4);
                canvas.lines(&lines, (0.0, y), Font::BOLD, Align::Left);
                y += Font::BOLD.height(&lines) + 2.0;
            }
            if columns.stacked && index > 0 && row.heading.is_none() {
                y += 9.0;
            }
            let (from, to) = write_row(canvas, row, &columns, y);
            match strips.last_mut() {
                Some(last) if last.1 == from => last.1 = to,
                _ => strips.push((from, to)),
            }
            centres.push((from + to) / 2.0);
            y = to;
        }
    });
    if columns.stacked {
        canvas.group(&tint(FAINT, 0.07), "", |canvas| {
            strips.iter().for_each(|&(from, to)| canvas.rectangle((0.0, from), (width, to)));
        });
    } else {
        // Leads the eye from a name to its mark.
        canvas.group(&(stroke(GRID, 1.0) + &dashes(1.0, 3.0)), "", |canvas| {
            centres.iter().for_each(|&centre| canvas.path([(left, centre), (right, centre)]));
        });
    }
    grid(canvas, &ruler, chart.reference, &strips);
    canvas.group(&stroke(FAINT, 0.8), "", |canvas| canvas.path([(left, y), (right, y)]));
    for (row, centre) in chart.rows.iter().zip(centres) {
        ruler.mark(canvas, &row.mark, row.ink, 4.0, |along, across| (along, centre + across));
    }
    canvas.group(&fill(FAINT), "", |canvas| y = ruler.label(canvas, y + 4.0));
    axis_title(canvas, &chart.axis.title, (left + right) / 2.0, y)
}

/// Writes a row's text, and returns the top and bottom of the strip left for its whisker.
fn write_row(canvas: &mut Canvas, row: &WhiskerRow, columns: &Columns, top: f64) -> (f64, f64) {
    let label = Font::BODY.wrap(&row.label, columns.label, 6);
    let value = Font::SMALL.wrap(&row.value_text, columns.value, 4);
    let (label_height, value_height) = (Font::BODY.height(&label), Font::SMALL.height(&value));
    let (height, label_top, value_top) = if columns.stacked {
        // The value shares the label's last line where there is room.
        let fits = Font::BODY.widest(label.last()) + 12.0 + Font::SMALL.widest(&value) <= canvas.width;
        let height = if fits { label_height.max(Font::BODY.leading()) } else { label_height + value_height };
        (height, 0.0, height - value_height)
    } else {
        let height = label_height.max(value_height).max(Font::BODY.leading()) + 10.0;
        (height, (height - label_height) / 2.0, (height - value_height) / 2.0)
    };
    let shortened = label.last().is_some_and(|line| line.contains('…'));
    canvas.group("", if shortened { &row.label } else { "" }, |canvas| {
        canvas.lines(&label, (0.0, top + label_top), Font::BODY, Align::Left);
    });
    canvas.group(&fill(FAINT), "", |canvas| {
        let corner = (canvas.width - 1.0, top + value_top);
        canvas.lines(&value, corner, Font::SMALL, Align::Right);
    });
    if columns.stacked { (top + height, top + height + 18.0) } else { (top, top + height) }
}

fn grid(canvas: &mut Canvas, ruler: &Ruler, reference: Option<f64>, strips: &[(f64, f64)]) {
    let upright = |canvas: &mut Canvas, value| {
        let x = ruler.at(value);
        strips.iter().for_each(|&(from, to)| canvas.path([(x, from), (x, to)]));
    };
    canvas
        .group(&stroke(GRID, 1.0), "", |canvas| ruler.ticks.iter().for_each(|tick| upright(canvas, tick.0)));
    if let Some(value) = reference.filter(|&value| ruler.holds(value)) {
        canvas.group(&stroke(FAINT, 1.2), "", |canvas| upright(canvas, value));
    }
}
