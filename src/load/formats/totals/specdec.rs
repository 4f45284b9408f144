//! The acceptance results of `specdec_bench`, which runs SPEED-Bench.

use super::runs::Benchmark;
use super::total::{Caveat, Total};
use crate::dataset::{MAX_DEPTH, Skip};
use crate::load::formats::common::drafts::Drafts;
use crate::load::json::{Object, count};

const HISTOGRAM: &str = "Acceptance_Length_Histogram";

const FIRST_CHUNK: Caveat = Caveat {
    code: "first_token_as_round",
    text: "`specdec_bench` counts streamed chunks, and with vLLM each answer's first token passes for a round. \
           The counts are shown as it states them. Without those, tokens per round would rise in {}.",
};

pub(in crate::load) const SPECDEC_BENCH: Benchmark =
    Benchmark { name: "specdec-bench", marks: &[&["Request_AL"], &[HISTOGRAM]], read_run };

fn read_run(record: &Object) -> Result<Total, Skip> {
    let mut total = Total::default();
    let requests = record.get("Request_AL").object().unwrap_or_default();
    let turns = requests.entries().map(|(_, it)| it.object().map_or(1, |turns| turns.entries().count()));
    let answers = turns.sum::<usize>() as u64;
    total.requests = Some(answers).filter(|&answers| answers > 0);
    let mean = record.get("Average_AL").number();
    total.figure("mean_tokens_per_round", mean);

    let by_length = histogram(&record.get(HISTOGRAM).object().unwrap_or_default())?;
    let rounds: u64 = by_length.iter().sum();
    if rounds == 0 {
        total.stated_length = Some(mean.ok_or(Skip::bad("it has no histogram and no `Average_AL`"))?);
        total.notes.push("without a histogram, the plain mean of requests is shown as stated");
        return Ok(total);
    }
    let per_position: Vec<u64> = (1..by_length.len()).map(|from| by_length[from..].iter().sum()).collect();
    let accepted: u64 = per_position.iter().sum();
    if accepted == 0 {
        total.mark_as_silent();
        return Ok(total);
    }
    // Each first token is a chunk of 1, so too few of those rules the bias out.
    if (1..=by_length[0]).contains(&answers) {
        let [stated, corrected] = [rounds, rounds - answers].map(|it| 1.0 + accepted as f64 / it as f64);
        total.caveats.push((FIRST_CHUNK, format!("from {stated:.3} to {corrected:.3}")));
    }
    total.drafts = Drafts { rounds: Some(rounds), drafted: None, accepted: Some(accepted), per_position };
    Ok(total)
}

/// Rounds by the draft tokens that they accepted. The file's lengths include the target's own token.
fn histogram(lengths: &Object) -> Result<Vec<u64>, Skip> {
    let mut rounds = Vec::new();
    for (length, value) in lengths.entries() {
        let length = length.parse::<usize>().ok().filter(|it| (1..=MAX_DEPTH as usize).contains(it));
        let length = length.ok_or(Skip::bad("the histogram has a length outside 1 to 1,024"))?;
        let value = value.number().ok_or(Skip::bad("the histogram has a count that is not a number"))?;
        rounds.resize(rounds.len().max(length), 0);
        rounds[length - 1] = count(value, HISTOGRAM)?;
    }
    Ok(rounds)
}
