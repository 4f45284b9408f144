//! The views of levels by key, and of change over time.

use serde::Serialize;

use crate::model::breakdowns::timeline::Level;
use crate::model::breakdowns::{Slice, Subject};
use crate::model::questions::breakdowns::Breakdowns;
use crate::model::questions::breakdowns::breakdown::Breakdown;
use crate::model::questions::breakdowns::prompts::{ByPrompt, PromptRow};
use crate::model::questions::breakdowns::shift::Shift;
use crate::model::questions::breakdowns::timeline::Timeline;

view! { Breakdowns, it: breakdowns = it.levels, by_prompt, shifts, timelines }
view! { Subject, it: config, setting }
view! { Breakdown, it: by, ..it.subject, slices, omitted_slices, unlabelled, paired_ratio }
view! {
    Slice, it:
    name, observations, prompts, depth, mean_output_tokens, tokens_per_round, decode_tokens_per_s,
    batch = it.speed_batch,
}
view! { ByPrompt, it: ..it.subject, prompts, rows, omitted_prompts }
view! {
    PromptRow, it:
    prompt, workload, max_tokens, batch, observations, mean_prompt_tokens, mean_output_tokens, rounds,
    tokens_per_round,
}
view! {
    Shift, it:
    by, ..it.subject, from, to, consecutive, periods = it.periods.map(BeforeAndAfter::of), before, after,
    shared_prompts, matched_prompts, budgets_known, depth_change = it.depths.map(BeforeAndAfter::of), total,
    prompt_mix, output_length, like_for_like, unsplit, moved = it.moved.differs(),
    like_for_like_moved = it.like_for_like_moved.differs(), claim = it.claim(), causes,
}
view! { Timeline, it: ..it.subject, intervals, missing, point_s, points, against_others, since }
view! { Level, it: time, tokens_per_round }

#[derive(Serialize)]
struct BeforeAndAfter<T> {
    before: T,
    after: T,
}

impl<T> BeforeAndAfter<T> {
    fn of([before, after]: [T; 2]) -> Self {
        Self { before, after }
    }
}
