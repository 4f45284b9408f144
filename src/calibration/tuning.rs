//! Replays `tune`'s search on measured sweeps: what it costs, what it picks, and whether its interval holds.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::{Rate, print_table, run, trials};
use crate::model::recommend::{Recommendation, Step};
use crate::model::{self, Analysis, Question};
use crate::stats::{self, Random};
use crate::tune::bench::{BASELINE, Bench, Cell, Config, Grid, Halt, Pass, Progress, Sample};
use crate::tune::search::{self, Size};
use crate::{Input, LoadOptions};

const SHARED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared");
/// The standard deviation of a server's speed from one start to the next.
const START_NOISE: f64 = 0.01;
/// That of tokens per round between neighbouring depths on one prompt is 0.06, and so this for each depth.
const PROMPT_NOISE: f64 = 0.042;

/// What one request yields.
#[derive(Clone, Copy)]
struct Reply {
    workload: u32,
    tokens: f64,
    seconds: f64,
    accepted: f64,
}

struct Replay<'r> {
    grid: &'r Grid,
    /// By config, users and place.
    reply: &'r dyn Fn(usize, u32, usize) -> Reply,
    random: Random,
    starts: BTreeMap<(Pass, usize), f64>,
    sent: BTreeMap<Cell, Vec<Sample>>,
}

impl Bench for Replay<'_> {
    fn measure(&mut self, cell: Cell, requests: usize) -> Result<Vec<Sample>, Halt> {
        let slowness = *self
            .starts
            .entry((cell.pass, cell.config))
            .or_insert_with(|| (START_NOISE * self.random.normal()).exp());
        let sample = |place: usize| {
            let Reply { workload, tokens, seconds, accepted } = (self.reply)(cell.config, cell.users, place);
            let rounds = if cell.config == BASELINE { 0.0 } else { tokens - accepted };
            let (question, seconds) = ((place % self.grid.questions) as u32, seconds * slowness);
            Sample { place, question, workload, tokens, seconds, whole_s: seconds, accepted, rounds }
        };
        self.sent.insert(cell, (0..requests).map(sample).collect());
        Ok(self.sent[&cell].clone())
    }

    fn missing(&self, _: Cell, requests: usize) -> usize {
        requests
    }

    fn seconds_left(&self) -> f64 {
        f64::INFINITY
    }

    fn start_s(&self) -> f64 {
        0.0
    }

    fn show(&mut self, _: Progress) {}
}

struct Tuned {
    analysis: Analysis,
    share_of_requests: f64,
    starts: usize,
}

/// Searches, and makes the report of what `tune` would have recorded.
fn tuned(grid: &Grid, reply: &dyn Fn(usize, u32, usize) -> Reply, random: Random) -> Tuned {
    let mut replay = Replay { grid, reply, random, starts: BTreeMap::new(), sent: BTreeMap::new() };
    let found = search::run(grid, &mut replay, false).ok().unwrap();
    let mut rows: Vec<Value> = Vec::new();
    for cell in &found.reported {
        let (config, samples) = (&grid.configs[cell.config], &replay.sent[cell]);
        let duration = samples.iter().map(|it| it.seconds).sum::<f64>() / f64::from(cell.users);
        rows.extend(samples.iter().map(|it| {
            let depth = f64::from(config.depth.unwrap_or(0));
            json!({
                "config": config.name, "drafter": config.drafter, "depth": depth, "batch": cell.users,
                "prompt": it.question, "workload": format!("kind-{}", it.workload), "output_tokens": it.tokens + 1.0,
                "rounds": (depth > 0.0).then_some(it.rounds), "drafted": depth * it.rounds, "accepted": it.accepted,
                "decode_s": it.seconds, "duration_s": (cell.users > 1).then_some(duration),
            })
        }));
    }
    let dataset = crate::load([Input::from_rows("replay", rows).unwrap()], &LoadOptions::default()).unwrap();
    let mut question = Question { run_noise: found.run_noise, ..Question::default() };
    question.resampling.resamples = 199;
    let whole =
        grid.configs.len() * grid.users.iter().map(|&users| Size::WHOLE.requests(grid, users)).sum::<usize>();
    Tuned {
        analysis: model::analyse(&dataset, question),
        share_of_requests: replay.sent.values().map(Vec::len).sum::<usize>() as f64 / whole as f64,
        starts: replay.starts.len(),
    }
}

fn config(drafter: &str, depth: u32) -> Config {
    match depth {
        0 => Config { name: "baseline".into(), drafter: None, depth: None },
        _ => {
            Config { name: format!("{drafter}-k{depth}"), drafter: Some(drafter.into()), depth: Some(depth) }
        }
    }
}

/// Each depth's replies, prompt by prompt.
type Sweep = BTreeMap<u32, Vec<Reply>>;

