//! Steps in the level of a long series that also has a daily cycle, and whose neighbouring values are alike.
//!
//! A step is placed on the values themselves, and tested on at most 64 means of them. Noise that passes within a
//! block then averages out, and what outlasts one is taken for a level that wanders at random.

use std::f64::consts::TAU;
use std::ops::Range;

use nalgebra::{DMatrix, DVector};

use super::resamples;
use super::resampling::{Margin, Method, Resampling};
use super::series::{WAVES, correlation};

pub(crate) const HOUR: i64 = 3600;
pub(crate) const DAY: i64 = 24 * HOUR;
/// From this span on, each day of the week has a level of its own.
const WEEKLY_FROM: i64 = 21 * DAY;
const MOST_BLOCKS: i64 = 64;
const FEWEST_FREEDOM: usize = 8;
const MOST_STEPS: usize = 4;
/// A level lasts so many points at least.
const SHORTEST: usize = 2;
/// Steps one way within so many points are one change.
const LONGEST_RAMP: usize = 6;
/// How far the level may wander from one block to the next, over the noise of a block. Furthest first.
const WANDERINGS: [f64; 10] = [10.0, 2.0, 1.0, 0.6, 0.4, 0.27, 0.18, 0.12, 0.07, 0.0];
/// One is ruled out when under this share of series with it would have neighbours so little alike.
const RULED_OUT: f64 = 0.2;
const DRAWS: usize = 499;
/// Two steps that are found together, as a fault and its repair are, had far more places to choose from.
const PAIR_PENALTY: f64 = 1.5;
/// Chance reaches so many standard errors even in plain noise, so a pair below it needs no simulation.
const LEAST_FOR_A_PAIR: f64 = 4.0;
/// A wandering level seldom leaves and comes back within so many blocks.
const BRIEF: usize = 6;

#[derive(Clone, Copy)]
pub(crate) struct Point {
    /// In Unix seconds. Points come in this order.
    pub time: i64,
    pub value: f64,
    pub weight: f64,
}

/// What the level follows, apart from its steps.
#[derive(Clone, Copy)]
pub(crate) enum Cycle {
    Daily,
    /// As in the ratio of two series that share theirs.
    None,
}

pub(crate) struct ChangePoint {
    /// The first point after it.
    pub at: usize,
    /// Its size, with an interval that allows for every place that was tried.
    pub margin: Margin,
}

/// The steps that stand out, in order; with none, the likeliest one. Empty where the series is too short to tell.
pub(crate) fn change_points(points: &[Point], cycle: Cycle, resampling: &Resampling) -> Vec<ChangePoint> {
    let Some(series) = Series::new(points, cycle, resampling) else { return vec![] };
    let (steps, dips) = (series.steps(), series.dips());
    let mut found: Vec<(usize, f64)> = Vec::new();
    while found.len() < MOST_STEPS {
        let known = Vec::from_iter(found.iter().map(|it| it.0));
        let with = |cut| [&known[..], &[cut]].concat();
        let Some(first) = series.best_cut(&known) else { break };
        let placed = |other: usize| {
            let one = series.best_cut(&with(other))?;
            Some([one, series.best_cut(&with(one))?])
        };
        let judged = |cuts: &[usize], shapes: &[Range<usize>], penalty: f64| {
            let quantile = penalty * series.quantile(&known, cuts, shapes)?;
            Some((
                series.clearness(&known, cuts) > quantile,
                Vec::from_iter(cuts.iter().map(|&cut| (cut, quantile))),
            ))
        };
        let pairs = [(series.clearest_dip(&known), &dips), (Some(first), &steps)];
        let both = pairs.into_iter().find_map(|(start, shapes)| {
            let cuts = placed(start?).filter(|cuts| series.clearness(&known, cuts) > LEAST_FOR_A_PAIR)?;
            let is_brief = cuts[0].abs_diff(cuts[1]) * series.blocks.len() <= (BRIEF + 1) * points.len();
            judged(&cuts, if is_brief { shapes } else { &steps }, PAIR_PENALTY).filter(|it| it.0)
        });
        let Some((stands_out, cuts)) = both.or_else(|| judged(&[first], &steps, 1.0)) else { break };
        if stands_out || found.is_empty() {
            found.extend(cuts);
        }
        if !stands_out {
            break;
        }
    }
    found.sort_by_key(|it| it.0);
    series.join_ramps(&mut found);
    let all = Vec::from_iter(found.iter().map(|it| it.0));
    let change = |(at, quantile)| {
        let [centre, standard_error] = series.size(at, &all)?;
        Some(ChangePoint {
            at,
            margin: Margin {
                centre,
                standard_error,
                quantile,
                freedom: WAVES as f64,
                method: Method::Bootstrap,
            },
        })
    };
    found.into_iter().filter_map(change).collect()
}

