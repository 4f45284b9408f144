//! The configs of one group, set against each other: speed-ups, comparisons, best depths and rankings.

use std::ops::Range;

use rayon::prelude::*;

use super::arm::Arm;
use super::contrast::Contrast;
use super::grid::{self, Cell};
use super::measured::Measured;
use super::metric::Metric;
use super::pairs::{Compared, Contest, find};
use super::parts::Parts;
use super::ranking::{Beaten, Place, Ranking, best_of};
use super::speed::{round_ms, stated_speedup};
use super::study::{Config, Study};
use super::{deciding, queue, runs};

pub(crate) struct Group<'a> {
    pub configs: &'a [Config<'a>],
    pub measured: Vec<Measured>,
    pub compared: Vec<Compared>,
    /// One for each drafter that was timed.
    pub sweeps: Vec<Sweep>,
    pub rankings: Vec<Ranking>,
}

/// The depths of one drafter, by the figure that decides.
pub(crate) struct Sweep {
    /// All of the drafter's configs.
    pub members: Range<usize>,
    pub ranking: Ranking,
}

impl<'a> Group<'a> {
    /// From each of the study's configs, measured.
    pub fn all(study: &'a Study<'a>, measured: Vec<Measured>) -> Vec<Self> {
        let mut measured = measured.into_iter();
        let groups = Vec::from_iter(
            study.groups().map(|configs| (configs, Vec::from_iter(measured.by_ref().take(configs.len())))),
        );
        groups.into_par_iter().map(|(configs, measured)| Self::of(study, configs, measured)).collect()
    }

