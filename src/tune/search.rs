//! Climbs to each drafter's best depth on a few prompts, and then measures the finalists again on more.

use std::collections::BTreeMap;

use super::bench::{BASELINE, Bench, Cell, Grid, Halt, Pass, Progress};
use super::standings::{Standings, searched};
use crate::dataset::FEWEST_UNITS;
use crate::stats;

/// Two starts of one server differ by less than this 19 times in 20, where each varies by 1%.
const LEAST_RUN_NOISE: f64 = 0.03;
/// With more noise than this, no depth can be distinguished from its neighbour.
const TOO_NOISY: f64 = 0.15;
/// The search stops when the rest of the budget is needed for the final pass, which may claim this share of it.
const FINAL_SHARE: f64 = 0.5;
/// Once so many depths of a drafter have failed, as for lack of memory, no deeper one is started.
const MOST_FAILURES: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Decided,
    WholeGrid,
    /// `is_confirmed` if the finalists were measured again all the same.
    Budget {
        is_confirmed: bool,
    },
    TooNoisy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    Reported,
    Dropped,
    Skipped,
    /// The budget ended first.
    NotReached,
    /// Shallower depths of its drafter failed.
    BeyondFailures,
    LostRequests,
    Failed,
}

pub(crate) struct Found {
    pub ending: Ending,
    /// The recordings that the report is made from.
    pub reported: Vec<Cell>,
    /// For each config.
    pub fates: Vec<Fate>,
    /// Each config's speed over the baseline's in the search, by config and load.
    pub speedups: BTreeMap<(usize, u32), f64>,
    /// How far apart two starts of one config may be.
    pub run_noise: f64,
}

/// How many requests a cell takes.
#[derive(Clone, Copy)]
pub(crate) struct Size {
    share_of_questions: f64,
    fewest_questions: usize,
    /// Each user sends at least so many, so that the load is mostly steady.
    turns: usize,
}

impl Size {
    const FIRST_LOOK: Self = Self { share_of_questions: 0.0, fewest_questions: FEWEST_UNITS, turns: 2 };
    pub const SEARCH: Self = Self { share_of_questions: 0.2, fewest_questions: 10, turns: 2 };
    const FINAL: Self = Self { share_of_questions: 0.6, fewest_questions: 30, turns: 3 };
    pub const WHOLE: Self = Self { share_of_questions: 1.0, fewest_questions: 0, turns: 5 };

    pub fn requests(self, grid: &Grid, users: u32) -> usize {
        let questions = self.fewest_questions.max((self.share_of_questions * grid.questions as f64) as usize);
        let of_questions = questions.next_multiple_of(grid.block).min(grid.questions) * grid.forms;
        let of_users = if users > 1 { (self.turns * users as usize).next_multiple_of(grid.forms) } else { 0 };
        of_questions.max(of_users)
    }
}

struct Search<'a, B> {
    grid: &'a Grid,
    bench: &'a mut B,
    standings: Standings<'a>,
    reserve_s: f64,
    is_cut_short: bool,
}

/// `Err` is never [`Halt::ConfigFailed`] but for the baseline, and is [`Halt::OutOfTime`] only with nothing to report.
pub(crate) fn run(grid: &Grid, bench: &mut impl Bench, is_full: bool) -> Result<Found, Halt> {
    let reserve_s = FINAL_SHARE * bench.seconds_left();
    let mut search = Search { grid, bench, standings: Standings::new(grid), reserve_s, is_cut_short: false };
    let outcome = if is_full { search.whole_grid() } else { search.climb().and_then(|()| search.confirm()) };
    match outcome {
        Ok(reported) => Ok(search.found(reported, is_full, true)),
        Err(Halt::OutOfTime) if grid.users.iter().any(|&users| search.standings.leader(users).is_some()) => {
            search.is_cut_short = true;
            Ok(search.found(search.cells(Pass::Search), is_full, false))
        }
        Err(Halt::SetAside) => run(grid, bench, is_full),
        Err(halt) => Err(halt),
    }
}

