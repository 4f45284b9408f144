//! The views of a config, and of its depths and segments.

use crate::model::configs::StatedRow;
use crate::model::measure::inferred::Inferred;
use crate::model::measure::saturation::Saturation;
use crate::model::measure::serving::{Serving, Spread};
use crate::model::measure::speed::Pace;
use crate::model::measure::totals::NoiseFloor;
use crate::model::questions::depth::curve::DepthPoint;
use crate::model::questions::depth::decay::Decay;
use crate::model::questions::outputs::SameOutput;
use crate::model::questions::segments::budgets::LaterTokens;
use crate::model::questions::segments::gains::Gain;
use crate::model::questions::segments::mix::Mix;
use crate::model::questions::segments::modes::Mode;
use crate::model::questions::segments::{SegmentPair, Segments};
use crate::model::{ConfigResult, Levels, Position, Setup};

view! {
    ConfigResult, it:
    ..it.levels, group, ..it.setup, baseline, drafter, drafter_assumed, depth_setting, varying_depth, tree,
    wall_time, noise_floor, serving, saturated, by_workload, by_segment, segment_basis, segments_left_out,
    segment_pairs, length_fit = it.by_length, positions, stated, ..it.pace, depth_curve, decay,
    same_output = it.same_output.as_ref().map(SameOutput::share),
}
view! {
    StatedRow, it:
    prompt, workload, prompt_tokens, tokens_per_round, acceptance_rate, decode_tokens_per_s,
}
view! {
    Levels, it:
    name, observations, prompts, rounds, drafted, accepted, output_tokens, depth, estimated, tokens_per_round,
    mean_of_requests, accepted_per_round, tokens_per_step, steps_drafted, acceptance_rate,
    decode_tokens_per_s, batch,
}
view! { Setup, it: label, settings }
view! {
    Pace, it:
    round_ms, baseline_config, against = it.against(), break_even, speedup = it.speedup(), throughput,
    throughput_speedup = it.throughput_speedup(), stated_speedup,
}
view! {
    Serving, it:
    batch, spreads, requests_per_s, output_tokens_per_s, mean_concurrency, tokens_per_joule, power_w,
}
view! { Spread, it: quantity, stated, run, requests, mean, min, p50, p90, p95, p99, max }
view! { NoiseFloor, it: low, high }
view! { Saturation, it: requests, tokens_per_round_without }
view! { Position, it: position, share, conditional }
view! { DepthPoint, it: depth, tokens_per_round, measured, from_depth = it.from, bound }
view! { Decay, it: per_position, source = it.from }
view! { Segments, it: segment_mixes, segment_gains, later_tokens, thinking_modes }
view! { SegmentPair, it: prompt, reasoning, answer }
view! { Mix, it: group, config, reasoning_share, requests, with_both, unanswered, cut_by_budget, inferred }
view! { Inferred, it: reasoning, answer }
view! { Gain, it: group, base, candidate = it.config, reasoning, answer }
view! { LaterTokens, it: group, config, shorter, longer, earlier, later, ratio }
view! { Mode, it: group, config, tag, value, tokens_per_round }
