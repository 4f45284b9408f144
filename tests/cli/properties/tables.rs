//! Tables of many shapes. A shape says what a table has; its seed fills in the numbers.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;

/// The columns that a table may lack. `temperature` and `host` are tags.
const OPTIONAL: [&str; 17] = [
    "prompt",
    "depth",
    "drafter",
    "workload",
    "run",
    "date",
    "prompt_tokens",
    "cached_tokens",
    "output_tokens",
    "reasoning_tokens",
    "max_tokens",
    "batch",
    "decode_s",
    "ttft_s",
    "per_position",
    "temperature",
    "host",
];

/// The cells that a row may lack.
const GAPS: [&str; 6] = ["workload", "prompt_tokens", "output_tokens", "decode_s", "per_position", "date"];

#[derive(Clone, Debug)]
pub struct Shape {
    /// How each config that speculates fares. They are named `c0`, `c1` and so on.
    pub configs: Vec<Counts>,
    /// There is also a config `off`.
    pub has_baseline: bool,
    pub is_sweep: bool,
    pub prompts: u64,
    pub repeats: u64,
    /// Each repeat has its own budget, and in some shapes its own length and batch size.
    pub varied: Vec<&'static str>,
    pub lacks: Vec<&'static str>,
    /// Some rows and some cells are missing.
    pub is_ragged: bool,
    pub segments: Segments,
    pub covers: &'static str,
    pub seed: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Counts {
    Usual,
    NoneKept,
    AllKept,
    /// Every row is the same.
    Equal,
    /// A round or two.
    Tiny,
    /// Near the limit of 10^12.
    Huge,
    /// Each row is one of the above.
    Mixed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Segments {
    None,
    /// Two rows for each request.
    Split,
    /// Each request is of one segment.
    Whole,
}

const PURE: [Counts; 6] =
    [Counts::Usual, Counts::NoneKept, Counts::AllKept, Counts::Equal, Counts::Tiny, Counts::Huge];

/// The counts of prompts lie on both sides of each threshold for an interval.
pub fn shapes() -> impl Strategy<Value = Shape> {
    shapes_of(select(&[1, 2, 4, 5, 6, 12, 30][..]))
}

pub fn shapes_of(prompts: impl Strategy<Value = u64>) -> impl Strategy<Value = Shape> {
    let counts = prop_oneof![2 => Just(Counts::Usual), 2 => select(&PURE[..]), 1 => Just(Counts::Mixed)];
    let lacks = prop_oneof![subsequence(&OPTIONAL[..], 0..5), subsequence(&OPTIONAL[..], 0..=OPTIONAL.len())];
    let lacks = (lacks, select(&[None, None, Some("rounds"), Some("drafted")][..]));
    (
        (prop::collection::vec(counts, 1..=4), any::<bool>(), any::<bool>()),
        (prompts, 1..=3u64, subsequence(&["max_tokens", "prompt_tokens", "batch", "temperature"][..], 0..3)),
        (lacks, any::<bool>()),
        select(&[Segments::None, Segments::None, Segments::Split, Segments::Whole][..]),
        prop_oneof![6 => Just("request"), 1 => select(&["batch", "interval", "run"][..])],
        any::<u64>(),
    )
        .prop_map(|(configs, requests, ((lacks, count), is_ragged), segments, covers, seed)| {
            let ((configs, has_baseline, is_sweep), (prompts, repeats, varied)) = (configs, requests);
            // One of the two counts may be missing only where the depth stands in for it.
            let count = count.filter(|_| !lacks.contains(&"depth"));
            let lacks = lacks.into_iter().chain(count).collect();
            Shape {
                configs,
                has_baseline,
                is_sweep,
                prompts,
                repeats,
                varied,
                lacks,
                is_ragged,
                segments,
                covers,
                seed,
            }
        })
}

pub type Row = BTreeMap<&'static str, String>;

pub struct Dice(ChaCha8Rng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    pub fn below(&mut self, limit: u64) -> u64 {
        self.0.next_u64() % limit
    }

    fn share(&mut self) -> f64 {
        self.below(1000) as f64 / 1000.0
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).for_each(|last| items.swap(last, self.below(last as u64 + 1) as usize));
    }
}

impl Shape {
    pub fn rows(&self) -> Vec<Row> {
        let mut dice = Dice::new(self.seed);
        let lengths = Vec::from_iter((0..self.prompts).map(|_| (32 << dice.below(10)) + dice.below(32)));
        let configs = self.configs.iter().zip(0..).map(|(&counts, index)| {
            (format!("c{index}"), if self.is_sweep { 1 + 2 * index } else { 3 }, counts)
        });
        let baseline = self.has_baseline.then(|| ("off".to_owned(), 0, Counts::Usual));
        let mut rows = Vec::new();
        for (config, depth, counts) in configs.chain(baseline) {
            for (repeat, prompt) in
                (0..self.repeats * self.prompts).map(|it| (it / self.prompts, it % self.prompts))
            {
                if self.is_ragged && prompt > 0 && dice.below(6) == 0 {
                    continue;
                }
                let mut labels = self.labels(prompt, repeat, lengths[prompt as usize]);
                labels.extend([("config", config.clone()), ("depth", depth.to_string())]);
                let drafter = if self.is_sweep && depth > 0 { "eagle" } else { &config };
                labels.insert("drafter", drafter.to_owned());
                let gap = GAPS.get(dice.below(20) as usize).filter(|_| self.is_ragged);
                let segments = match self.segments {
                    Segments::None => &[""][..],
                    Segments::Split => &["reasoning", "answer"],
                    Segments::Whole => &["reasoning", "answer"][prompt as usize % 2..][..1],
                };
                for &segment in segments {
                    let mut row = labels.clone();
                    row.extend(measure(counts, depth, &mut dice));
                    if !segment.is_empty() {
                        row.extend([("segment", segment.into()), ("request", format!("q{prompt}-{repeat}"))]);
                        row.remove("reasoning_tokens");
                    }
                    row.retain(|column, _| !self.lacks.contains(column) && gap != Some(column));
                    rows.push(row);
                }
            }
        }
        rows
    }