/// The usual time from one point to the next.
pub(crate) fn spacing(times: impl Iterator<Item = i64> + Clone) -> Option<i64> {
    let mut gaps = Vec::from_iter(times.clone().zip(times.skip(1)).map(|(earlier, later)| later - earlier));
    gaps.sort_unstable();
    gaps.get(gaps.len().saturating_sub(1) / 2).map(|&gap| gap.max(1))
}

struct Series<'a> {
    points: &'a [Point],
    /// The level and the cycles, a column each.
    cycles: Vec<Vec<f64>>,
    blocks: Vec<Range<usize>>,
    resampling: &'a Resampling,
}

/// Orthonormal columns that span the given ones.
fn basis(columns: impl Iterator<Item = DVector<f64>>) -> DMatrix<f64> {
    let mut kept: Vec<DVector<f64>> = Vec::new();
    for mut column in columns {
        // The columns are about 1 in size, so what is far smaller than that is rounding.
        let whole = (column.len() as f64).sqrt();
        kept.iter().for_each(|other| column.axpy(-other.dot(&column), other, 1.0));
        kept.extend(column.try_normalize(1e-4 * whole));
    }
    DMatrix::from_columns(&kept)
}

fn unexplained(basis: &DMatrix<f64>, column: &DVector<f64>) -> DVector<f64> {
    column - basis * basis.tr_mul(column)
}

/// A level, as many waves a day as the span can tell from a step, and over several weeks the days of the week.
fn cycles(points: &[Point], span: i64, spacing: i64) -> Vec<Vec<f64>> {
    let waves = match span / HOUR {
        ..12 => 1,
        12..36 => 2,
        36..72 => 3,
        _ => 6,
    };
    let of_time = |column: &dyn Fn(i64) -> f64| Vec::from_iter(points.iter().map(|point| column(point.time)));
    let mut columns = vec![of_time(&|_| 1.0)];
    for wave in (1..=waves).filter(|wave| 2 * wave * spacing <= DAY) {
        let angle = |time: i64| TAU * (wave * time.rem_euclid(DAY)) as f64 / DAY as f64;
        columns.extend([of_time(&|time| angle(time).sin()), of_time(&|time| angle(time).cos())]);
    }
    let weekdays = (1..7).filter(|_| span >= WEEKLY_FROM);
    columns.extend(weekdays.map(|day| of_time(&|time| f64::from(time.div_euclid(DAY) % 7 == day))));
    columns
}

impl<'a> Series<'a> {
    fn new(points: &'a [Point], cycle: Cycle, resampling: &'a Resampling) -> Option<Self> {
        let spacing = spacing(points.iter().map(|point| point.time))?;
        let span = points.last()?.time - points[0].time + spacing;
        // Blocks that divide a day, or hold whole days, meet the cycle in few ways, and so lose little to it.
        let least = (points.len() as i64 * spacing + MOST_BLOCKS - 1) / MOST_BLOCKS;
        let lengths = [1, 2, 3, 4, 6, 8, 12].map(|hours| hours * HOUR).into_iter().filter(|_| least > HOUR);
        let unit = if least > HOUR { DAY } else { spacing };
        let length = { lengths }.find(|&it| it >= least).unwrap_or((least + unit - 1) / unit * unit);
        let (mut blocks, mut start) = (Vec::<Range<usize>>::new(), 0);
        for own in points.chunk_by(|a, b| a.time.div_euclid(length) == b.time.div_euclid(length)) {
            // A scrap of a block would be far noisier than the others, so it joins its neighbour.
            let is_scrap = |count: usize| 2 * count as i64 * spacing < length;
            match blocks.last_mut().filter(|last| is_scrap(own.len()) || is_scrap(last.len())) {
                Some(last) => last.end += own.len(),
                None => blocks.push(start..start + own.len()),
            }
            start += own.len();
        }
        (blocks.len() > FEWEST_FREEDOM).then(|| Self {
            points,
            cycles: match cycle {
                Cycle::Daily => cycles(points, span, spacing),
                Cycle::None => vec![vec![1.0; points.len()]],
            },
            blocks,
            resampling,
        })
    }

