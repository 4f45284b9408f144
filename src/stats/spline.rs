//! Natural cubic splines: curves that bend between their knots and run straight beyond them.

/// A spline with N columns, and so N + 1 knots.
pub(crate) struct Spline<const N: usize> {
    knots: Vec<f64>,
}

impl<const N: usize> Spline<N> {
    /// Knots evenly by rank among more than N sorted, distinct values, short of the two ends.
    pub fn over(distinct: &[f64]) -> Self {
        let edge = if N == 2 { 0.1 } else { 0.05 };
        let knot = |index: usize| {
            let share = edge + (1.0 - 2.0 * edge) * index as f64 / N as f64;
            let rank = share * (distinct.len() - 1) as f64;
            let (below, above) = (distinct[rank as usize], distinct[rank as usize + 1]);
            below + (above - below) * rank.fract()
        };
        Self { knots: (0..=N).map(knot).collect() }
    }

    /// Column 0 is the straight line, and the others are bends away from it.
    pub fn columns(&self, x: f64) -> [f64; N] {
        let (first, last) = (self.knots[0], self.knots[N]);
        let cube = |knot: f64| (x - knot).max(0.0).powi(3);
        let piece = |knot: f64| (cube(knot) - cube(last)) / (last - knot);
        std::array::from_fn(|column| match column {
            0 => x - first,
            _ => (piece(self.knots[column - 1]) - piece(self.knots[N - 1])) / (last - first),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spline_bends_between_its_knots_and_nowhere_else() {
        // Knots at 1, 5 and 9. At 5 the second derivative is 6·4 / 8 / 8.
        let spline = Spline::<2>::over(&Vec::from_iter((0..=10).map(f64::from)));
        let at = |x: f64| spline.columns(x)[1];
        let bend = |x: f64| (at(x - 0.01) - 2.0 * at(x) + at(x + 0.01)) / 1e-4;
        assert!(bend(0.5).abs() < 1e-6 && bend(9.5).abs() < 1e-6);
        assert!((bend(5.0) - 0.375).abs() < 1e-3);
    }
}