    fn labels(&self, prompt: u64, repeat: u64, length: u64) -> Row {
        let step = |column| if self.varied.contains(&column) { repeat } else { 0 };
        let mut row = Row::from([
            ("prompt", format!("p{prompt}")),
            ("workload", ["code", "chat"][usize::from(prompt % 3 == 1)].to_owned()),
            ("run", format!("r{repeat}")),
            ("date", format!("2026-03-{}", 10 + repeat)),
            ("prompt_tokens", (length << step("prompt_tokens")).to_string()),
            ("cached_tokens", (length / 2 * (prompt % 2)).to_string()),
            ("max_tokens", (256 << step("max_tokens")).to_string()),
            ("batch", (1 << step("batch")).to_string()),
            ("temperature", format!("0.{}", step("temperature"))),
            ("host", format!("node-{}", prompt % 2)),
            ("covers", self.covers.to_owned()),
        ]);
        if self.covers == "interval" {
            row.insert("sequence", (repeat * self.prompts + prompt).to_string());
        }
        row
    }
}

/// The counts and times of one row.
fn measure(counts: Counts, depth: u64, dice: &mut Dice) -> Row {
    let counts = if counts == Counts::Mixed { PURE[dice.below(6) as usize] } else { counts };
    let mut fixed = Dice::new(0);
    let dice = if counts == Counts::Equal { &mut fixed } else { dice };
    let rounds = match counts {
        Counts::Tiny => 1 + dice.below(2),
        Counts::Huge => 1 + dice.below(100_000_000_000),
        _ => 20 + dice.below(100),
    };
    let alpha = match counts {
        Counts::NoneKept => 0.0,
        Counts::AllKept => 1.0,
        _ => 0.3 + 0.6 * dice.share(),
    };
    let kept = Vec::from_iter((1..=depth).map(|at| (rounds as f64 * alpha.powi(at as i32)).round() as u64));
    let accepted: u64 = kept.iter().sum();
    let output = 1 + rounds + accepted;
    let round_s = 0.01 + 0.002 * depth as f64 + 0.002 * dice.share();
    Row::from([
        ("rounds", rounds.to_string()),
        ("drafted", (rounds * depth).to_string()),
        ("accepted", accepted.to_string()),
        ("per_position", Vec::from_iter(kept.iter().map(u64::to_string)).join(";")),
        ("output_tokens", output.to_string()),
        ("reasoning_tokens", dice.below(output + 1).to_string()),
        ("decode_s", format!("{:.5}", rounds as f64 * round_s)),
        ("ttft_s", format!("{:.3}", dice.share())),
    ])
}

pub fn csv(rows: &[Row]) -> String {
    let columns = std::collections::BTreeSet::from_iter(rows.iter().flat_map(Row::keys).copied());
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(&columns).unwrap();
    for row in rows {
        writer.write_record(columns.iter().map(|it| row.get(it).map_or("", String::as_str))).unwrap();
    }
    String::from_utf8(writer.into_inner().unwrap()).unwrap()
}

pub fn json_lines(rows: &[Row]) -> String {
    let cell = |(&column, text): (&&str, &String)| match column {
        "per_position" => format!("\"{column}\":[{}]", text.replace(';', ",")),
        _ if text.parse::<f64>().is_ok() => format!("\"{column}\":{text}"),
        _ => format!("\"{column}\":{text:?}"),
    };
    String::from_iter(
        rows.iter().map(|row| format!("{{{}}}\n", Vec::from_iter(row.iter().map(cell)).join(","))),
    )
}