    fn step(&self, cut: usize) -> Vec<f64> {
        (0..self.points.len()).map(|index| f64::from(index >= cut)).collect()
    }

    fn values(&self) -> Vec<f64> {
        self.points.iter().map(|point| point.value).collect()
    }

    fn basis_with(&self, cuts: &[usize], shape: impl Fn(&[f64]) -> DVector<f64>) -> DMatrix<f64> {
        basis(self.cycles.iter().map(|it| shape(it)).chain(cuts.iter().map(|&cut| shape(&self.step(cut)))))
    }

    /// The further step that explains most.
    fn best_cut(&self, known: &[usize]) -> Option<usize> {
        let count = self.points.len();
        let roots = DVector::from_iterator(count, self.points.iter().map(|point| point.weight.sqrt()));
        let weighted = |column: &[f64]| DVector::from_column_slice(column).component_mul(&roots);
        let basis = self.basis_with(known, weighted);
        let residuals = unexplained(&basis, &weighted(&self.values()));
        let (mut pull, mut weight, mut reach) = (0.0, 0.0, vec![0.0; basis.ncols()]);
        let gains = (0..count).rev().filter_map(|cut| {
            (pull, weight) = (pull + roots[cut] * residuals[cut], weight + roots[cut] * roots[cut]);
            reach.iter_mut().zip(basis.row(cut).iter()).for_each(|(sum, x)| *sum += roots[cut] * x);
            let left = weight - reach.iter().map(|sum| sum * sum).sum::<f64>();
            let has_room = known.iter().chain(&[0, count]).all(|other| other.abs_diff(cut) >= SHORTEST);
            (has_room && left > 1e-6 * weight).then(|| (cut, pull * pull / left))
        });
        gains.max_by(|a, b| a.1.total_cmp(&b.1)).map(|it| it.0)
    }

    /// A change that takes a while, as a deploy does, is found as steps one way in quick turn. They become one.
    fn join_ramps(&self, found: &mut Vec<(usize, f64)>) {
        for later in (1..found.len()).rev() {
            let mut all = Vec::from_iter(found.iter().map(|it| it.0));
            let cuts = [all[later - 1], all[later]];
            let [first, second] = cuts.map(|cut| self.size(cut, &all).map_or(0.0, |[size, _]| size));
            if cuts[1] - cuts[0] <= LONGEST_RAMP && first * second > 0.0 {
                all.drain(later - 1..=later);
                found.remove(later);
                found[later - 1].0 = self.best_cut(&all).map_or(cuts[0], |cut| cut.clamp(cuts[0], cuts[1]));
            }
        }
    }

    fn means(&self, column: &[f64]) -> DVector<f64> {
        let mean = |block: &Range<usize>| {
            let weights = || self.points[block.clone()].iter().map(|point| point.weight);
            weights().zip(&column[block.clone()]).map(|(weight, x)| weight * x).sum::<f64>()
                / weights().sum::<f64>()
        };
        DVector::from_iterator(self.blocks.len(), self.blocks.iter().map(mean))
    }

    /// The blocks' residuals under these steps, and their degrees of freedom, unless those are too few.
    fn residuals(&self, cuts: &[usize]) -> Option<(DVector<f64>, f64)> {
        let basis = self.basis_with(cuts, |it| self.means(it));
        let freedom = Some(self.blocks.len() - basis.ncols()).filter(|&it| it >= FEWEST_FREEDOM)?;
        Some((unexplained(&basis, &self.means(&self.values())), freedom as f64))
    }