    fn of(study: &Study<'a>, configs: &'a [Config<'a>], mut measured: Vec<Measured>) -> Self {
        queue::find(study, configs, &mut measured);
        let decided_by = deciding::metric(&measured, &study.asked);
        let has_many_baselines = study.has_many_baselines(configs);
        measured.par_iter_mut().zip(configs).for_each(|(own, config)| {
            let runs = Some(runs::units(&own.serving.runs)).filter(|runs| !runs.sums.is_empty());
            own.pace.throughput =
                runs.map(|it| it.positive(|[tokens, seconds]| [tokens, seconds], &study.resampling));
            own.pace.round_ms = round_ms(study, config, &own.levels);
            own.pace.stated_speedup = stated_speedup(study, config);
            own.pace.decided_by = decided_by;
            own.pace.has_many_baselines = has_many_baselines && !config.is_baseline;
        });
        let mut group = Self { configs, measured, compared: vec![], sweeps: vec![], rankings: vec![] };
        let timed = group.measured.iter().filter(|it| it.level(decided_by).is_some()).count();
        for metric in Metric::ALL {
            group.add_metric(study, metric, timed > 1);
        }
        group
    }

    /// The places of each drafter's configs.
    pub fn drafters(&self) -> Vec<Range<usize>> {
        let mut end = 0;
        let alike = self.configs.chunk_by(|a, b| a.is_baseline == b.is_baseline && a.drafter == b.drafter);
        let places = alike.map(|configs| {
            end += configs.len();
            end - configs.len()..end
        });
        places.filter(|members| !self.configs[members.start].is_baseline).collect()
    }

    /// The parts of a config's speed-up, where that is among the comparisons.
    pub fn speedup_parts(&self, study: &Study, config: usize) -> Option<&Parts> {
        let pair = (study.baseline(self.configs)?, config, Metric::Speed);
        self.compared.iter().find(|it| (it.base, it.candidate, it.metric) == pair)?.parts.as_ref()
    }

    fn add_metric(&mut self, study: &Study<'a>, metric: Metric, has_timings: bool) {
        let decides = metric == self.measured[0].pace.decided_by;
        let is_compared = self.is_compared(study, metric, has_timings);
        if !is_compared && !metric.is_timed() {
            return;
        }
        let arms = self.arms(study, metric);
        let contest = Contest { study, configs: self.configs, measured: &self.measured, metric, arms: &arms };
        let pairs = if is_compared { contest.pairs(has_timings) } else { vec![] };
        let drafters = if decides { self.drafters() } else { vec![] };
        let rank_depths = || {
            Vec::from_iter(
                drafters.iter().filter_map(|members| sweep(&contest, members.clone(), drafters.len())),
            )
        };
        let (compared, sweeps) = rayon::join(|| contest.compared(&pairs), rank_depths);
        if is_compared && (decides || metric != Metric::Throughput) {
            self.rankings.extend(ranking(&contest, &compared, &sweeps));
        }
        if let Some(baseline) = study.baseline(self.configs).filter(|_| metric.is_timed()) {
            self.add_gains(baseline, metric, &compared, arms[baseline].as_ref());
        }
        self.compared.extend(compared);
        self.sweeps.extend(sweeps);
    }

    fn is_compared(&self, study: &Study, metric: Metric, has_timings: bool) -> bool {
        let (all, is_comparison) = (&self.measured, !study.asked.is_empty());
        let has_peer = |index: usize| {
            !all[index].baseline && all[..index].iter().any(|it| !it.differs_in_depth(&all[index]))
        };
        // `compare` is about the base, so a group without it has nothing to say.
        let lacks_base =
            is_comparison && self.configs.iter().all(|it| Some(it.name) != study.base.as_deref());
        let suits = match metric {
            // A timed sweep of depths is compared on timings alone, unless a base is named.
            Metric::TokensPerRound => study.base.is_some() || !has_timings || (0..all.len()).any(has_peer),
            Metric::Speed => true,
            Metric::Throughput => is_comparison || all[0].pace.decided_by == metric,
        };
        all.len() > 1 && !lacks_base && suits
    }

    fn arms(&self, study: &Study<'a>, metric: Metric) -> Vec<Option<Arm<'a>>> {
        let arm = |(config, own): (&'a Config<'a>, &Measured)| {
            let mut arm = Arm::of_config(study, &config.requests, &own.serving.runs, metric)?;
            let cell = || Cell::of(study, config, own.levels.tokens_per_round?.value, arm.level);
            // Repeats measure what a cell only assumes.
            arm.cell = metric.is_timed().then(cell).flatten().filter(|_| arm.repeats(study).is_none());
            Some(arm)
        };
        let mut arms: Vec<_> = self.configs.par_iter().zip(&self.measured).map(arm).collect();
        grid::measure_noise(
            study,
            &mut Vec::from_iter(arms.iter_mut().flatten().filter_map(|arm| arm.cell.as_mut())),
        );
        arms
    }

    fn add_gains(&mut self, baseline: usize, metric: Metric, compared: &[Compared], plain: Option<&Arm>) {
        for index in (0..self.configs.len()).filter(|&index| !self.configs[index].is_baseline) {
            if !self.measured[index].is_comparable(&self.measured[baseline], metric) {
                continue;
            }
            let (pace, gain) = (&mut self.measured[index].pace, find(compared, metric, [baseline, index]));
            pace.baseline_config = Some(self.configs[baseline].name.to_owned());
            if metric == Metric::Throughput {
                pace.throughput_gain = gain;
            } else {
                pace.speed_gain = gain;
                pace.break_even = gain
                    .and(pace.round_ms)
                    .zip(plain)
                    .map(|(round, plain)| round.value / 1000.0 * plain.level);
            }
        }
    }
}

fn rank(contest: &Contest, entrants: &[usize]) -> Vec<Place> {
    let of_best = best_of(contest.study, &Vec::from_iter(entrants.iter().map(|&index| contest.arm(index))));
    let best = entrants[of_best.iter().position(Option::is_none).unwrap_or(0)];
    let place = |(&index, of_best): (&usize, Option<Contrast>)| Place {
        config: contest.configs[index].name.to_owned(),
        index,
        of_best: of_best.map(|contrast| contest.judged([best, index], contrast)),
        beaten_by: None,
    };
    entrants.iter().zip(of_best).map(place).collect()
}

/// Ranks a drafter's depths at one batch size: the baseline's, else the commonest. It is one of so many `drafters`.
fn sweep(contest: &Contest, members: Range<usize>, drafters: usize) -> Option<Sweep> {
    let measured = contest.measured;
    let mut entrants = Vec::from_iter(contest.entrants().filter(|index| members.contains(index)));
    if entrants.iter().any(|&index| measured[index].whole_depth().is_some()) {
        entrants.retain(|&index| measured[index].whole_depth().is_some());
    }
    let baseline = contest.study.baseline(contest.configs);
    let merit = |&&own: &&usize| {
        let peers =
            entrants.iter().filter(|&&other| measured[other].levels.batch == measured[own].levels.batch);
        (baseline.is_some_and(|baseline| contest.is_comparable([baseline, own])), peers.count())
    };
    let usual = measured[*entrants.iter().rev().max_by_key(merit)?].levels.batch;
    entrants.retain(|&index| measured[index].levels.batch == usual);
    let mut places = rank(contest, &entrants);
    places.iter_mut().for_each(|place| place.of_best = place.of_best.map(|it| it.among(drafters)));
    Some(Sweep { members, ranking: Ranking::new(measured[0].group.clone(), contest.metric, places, vec![]) })
}

fn ranking(contest: &Contest, compared: &[Compared], sweeps: &[Sweep]) -> Option<Ranking> {
    let (metric, is_baseline) = (contest.metric, |index: usize| contest.configs[index].is_baseline);
    let all = Vec::from_iter(contest.entrants().filter(|&index| metric.is_timed() || !is_baseline(index)));
    let peers = |&&own: &&usize| all.iter().filter(|&&other| contest.is_comparable([own, other])).count();
    let usual = *all.iter().rev().max_by_key(peers)?;
    let (entrants, others): (Vec<usize>, Vec<usize>) =
        all.iter().partition(|&&index| contest.is_comparable([index, usual]));
    let are_comparable = entrants.iter().all(|&a| entrants.iter().all(|&b| contest.is_comparable([a, b])));
    // Tokens per round is ranked only at a single depth: a ranking of some configs would read as one of all.
    if entrants.len() < 2 || !are_comparable || !(others.is_empty() || metric.is_timed()) {
        return None;
    }
    let mut places = rank(contest, &entrants);
    let best = places.iter().find(|place| place.of_best.is_none())?.index;
    // A question that was answered already keeps its answer, so that no two tables disagree.
    for place in places.iter_mut().filter(|place| place.index != best) {
        let is_known = entrants.len() == 2 || is_baseline(best) != is_baseline(place.index);
        if let Some(known) = is_known.then(|| find(compared, metric, [best, place.index])).flatten() {
            place.of_best = Some(known);
        }
        let Some(sweep) = sweeps.iter().find(|sweep| sweep.members.contains(&place.index)) else { continue };
        let (leader, own) =
            (&sweep.ranking.places[0], sweep.ranking.place(&place.config).and_then(|it| it.of_best));
        match own {
            Some(_) if leader.index == best => place.of_best = own,
            Some(own) if own.claim.is_down() && place.is_tied() => {
                place.beaten_by = Some(Beaten { config: leader.config.clone(), claim: own.claim });
            }
            _ => {}
        }
    }
    let left_out = others.iter().map(|&index| contest.configs[index].name.to_owned()).collect();
    Some(Ranking::new(contest.measured[0].group.clone(), metric, places, left_out))
}
