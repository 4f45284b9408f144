//! The change in tokens per round from one set of rows to another, and its parts.

use crate::model::measure::divide;
use crate::model::measure::estimate::{Estimate, NoInterval, Over};
use crate::model::measure::metric::Metric;
use crate::model::measure::pairing::{Columns, Pair, Sides, columns, is_same_length, join, same_requests};
use crate::model::measure::row::{Row, add, total};
use crate::model::measure::study::Study;
use crate::model::measure::units::Units;
use crate::stats::{Fraction, Margin, Member, Resampling, Statistic};

/// Log ratios closer to 0 than this are rounding noise.
const NOTHING: f64 = 1e-12;

/// Which of a unit's rows are summed, from the loosest match to the strictest.
#[derive(Clone, Copy)]
enum Match {
    Everything,
    /// Prompts that ran on both sides at the same length, weighted by their earlier repeats.
    Prompts,
    /// The same, budget by budget.
    Budgets,
    /// The same requests, each counted once, as a comparison pairs them.
    Requests,
}

/// A unit's [`Columns`] for each [`Match`], end to end.
type Sums = [f64; 16];

impl Match {
    fn columns(self, sums: &Sums) -> Columns {
        sums.as_chunks().0[self as usize]
    }

    /// Of the units that have any.
    fn columns_of(self, sums: &[Sums]) -> impl Iterator<Item = Columns> {
        sums.iter().map(move |unit| self.columns(unit)).filter(|it| *it != [0.0; 4])
    }

    fn log_ratio(self, sums: &Sums) -> f64 {
        Pair::of(self.columns(sums)).ratio().ln()
    }
}

pub(super) struct Changes {
    whole: Units<4>,
    /// `None` where no prompt ran on both sides.
    parts: Option<Parts>,
    /// The prompts that ran on both sides, and those of them that have a request in common.
    pub prompts: [usize; 2],
}

struct Parts {
    units: Units<16>,
    /// The units that hold a prompt which ran on both sides.
    shared: usize,
    /// The shared prompts that have a request in common, and the units that they are in.
    matched: Member<4>,
    matched_units: usize,
}

/// The units that a ratio rests on.
#[derive(Clone, Copy)]
struct Support {
    /// Those that enter it.
    units: usize,
    /// Those that its degrees of freedom come from: one that only one side has adds none to a part that needs both.
    informative: usize,
}

fn tokens_and_rounds(rows: &[Row]) -> [f64; 2] {
    total(rows, |row| Metric::TokensPerRound.sums(row)).unwrap_or_default()
}

/// The sums of the rows whose length the other side has too, as if they ran as often after as before.
/// Running a prompt more often then changes the prompt mix and nothing else.
fn at_earlier_repeats([before, after]: Sides) -> Option<Columns> {
    let [before, after] = [(before, after), (after, before)].map(|(own, others)| {
        Vec::from_iter(own.iter().filter(|row| others.iter().any(|it| is_same_length(row, it))).copied())
    });
    let scale = before.len() as f64 / after.len() as f64;
    (!before.is_empty())
        .then(|| columns(tokens_and_rounds(&before), tokens_and_rounds(&after).map(|sum| sum * scale)))
}

fn everything([before, after]: Sides) -> Columns {
    columns(tokens_and_rounds(before), tokens_and_rounds(after))
}

fn sums_of_unit(sides @ [before, _]: Sides) -> Sums {
    let mut sums = [everything(sides), [0.0; 4], [0.0; 4], [0.0; 4]];
    if before.first().is_some_and(|row| row.prompt.is_some()) {
        let budgets = join(sides, |row| row.details().max_tokens).filter_map(at_earlier_repeats);
        sums[Match::Prompts as usize] = at_earlier_repeats(sides).unwrap_or_default();
        sums[Match::Budgets as usize] = budgets.fold([0.0; 4], add);
        sums[Match::Requests as usize] = same_requests(sides, Metric::TokensPerRound).unwrap_or_default();
    }
    std::array::from_fn(|column| sums.as_flattened()[column])
}

