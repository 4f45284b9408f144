//! What has been measured so far, and what that says of each config.

use std::collections::{BTreeMap, BTreeSet};

use super::bench::{BASELINE, Cell, Grid, Pass, Sample};
use crate::acceptance;
use crate::model::recommend::Loss;
use crate::stats::{self, Resampling, Statistic};

/// A config that cannot beat the leader by this much is not worth more requests.
const INDIFFERENCE: f64 = 0.02;
/// The usual standard deviation of a server's speed from one start to the next.
const START_NOISE: f64 = 0.01;
/// Speed has one peak over depth, so nothing better lies beyond a depth that is this far behind its drafter's best.
const WALL: f64 = 0.97;
/// A depth is skipped if it is predicted at under this share of the leader's speed.
const HOPELESS: f64 = 0.93;
/// A finalist is measured again at each load where it has this share of its drafter's best.
const NEAR: f64 = 0.93;

pub(super) struct Standings<'g> {
    grid: &'g Grid,
    pub samples: BTreeMap<Cell, Vec<Sample>>,
    /// In the order of their first measurements.
    pub started: Vec<usize>,
    pub failed: Vec<usize>,
    /// Those of them whose servers ran, but failed requests that the baseline served.
    pub lost_requests: Vec<usize>,
    /// How many requests each cell was sent.
    sent: BTreeMap<Cell, usize>,
}

/// One cell's speed over another's, on the requests that both ran.
#[derive(Clone, Copy)]
pub(super) struct Ratio {
    pub value: f64,
    /// The most that it may be, given those requests and the noise between starts.
    most: f64,
}

impl Ratio {
    /// Whether it may be clearly above 1.
    pub fn may_lead(self) -> bool {
        self.most > 1.0 + INDIFFERENCE
    }
}

pub(super) fn searched(config: usize, users: u32) -> Cell {
    Cell { pass: Pass::Search, config, users }
}

impl<'g> Standings<'g> {
    pub fn new(grid: &'g Grid) -> Self {
        Self {
            grid,
            samples: BTreeMap::new(),
            started: Vec::new(),
            failed: Vec::new(),
            lost_requests: Vec::new(),
            sent: BTreeMap::new(),
        }
    }

    pub fn add(&mut self, cell: Cell, sent: usize, samples: Vec<Sample>) {
        self.samples.insert(cell, samples);
        self.sent.insert(cell, sent);
        if !self.started.contains(&cell.config) {
            self.started.push(cell.config);
        }
        let losing = BTreeSet::from_iter(
            self.samples.keys().filter(|&&cell| self.loses_requests(cell)).map(|cell| cell.config),
        );
        for config in losing {
            if !self.failed.contains(&config) {
                self.failed.push(config);
                self.lost_requests.push(config);
            }
        }
    }

    /// A config that cannot serve what the baseline does is not one to ship, however fast it is on the rest.
    fn loses_requests(&self, cell: Cell) -> bool {
        let (own, sent) = (&self.samples[&cell], self.sent[&cell]);
        let served = self.samples.get(&Cell { config: BASELINE, ..cell }).into_iter().flatten();
        own.len() < sent
            && served.filter(|it| it.place < sent).any(|it| own.iter().all(|own| own.place != it.place))
    }

    pub fn ratio(&self, cell: Cell, base: Cell) -> Option<Ratio> {
        let theirs = BTreeMap::from_iter(self.samples.get(&base)?.iter().map(|it| (it.place, it)));
        let mut questions: BTreeMap<(u32, u32), [f64; 4]> = BTreeMap::new();
        for (own, other) in
            self.samples.get(&cell)?.iter().filter_map(|it| Some((it, theirs.get(&it.place)?)))
        {
            let sums = questions.entry((own.workload, own.question)).or_default();
            sums.iter_mut()
                .zip([own.tokens, own.seconds, other.tokens, other.seconds])
                .for_each(|(sum, it)| *sum += it);
        }
        let (workloads, sums): (Vec<_>, Vec<_>) =
            questions.into_iter().map(|((workload, _), sums)| (workload, sums)).unzip();
        let of = |[tokens, seconds, base_tokens, base_seconds]: [f64; 4]| {
            [tokens / seconds, base_tokens / base_seconds]
        };
        let value = Some(stats::quotient(of(std::array::from_fn(|at| sums.iter().map(|it| it[at]).sum()))))
            .filter(|it| it.is_normal())?;
        let (statistic, level) = (Statistic::logarithm_of(of), Resampling::default());
        let margin = stats::stratified_margin(&sums, &workloads, &statistic, &level)
            .or_else(|| stats::student_margin(&sums, &statistic, &level));
        let reach = margin
            .map_or(f64::INFINITY, |it| it.quantile * it.standard_error.hypot(2f64.sqrt() * START_NOISE));
        Some(Ratio { value, most: value * reach.exp() })
    }

    /// In the search.
    pub fn over(&self, config: usize, base: usize, users: u32) -> Option<Ratio> {
        self.ratio(searched(config, users), searched(base, users))
    }

    /// The configs that draft, and have not failed.
    pub fn in_play(&self) -> impl Iterator<Item = usize> + Clone {
        (BASELINE + 1..self.grid.configs.len()).filter(|config| !self.failed.contains(config))
    }

    pub fn is_measured(&self, config: usize, users: u32) -> bool {
        self.samples.contains_key(&searched(config, users))
    }

    pub fn best_of(&self, configs: impl Iterator<Item = usize>, users: u32) -> Option<usize> {
        let beats = |config, best| self.over(config, best, users).is_some_and(|it| it.value > 1.0);
        configs
            .filter(|&it| self.is_measured(it, users))
            .reduce(|best, it| if beats(it, best) { it } else { best })
    }

