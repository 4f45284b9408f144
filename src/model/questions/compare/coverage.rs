//! Signs that a candidate broke on some prompts, which a ratio of totals can hide.

use super::caveats::{Caveat, Difference, Extreme, SUSPECT_SHARE, Side, Whose, examples};
use super::intervals;
use crate::model::measure::estimate::NoInterval;
use crate::model::measure::moments;
use crate::model::measure::pairing::{Sides, join, lacks_a_request};
use crate::model::measure::row::{FEWEST_UNITS, Row, pooled_tokens_per_round, total};
use crate::model::measure::study::Study;

/// A prompt has become saturated when it went from under the first rate to over the second.
const SATURATES: (f64, f64) = (0.75, 0.9);
/// A drafter has died on a prompt when tokens per round went from over the first to under the second.
const DIES: (f64, f64) = (1.5, 1.05);
/// An output has collapsed when it is shorter by this factor.
const COLLAPSES: f64 = 4.0;

struct Prompts<'r, 'a> {
    study: &'r Study<'a>,

    /// The base's rows of each prompt that both ran.
    shared: Vec<&'r [Row<'a>]>,
    /// In the base alone, and in the candidate alone.
    only: [Vec<&'r [Row<'a>]>; 2],
    dead: Changed<'r, 'a>,
    saturated: Changed<'r, 'a>,
    collapsed: Changed<'r, 'a>,
    /// Run by the base at a length, or at one of several budgets, that the candidate was not.
    unmatched: Vec<&'r [Row<'a>]>,
}

/// The shared prompts that changed one way, and how many changed back: sampling moves prompts both ways.
#[derive(Default)]
struct Changed<'r, 'a> {
    found: Vec<&'r [Row<'a>]>,
    back: f64,
}

impl<'r, 'a> Changed<'r, 'a> {
    fn add(
        &mut self,
        both: Sides<'r, 'a>,
        value: impl Fn(&[Row]) -> Option<f64>,
        has_changed: impl Fn(f64, f64) -> bool,
    ) {
        let Some((before, after)) = value(both[0]).zip(value(both[1])) else { return };
        if has_changed(before, after) {
            self.found.push(both[0]);
        }
        self.back += f64::from(has_changed(after, before));
    }

    /// How many more changed than chance explains.
    fn excess(&self) -> f64 {
        self.found.len() as f64 - self.back - 2.0 * f64::sqrt(2.0 * self.back)
    }
}

fn rate(rows: &[Row]) -> Option<f64> {
    total(rows, Row::kept_of_drafted).map(|[accepted, drafted]| accepted / drafted)
}

fn mean_tokens(rows: &[Row]) -> Option<f64> {
    let tokens = |row: &Row| {
        Some([row.decoded_tokens().or_else(|| row.kept().map(|[accepted, rounds]| accepted + rounds))?, 1.0])
    };
    total(rows, tokens).map(|[sum, count]| sum / count)
}

pub(super) fn caveats<'a>(study: &Study<'a>, base: &Side<'_, 'a>, candidate: &Side<'_, 'a>) -> Vec<Caveat> {
    let (shared, only, dead, saturated, collapsed, unmatched) = Default::default();
    let mut prompts = Prompts { study, shared, only, dead, saturated, collapsed, unmatched };
    let each_unit = join([&base.config.requests, &candidate.config.requests], |row| row.unit);
    for sides in each_unit.take_while(|_| study.prompts > 0) {
        match sides {
            [[row, ..], _] | [_, [row, ..]] if row.prompt.is_none() => {}
            [ours, []] => prompts.only[0].push(ours),
            [[], theirs] => prompts.only[1].push(theirs),
            both => prompts.add_shared(both),
        }
    }
    let both_draft = !base.config.is_baseline && !candidate.config.is_baseline;
    let broken = both_draft.then(|| {
        [
            prompts.stopped(base, candidate),
            prompts.uncounted(base, candidate),
            prompts.dead(),
            prompts.saturated(base, candidate),
        ]
    });
    let times = [base, candidate].map(|side| moments::of(study, &side.config.requests));
    let of_pairing = match &times {
        [Some(ours), Some(theirs)] => intervals::caveats(
            study,
            [ours, theirs],
            &moments::times(study, &candidate.config.requests).unwrap_or_default(),
        ),
        _ => Vec::from_iter(prompts.unpaired(base, candidate)),
    };
    let gaps = [
        prompts.missing(),
        prompts.one_sided(Whose::Candidate, None, false),
        prompts.unmatched(),
        prompts.collapsed(),
    ];
    broken.into_iter().flatten().flatten().chain(of_pairing).chain(gaps.into_iter().flatten()).collect()
}

impl<'r, 'a> Prompts<'r, 'a> {
    fn ids(&self, prompts: &[&[Row]]) -> Vec<String> {
        examples(prompts.iter().map(|rows| self.study.dataset.text(rows[0].prompt)))
    }

    fn add_shared(&mut self, both: Sides<'r, 'a>) {
        self.shared.push(both[0]);
        self.dead.add(both, pooled_tokens_per_round, |from, to| from > DIES.0 && to < DIES.1);
        self.saturated.add(both, rate, |from, to| from < SATURATES.0 && to > SATURATES.1);
        self.collapsed.add(both, mean_tokens, |from, to| COLLAPSES * to < from);
        if lacks_a_request(both) {
            self.unmatched.push(both[0]);
        }
    }