/// Those with a baseline and at least four depths.
fn v100_sweeps() -> BTreeMap<String, Sweep> {
    let mut table =
        csv::Reader::from_path(format!("{SHARED}/corpus/llama-cpp/v100-depth-sweep/all_records.csv"))
            .unwrap();
    let (mut sweeps, mut workloads) = (BTreeMap::<String, Sweep>::new(), Vec::new());
    for row in table.deserialize::<BTreeMap<String, String>>() {
        let row = row.unwrap();
        let number = |name: &str| row[name].parse::<f64>().unwrap();
        workloads.extend((!workloads.contains(&row["category"])).then(|| row["category"].clone()));
        let workload = workloads.iter().position(|it| *it == row["category"]).unwrap() as u32;
        let reply = Reply {
            workload,
            tokens: number("predicted_n") - 1.0,
            seconds: number("predicted_ms") / 1e3,
            accepted: number("draft_n_accepted"),
        };
        sweeps
            .entry(format!("{}, {}", row["phase"], row["model"]))
            .or_default()
            .entry(number("n_max") as u32)
            .or_default()
            .push(reply);
    }
    sweeps.retain(|_, sweep| {
        sweep.contains_key(&0) && sweep.len() > 4 && sweep.values().all(|replies| replies.len() == 40)
    });
    sweeps
}

#[test]
#[ignore = "reads ../shared/corpus, and needs an optimised build"]
fn on_the_v100_it_finds_the_best_depth_with_half_the_requests() {
    let (mut rows, mut all) = (Vec::new(), Vec::new());
    let row = |name: &str, configs: String, outcomes: &[(f64, f64, bool, bool)]| {
        let rates = [Rate::of(outcomes.iter().map(|it| it.2)), Rate::of(outcomes.iter().map(|it| it.3))];
        let (requests, starts) =
            (stats::mean(outcomes.iter().map(|it| it.0)), stats::mean(outcomes.iter().map(|it| it.1)));
        let cells = [
            name.into(),
            configs,
            format!("{:.0}%", 100.0 * requests),
            format!("{starts:.1}"),
            rates[0].percent(),
            rates[1].percent(),
        ];
        (cells.to_vec(), requests, rates)
    };
    for (name, sweep) in v100_sweeps() {
        let replies = Vec::from_iter(sweep.values());
        let speed = |replies: &[Reply]| {
            replies.iter().map(|it| it.tokens).sum::<f64>() / replies.iter().map(|it| it.seconds).sum::<f64>()
        };
        let truth = BTreeMap::from_iter(
            sweep.iter().map(|(&depth, own)| (depth as usize, speed(own) / speed(replies[0]))),
        );
        let block = BTreeSet::from_iter(replies[0].iter().map(|it| it.workload)).len();
        let grid = Grid {
            configs: sweep.keys().map(|&depth| config("mtp", depth)).collect(),
            users: vec![1],
            questions: 40,
            block,
            forms: 1,
        };
        let outcomes = run(trials(40), |seed| {
            // Each replay draws its prompts anew, with replacement and within workloads.
            let mut random = Random::new(seed);
            let of_workload = |place: usize| {
                Vec::from_iter((0..40).filter(|&it| replies[0][it].workload as usize == place % block))
            };
            let prompts = Vec::from_iter((0..40).map(of_workload).map(|own| own[random.below(own.len())]));
            let tuned = tuned(&grid, &|config, _, place| replies[config][prompts[place]], random);
            let step = &tuned.analysis.recommendations[0].steps[0];
            let quoted = tuned
                .analysis
                .configs
                .iter()
                .find(|it| it.levels.name == step.picks[0].drafting.name)
                .unwrap();
            let (low, high) = quoted.pace.gain().unwrap().ratio.interval().unwrap();
            let is_near =
                truth[&step.depth.unwrap()] >= 0.98 * truth.values().fold(0.0, |a: f64, &b| a.max(b));
            (
                tuned.share_of_requests,
                tuned.starts as f64,
                is_near,
                (low..=high).contains(&truth[&quoted.whole_depth().unwrap()]),
            )
        });
        rows.push(row(&name, grid.configs.len().to_string(), &outcomes).0);
        all.extend(outcomes);
    }
    let (cells, requests, [near, covered]) = row("all", String::new(), &all);
    rows.push(cells);
    print_table(
        "Tuning on the V100 table",
        &["Sweep", "Configs", "Requests", "Starts", "Within 2%", "Covered"],
        &rows,
    );
    assert!(requests <= 0.5 && near.meets(0.95..=1.0) && covered.meets(0.93..=1.0), "{rows:?}");
}