    /// One step among `all`, and its standard error if blocks were independent.
    fn size(&self, cut: usize, all: &[usize]) -> Option<[f64; 2]> {
        let others = Vec::from_iter(all.iter().copied().filter(|&other| other != cut));
        let own = unexplained(&self.basis_with(&others, |it| self.means(it)), &self.means(&self.step(cut)));
        let (residuals, freedom) = self.residuals(all).filter(|_| own.norm() > 1e-3)?;
        // A series without noise has a step of any size for certain.
        let error = (residuals.norm() / freedom.sqrt() / own.norm()).max(1e-6);
        Some([own.dot(&self.means(&self.values())) / own.norm_squared(), error])
    }

    /// The standard errors of the least clear of the `new` steps.
    fn clearness(&self, known: &[usize], new: &[usize]) -> f64 {
        let errors = |&cut: &usize| {
            self.size(cut, &[known, new].concat()).map_or(0.0, |[size, error]| size.abs() / error)
        };
        new.iter().map(errors).fold(f64::INFINITY, f64::min)
    }

    /// The blocks that each possible step would move.
    fn steps(&self) -> Vec<Range<usize>> {
        (1..self.blocks.len()).map(|cut| cut..self.blocks.len()).collect()
    }

    /// The same for each brief dip or rise.
    fn dips(&self) -> Vec<Range<usize>> {
        let starting =
            |start| (start + 1..self.blocks.len().min(start + 1 + BRIEF)).map(move |end| start..end);
        (1..self.blocks.len()).flat_map(starting).collect()
    }

    /// What the basis leaves of each shape, at length 1.
    fn directions(basis: &DMatrix<f64>, shapes: &[Range<usize>]) -> DMatrix<f64> {
        let direction = |shape: &Range<usize>| {
            let column = DVector::from_fn(basis.nrows(), |block, _| f64::from(shape.contains(&block)));
            unexplained(basis, &column).try_normalize(1e-3).unwrap_or(0.0 * column)
        };
        DMatrix::from_columns(&Vec::from_iter(shapes.iter().map(direction)))
    }

    /// The first point after the brief dip or rise that explains most.
    fn clearest_dip(&self, known: &[usize]) -> Option<usize> {
        let (dips, basis) = (self.dips(), self.basis_with(known, |it| self.means(it)));
        let best = Self::directions(&basis, &dips).tr_mul(&self.residuals(known)?.0).iamax();
        Some(self.blocks[dips[best].end].start)
    }

    /// How many standard errors the clearest of these shapes reaches by chance, if the level wanders as far as the residuals
    /// allow once the `new` steps are fitted.
    fn quantile(&self, known: &[usize], new: &[usize], shapes: &[Range<usize>]) -> Option<f64> {
        let seen = correlation(self.residuals(&[known, new].concat())?.0.as_slice());
        let (basis, count) = (self.basis_with(known, |it| self.means(it)), self.blocks.len());
        let (steps, freedom) = (Self::directions(&basis, shapes), (count - basis.ncols() - 1) as f64);
        let normals = resamples::normals(2 * count * DRAWS, self.resampling);
        let [noise, mut walks] = [0, count * DRAWS]
            .map(|start| DMatrix::from_column_slice(count, DRAWS, &normals[start..][..count * DRAWS]));
        for mut walk in walks.column_iter_mut() {
            (1..count).for_each(|block| walk[block] += walk[block - 1]);
        }
        // A product with a transposed copy is several times quicker than `tr_mul`.
        let (across_basis, across_steps) = (basis.transpose(), steps.transpose());
        let by_chance = |wandering: f64| {
            let mut series = &noise + &walks * wandering;
            series -= &basis * (&across_basis * &series);
            let sizes = &across_steps * &series;
            let draws = series.column_iter().zip(sizes.column_iter()).map(|(draw, sizes)| {
                let best = sizes.iamax();
                let left = draw - steps.column(best) * sizes[best];
                (sizes[best].abs() * freedom.sqrt() / left.norm(), correlation(left.as_slice()))
            });
            let (reached, shown): (Vec<f64>, Vec<f64>) = draws.unzip();
            let is_plausible =
                shown.iter().filter(|&&it| it <= seen).count() as f64 >= RULED_OUT * DRAWS as f64;
            (is_plausible || wandering == 0.0).then(|| self.resampling.quantile(reached))
        };
        WANDERINGS.into_iter().find_map(by_chance)
    }
}
