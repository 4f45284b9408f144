//! Does acceptance depend on prompt length, on the segment, or on depth?

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use serde::Serialize;

use crate::acceptance::{logistic, tokens_per_round};
use crate::dataset::Basis;
use crate::model::measure::cases::{FitCase, FitCases, Scale};
use crate::model::measure::claim::{Claim, Verdict};
use crate::model::measure::estimate::Estimate;
use crate::model::measure::fit::{End, Rates, Sample, Span, Term};
use crate::model::measure::inferred::{self, Inferred};
use crate::model::measure::no_fit::{self, NoFit};
use crate::model::measure::row::{FEWEST_UNITS, Row, pooled_tokens_per_round, split_by, total};
use crate::model::measure::study::{Config, Study};
use crate::sorting::ShortList;
use crate::stats::Resampling;

/// A larger fit is repeated for each workload only where it would be called flat.
const MOST_CASES_BY_WORKLOAD: usize = 50_000;
/// With more workloads, their fits are resampled only where Student's t would not cover.
const MOST_WORKLOADS_RESAMPLED: usize = 12;

/// Which way acceptance goes as a [`Term`] grows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Trend {
    /// The whole interval lies above no change.
    Rises,
    /// The whole interval lies below no change.
    Falls,
    /// Any change over the measured range is too small to matter.
    Flat,
    /// The input varies the term, but does not settle its effect.
    CannotTell,
    /// The input lacks the term, or never varies it.
    NoData,
}

#[derive(Clone, Debug)]
pub(crate) struct Effect {
    pub term: Term,
    pub group: Option<String>,
    pub config: Option<String>,
    /// For a config's depth term: the drafter across whose configs it was fitted.
    pub drafter: Option<String>,
    pub claim: Claim,
    pub reason: Reason,
    pub basis: Basis,
    /// In logit alpha: per doubling of length, from reasoning to answer, or per draft token.
    pub estimate: Option<Estimate>,
    pub within_prompts: bool,
    /// The draft length at which `span` is given in tokens per round.
    pub at_depth: Option<f64>,
    /// Cases that have the term but could not share a fit with the others.
    pub cells_left_out: usize,
    /// Segments that hold too few tokens to fit.
    pub cells_too_short: usize,
    pub span: Option<Span>,
    /// In place of `span`, for segments without a count of rounds.
    pub rates: Option<Rates>,
    /// The workloads that can be fitted alone, with intervals that hold together.
    pub by_workload: Vec<InWorkload>,
    /// With nothing held fixed, the trend goes the other way.
    pub opposes_pooled: bool,
}

/// What an effect's verdict rests on.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Reason {
    Interval,
    Refused(NoFit),
    /// The prompts agree exactly.
    NoSpread,
    /// It is flat on average, but not in every workload.
    FlatOnAverage,
    /// It rises in one workload and falls in another, which leaves none overall.
    Opposite,
    /// The split into segments is only inferred.
    OnlyAssociation,
}

#[derive(Clone, Debug)]
pub(crate) struct InWorkload {
    pub workload: String,
    pub claim: Claim,
    pub estimate: Estimate,
    /// The change that it makes over the workload's own range.
    pub ratio: Estimate,
}

impl Trend {
    pub(crate) fn of(claim: Claim) -> Self {
        match claim.verdict() {
            Verdict::Better => Self::Rises,
            Verdict::Worse => Self::Falls,
            Verdict::Same => Self::Flat,
            Verdict::CannotTell => Self::CannotTell,
        }
    }
}

/// The fits of a term for single configs, of which a sweep's configs share one.
pub(crate) fn own_fits(effects: &[Effect], term: Term) -> usize {
    let own = effects.iter().filter(|it| it.term == term && it.config.is_some() && it.estimate.is_some());
    BTreeSet::from_iter(own.map(|it| (&it.group, it.drafter.as_ref().or(it.config.as_ref())))).len()
}

impl Effect {
    /// The change over the measured range: in tokens per round, else in the share of draft tokens kept.
    pub fn ratio(&self) -> Option<Estimate> {
        self.span.map(|it| it.ratio).or(self.rates.map(|it| it.ratio))
    }

    pub fn verdict(&self) -> Trend {
        if matches!(&self.reason, Reason::Refused(why) if why.lacks_data()) {
            Trend::NoData
        } else {
            Trend::of(self.claim)
        }
    }

    pub fn claims_mut(&mut self) -> impl Iterator<Item = &mut Claim> {
        self.by_workload.iter_mut().map(|it| &mut it.claim).chain([&mut self.claim])
    }
}

