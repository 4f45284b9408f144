//! A recommendation's depths by load, in each engine's own syntax.

use super::{measured, on};
use crate::model::load::LoadAxis;
use crate::model::recommend::Recommendation;
use crate::report::document::Block;
use crate::report::layout::Page;

/// With more schedules than this, the table has to do.
const MOST_SCHEDULES: usize = 4;

/// The batch sizes that one depth serves, both ends included.
struct Range {
    first: u64,
    last: u64,
    depth: usize,
}

struct Engine {
    /// How its formats' names start, and a word of its command.
    marks: [&'static str; 2],
    /// Where the schedule goes.
    place: &'static str,
    write: fn(&[Range]) -> Option<String>,
}

const ENGINES: [Engine; 4] = [
    Engine { marks: ["vllm", "vllm"], place: "for vLLM, in `--speculative-config`", write: vllm },
    Engine {
        marks: ["sglang", "sglang"],
        place: "for SGLang with EAGLE, as the file of `--speculative-adaptive-config`",
        write: sglang,
    },
    Engine {
        marks: ["trtllm", "trtllm"],
        place: "for TensorRT-LLM, under `speculative_config`",
        write: trtllm,
    },
    Engine { marks: ["llama", "llama-server"], place: "", write: |_| None },
];

fn joined(ranges: &[Range], entry: fn(&Range) -> String) -> String {
    Vec::from_iter(ranges.iter().map(entry)).join(", ")
}

fn vllm(ranges: &[Range]) -> Option<String> {
    let (deepest, entries) = (
        ranges.iter().map(|it| it.depth).max()?,
        joined(ranges, |it| format!("[{}, {}, {}]", it.first, it.last, it.depth)),
    );
    Some(format!(
        "\"num_speculative_tokens\": {deepest}, \"num_speculative_tokens_per_batch_size\": [{entries}]"
    ))
}

/// Its keys are lower bounds.
fn sglang(ranges: &[Range]) -> Option<String> {
    Some(format!(
        "{{{}}}",
        joined(ranges, |it| format!("\"{}\": {{\"candidate_steps\": [{}]}}", it.first, it.depth))
    ))
}

/// Its keys are upper bounds, with no drafts above the last. The first must have the greatest depth.
fn trtllm(ranges: &[Range]) -> Option<String> {
    let drafting = if ranges.last()?.depth == 0 { &ranges[..ranges.len() - 1] } else { ranges };
    let deepest = drafting.first()?.depth;
    drafting.iter().all(|it| (1..=deepest).contains(&it.depth)).then(|| {
        format!(
            "max_draft_len: {deepest}\ndraft_len_schedule: {{{}}}",
            joined(drafting, |it| format!("{}: {}", it.last, it.depth))
        )
    })
}

fn ranges(recommendation: &Recommendation) -> Option<Vec<Range>> {
    if recommendation.axis != Some(LoadAxis::Concurrency) || recommendation.steps.len() < 2 {
        return None;
    }
    let mut ranges: Vec<Range> = Vec::new();
    for step in &recommendation.steps {
        let first = ranges.last().map_or(1, |before| before.last + 1);
        ranges.push(Range { first, last: step.picks.last()?.load?.0 as u64, depth: step.depth? });
    }
    Some(ranges)
}

pub(super) fn blocks(page: &Page) -> Vec<Block> {
    let all = Vec::from_iter(page.analysis.recommendations.iter().filter_map(|it| Some((it, ranges(it)?))));
    let mut blocks = Vec::new();
    for (recommendation, ranges) in all.iter().filter(|_| all.len() <= MOST_SCHEDULES) {
        let step = &recommendation.steps[0];
        let is_its = |engine: &Engine| {
            measured(page, step)
                .iter()
                .flat_map(|it| &it.0.formats)
                .any(|format| format.starts_with(engine.marks[0]))
                || step.command.as_ref().is_some_and(|command| command.contains(engine.marks[1]))
        };
        // Where nothing shows the engine, each one's form is given.
        let known = ENGINES.iter().position(is_its);
        for engine in &ENGINES[known.map_or(0..ENGINES.len(), |at| at..at + 1)] {
            if let Some(schedule) = (engine.write)(ranges) {
                blocks.push(Block::Paragraph(format!(
                    "The depths{} as a schedule {}:",
                    on(&page.names, recommendation),
                    engine.place
                )));
                blocks.push(Block::Command(schedule));
            }
        }
    }
    let advice = "Each depth was measured alone, so measure a schedule as a whole before you ship it. An engine goes by the \
                  requests in each step, and depth 0 inside a schedule can be slower than no speculation.";
    blocks.extend((!blocks.is_empty()).then(|| Block::Paragraph(advice.into())));
    blocks
}

#[test]
fn each_engine_gets_its_own_bounds() {
    let ranges =
        [(1, 32, 3), (33, 128, 2), (129, 256, 0)].map(|(first, last, depth)| Range { first, last, depth });
    assert!(vllm(&ranges).unwrap().ends_with("[[1, 32, 3], [33, 128, 2], [129, 256, 0]]"));
    let file: serde_json::Value = serde_json::from_str(&sglang(&ranges).unwrap()).unwrap();
    assert_eq!(["1", "33", "129"].map(|key| file[key]["candidate_steps"][0].as_u64()), [3, 2, 0].map(Some));
    assert_eq!(trtllm(&ranges).unwrap(), "max_draft_len: 3\ndraft_len_schedule: {32: 3, 128: 2}");
    assert_eq!(
        trtllm(&[(1, 8, 2), (9, 16, 4)].map(|(first, last, depth)| Range { first, last, depth })),
        None
    );
}
