//! Each prompt's own level, at each budget that it ran with.

use super::breakdown::mean_output;
use super::track::{Subject, Track};
use crate::model::measure::row::{Row, by_unit, pooled_tokens_per_round, split_by, total};
use crate::model::measure::study::Study;

/// Of a longer list, only this many at either end are kept.
const AT_EACH_END: usize = 15;

#[derive(Clone, Debug)]
pub(crate) struct ByPrompt {
    pub subject: Subject,
    pub prompts: usize,
    /// Lowest tokens per round first; a prompt's budgets follow each other.
    pub rows: Vec<PromptRow>,
    /// The prompts in the middle that `rows` lacks.
    pub omitted_prompts: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct PromptRow {
    pub prompt: String,
    pub workload: Option<String>,
    pub max_tokens: Option<u32>,
    /// When all its observations have the same.
    pub batch: Option<u32>,
    pub observations: usize,
    pub mean_prompt_tokens: Option<f64>,
    pub mean_output_tokens: Option<f64>,
    pub rounds: u64,
    pub tokens_per_round: f64,
}

impl ByPrompt {
    pub(super) fn of(study: &Study, track: &Track) -> Option<Self> {
        (study.prompts > 0).then_some(())?;
        let named = by_unit(&track.rows).filter(|rows| rows[0].prompt.is_some());
        let mut prompts: Vec<_> =
            named.filter_map(|rows| Some((pooled_tokens_per_round(rows)?, rows))).collect();
        let order = |a: &(f64, &[Row]), b: &(f64, &[Row])| {
            a.0.total_cmp(&b.0).then_with(|| a.1[0].unit.cmp(&b.1[0].unit))
        };
        let (count, omitted_prompts) = (prompts.len(), prompts.len().saturating_sub(2 * AT_EACH_END));
        if omitted_prompts > 0 {
            let (_, _, rest) = prompts.select_nth_unstable_by(AT_EACH_END - 1, order);
            rest.select_nth_unstable_by(omitted_prompts, order);
            prompts.drain(AT_EACH_END..count - AT_EACH_END);
        }
        prompts.sort_unstable_by(order);
        let budgets =
            prompts.iter().flat_map(|&(_, rows)| split_by(rows, |row| Some(row.details().max_tokens)));
        let rows: Vec<_> = budgets.filter_map(|(_, rows)| PromptRow::of(study, &rows)).collect();
        (rows.len() > 1).then(|| Self {
            subject: track.subject.clone(),
            prompts: count,
            rows,
            omitted_prompts,
        })
    }
}

impl PromptRow {
    fn of(study: &Study, rows: &[Row]) -> Option<Self> {
        let (first, [accepted, rounds]) = (rows.first()?, total(rows, Row::kept)?);
        let lengths = total(rows, |row| Some([row.prompt_tokens.get()?.into(), 1.0]));
        Some(Self {
            prompt: study.dataset.text(first.prompt).to_owned(),
            workload: study.text(rows.iter().find_map(|row| row.workload)),
            max_tokens: first.details().max_tokens,
            batch: first.batch.get().filter(|_| rows.iter().all(|row| row.batch == first.batch)),
            observations: rows.len(),
            mean_prompt_tokens: lengths.map(|[tokens, count]| tokens / count),
            mean_output_tokens: mean_output(rows),
            rounds: rounds as u64,
            tokens_per_round: 1.0 + accepted / rounds,
        })
    }
}