/// The three terms for all configs together, then for each that drafts.
pub(crate) fn effects(study: &Study, cases: &FitCases) -> Vec<Effect> {
    let drafting =
        Vec::from_iter((0..study.configs.len()).filter(|&index| !study.configs[index].is_baseline));
    let scopes = [None].into_iter().chain(drafting.iter().copied().map(Some));
    let wanted: Vec<_> = scopes.flat_map(|scope| Term::ALL.map(|term| (scope, term))).collect();
    let mut sweeps = BTreeMap::<_, Vec<usize>>::new();
    drafting.iter().for_each(|&index| sweeps.entry(cases.drafters[index]).or_default().push(index));
    let members = |scope: Option<usize>, term| match scope {
        None => drafting.clone(),
        Some(own) if term == Term::Depth => sweeps[&cases.drafters[own]].clone(),
        Some(own) => vec![own],
    };
    // The configs of a sweep share one fit, as does a lone config with "all together".
    let fits = BTreeSet::from_iter(wanted.iter().map(|&(scope, term)| (term as usize, members(scope, term))));
    let fit = |(term, members): &(usize, Vec<usize>)| {
        let term = Term::ALL[*term];
        let cases = if term == Term::Segment { &cases.by_segment } else { &cases.all };
        let sample = Sample::new(term, members.iter().map(|&index| &cases[index][..]));
        let effect = with_workloads(study, &sample, effect(study, &sample), *members == drafting);
        let configs: Vec<_> = members.iter().map(|&index| &study.configs[index]).collect();
        match (term, effect.verdict()) {
            (Term::Segment, Trend::NoData) => or_inferred(effect, inferred::fit(study, &configs)),
            (Term::Segment, Trend::Rises | Trend::Falls) => {
                let opposes_pooled = answers_lead(&configs).is_some_and(|it| it != effect.claim.is_up());
                Effect { opposes_pooled, ..effect }
            }
            _ => effect,
        }
    };
    // The largest go first, so that no core is left with one at the end. Of equal ones, depth leads:
    // it is often flat, and then fitted again for each workload.
    let mut fits = Vec::from_iter(fits.iter().rev());
    fits.order_by_key(|(_, members)| Reverse(members.len()));
    let fitted: BTreeMap<_, Effect> =
        fits.into_par_iter().with_max_len(1).map(|key| (key, fit(key))).collect();
    let labelled = |&(scope, term): &(Option<usize>, Term)| {
        let members = members(scope, term);
        let config = scope.map(|index| &study.configs[index]);
        let drafter = config.filter(|_| members.len() > 1).map(|it| it.drafter.clone());
        let effect = fitted[&(term as usize, members)].clone();
        let group = config.and_then(|it| it.group_name());
        Effect { group, config: config.map(|it| it.name.to_owned()), drafter, ..effect }
    };
    let mut effects = Vec::from_iter(wanted.iter().map(labelled));
    let fits = Term::ALL.map(|term| own_fits(&effects, term));
    for effect in effects.iter_mut().filter(|it| it.config.is_some()) {
        effect.claim = effect.claim.among(fits[effect.term as usize]);
    }
    effects
}

/// Whether answers are ahead in the plain totals, which the section's table shows.
fn answers_lead(configs: &[&Config]) -> Option<bool> {
    let level = |(_, rows): &(_, Vec<Row>)| {
        pooled_tokens_per_round(rows)
            .or(total(rows, Row::kept_of_drafted).map(|[kept, drafted]| kept / drafted))
    };
    let parts = split_by(configs.iter().flat_map(|config| &config.segments), |row| row.segment);
    Some(level(parts.get(1)?)? > level(&parts[0])?)
}

fn effect(study: &Study, sample: &Sample) -> Effect {
    let term = sample.term;
    let basis = match sample.cases.first().filter(|_| term == Term::Segment) {
        Some(case) if case.basis != Basis::Counted => case.basis,
        _ if sample.is_estimated => Basis::Estimated,
        _ => Basis::Counted,
    };
    let undecided = |reason| Effect {
        term,
        group: None,
        config: None,
        drafter: None,
        claim: Claim::OPEN,
        reason,
        basis,
        estimate: None,
        within_prompts: sample.is_within,
        at_depth: sample.typical_depth,
        cells_left_out: sample.left_out,
        cells_too_short: sample.too_short,
        span: None,
        rates: None,
        by_workload: vec![],
        opposes_pooled: false,
    };
    let slope = match slope(study, sample, &study.resampling) {
        Ok(slope) => slope,
        Err(_) if term == Term::Segment && sample.too_short > 0 && is_scarce(sample) => {
            return undecided(Reason::Refused(NoFit::ShortSegments(sample.too_short)));
        }
        Err(no_fit) => return undecided(Reason::Refused(no_fit)),
    };
    let span = span(sample, slope);
    let claim = about(study, term, study.budget.slope(&slope, &span.ratio));
    let reason = if slope.interval().is_some() { Reason::Interval } else { Reason::NoSpread };
    let opposes_pooled = claim.differs() && sample.covariance * slope.value < 0.0;
    let rates = Rates { reasoning: span.from.alpha, answer: span.to.alpha, ratio: span.ratio };
    let (span, rates) = if sample.scale == Scale::Rate { (None, Some(rates)) } else { (Some(span), None) };
    Effect { claim, opposes_pooled, estimate: Some(slope), span, rates, ..undecided(reason) }
}

