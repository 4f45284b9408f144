//! Writes `fixtures/campaign` from the truth in its README. `DRAFTFIT_UPDATE=1` rewrites it.

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs};

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::fixture;

/// Each date with its first prompt: the last drops `code` and takes up `chat`.
const DATES: [(&str, usize); 3] = [("2026-10-05", 0), ("2026-10-12", 0), ("2026-10-19", 10)];
const WORKLOADS: [(&str, f64); 3] = [("code", 0.9), ("math", 0.0), ("chat", -0.9)];
const LENGTHS: [u32; 10] = [128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768, 65536];
const BUDGETS: [u32; 2] = [128, 512];
const BATCH: usize = 4;

struct Config {
    name: &'static str,
    depth: usize,
    logit: f64,
    per_doubling: f64,
    round_ms: f64,
}

const fn mtp(name: &'static str, depth: usize, round_ms: f64) -> Config {
    Config { name, depth, logit: 0.85, per_doubling: -0.06, round_ms }
}

const BASELINE: Config = mtp("baseline", 0, 20.0);
const DRAFTING: [Config; 4] = [
    mtp("mtp-k2", 2, 25.0),
    mtp("mtp-k4", 4, 28.0),
    mtp("mtp-k6", 6, 35.0),
    Config { name: "eagle-k4", depth: 4, logit: 0.9, per_doubling: -0.24, round_ms: 27.0 },
];

struct Prompt {
    hash: String,
    workload: &'static str,
    tokens: u32,
    logit: f64,
    reasoning: u32,
    answer: u32,
}

/// One request as it was decoded.
struct Stream<'a> {
    prompt: &'a Prompt,
    budget: u32,
    reasoning: u32,
    answer: u32,
    per_position: Vec<u32>,
    /// When each event arrived, and the tokens so far. The first is from prefill.
    events: Vec<(u32, u32)>,
}

struct Simulator(ChaCha8Rng);

impl Simulator {
    fn uniform(&mut self) -> f64 {
        f64::from(self.0.next_u32()) / 2f64.powi(32)
    }

    fn normal(&mut self) -> f64 {
        (0..12).map(|_| self.uniform()).sum::<f64>() - 6.0
    }

    fn prompt(&mut self, index: usize) -> Prompt {
        let (workload, logit) = WORKLOADS[index / 10];
        Prompt {
            hash: digest(&[&format!("simulated prompt {index}")]),
            workload,
            // Strides through the lengths, so that any six neighbours span the range.
            tokens: (f64::from(LENGTHS[index * 3 % 10]) * (0.85 + 0.15 * self.uniform())) as u32,
            logit: logit + 0.2 * self.normal(),
            reasoning: 140 + (120.0 * self.uniform()) as u32,
            answer: 100 + (100.0 * self.uniform()) as u32,
        }
    }

    fn decode<'a>(&mut self, config: &Config, prompt: &'a Prompt, budget: u32, batch: usize) -> Stream<'a> {
        let length = f64::from(prompt.tokens);
        let level = config.logit + prompt.logit + config.per_doubling * (length / 2048.0).log2();
        let load = 1.0 + (batch - 1) as f64 * (0.04 + 0.025 * config.depth as f64);
        let round_ms = config.round_ms * load * (1.0 + length / 400_000.0) * (1.0 + 0.01 * self.normal());
        let output = budget.min(prompt.reasoning + prompt.answer);
        let (mut clock, mut tokens) = (40.0 + length / 20.0, 1);
        let (mut events, mut per_position) = (vec![(clock as u32, 1)], vec![0; config.depth]);
        while tokens < output {
            let logit = level + if tokens < prompt.reasoning { 0.0 } else { 0.5 };
            for (position, count) in per_position.iter_mut().enumerate() {
                let alpha = 1.0 / (1.0 + (0.08 * position as f64 - logit).exp());
                if tokens + 1 == output || self.uniform() >= alpha {
                    break;
                }
                *count += 1;
                tokens += 1;
            }
            tokens += 1;
            clock += round_ms * (1.0 + 0.03 * self.normal());
            events.push((clock as u32, tokens));
        }
        let reasoning = output.min(prompt.reasoning);
        Stream { prompt, budget, reasoning, answer: output - reasoning, per_position, events }
    }
}

fn digest(texts: &[&str]) -> String {
    Sha256::digest(texts.join("\n")).iter().take(16).map(|byte| format!("{byte:02x}")).collect()
}

fn per_second(count: u32, ms: u32) -> f64 {
    (1e5 * f64::from(count) / f64::from(ms)).round() / 100.0
}

