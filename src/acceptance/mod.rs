//! The arithmetic of alpha and depth.
//!
//! Alpha is the chance that a draft token is kept, given that those before it were. A depth of
//! `None` is unknown, and is treated as unlimited.

pub(crate) fn logistic(logit: f64) -> f64 {
    1.0 / (1.0 + (-logit).exp())
}

/// Draft tokens that a round puts to the test, on average: 1 + α + … + α^(depth − 1), and the
/// slope of that in α. A fractional depth counts its last term in part.
fn tested_per_round(alpha: f64, depth: f64) -> (f64, f64) {
    let (mut sum, mut slope) = (depth.fract(), 0.0);
    for _ in 0..depth as usize {
        slope = sum + alpha * slope;
        sum = 1.0 + alpha * sum;
    }
    (sum, slope)
}

/// Equation 1 of Leviathan et al. (2023).
pub(crate) fn tokens_per_round(alpha: f64, depth: Option<f64>) -> f64 {
    depth.map_or(1.0 / (1.0 - alpha), |depth| 1.0 + alpha * tested_per_round(alpha, depth).0)
}

/// The alpha at which a round keeps so many tokens on average.
fn alpha(accepted_per_round: f64, depth: f64) -> f64 {
    // The curve is convex, so Newton's steps fall straight to the root from any point above it.
    let mut alpha = (accepted_per_round / depth.min(1.0)).min(1.0);
    for _ in 0..100 {
        let (tested, slope) = tested_per_round(alpha, depth);
        let step = (alpha * tested - accepted_per_round) / (tested + alpha * slope);
        if step < 1e-12 {
            break;
        }
        alpha -= step;
    }
    alpha
}

/// The log odds of a kept token against a missed one. The halves keep it finite when every draft
/// was kept, or none.
pub(crate) fn logit_alpha(accepted: f64, rounds: f64, depth: Option<f64>) -> f64 {
    let misses = depth.map_or(rounds, |depth| {
        let alpha = alpha(accepted / rounds, depth);
        rounds * (1.0 - alpha) * tested_per_round(alpha, depth).0
    });
    ((accepted + 0.5) / (misses + 0.5)).ln()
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
        for depth in [0.3, 1.0, 2.5, 7.0, 1024.0] {
            for truth in [0.0, 0.05, 0.6, 0.999, 1.0] {
                let found = alpha(tokens_per_round(truth, Some(depth)) - 1.0, depth);
                assert!((found - truth).abs() < 1e-9, "{truth} at {depth}: {found}");
            }
        }
    }

    #[test]
    fn the_logit_is_finite_at_both_ceilings() {
        assert!((logit_alpha(30.0, 10.0, Some(3.0)) - 61f64.ln()).abs() < 1e-9);
        assert!((logit_alpha(0.0, 10.0, Some(3.0)) + 21f64.ln()).abs() < 1e-9);
    }
}
