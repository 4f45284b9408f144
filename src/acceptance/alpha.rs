//! From alpha to tokens per round, and from counts back to alpha.

pub(crate) fn logistic(logit: f64) -> f64 {
    1.0 / (1.0 + (-logit).exp())
}

/// A function's value at some point, with its first derivative and half of its second.
struct Local {
    value: f64,
    slope: f64,
    bend: f64,
}

impl Local {
    /// That of `constant` + α · f(α).
    #[inline]
    fn times_alpha(self, alpha: f64, constant: f64) -> Self {
        let Self { value, slope, bend } = self;
        Self { value: constant + alpha * value, slope: value + alpha * slope, bend: slope + alpha * bend }
    }
}

/// Draft tokens that a round puts to the test, on average: 1 + α + … + α^(depth − 1). A fractional depth counts its
/// last term in part.
#[inline]
fn tested_per_round(alpha: f64, depth: f64) -> Local {
    let whole = depth as u32;
    let last = Local { value: depth - f64::from(whole), slope: 0.0, bend: 0.0 };
    (0..whole).fold(last, |sum, _| sum.times_alpha(alpha, 1.0))
}

/// Equation 1 of Leviathan et al. (2023).
pub(crate) fn tokens_per_round(alpha: f64, depth: Option<f64>) -> f64 {
    depth.map_or(1.0 / (1.0 - alpha), |depth| 1.0 + alpha * tested_per_round(alpha, depth).value)
}

/// The alpha at which a round keeps so many tokens on average, by Halley's method.
pub(crate) fn alpha(accepted_per_round: f64, depth: f64) -> f64 {
    if accepted_per_round >= depth {
        return 1.0;
    }
    // That of a draft without end, which is a little too low.
    let mut alpha = accepted_per_round / (1.0 + accepted_per_round);
    for _ in 0..100 {
        let Local { value, slope, bend } =
            tested_per_round(alpha, depth).times_alpha(alpha, -accepted_per_round);
        let step = value * slope / (slope * slope - value * bend);
        alpha -= step;
        // What is left after a step is about its cube, times the square of the depth.
        if (step * depth).abs() < 1e-3 {
            break;
        }
    }
    alpha.min(1.0)
}

/// The log odds of a kept token against a missed one in one request. What is added to each count
/// keeps it finite when every draft was kept, or none, and keeps a short request from reading high.
pub(crate) fn logit_alpha(accepted: f64, rounds: f64, depth: Option<f64>) -> f64 {
    let misses = depth.map_or(rounds + 0.5, |depth| {
        let alpha = alpha(accepted / rounds, depth);
        rounds * (1.0 - alpha) * tested_per_round(alpha, depth).value + added_misses(alpha, depth)
    });
    ((accepted + 0.5) / misses).ln()
}

/// The misses to add, beside half a kept token, so that the log odds has no bias of order 1 / rounds.
/// It would be a half if misses were counted and rounds fixed. But misses are inferred through a
/// curve, and a request ends at a count of tokens, which lucky rounds reach sooner.
fn added_misses(alpha: f64, depth: f64) -> f64 {
    // The terms below diverge at both ends, though their sum does not.
    let (alpha, depth) = (alpha.clamp(1e-4, 1.0 - 1e-4), depth.max(1.0));
    // Tokens kept in a round: the mean, the mean square, and the mean's two derivatives in logit alpha.
    let (mut mean, mut square, mut slope, mut bend, mut reached) = (0.0, 0.0, 0.0, 0.0, 1.0);
    for position in (1..=depth.ceil() as u32).map(f64::from) {
        reached *= alpha * (depth + 1.0 - position).min(1.0);
        let growth = position * (1.0 - alpha);
        mean += reached;
        square += reached * (2.0 * position - 1.0);
        slope += reached * growth;
        bend += reached * growth * (growth - alpha);
    }
    let variance = square - mean * mean;
    let from_stopping = variance / (slope * (1.0 + mean));
    let from_curve = -0.5 * variance * bend / slope.powi(3);
    (from_stopping + from_curve + 0.5 / mean) * mean * (1.0 - alpha) / alpha
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn table_1_of_leviathan_et_al() {
        // Alpha, depth, growth in operations, speed; the drafter costs nothing.
        let table = [
            (0.6, 2.0, 1.53, 1.96),
            (0.7, 3.0, 1.58, 2.53),
            (0.8, 2.0, 1.23, 2.44),
            (0.8, 5.0, 1.63, 3.69),
            (0.9, 2.0, 1.11, 2.71),
            (0.9, 10.0, 1.60, 6.86),
        ];
        for (alpha, depth, operations, speed) in table {
            let tokens = tokens_per_round(alpha, Some(depth));
            assert!((tokens - speed).abs() <= 0.005, "{alpha} at {depth}: {tokens}");
            assert!(((depth + 1.0) / tokens - operations).abs() <= 0.005);
        }
    }

    #[test]
    fn a_fractional_depth_counts_its_last_term_in_part() {
        assert!((tokens_per_round(0.5, Some(2.5)) - (1.0 + 0.5 + 0.25 + 0.0625)).abs() < 1e-12);
    }

    #[test]
    fn alpha_is_recovered_from_the_tokens_that_it_gives() {
        for depth in [0.001, 0.3, 1.0, 1.01, 2.0, 2.5, 7.0, 64.0, 1024.0] {
            for truth in (0..=200).map(|step| f64::from(step) / 200.0).chain([0.999, 0.999_999]) {
                let found = alpha(tokens_per_round(truth, Some(depth)) - 1.0, depth);
                assert!((found - truth).abs() < 1e-9, "{truth} at {depth}: {found}");
            }
        }
    }

    #[test]
    fn the_logit_is_finite_at_both_ceilings() {
        // The added misses tend to (2k + 1) / (3k + 3) as alpha nears 1, and to a half as it nears 0.
        assert!((logit_alpha(30.0, 10.0, Some(3.0)) - (30.5f64 * 12.0 / 7.0).ln()).abs() < 1e-3);
        assert!((logit_alpha(0.0, 10.0, Some(3.0)) + 21f64.ln()).abs() < 1e-3);
    }

    #[test]
    fn the_logit_of_a_40_token_request_is_right_on_average() {
        for (depth, logit) in [(1, 0.5), (2, 0.5), (2, 1.5), (4, 1.5), (7, 0.0), (7, 2.0)] {
            let alpha = logistic(logit);
            // The exact chance of each count of accepted tokens among the requests still running.
            let (mut running, mut mean) = (vec![1.0], 0.0);
            for rounds in 1..=40 {
                let mut next = vec![0.0; running.len() + depth];
                for (before, chance) in running.iter().enumerate() {
                    for kept in 0..=depth {
                        let ends = if kept < depth { 1.0 - alpha } else { 1.0 };
                        next[before + kept] += chance * alpha.powi(kept as i32) * ends;
                    }
                }
                for (accepted, chance) in next.iter().enumerate().skip(40 - rounds) {
                    mean += chance * logit_alpha(accepted as f64, rounds as f64, Some(depth as f64));
                }
                next.truncate(40 - rounds);
                running = next;
            }
            assert!((mean - logit).abs() < 0.01, "{logit} at {depth}: {mean}");
        }
    }
}
