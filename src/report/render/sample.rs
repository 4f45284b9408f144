//! Documents with invented figures, for tests.

use crate::report::cell::{Cell, Number, Value, count, name};
use crate::report::chart::*;
use crate::report::document::*;
use crate::report::layout::axis;
use crate::report::numbers::Unit;

const NAMES: [&str; 3] = ["eagle3-k5", "mtp-k3", "ngram-k4"];

/// Repeatable noise between -0.5 and 0.5.
fn noise(index: usize) -> f64 {
    ((index as f64 * 12.9898).sin() * 43758.5453).rem_euclid(1.0) - 0.5
}

fn mark(value: f64, half: f64) -> Mark {
    Mark {
        value,
        interval: Some((value - half, value + half)),
        tentative: false,
        tooltip: format!("{value:.2}"),
    }
}

fn figure(id: &str, title: &str, chart: Chart) -> Block {
    let caption = "Whiskers and bands are 95% intervals, from resampling 40 prompts.".into();
    Block::Figure(Box::new(Figure { id: id.into(), title: title.into(), caption, chart }))
}

fn answer(tone: Tone, claim: &str, detail: &str, section: &'static str) -> Answer {
    Answer { tone, claim: claim.into(), detail: detail.into(), section }
}

fn level(index: usize) -> f64 {
    1.5 + 2.1 / (1.0 + 0.6 * index as f64)
}

fn table(names: &[String]) -> Table {
    let titles = ["Config", "Prompts", "Depth", "Tokens per round", "Acceptance rate", "Tokens per second"];
    let estimate = |value: f64| {
        let interval = Some((value * 0.95, value * 1.05));
        Cell::from(Value::Number(Number { value, unit: Unit::Tokens, interval, qualifier: "" }))
    };
    let row = |(index, config): (usize, &String)| {
        let plain = [name(Some(config)), count(Some(40)), count(Some(5))];
        plain.into_iter().chain([1.0, 0.2, 31.0].map(|factor| estimate(level(index) * factor))).collect()
    };
    Table {
        columns: titles.map(|title| Column { title: title.into(), numeric: title != "Config" }).into(),
        rows: names.iter().enumerate().map(row).collect(),
        notes: vec!["Ranges are 95% intervals. Tokens per round includes the bonus token.".into()],
        has_warning: false,
    }
}

fn whiskers(names: &[String], ratio: bool) -> Chart {
    let blocks: &[_] = if ratio { &[Some("All prompts"), Some("Code")] } else { &[None] };
    let mut rows = Vec::new();
    for heading in blocks {
        for (index, name) in names.iter().enumerate() {
            let (value, half) =
                if ratio { (1.03 + noise(rows.len()) / 4.0, 0.04) } else { (level(index), 0.17) };
            rows.push(WhiskerRow {
                heading: heading.filter(|_| index == 0).map(String::from),
                label: name.clone(),
                ink: Ink::Config(index),
                mark: Mark { tentative: index == 2, ..mark(value, half) },
                value_text: format!("{value:.2} ({:.2} to {:.2})", value - half, value + half),
            });
        }
    }
    let axis = if ratio {
        axis("Change from the base", Scale::Ratio, &[])
    } else {
        axis("Tokens per round", Scale::Linear, &[1.0])
    };
    Chart::Whiskers(Whiskers { axis, reference: ratio.then_some(1.0), rows })
}

fn plot(names: &[String], x: Axis, draw: impl Fn(usize) -> Series) -> Plot {
    let named = |(index, name): (usize, &String)| Series {
        name: Some(name.clone()),
        ink: Ink::Config(index),
        ..draw(index)
    };
    let series = names.iter().enumerate().map(named).collect();
    Plot { x, y: axis("Tokens per round", Scale::Linear, &[1.0]), series, ..Plot::default() }
}

fn length(names: &[String]) -> Chart {
    let mut plot = plot(names, axis("Prompt length (tokens)", Scale::LogCount, &[]), |index| {
        let curve = |part: f64| {
            (200.0 * 300f64.powf(part), 1.2 + (level(index) - 1.0) / (1.0 + (4.0 * part - 4.2).exp()))
        };
        let line: Vec<_> = (0..=40).map(|step| curve(f64::from(step) / 40.0)).collect();
        let dot = |prompt| {
            let (x, y) = curve(noise(prompt) + 0.5);
            (
                x,
                y * (1.0 + 0.3 * noise(prompt + 97 * (index + 1))),
                format!("{}, prompt {prompt}", names[index]),
            )
        };
        let band = line.iter().map(|&(x, y)| (x, y * 0.94, y * 1.06)).collect();
        Series { dots: (0..40).map(dot).collect(), band, line, ..Series::default() }
    });
    plot.spans.push((16384.0, 32768.0, "sharp drop".into()));
    plot.rules.push((1.4, "break-even".into()));
    Chart::Plot(plot)
}