    fn is_suspect(&self, count: f64) -> bool {
        count > SUSPECT_SHARE * self.shared.len() as f64
    }

    fn stopped(&self, base: &Side, candidate: &Side) -> Option<Caveat> {
        let idle = |side: &Side| side.config.idle;
        let share = |side: &Side| idle(side) as f64 / side.config.requests.len() as f64;
        let allowed = if idle(base) == 0 { 0.0 } else { SUSPECT_SHARE };
        (share(candidate) > share(base) + allowed)
            .then(|| Caveat::new(Difference::StoppedDrafting(idle(base)), idle(candidate), true))
    }

    fn uncounted(&self, base: &Side, candidate: &Side) -> Option<Caveat> {
        let share = |side: &Side| side.config.uncounted as f64 / side.config.requests.len() as f64;
        let is_partly_counted = candidate.config.uncounted < candidate.config.requests.len();
        (is_partly_counted && share(candidate) > share(base) + SUSPECT_SHARE).then(|| {
            Caveat::new(Difference::Uncounted(base.config.uncounted), candidate.config.uncounted, true)
        })
    }

    fn dead(&self) -> Option<Caveat> {
        let (dead, excess) = (&self.dead.found, self.dead.excess());
        (excess > 0.0).then(|| Caveat::new(Difference::DeadPrompts(self.ids(dead)), dead.len(), true))
    }

    fn saturated(&self, base: &Side, candidate: &Side) -> Option<Caveat> {
        let rate = |side: &Side| {
            side.result.levels.acceptance_rate.filter(|it| it.no_interval() != Some(NoInterval::Stated))
        };
        let (before, after) = (rate(base)?.value, rate(candidate)?.value);
        let (found, excess) = (&self.saturated.found, self.saturated.excess());
        // A shallower draft keeps a larger share by construction.
        let is_alike = !base.result.differs_in_depth(candidate.result);
        let is_saturated = after > 0.995 && before < 0.98
            || is_alike && (self.is_suspect(excess) || after > SATURATES.1 && before < SATURATES.1 - 0.05);
        is_saturated.then(|| Caveat::new(Difference::Saturated, found.len().max(1), true))
    }

    fn collapsed(&self) -> Option<Caveat> {
        let (short, excess) = (&self.collapsed.found, self.collapsed.excess());
        self.is_suspect(excess)
            .then(|| Caveat::new(Difference::ShortOutputs(self.ids(short)), short.len(), true))
    }

    fn unpaired(&self, base: &Side, candidate: &Side) -> Option<Caveat> {
        self.study.has.unnamed.then_some(())?;
        let [a, b] = [base, candidate]
            .map(|side| Vec::from_iter(side.config.requests.iter().filter(|row| row.prompt.is_none())));
        let count = Some(a.len() + b.len()).filter(|&count| count > 0)?;
        let are_requests = a.iter().chain(&b).all(|row| row.is_request());
        if !self.shared.is_empty() {
            return Some(Caveat::new(Difference::SomeUnpaired, count, self.is_suspect(count as f64)));
        }
        let [ours, theirs] = [base, candidate].map(|side| side.config.requests.len());
        let is_short = are_requests && (theirs as f64) < (1.0 - SUSPECT_SHARE) * ours as f64;
        Some(Caveat::new(Difference::NonePaired(is_short.then_some([ours, theirs])), count, is_short))
    }

    fn one_sided(&self, side: Whose, among_them: Option<Extreme>, blocks: bool) -> Option<Caveat> {
        let only = Some(&self.only[side as usize]).filter(|it| !it.is_empty())?;
        let is_apart = self.shared.len() < FEWEST_UNITS;
        let difference = Difference::OnlyIn { side, prompts: self.ids(only), among_them, is_apart };
        Some(Caveat::new(difference, only.len(), blocks || is_apart))
    }

    /// Prompts that the candidate lacks. Even a few block a gate if they include the hardest or the longest,
    /// since a drafter is most likely to crash on those.
    fn missing(&self) -> Option<Caveat> {
        let missing = Some(&self.only[0]).filter(|it| !it.is_empty())?;
        let leads = |measure: &dyn Fn(&[Row]) -> Option<f64>| {
            let Some(most) = missing.iter().filter_map(|rows| measure(rows)).reduce(f64::max) else {
                return false;
            };
            let ahead = self.shared.iter().filter(|rows| measure(rows) >= Some(most)).count();
            ahead == 0 && !self.shared.is_empty()
        };
        let extreme = match () {
            () if leads(&|rows| pooled_tokens_per_round(rows).map(f64::recip)) => Some(Extreme::Hardest),
            () if leads(&|rows| rows[0].prompt_tokens.get().map(f64::from)) => Some(Extreme::Longest),
            () => None,
        };
        let are_many = missing.len() as f64 > SUSPECT_SHARE * (self.shared.len() + missing.len()) as f64;
        self.one_sided(Whose::Base, extreme, are_many || extreme.is_some())
    }

    fn unmatched(&self) -> Option<Caveat> {
        let found = &self.unmatched;
        let blocks = self.is_suspect(found.len() as f64);
        (!found.is_empty())
            .then(|| Caveat::new(Difference::OtherLength(self.ids(found)), found.len(), blocks))
    }
}