    pub fn leader(&self, users: u32) -> Option<usize> {
        self.best_of(self.in_play(), users)
    }

    /// The depths of a config's drafter that are still in play, rising.
    pub fn siblings(&self, config: usize) -> Vec<usize> {
        let configs = &self.grid.configs;
        self.in_play().filter(|&it| configs[it].drafter == configs[config].drafter).collect()
    }

    /// What a config that has not been tried may reach at a load, as a share of the speed to beat. `None` if it cannot win.
    pub fn promise(&self, config: usize, users: u32, contenders: &[Vec<usize>]) -> Option<f64> {
        let siblings = self.siblings(config);
        let Some(best) = self.best_of(siblings.iter().copied(), users) else { return Some(f64::INFINITY) };
        let measured = || siblings.iter().copied().filter(|&it| self.is_measured(it, users));
        let is_wall = |other: usize| {
            (config.min(best)..config.max(best)).contains(&other)
                && self.over(other, best, users).is_some_and(|it| it.value < WALL)
        };
        if measured().any(is_wall) {
            return None;
        }
        let nearest = measured().min_by_key(|&other| (other.abs_diff(config), other != best))?;
        // The drafter that ships needs its best depth at every load, even where another leads.
        let to_beat = if contenders.contains(&siblings) { best } else { self.leader(users)? };
        let of_leader = self.over(nearest, to_beat, users)?.value;
        // Without counts there is no prediction, and only a wall rules a depth out.
        let predicted =
            self.predicted_change(nearest, config, users).map_or(1.0, |change| of_leader * change);
        (predicted >= HOPELESS).then_some(predicted)
    }

    /// Speed is tokens per round over the cost of a round. Each draft token is taken to be kept as often as the others,
    /// and to cost as much.
    fn predicted_change(&self, from: usize, to: usize, users: u32) -> Option<f64> {
        let [depth, other_depth] = [from, to].map(|config| self.grid.configs[config].depth.map(f64::from));
        let samples = self.samples.get(&searched(from, users))?;
        let sum = |count: fn(&Sample) -> f64| samples.iter().map(count).sum::<f64>();
        let kept = Some(sum(|it| it.accepted) / sum(|it| it.rounds)).filter(|it| it.is_finite())?;
        let other_tokens = acceptance::tokens_per_round(acceptance::alpha(kept, depth?), other_depth);
        // In plain decoding steps.
        let cost = (1.0 + kept) / self.over(from, BASELINE, users)?.value;
        let other_cost = cost + (cost - 1.0).max(0.0) * (other_depth? / depth? - 1.0);
        Some(other_tokens / (1.0 + kept) * cost / other_cost)
    }

    /// The depths of the drafter that would be recommended now, and of the next if it is close.
    pub fn contenders(&self) -> Vec<Vec<usize>> {
        let mut drafters = Vec::from_iter(self.in_play().map(|config| self.siblings(config)));
        drafters.dedup();
        let rated = |depths: Vec<usize>| {
            // Where nothing pays, speculation is switched off and nothing is lost.
            let gain =
                |config: Option<usize>, users| Some(self.over(config?, BASELINE, users)?.value.max(1.0));
            let loss = |&users: &u32| {
                Some(
                    1.0 - gain(self.best_of(depths.iter().copied(), users), users)?
                        / gain(self.leader(users), users)?,
                )
            };
            Some((
                Loss::of(Option::<Vec<_>>::from_iter(self.grid.users.iter().map(loss))?.into_iter()),
                depths,
            ))
        };
        let (mut losses, mut drafters): (Vec<_>, Vec<_>) = drafters.into_iter().filter_map(rated).unzip();
        let Some(first) = Loss::least(&losses) else { return Vec::new() };
        let (least, mut contenders) = (losses.remove(first), vec![drafters.remove(first)]);
        let next = (0..losses.len()).min_by(|&a, &b| losses[a].mean.total_cmp(&losses[b].mean));
        contenders.extend(
            next.filter(|&next| losses[next].mean < least.mean + INDIFFERENCE)
                .map(|next| drafters.remove(next)),
        );
        contenders
    }

    /// The cells to measure again: each contender's best depth at each load, and its next best if that may lead.
    pub fn finalists(&self) -> Vec<Cell> {
        let (loads, mut cells) = (&self.grid.users, Vec::new());
        for depths in self.contenders() {
            let best = |users: u32| self.best_of(depths.iter().copied(), users);
            let mut chosen = BTreeSet::from_iter(loads.iter().filter_map(|&users| best(users)));
            // Over several loads the best depths are each other's rivals already.
            let lacks_rival = chosen.len() == 1;
            for &users in loads.iter().filter(|_| lacks_rival) {
                let next = self.best_of(depths.iter().copied().filter(|&it| Some(it) != best(users)), users);
                chosen.extend(next.filter(|&next| {
                    self.leader(users)
                        .and_then(|leader| self.over(next, leader, users))
                        .is_some_and(Ratio::may_lead)
                }));
            }
            let is_near = |cell: &Cell| {
                let of_best = best(cell.users).and_then(|best| self.over(cell.config, best, cell.users));
                of_best.is_some_and(|it| it.value >= NEAR || it.may_lead())
            };
            let all = chosen
                .into_iter()
                .flat_map(|config| loads.iter().map(move |&users| Cell { pass: Pass::Final, config, users }));
            cells.extend(all.filter(is_near));
        }
        cells
    }

    /// The server's time for one request of a config at a load. For one that has not run there, that of the baseline.
    pub fn request_s(&self, config: usize, users: u32) -> f64 {
        let samples =
            self.samples.get(&searched(config, users)).or(self.samples.get(&searched(BASELINE, users)));
        samples.map_or(0.0, |samples| stats::mean(samples.iter().map(|it| it.whole_s)) / f64::from(users))
    }
}