impl<B: Bench> Search<'_, B> {
    /// False if the config failed.
    fn measure(&mut self, cell: Cell, requests: usize) -> Result<bool, Halt> {
        match self.bench.measure(cell, requests) {
            Ok(samples) => self.standings.add(cell, requests, samples),
            Err(Halt::ConfigFailed) if cell.config != BASELINE => self.standings.failed.push(cell.config),
            Err(halt) => return Err(halt),
        }
        Ok(!self.standings.failed.contains(&cell.config))
    }

    fn show(&mut self, cell: Cell) {
        let speedup = self.standings.over(cell.config, BASELINE, cell.users);
        if let Some((speedup, leader)) = speedup.zip(self.standings.leader(cell.users)) {
            let requests = self.standings.samples[&cell].len();
            self.bench.show(Progress { cell, requests, speedup: speedup.value, leader });
        }
    }

    /// Those of a pass, without the configs that failed.
    fn cells(&self, pass: Pass) -> Vec<Cell> {
        let cells = self.standings.samples.keys().copied();
        cells.filter(|cell| cell.pass == pass && !self.standings.failed.contains(&cell.config)).collect()
    }

    fn whole_grid(&mut self) -> Result<Vec<Cell>, Halt> {
        // The baseline runs first and last, which shows the machine's drift.
        let starts = (0..self.grid.configs.len())
            .map(|config| (Pass::Search, config))
            .chain([(Pass::Final, BASELINE)]);
        for (pass, config) in starts {
            for &users in &self.grid.users {
                let cell = Cell { pass, config, users };
                if !self.measure(cell, Size::WHOLE.requests(self.grid, users))? {
                    break;
                }
                if config != BASELINE {
                    self.show(cell);
                }
            }
        }
        Ok([self.cells(Pass::Search), self.cells(Pass::Final)].concat())
    }

    fn climb(&mut self) -> Result<(), Halt> {
        for &users in &self.grid.users {
            self.measure(searched(BASELINE, users), Size::SEARCH.requests(self.grid, users))?;
        }
        while let Some(config) = self.most_promising() {
            let loads = Vec::from_iter(self.open_loads(config).into_keys());
            let cells = loads.iter().map(|&users| searched(config, users));
            let needed_s = self.cost_s(cells, |users| Size::SEARCH.requests(self.grid, users));
            let finals = self.finals();
            let reserve_s = self
                .cost_s(finals.iter().copied(), |users| Size::FINAL.requests(self.grid, users))
                .min(self.reserve_s);
            // With the final pass done, a resumed run must get further than the one before.
            if reserve_s > 0.0 && needed_s > 0.0 && needed_s + reserve_s > self.bench.seconds_left() {
                self.is_cut_short = true;
                break;
            }
            for users in loads {
                if !self.race(searched(config, users))? {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Gives a config more requests for as long as it may be the best. False if it failed.
    fn race(&mut self, cell: Cell) -> Result<bool, Halt> {
        let leader = self.standings.leader(cell.users);
        let most = Size::SEARCH.requests(self.grid, cell.users);
        // A pause for a look would let the load run down.
        let mut requests = if cell.users == 1 { Size::FIRST_LOOK.requests(self.grid, 1) } else { most };
        while self.measure(cell, requests)? {
            let is_behind = leader
                .and_then(|leader| self.standings.over(cell.config, leader, cell.users))
                .is_some_and(|it| !it.may_lead());
            if is_behind || requests == most {
                self.show(cell);
                return Ok(true);
            }
            requests = (2 * requests).min(most);
        }
        Ok(false)
    }

    fn is_beyond_failures(&self, config: usize) -> bool {
        let configs = &self.grid.configs;
        let is_shallower =
            |&&other: &&usize| other < config && configs[other].drafter == configs[config].drafter;
        self.standings.failed.iter().filter(is_shallower).count() >= MOST_FAILURES
    }

    /// The loads at which a config that has not been started may still be the best, each with its promise there.
    fn open_loads(&self, config: usize) -> BTreeMap<u32, f64> {
        let standings = &self.standings;
        if standings.started.contains(&config) || self.is_beyond_failures(config) {
            return BTreeMap::new();
        }
        let contenders = standings.contenders();
        self.grid
            .users
            .iter()
            .filter_map(|&users| Some((users, standings.promise(config, users, &contenders)?)))
            .collect()
    }

    /// Each drafter's middle depth comes first, and then the depth that is predicted to do best.
    fn most_promising(&self) -> Option<usize> {
        let rank = |config: usize| {
            let siblings = self.standings.siblings(config);
            let is_middle = siblings[(siblings.len() - 1) / 2] == config;
            Some(((self.open_loads(config).into_values().reduce(f64::max)?, is_middle), config))
        };
        let ranked = self.standings.in_play().filter_map(rank);
        ranked.reduce(|best, it| if it.0 > best.0 { it } else { best }).map(|(_, config)| config)
    }

    /// The final pass, in its order: the finalists in the reverse of the search's, and the baseline last.
    fn finals(&self) -> Vec<Cell> {
        let mut cells = self.standings.finalists();
        let place = |cell: &Cell| self.standings.started.iter().position(|&config| config == cell.config);
        cells.sort_by_key(|cell| (std::cmp::Reverse(place(cell)), cell.users));
        let has_finalists = !cells.is_empty();
        cells.extend(self.grid.users.iter().filter(|_| has_finalists).map(|&users| Cell {
            pass: Pass::Final,
            config: BASELINE,
            users,
        }));
        cells
    }

    /// The time that is still to be spent on some cells, the starts of their servers included.
    fn cost_s(&self, cells: impl Iterator<Item = Cell>, requests: impl Fn(u32) -> usize) -> f64 {
        let missing = |cell: Cell| self.bench.missing(cell, requests(cell.users));
        let cells = Vec::from_iter(cells.filter(|&cell| missing(cell) > 0));
        let sending = cells
            .iter()
            .map(|&cell| missing(cell) as f64 * self.standings.request_s(cell.config, cell.users));
        sending.sum::<f64>()
            + cells.chunk_by(|a, b| a.config == b.config).count() as f64 * self.bench.start_s()
    }

    fn confirm(&mut self) -> Result<Vec<Cell>, Halt> {
        let (grid, finals) = (self.grid, self.finals());
        let sized = |tenths: usize| {
            move |users: u32| {
                let requests = (Size::FINAL.requests(grid, users) * tenths / 10)
                    .next_multiple_of(grid.block * grid.forms);
                requests.clamp(Size::FIRST_LOOK.requests(grid, users), Size::FINAL.requests(grid, users))
            }
        };
        // A tenth of the time is kept in hand, since the baseline comes last and must finish.
        let fits = |&tenths: &usize| {
            self.cost_s(finals.iter().copied(), sized(tenths)) <= 0.9 * self.bench.seconds_left()
        };
        let tenths = (1..=10).rev().find(fits).unwrap_or(0);
        self.is_cut_short |= tenths < 10;
        // A finalist that fails gives its place to the next.
        while let Some(cell) =
            self.finals().into_iter().find(|cell| !self.standings.samples.contains_key(cell))
        {
            self.measure(cell, sized(tenths)(cell.users))?;
        }
        Ok(self.cells(Pass::Final))
    }

    /// From the configs that were started twice. A drift that moves all of them alike leaves the speed-ups as they were.
    fn run_noise(&self) -> f64 {
        let change =
            |cell: Cell| Some(self.standings.ratio(cell, searched(cell.config, cell.users))?.value.ln());
        let (baselines, drafting): (Vec<_>, Vec<_>) =
            self.cells(Pass::Final).into_iter().partition(|cell| cell.config == BASELINE);
        let of_speedup =
            |&cell: &Cell| Some((change(cell)? - change(Cell { config: BASELINE, ..cell })?) / 2f64.sqrt());
        let changes = match drafting.is_empty() {
            true => Vec::from_iter(baselines.into_iter().filter_map(change)),
            false => drafting.iter().filter_map(of_speedup).collect(),
        };
        let measured =
            (!changes.is_empty()).then(|| 2.0 * stats::mean(changes.iter().map(|it| it * it)).sqrt());
        measured.map_or(crate::model::RUN_NOISE, |noise| noise.clamp(LEAST_RUN_NOISE, 0.99))
    }

    fn found(&self, reported: Vec<Cell>, is_full: bool, is_confirmed: bool) -> Found {
        let fate = |config: usize| match () {
            _ if self.standings.lost_requests.contains(&config) => Fate::LostRequests,
            _ if self.standings.failed.contains(&config) => Fate::Failed,
            _ if reported.iter().any(|cell| cell.config == config) => Fate::Reported,
            _ if self.standings.started.contains(&config) => Fate::Dropped,
            _ if !is_full && self.is_beyond_failures(config) => Fate::BeyondFailures,
            _ if is_full || !self.open_loads(config).is_empty() => Fate::NotReached,
            _ => Fate::Skipped,
        };
        let speedup = |cell: Cell| {
            Some(((cell.config, cell.users), self.standings.over(cell.config, BASELINE, cell.users)?.value))
        };
        let run_noise = self.run_noise();
        let ending = match () {
            _ if run_noise > TOO_NOISY => Ending::TooNoisy,
            _ if self.is_cut_short => Ending::Budget { is_confirmed },
            _ if is_full => Ending::WholeGrid,
            _ => Ending::Decided,
        };
        Found {
            ending,
            fates: (0..self.grid.configs.len()).map(fate).collect(),
            speedups: self.cells(Pass::Search).into_iter().filter_map(speedup).collect(),
            reported,
            run_noise,
        }
    }
}