impl Stream<'_> {
    fn rounds(&self) -> u32 {
        self.events.len() as u32 - 1
    }

    fn decode_ms(&self) -> u32 {
        self.events[self.events.len() - 1].0 - self.events[0].0
    }

    fn speed(&self) -> f64 {
        per_second(self.reasoning + self.answer - 1, self.decode_ms())
    }

    fn request_row(&self, id: &str, index: usize) -> Value {
        json!({
            "type": "request", "run_id": id, "request_index": index, "prompt_sha256": self.prompt.hash,
            "prompt_tokens": self.prompt.tokens, "reasoning_tokens": self.reasoning, "answer_tokens": self.answer,
            "settings": {"max_tokens": self.budget}, "decode_tps": self.speed(),
        })
    }

    fn add_timing(&self, row: &mut Value, with_arrivals: bool) {
        row["step_events"] = json!(self.events.len());
        row["step_gap_ms"] = json!({"mean": f64::from(100 * self.decode_ms() / self.rounds()) / 100.0});
        let arrival = |token| self.events.iter().find(|event| event.1 >= token).map(|event| event.0);
        let (Some(turn), Some(answer)) = (arrival(self.reasoning), arrival(self.reasoning + 1)) else {
            return;
        };
        let (first, last) = (self.events[0].0, self.events[0].0 + self.decode_ms());
        row["reasoning_decode_tps"] = json!(per_second(self.reasoning - 1, turn - first));
        row["answer_decode_tps"] = json!(per_second(self.answer, last - turn));
        if with_arrivals {
            let seconds = |ms: u32| f64::from(ms) / 1000.0;
            row["first_by_kind_s"] = json!({"reasoning": seconds(first), "answer": seconds(answer)});
            row["last_by_kind_s"] = json!({"reasoning": seconds(turn), "answer": seconds(last)});
            row["step_times_ms"] = self.events.iter().map(|event| event.0).collect();
        }
    }
}

fn spec(streams: &[Stream]) -> Value {
    let depth = streams[0].per_position.len();
    let at = |position: usize| streams.iter().map(|it| it.per_position[position]).sum::<u32>();
    let rounds: u32 = streams.iter().map(Stream::rounds).sum();
    let positions: BTreeMap<_, _> = (0..depth).map(|position| (position.to_string(), at(position))).collect();
    json!({
        "rounds": rounds, "proposed_tokens": rounds * depth as u32,
        "accepted_tokens": positions.values().sum::<u32>(), "accepted_per_position": positions,
    })
}

/// The prompts of a run, their budget and the cache state.
type Run<'a> = (Vec<&'a Prompt>, u32, &'static str);

/// What every config runs on one date.
fn schedule(prompts: &[Prompt], first: usize) -> Vec<Run<'_>> {
    let [short, long] = BUDGETS;
    let mut today: Vec<_> = prompts[first..first + 20].iter().collect();
    let mut runs: Vec<Run> = today.iter().map(|&prompt| (vec![prompt], long, "cold")).collect();
    for prompt in &prompts[10..16] {
        runs.extend([(vec![prompt], short, "cold"), (vec![prompt], long, "warm")]);
    }
    today.sort_by_key(|prompt| prompt.tokens);
    runs.extend(today.chunks(BATCH).map(|batch| (batch.to_vec(), long, "cold")));
    runs
}

fn workload(prompts: &[&Prompt]) -> &'static str {
    if let [only] = prompts { only.workload } else { "mixed" }
}

fn bench2(simulator: &mut Simulator, prompts: &[Prompt], day: usize) -> String {
    let ((date, first), mut text) = (DATES[day], String::new());
    for (index, config) in DRAFTING.iter().enumerate() {
        for (number, (members, budget, cache)) in schedule(prompts, first).into_iter().enumerate() {
            let id = format!("r{day}{index}{number:02}");
            let streams: Vec<_> =
                members.iter().map(|it| simulator.decode(config, it, budget, members.len())).collect();
            let run = json!({
                "type": "run", "run_id": id, "config_label": config.name, "workload": workload(&members),
                "cache_state": cache, "ts": format!("{date}T09:00:00Z"), "spec": spec(&streams), "simulated": true,
            });
            text += &format!("{run}\n");
            for (index, stream) in streams.iter().enumerate() {
                let mut row = stream.request_row(&id, index);
                if streams.len() == 1 {
                    // Arrival times are bulky, so only a prompt's first run has them.
                    let is_new = day == 0 || stream.prompt.workload == "chat";
                    stream.add_timing(&mut row, is_new && cache == "cold");
                }
                text += &format!("{row}\n");
            }
        }
    }
    text
}