impl Changes {
    /// `None` unless both sides speculated.
    pub fn of<'a>(study: &Study, before: &[Row<'a>], after: &[Row<'a>]) -> Option<Self> {
        let [before, after] = [before, after].map(|rows| {
            let mut rows: Vec<_> = rows.iter().filter(|row| row.kept().is_some()).copied().collect();
            rows.sort_by_key(|row| (row.unit, row.details().max_tokens));
            rows
        });
        let over = before.iter().map(Over::of).max()?.max(after.iter().map(Over::of).max()?);
        let each_unit = || join([&before, &after], |row| row.unit);
        let id_and_sums = |sides @ [a, b]: Sides| Some((a.first().or(b.first())?.unit, everything(sides)));
        let (ids, whole): (Vec<_>, Vec<_>) = each_unit().filter_map(id_and_sums).unzip();
        // Without prompt ids nothing can be matched.
        let sums = if study.prompts > 0 { Vec::from_iter(each_unit().map(sums_of_unit)) } else { vec![] };
        let prompts = [Match::Prompts, Match::Requests].map(|level| level.columns_of(&sums).count());
        let parts = (prompts[0] > 0).then(|| Parts::of(study, over, &ids, sums));
        Some(Self { whole: in_any_mix(study, over, &ids, whole), parts, prompts })
    }

    /// Pooled tokens per round, before and after.
    pub fn levels(&self) -> [f64; 2] {
        Pair::of(self.whole.total()).levels()
    }

    pub fn total(&self, resampling: &Resampling) -> Estimate {
        let on_side = |column: usize| self.whole.sums.iter().filter(|sums| sums[column] > 0.0).count();
        let support = Support { units: self.whole.sums.len(), informative: on_side(0).min(on_side(2)) };
        ratio(&self.whole, &Pair::log_ratio(), support, resampling)
    }

    /// All of the total that is neither output length nor like for like.
    pub fn prompt_mix(&self, resampling: &Resampling) -> Option<Estimate> {
        let parts = self.parts.as_ref()?;
        let part = |sums: &Sums| {
            // What comes from some requests running more often than others; undefined without any in common.
            let repeats = Match::Budgets.log_ratio(sums) - Match::Requests.log_ratio(sums);
            Match::Everything.log_ratio(sums) - Match::Prompts.log_ratio(sums)
                + if repeats.is_nan() { 0.0 } else { repeats }
        };
        Some(parts.ratio(
            part,
            Support { units: parts.units.sums.len(), informative: parts.shared },
            resampling,
        ))
    }

    pub fn on_shared_prompts(&self, resampling: &Resampling) -> Option<Estimate> {
        let parts = self.parts.as_ref()?;
        let support = Support { units: parts.shared, informative: parts.shared };
        Some(parts.ratio(|sums| Match::Prompts.log_ratio(sums), support, resampling))
    }

    pub fn output_length(&self, resampling: &Resampling) -> Option<Estimate> {
        let parts = self.parts.as_ref().filter(|parts| parts.matched_units > 0)?;
        let part = |sums: &Sums| Match::Prompts.log_ratio(sums) - Match::Budgets.log_ratio(sums);
        Some(parts.ratio(part, Support { units: parts.shared, informative: parts.matched_units }, resampling))
    }

    /// The contrast that a comparison gives for the requests in common.
    pub fn like_for_like(&self, study: &Study) -> Option<Estimate> {
        let parts = self.parts.as_ref().filter(|parts| parts.matched_units > 0)?;
        Some(unless_nothing(divide::of_prompts(study, parts.matched.clone()).ratio))
    }
}

impl Parts {
    fn of(study: &Study, over: Over, ids: &[u32], sums: Vec<Sums>) -> Self {
        let matched = ids.iter().zip(&sums).map(|(&id, sums)| (id, Match::Requests.columns(sums)));
        let (units, matched) = matched.filter(|(_, sums)| *sums != [0.0; 4]).unzip();
        let matched = Member { units, sums: matched };
        let units = in_any_mix(study, over, ids, sums);
        let [shared, matched_units] =
            [Match::Prompts, Match::Requests].map(|level| level.columns_of(&units.sums).count());
        Self { units, shared, matched, matched_units }
    }

    fn ratio(&self, log_ratio: impl Fn(&Sums) -> f64, support: Support, resampling: &Resampling) -> Estimate {
        ratio(&self.units, &Statistic::plain(|sums| [log_ratio(&sums), 1.0]), support, resampling)
    }
}

/// A change in the mix of prompts is one of the parts, so the mix is not held fixed.
fn in_any_mix<const N: usize>(study: &Study, over: Over, ids: &[u32], sums: Vec<[f64; N]>) -> Units<N> {
    Units { strata: None, ..Units::clustered(study, over, ids, sums) }
}

/// The total and its parts draw the same resamples, since the units and the seed are the same.
fn ratio<const N: usize>(
    all: &Units<N>,
    log_ratio: &Statistic<impl Fn([f64; N]) -> Fraction, N>,
    Support { units, informative }: Support,
    resampling: &Resampling,
) -> Estimate {
    let margin = (informative >= all.over.fewest()).then(|| all.margin(log_ratio, resampling));
    let margin = margin.flatten().map(|margin| Margin {
        quantile: margin.quantile.max(resampling.student(informative as f64 - 1.0)),
        freedom: margin.freedom.min(informative as f64 - 1.0),
        ..margin
    });
    unless_nothing(Estimate::from_log(log_ratio.of(all.total()).exp(), all.over, units, margin))
}

/// A part that is nothing by construction is exactly 1.
fn unless_nothing(ratio: Estimate) -> Estimate {
    match ratio.value.ln().abs() < NOTHING && ratio.interval().is_none() {
        true => Estimate::bare(1.0, ratio.over, ratio.units, NoInterval::Exact),
        false => ratio,
    }
}