fn about(study: &Study, term: Term, claim: Claim) -> Claim {
    if term == Term::PromptTokens { study.budget.of_length(claim) } else { claim }
}

fn is_scarce(sample: &Sample) -> bool {
    [0.0, 1.0].iter().any(|&segment| sample.values().filter(|&it| it == segment).count() < FEWEST_UNITS)
}

fn slope(study: &Study, sample: &Sample, resampling: &Resampling) -> Result<Estimate, NoFit> {
    let fit = no_fit::try_fit(study, sample)?;
    let margin = fit.margin(&fit.coefficient(0), resampling);
    Ok(Estimate::around(margin.centre, sample.over(), sample.units(), Some(margin), |slope| slope))
}

/// Opposite effects in two workloads cancel, so a term is flat only if no workload says otherwise.
fn with_workloads(study: &Study, sample: &Sample, mut effect: Effect, is_overall: bool) -> Effect {
    let is_shown = is_overall && effect.estimate.is_some() && sample.cases.len() <= MOST_CASES_BY_WORKLOAD;
    let mut workloads = BTreeMap::<u32, Vec<&FitCase>>::new();
    for &case in sample.cases.iter().take_while(|_| is_shown || effect.verdict() == Trend::Flat) {
        workloads.entry(case.workload).or_default().push(case);
    }
    let level = study.resampling.shared_by(workloads.len());
    let level = if workloads.len() > MOST_WORKLOADS_RESAMPLED { level.sparing() } else { level };
    let alone = |(&kind, cases): (&u32, &Vec<&FitCase>)| {
        (workloads.len() > 1).then_some(())?;
        // A fit reads its cases many times, which is slow while they lie among those of other workloads.
        let cases = Vec::from_iter(cases.iter().map(|&&case| case));
        let own = Sample::new(sample.term, [&cases[..]]);
        let estimate = slope(study, &own, &level).ok()?;
        let ratio = span(&own, estimate).ratio;
        Some(InWorkload {
            workload: study.kind_name(kind),
            claim: about(study, sample.term, study.budget.slope(&estimate, &ratio)),
            estimate,
            ratio,
        })
    };
    effect.by_workload = workloads.par_iter().filter_map(alone).collect();
    let any = |has: fn(Claim) -> bool| effect.by_workload.iter().any(|it| has(it.claim));
    if any(Claim::is_up) && any(Claim::is_down) && !effect.claim.differs() {
        (effect.claim, effect.reason) =
            (about(study, sample.term, study.budget.both_ways()), Reason::Opposite);
    } else if any(Claim::differs) && effect.verdict() == Trend::Flat {
        (effect.claim, effect.reason) = (Claim::OPEN, Reason::FlatOnAverage);
    }
    effect
}

/// Falls back on the weakest basis, for a segment term that has no other.
fn or_inferred(lacking: Effect, fit: Option<Result<Inferred, NoFit>>) -> Effect {
    match fit {
        None => lacking,
        Some(Err(no_fit)) => Effect { reason: Reason::Refused(no_fit), basis: Basis::Inferred, ..lacking },
        Some(Ok(Inferred { change, span, .. })) => Effect {
            reason: Reason::OnlyAssociation,
            basis: Basis::Inferred,
            estimate: Some(change),
            within_prompts: false,
            cells_left_out: 0,
            span: Some(span),
            ..lacking
        },
    }
}

fn span(sample: &Sample, slope: Estimate) -> Span {
    let ((low, high), [centre, level]) = (sample.ends.unwrap_or_default(), sample.means);
    // A change in alpha shows most in the deepest draft, so "flat" is judged there.
    let depth = if sample.term == Term::Depth { Some(high) } else { sample.typical_depth };
    // Bounded, so that a wild end of an interval stays finite where the depth is unknown.
    let alpha = |slope: f64, at: f64| logistic((level + slope * (at - centre)).clamp(-20.0, 20.0));
    let end = |at: f64| {
        let alpha = alpha(slope.value, at);
        let depth = if sample.term == Term::Depth { Some(at) } else { depth };
        let at = if sample.term == Term::PromptTokens { at.exp2().round() } else { at };
        End { at, alpha, tokens_per_round: tokens_per_round(alpha, depth) }
    };
    let level = |alpha| if sample.scale == Scale::Rate { alpha } else { tokens_per_round(alpha, depth) };
    let ratio = |slope| level(alpha(slope, high)) / level(alpha(slope, low));
    Span { from: end(low), to: end(high), ratio: slope.map(ratio) }
}