/// bench2 has no place for a run without drafts, so the baseline is a table.
fn baseline(simulator: &mut Simulator, prompts: &[Prompt]) -> String {
    let mut text =
        "config,date,prompt,workload,cache_state,covers,batch,prompt_tokens,max_tokens,output_tokens,\
                    drafted,accepted,decode_s,simulated\n"
            .to_owned();
    for (date, first) in DATES {
        for (members, budget, cache) in schedule(prompts, first) {
            let batch = members.len();
            let streams: Vec<_> =
                members.iter().map(|it| simulator.decode(&BASELINE, it, budget, batch)).collect();
            let mut hashes: Vec<_> = members.iter().map(|prompt| prompt.hash.as_str()).collect();
            hashes.sort_unstable();
            let (id, covers) =
                if batch == 1 { (hashes[0].to_owned(), "request") } else { (digest(&hashes), "batch") };
            let sum = |of: fn(&Stream) -> u32| f64::from(streams.iter().map(of).sum::<u32>());
            text += &format!(
                "{},{date},{id},{},{cache},{covers},{batch},{},{budget},{},0,0,{},true\n",
                BASELINE.name,
                workload(&members),
                (sum(|it| it.prompt.tokens) / batch as f64).round(),
                sum(|it| it.reasoning + it.answer),
                sum(|it| it.decode_ms()) / 1000.0
            );
        }
    }
    text
}

/// A window's cell: eight prompts, one at a time, with `spec` or with the counters around each.
fn cell(simulator: &mut Simulator, prompts: &[Prompt], round_ms: f64, as_counters: bool) -> String {
    let mut counters = [0; 3];
    let named = |[rounds, drafted, accepted]: [u64; 3]| {
        json!({
            "vllm:spec_decode_num_drafts_total": rounds, "vllm:spec_decode_num_draft_tokens_total": drafted,
            "vllm:spec_decode_num_accepted_tokens_total": accepted,
        })
    };
    let repetition = |prompt| {
        let stream = simulator.decode(&mtp("", 4, round_ms), prompt, BUDGETS[1], 1);
        let mut entry = json!({
            "server_decode_ms": stream.decode_ms(), "spec_request_rounds": stream.rounds(),
            "streams": [{
                "prompt_sha256": stream.prompt.hash, "prompt_tokens": stream.prompt.tokens,
                "reasoning_tokens": stream.reasoning, "answer_and_control_tokens": stream.answer,
                "sampling": {"max_tokens": stream.budget}, "decode_tps": stream.speed(),
            }],
        });
        let spec = spec(&[stream]);
        if as_counters {
            entry["metrics_before"] = named(counters);
            for (counter, key) in counters.iter_mut().zip(["rounds", "proposed_tokens", "accepted_tokens"]) {
                *counter += spec[key].as_u64().unwrap();
            }
            entry["metrics_after"] = named(counters);
        } else {
            entry["spec"] = spec;
        }
        entry.to_string()
    };
    let repetitions: Vec<_> = prompts[10..18].iter().map(repetition).collect();
    format!("{{\"simulated\":true,\"repetitions\":[\n{}\n]}}\n", repetitions.join(",\n"))
}

fn files() -> BTreeMap<String, String> {
    let simulator = &mut Simulator(ChaCha8Rng::seed_from_u64(1));
    let prompts: Vec<_> = (0..30).map(|index| simulator.prompt(index)).collect();
    let mut files = BTreeMap::from([("baseline.csv".to_owned(), baseline(simulator, &prompts))]);
    for (day, (date, _)) in DATES.iter().enumerate() {
        files.insert(format!("bench2/{date}.jsonl"), bench2(simulator, &prompts, day));
    }
    let (starts, cells) = ("windows/starts-20261008T140500Z", "windows/cells-20261015T093000Z/cells");
    let roles = json!({"a1": {"role": "control"}, "a2": {"role": "control"}, "b": {"role": "profiled"}});
    files.insert(
        format!("{starts}/summary.json"),
        format!("{}\n", json!({"simulated": true, "starts": roles})),
    );
    for (folder, name, round_ms) in [
        (starts, "a1-c1", 28.0),
        (starts, "a2-c1", 28.0),
        (starts, "b-c1", 31.0),
        (cells, "ctl-c1", 28.0),
        (cells, "c1", 31.0),
    ] {
        files.insert(format!("{folder}/{name}.json"), cell(simulator, &prompts, round_ms, folder == cells));
    }
    files
}

#[test]
fn the_campaign_fixture_is_current_and_small() {
    let (folder, files) = (fixture("campaign"), files());
    for (name, content) in &files {
        let path = Path::new(&folder).join(name);
        if env::var_os("DRAFTFIT_UPDATE").is_some() {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, content).unwrap();
        }
        let is_current = fs::read_to_string(&path).is_ok_and(|committed| committed == *content);
        assert!(is_current, "fixtures/campaign/{name} is stale; rerun with DRAFTFIT_UPDATE=1");
    }
    let bytes: usize = files.values().map(String::len).sum();
    assert!(bytes < 595_000, "{bytes} bytes");
}
