//! A config's pooled figure as a function of workload, segment and prompt length.
//!
//! Rounds, tokens and seconds are each fitted per output token, with rows weighted by their tokens. A weighted mean of
//! such fits is a ratio of totals, so it averages over the spread between prompts as a server's own counters do.

use std::collections::BTreeMap;

use nalgebra::DVector;

use crate::dataset::Segment;
use crate::dataset::traffic::{Slice, Traffic};
use crate::dataset::words::folded;
use crate::model::cases::FEWEST_TOKENS;
use crate::model::estimate::Over;
use crate::model::length::ByLength;
use crate::model::row::{FEWEST_UNITS, Row};
use crate::model::study::{Config, Study};
use crate::stats::{self, Design, Regression, Spline};

/// In doublings. A prompt may be 10% beyond the measured lengths, since templates and round numbers differ by that.
const BEYOND_LENGTHS: f64 = 0.14;
/// In doublings. Workloads share their slope, which carries each this far beyond its own lengths.
const BEYOND_WORKLOAD: f64 = 1.0;
/// In doublings. Lengths that span less give no slope.
const LEAST_SPAN: f64 = 1.0;
/// From so many prompts, length gets a curve of two columns, and of four.
const FEWEST_FOR_CURVE: [usize; 2] = [40, 200];
/// Each workload takes a column, so more than this are pooled.
const MOST_WORKLOADS: usize = 100;
/// The line or curve, and a cliff.
const LENGTH_COLUMNS: usize = 5;

/// What the traffic states, or what of that a config measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Axes {
    pub length: bool,
    pub workload: bool,
    pub segment: bool,
}

impl Axes {
    pub fn of(traffic: &Traffic) -> Self {
        let any = |has: fn(&Slice) -> bool| traffic.slices.iter().any(has);
        Self {
            length: any(|it| it.doublings.is_some()),
            workload: any(|it| it.workload.is_some()),
            segment: any(|it| it.segment.is_some()),
        }
    }
}

/// What a row adds to the two totals whose ratio is wanted, and its output tokens.
pub(super) type Quantity<'q> = &'q dyn Fn(&Row) -> Option<[f64; 3]>;

type Key = (Option<String>, Option<Segment>);

/// The rows of one workload and segment.
struct Cell {
    column: usize,
    units: Vec<u32>,
    lengths: (f64, f64),
}

struct Point {
    unit: u32,
    column: usize,
    doublings: f64,
    sums: [f64; 3],
}

pub(super) struct Surface {
    pub axes: Axes,
    over: Over,
    cells: BTreeMap<Key, Cell>,
    /// Sorted by unit.
    points: Vec<Point>,
    lengths: (f64, f64),
    shape: Shape,
}

/// A figure for some traffic, with what its error is made of.
pub(super) struct Predicted {
    pub value: f64,
    pub over: Over,
    /// What each unit adds to the figure's logarithm.
    pub influences: BTreeMap<u32, f64>,
    /// The units in the workloads and segments that it is for.
    pub units: usize,
    /// How many equally informative units it rests on. `None` where it can have no interval.
    pub freedom: Option<f64>,
}

impl Surface {
    pub fn of(
        study: &Study,
        config: &Config,
        by_length: &ByLength,
        wanted: Axes,
        quantity: Quantity,
    ) -> Option<Self> {
        let segment = wanted.segment && config.segments.iter().any(|row| quantity(row).is_some());
        let rows = if segment { &config.segments } else { &config.requests };
        let mut rows = Vec::from_iter(
            rows.iter().filter_map(|row| Some((row, quantity(row).filter(|it| it[2] > 0.0)?))),
        );
        let over = rows.iter().map(|it| Over::of(it.0)).max()?.in_study(study);
        let workload = wanted.workload
            && rows.iter().any(|it| it.0.workload.is_some())
            && study.workloads.len() <= MOST_WORKLOADS + 1;
        let with_length = rows.iter().filter(|it| it.0.prompt_tokens > Some(0)).count();
        let mut axes = Axes { length: wanted.length && 2 * with_length >= rows.len(), workload, segment };
        rows.retain(|it| !axes.length || it.0.prompt_tokens > Some(0));
        rows.sort_by_key(|it| study.cluster(it.0.unit));

        let mut parts = BTreeMap::<Key, Vec<Point>>::new();
        for (row, sums) in rows {
            let key = axes.key(row.workload.map(|it| study.dataset.strings.get(it)), row.segment);
            let doublings = f64::from(row.prompt_tokens.unwrap_or(1).max(1)).log2();
            parts.entry(key).or_default().push(Point {
                unit: study.cluster(row.unit),
                column: 0,
                doublings,
                sums,
            });
        }
        // A lone prompt says nothing of its kind, but a total does.
        parts.retain(|_, points| over > Over::Clusters || points.iter().any(|it| it.unit != points[0].unit));
        let is_short =
            |points: &[Point]| stats::mean(points.iter().map(|it| it.sums[2])) < FEWEST_TOKENS as f64;
        parts.retain(|_, points| !segment || !is_short(points));
        let (mut cells, mut points) = (BTreeMap::new(), Vec::new());
        for ((key, own), column) in parts.into_iter().zip(LENGTH_COLUMNS..) {
            let units = own.chunk_by(|a, b| a.unit == b.unit).map(|it| it[0].unit).collect();
            cells.insert(
                key,
                Cell { column, units, lengths: stats::range(own.iter().map(|it| it.doublings))? },
            );
            points.extend(own.into_iter().map(|point| Point { column, ..point }));
        }
        points.sort_by_key(|point| point.unit);
        let lengths = stats::range(points.iter().map(|point| point.doublings))?;
        let has_slope = axes.length && cells.values().any(|it| it.lengths.1 - it.lengths.0 >= LEAST_SPAN);
        // A total has only a mean length, which does not tell what range it covered.
        axes.length &= has_slope || over <= Over::Clusters;
        let shape = if has_slope { Shape::of(&points, by_length) } else { Shape::default() };
        Some(Self { axes, over, cells, points, lengths, shape })
    }