fn segments(names: &[String]) -> Chart {
    let x = axis("", Scale::Categories(vec!["Reasoning".into(), "Answer".into()]), &[]);
    Chart::Plot(plot(names, x, |index| {
        let line = vec![(0.0, level(index) * 0.85), (1.0, level(index) * 1.1)];
        let thread = |prompt| {
            line.iter()
                .map(|&(x, y)| (x, y + noise(prompt + index * 50) + 0.4 * x * noise(prompt + 7)))
                .collect()
        };
        let marks = line.iter().map(|&(x, y)| (x, mark(y, 0.15))).collect();
        Series { threads: (0..30).map(thread).collect(), marks, line, ..Series::default() }
    }))
}

fn depth(names: &[String]) -> Chart {
    Chart::Plot(plot(names, axis("Depth (draft tokens per round)", Scale::Whole, &[]), |index| {
        let alpha = 1.0 - 1.0 / level(index);
        let points: Vec<_> =
            (1..=8).map(|depth| (f64::from(depth), (1.0 - alpha.powi(depth + 1)) / (1.0 - alpha))).collect();
        let marks =
            points.iter().map(|&(x, y)| (x, Mark { tentative: x > 5.0, ..mark(y, 0.04 * x) })).collect();
        Series { line: points[..5].to_vec(), dashed_line: points[4..].to_vec(), marks, ..Series::default() }
    }))
}

pub(super) fn usual() -> Document {
    with_names(&NAMES.map(String::from))
}

/// Thirty configs, some with very long or Chinese names.
pub(super) fn crowded() -> Document {
    let name = |index| match index % 10 {
        1 => {
            format!("RedHatAI/Llama-3.3-70B-Instruct-speculator.eagle3-W8A8-FP8-dynamic-MMMM-WWWW-run{index}")
        }
        2 => format!("通义千问推测解码草稿模型第{index}版长上下文滑动窗口注意力实验"),
        _ => format!("config-{index}"),
    };
    with_names(&(0..30).map(name).collect::<Vec<_>>())
}

pub(super) fn with_names(names: &[String]) -> Document {
    let first = &names[0];
    let fold = Block::Fold {
        summary: format!("The numbers for `{first}`"),
        blocks: vec![Block::Table(table(names))],
        is_heading: false,
    };
    let configs = vec![
        Block::Paragraph(format!("Every config ran the same 40 prompts, so `{first}` is compared prompt by prompt.")),
        figure("configs", &format!("`{first}` yields the most tokens per round"), whiskers(names, false)),
        fold,
        Block::Heading("By workload".into()),
        figure("configs", "The gain is largest on code", whiskers(names, true)),
        Block::Caution("Cached share rises with prompt length, so the two cannot be told apart. Run once with the cache off.".into()),
    ];
    let method = vec![
        Block::List(vec![
            "2 rows were left out of `runs/a.jsonl`.".into(),
            "Intervals resample prompts.".into(),
        ]),
        Block::Command("draftfit report runs --seed 1".into()),
    ];
    let section = |id, title, blocks| Section { id, title, blocks };
    Document {
        title: "Speculative decoding: autumn drafters".into(),
        subtitle: format!("{} configs, 40 prompts, 61,204 rounds", names.len()),
        simulated: Some("Simulated data: these figures describe no real model.".into()),
        intro: None,
        answers: vec![
            answer(
                Tone::Result,
                &format!("`{first}` is the fastest"),
                "11% more tokens per second than `mtp-k3` (95% interval 7% to 15%, 40 shared prompts).",
                "configs",
            ),
            answer(
                Tone::Result,
                "Acceptance falls with prompt length",
                "3.4 tokens per round at 1k, 2.9 at 32k (-0.10 per doubling, -0.14 to -0.06).",
                "length",
            ),
            answer(
                Tone::CannotTell,
                "Cannot tell whether depth 7 would be faster",
                "round time was measured at one depth. Run depth 3 on the same prompts.",
                "depth",
            ),
            answer(
                Tone::Caution,
                "3 requests look too good",
                "they accepted every draft, which often means looping output.",
                "method",
            ),
        ],
        overview: Some(table(names)),
        sections: vec![
            section("configs", "Configurations", configs),
            section(
                "length",
                "Prompt length",
                vec![figure("length", "Acceptance falls with prompt length", length(names))],
            ),
            section(
                "segments",
                "Reasoning and answer",
                vec![figure("segments", "Answers draft better", segments(names))],
            ),
            section("depth", "Depth", vec![figure("depth", "Gains level off beyond depth 5", depth(names))]),
            section("method", "Data and method", method),
        ],
        footer: "Made with draftfit.".into(),
    }
}
