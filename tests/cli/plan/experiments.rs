//! Makes up experiments, and saves each in the layouts that people use.

use std::collections::BTreeMap;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde_json::{Value, json};

use crate::properties::tables::{Dice, Row, csv, json_lines};
use crate::support::*;

const PROMPTS: u32 = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    OneTable,
    OneJsonLines,
    FileForEachConfig,
    FileForEachRun,
    Folders,
    Documents,
    Replies,
}

pub const LAYOUTS: [Layout; 7] = [
    Layout::OneTable,
    Layout::OneJsonLines,
    Layout::FileForEachConfig,
    Layout::FileForEachRun,
    Layout::Folders,
    Layout::Documents,
    Layout::Replies,
];

#[derive(Clone, Debug)]
pub struct Experiment {
    pub seed: u64,
    pub layout: Layout,
    pub rows: Vec<Row>,
}

impl Experiment {
    /// A baseline and two or three arms, of which one may be only timed, on one or two GPUs, loads and repeats.
    pub fn new(seed: u64, layout: Layout) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut below = |limit: u32| random.next_u32() % limit;
        let arms = [("off", 0), ("eagle_k2", 2), ("eagle_k4", 4), ("ngram_k3", 3)];
        let arms = &arms[..3 + below(2) as usize];
        let only_timed = Some(arms[1].0).filter(|_| below(3) == 0 && layout != Layout::Replies);
        let gpus = &["a100", "h100"][..1 + below(2) as usize];
        let loads = &[1, 8][..1 + below(2) as usize];
        let repeats = 1 + below(2);
        let mut rows = Vec::new();
        for (gpu, load) in gpus.iter().flat_map(|gpu| loads.iter().map(move |load| (gpu, load))) {
            for (&(config, depth), index) in
                arms.iter().flat_map(|arm| (0..repeats * PROMPTS).map(move |it| (arm, it)))
            {
                let (prompt, rounds) = (index % PROMPTS, 60 + below(40));
                let accepted = rounds * depth * (30 + below(40)) / 100;
                let seconds = f64::from(rounds * (2000 + 100 * depth + 50 * load + below(300))) / 1e5;
                let mut row = Row::from([
                    ("config", config.into()),
                    ("gpu", gpu.to_string()),
                    ("batch", load.to_string()),
                    ("run", (1 + index / PROMPTS).to_string()),
                    ("prompt", format!("p{prompt}")),
                    ("prompt_tokens", (100 << prompt).to_string()),
                    ("output_tokens", (1 + rounds + accepted).to_string()),
                    ("decode_s", seconds.to_string()),
                ]);
                if depth > 0 && only_timed != Some(config) {
                    let counts = [("rounds", rounds), ("drafted", rounds * depth), ("accepted", accepted)];
                    row.extend(counts.map(|(name, count)| (name, count.to_string())));
                }
                if layout != Layout::Replies {
                    row.insert("depth", depth.to_string());
                }
                rows.push(row);
            }
        }
        Self { seed, layout, rows }
    }

    pub fn shuffled(&self) -> Self {
        let mut other = self.clone();
        Dice::new(self.seed).shuffle(&mut other.rows);
        other
    }

    pub fn without(&self, config: &str) -> Self {
        Self {
            rows: self.rows.iter().filter(|row| row["config"] != config).cloned().collect(),
            ..self.clone()
        }
    }

    /// A row's file, and the columns that its path states in their place.
    fn place(&self, row: &Row) -> (String, &'static [&'static str]) {
        const OF_RUN: &[&str] = &["config", "gpu", "batch", "run"];
        let [config, gpu, batch, run] = ["config", "gpu", "batch", "run"].map(|key| &row[key]);
        match self.layout {
            Layout::OneTable => ("all.csv".into(), &[]),
            Layout::OneJsonLines => ("all.jsonl".into(), &[]),
            Layout::FileForEachConfig => (format!("{config}.csv"), &["config"]),
            Layout::FileForEachRun => (format!("{gpu}_{config}_c{batch}_r{run}.csv"), OF_RUN),
            Layout::Folders => (format!("{gpu}/{config}/c{batch}/run{run}.jsonl"), OF_RUN),
            Layout::Documents | Layout::Replies => (format!("{gpu}-{config}-c{batch}-rep{run}.json"), OF_RUN),
        }
    }

    /// The text of each file, by its path.
    pub fn files(&self) -> BTreeMap<String, String> {
        let mut files = BTreeMap::<_, Vec<Row>>::new();
        for row in &self.rows {
            let (path, in_path) = self.place(row);
            let own = row.iter().filter(|(name, _)| !in_path.contains(name));
            files.entry(path).or_default().push(own.map(|(&name, text)| (name, text.clone())).collect());
        }
        let text = |path: &str, rows: &[Row]| match self.layout {
            Layout::Documents => {
                format!(
                    "{{\"version\": 2, \"results\": [\n{}\n]}}",
                    json_lines(rows).trim().replace('\n', ",\n")
                )
            }
            Layout::Replies => format!("{:#}", Value::from_iter(rows.iter().map(reply))),
            _ if path.ends_with(".csv") => csv(rows),
            _ => json_lines(rows),
        };
        files.into_iter().map(|(path, rows)| (path.clone(), text(&path, &rows))).collect()
    }

    pub fn save(&self, sandbox: &Sandbox, folder: &str) {
        self.files().iter().for_each(|(path, text)| _ = sandbox.write(&format!("{folder}/{path}"), text));
    }
}

/// As llama.cpp answers, with what a script adds.
fn reply(row: &Row) -> Value {
    let number = |name| row.get(name).map(|text| serde_json::from_str::<Value>(text).unwrap());
    let mut timings = json!({"prompt_n": number("prompt_tokens"), "prompt_ms": 50, "predicted_n": number("output_tokens"),
        "predicted_ms": 1000.0 * row["decode_s"].parse::<f64>().unwrap()});
    if let Some((drafted, accepted)) = number("drafted").zip(number("accepted")) {
        (timings["draft_n"], timings["draft_n_accepted"]) = (drafted, accepted);
    }
    let mut reply = json!({"prompt_id": row["prompt"], "timings": timings});
    let is_ours = |name: &str| {
        "prompt prompt_tokens output_tokens decode_s rounds drafted accepted".split(' ').any(|it| it == name)
    };
    row.iter().filter(|(name, _)| !is_ours(name)).for_each(|(name, text)| reply[name] = json!(text));
    reply
}