    /// Whether something like this slice was measured.
    pub fn holds(&self, slice: &Slice) -> bool {
        let Some(cell) = self.cell(slice) else { return false };
        let Some(at) = slice.doublings.filter(|_| self.axes.length) else { return true };
        let is_near = |(low, high): (f64, f64), by: f64| (low - by..=high + by).contains(&at);
        let reach = if matches!(self.shape.curve, Curve::Level) { BEYOND_LENGTHS } else { BEYOND_WORKLOAD };
        is_near(self.lengths, BEYOND_LENGTHS) && is_near(cell.lengths, reach)
    }

    fn cell(&self, slice: &Slice) -> Option<&Cell> {
        self.cells.get(&self.axes.key(slice.workload.as_deref(), slice.segment))
    }

    /// The figure for some slices that it holds, each with its tokens.
    pub fn predict<'s>(&self, slices: impl Iterator<Item = (&'s Slice, f64)>) -> Option<Predicted> {
        let (mut contrast, mut all, mut met) =
            (DVector::zeros(LENGTH_COLUMNS + self.cells.len()), 0.0, BTreeMap::new());
        for (slice, tokens) in slices.filter(|it| it.1 > 0.0) {
            let cell = self.cell(slice)?;
            let at = slice.doublings.unwrap_or_default().clamp(self.lengths.0, self.lengths.1);
            self.shape
                .columns(at)
                .into_iter()
                .zip(0..)
                .for_each(|(value, column)| contrast[column] += tokens * value);
            contrast[cell.column] += tokens;
            all += tokens;
            met.insert(cell.column, &cell.units);
        }
        (all > 0.0).then_some(())?;
        contrast /= all;
        let [above, below] = [0, 1].map(|total| self.fit(total));
        let [first, second] = [&above, &below].map(|fit| fit.value(&contrast));
        (above.can_estimate(&contrast) && first > 0.0 && second > 0.0).then_some(())?;
        let units = self.points.chunk_by(|a, b| a.unit == b.unit).map(|it| it[0].unit);
        let parts = above.influences(&contrast).into_iter().zip(below.influences(&contrast));
        let influences = BTreeMap::from_iter(units.zip(parts.map(|(a, b)| a / first - b / second)));
        let prompts = std::collections::BTreeSet::from_iter(met.into_values().flatten()).len();
        let has_interval = self.over <= Over::Clusters && prompts >= FEWEST_UNITS;
        let freedom =
            has_interval.then(|| above.effective_clusters(&contrast).min(influences.len() as f64 - 1.0));
        Some(Predicted { value: first / second, over: self.over, influences, units: prompts, freedom })
    }

    fn fit(&self, total: usize) -> Regression<'_> {
        let sizes = self.points.chunk_by(|a, b| a.unit == b.unit).map(<[_]>::len);
        let design = Design::new(LENGTH_COLUMNS + self.cells.len(), false, sizes, move |row, entries| {
            let point = &self.points[row];
            entries.extend((0..).zip(self.shape.columns(point.doublings)));
            entries.push((point.column, 1.0));
            point.sums[total] / point.sums[2]
        });
        Regression::new(design.weighted(|row| self.points[row].sums[2]))
    }
}

impl Axes {
    fn key(self, workload: Option<&str>, segment: Option<Segment>) -> Key {
        (workload.filter(|_| self.workload).map(folded), segment.filter(|_| self.segment))
    }
}

/// How the figure may follow prompt length. More prompts afford more freedom.
#[derive(Default)]
struct Shape {
    curve: Curve,
    /// The lengths that a cliff lies between.
    cliff: Option<(f64, f64)>,
}

#[derive(Default)]
enum Curve {
    #[default]
    Level,
    Line,
    Bent(Spline<2>),
    Free(Spline<4>),
}

impl Shape {
    fn of(points: &[Point], by_length: &ByLength) -> Self {
        let mut distinct = Vec::from_iter(points.iter().map(|point| point.doublings));
        distinct.sort_unstable_by(f64::total_cmp);
        distinct.dedup();
        // Lengths within 10% of each other are one length, and no curve can be told between two of those.
        let lengths =
            distinct.chunk_by(|a, b| (a / BEYOND_LENGTHS) as u32 == (b / BEYOND_LENGTHS) as u32).count();
        let prompts = points.chunk_by(|a, b| a.unit == b.unit).count();
        let curve = match lengths {
            12.. if prompts >= FEWEST_FOR_CURVE[1] => Curve::Free(Spline::over(&distinct)),
            5.. if prompts >= FEWEST_FOR_CURVE[0] || by_length.bend.is_some() => {
                Curve::Bent(Spline::over(&distinct))
            }
            _ => Curve::Line,
        };
        Self {
            curve,
            cliff: by_length.cliff.map(|it| (f64::from(it.below).log2(), f64::from(it.above).log2())),
        }
    }

    fn columns(&self, at: f64) -> [f64; LENGTH_COLUMNS] {
        let mut columns = [0.0; LENGTH_COLUMNS];
        match &self.curve {
            Curve::Level => {}
            Curve::Line => columns[0] = at,
            Curve::Bent(spline) => columns[..2].copy_from_slice(&spline.columns(at)),
            Curve::Free(spline) => columns[..4].copy_from_slice(&spline.columns(at)),
        }
        columns[4] =
            self.cliff.map_or(0.0, |(below, above)| ((at - below) / (above - below)).clamp(0.0, 1.0));
        columns
    }
}