#[test]
#[ignore = "reads ../shared/sweeps, and needs an optimised build"]
fn on_the_load_sweep_it_loses_little_with_half_the_requests() {
    let dataset = crate::load([format!("{SHARED}/sweeps/load")], &LoadOptions::default()).unwrap();
    let whole = model::analyse(&dataset, Question::default());
    let (mut rows, mut all) = (Vec::new(), Vec::new());
    for recommendation in &whole.recommendations {
        let measured = whole.configs.iter().filter(|it| it.setup.condition == recommendation.condition);
        let key = |it: &model::ConfigResult| {
            if it.baseline {
                (String::new(), 0)
            } else {
                (it.drafter.clone(), it.whole_depth().unwrap() as u32)
            }
        };
        let keys = Vec::from_iter(BTreeSet::from_iter(measured.clone().map(key)));
        // Throughput, and tokens per round.
        let cells = BTreeMap::from_iter(measured.map(|it| {
            let place = (keys.binary_search(&key(it)).unwrap(), it.setup.concurrency().unwrap() as u32);
            (
                place,
                (it.pace.throughput.unwrap().value, it.levels.tokens_per_round.map_or(1.0, |it| it.value)),
            )
        }));
        let users = Vec::from_iter(BTreeSet::from_iter(cells.keys().map(|&(_, users)| users)));
        let grid = Grid {
            configs: keys.iter().map(|(drafter, depth)| config(drafter, *depth)).collect(),
            users,
            questions: 50,
            block: 5,
            forms: 1,
        };
        let throughput = |config: usize, users: u32| cells[&(config, users)].0;
        let loss = |key: (String, u32), users: u32| {
            let best = (0..keys.len()).map(|config| throughput(config, users)).fold(0.0, f64::max);
            1.0 - throughput(keys.binary_search(&key).unwrap(), users) / best
        };
        let schedule_loss = |schedule: &Recommendation| {
            let of_step = |step: &Step| {
                let depth = step.depth.unwrap() as u32;
                let drafter = schedule.drafter.clone().filter(|_| depth > 0).unwrap_or_default();
                Vec::from_iter(
                    step.picks.iter().map(|pick| loss((drafter.clone(), depth), pick.load.unwrap().0 as u32)),
                )
            };
            stats::mean(schedule.steps.iter().flat_map(of_step))
        };
        let leaders_loss = |analysis: &Analysis| {
            let gain = |it: &&model::ConfigResult| it.pace.gain().map_or(1.0, |gain| gain.ratio.value);
            let groups = analysis.configs.chunk_by(|a, b| a.group == b.group);
            let leaders = groups.filter_map(|group| group.iter().max_by(|a, b| gain(a).total_cmp(&gain(b))));
            stats::mean(leaders.map(|leader| loss(key(leader), leader.setup.concurrency().unwrap() as u32)))
        };
        let outcomes = run(trials(16).min(200), |seed| {
            let mut random = Random::new(seed);
            let luck = Vec::from_iter(
                (0..keys.len() * grid.questions).map(|_| (PROMPT_NOISE * random.normal()).exp()),
            );
            let reply = |config: usize, users: u32, place: usize| {
                let ((throughput, tokens_per_round), tokens) = (cells[&(config, users)], 1000.0);
                let luck = if config == BASELINE {
                    1.0
                } else {
                    luck[config * grid.questions + place % grid.questions]
                };
                let accepted = (tokens - tokens / tokens_per_round).round();
                Reply {
                    workload: place as u32 % 5,
                    tokens,
                    seconds: luck * tokens * f64::from(users) / throughput,
                    accepted,
                }
            };
            let tuned = tuned(&grid, &reply, random);
            let losses = [leaders_loss(&tuned.analysis), schedule_loss(&tuned.analysis.recommendations[0])];
            [tuned.share_of_requests, tuned.starts as f64, losses[0], losses[1]]
        });
        let [requests, starts, of_leaders, of_schedule] =
            [0, 1, 2, 3].map(|at| stats::mean(outcomes.iter().map(|it| it[at])));
        let shares = [requests, of_leaders, of_schedule, schedule_loss(recommendation)]
            .map(|it| format!("{:.1}%", 100.0 * it));
        rows.push(
            [
                &[recommendation.condition[0].value.clone(), format!("{starts:.1} of {}", keys.len())],
                &shares[..],
            ]
            .concat(),
        );
        all.push([requests, of_leaders]);
    }
    let header = [
        "Prompts",
        "Starts",
        "Requests",
        "Loss of the fastest finalist",
        "Loss of the schedule",
        "That after the whole grid",
    ];
    print_table("Tuning on the load sweep", &header, &rows);
    assert!(all.iter().all(|it| it[0] <= 0.5) && stats::mean(all.iter().map(|it| it[1])) <= 0.01, "{rows:?}");
}
