//! Whiskers drawn in text, for places that show no image.

use crate::model::Estimate;

/// Characters on each side of "no change".
const SIDE: usize = 10;
/// The ends that a scale may have, as ratios.
const ENDS: [f64; 9] = [1.02, 1.05, 1.1, 1.2, 1.5, 2.0, 3.0, 5.0, 10.0];

/// A scale of ratios, even around 1.
pub(super) struct Ruler {
    end: f64,
}

impl Ruler {
    /// Wide enough for every value and for the intervals of the first; the others' may run off the end.
    pub fn fitting<'a>(estimates: impl IntoIterator<Item = &'a Estimate>) -> Self {
        let mut estimates = estimates.into_iter().peekable();
        let first =
            estimates.peek().and_then(|it| it.interval()).into_iter().flat_map(|(low, high)| [low, high]);
        let values: Vec<f64> = first.chain(estimates.map(|it| it.value)).collect();
        let fits = |&end: &f64| values.iter().all(|&value| Self { end }.position(value).abs() <= 1.0);
        Self { end: ENDS.into_iter().find(fits).unwrap_or(10.0) }
    }

    /// From -1 to 1 across the scale: linear for percentages, logarithmic for multiples.
    fn position(&self, ratio: f64) -> f64 {
        if self.end < 2.0 { (ratio - 1.0) / (self.end - 1.0) } else { ratio.ln() / self.end.ln() }
    }

    /// The column's title, as wide as a whisker.
    pub fn scale(&self) -> String {
        let (low, middle, high) = match self.end {
            end if end < 2.0 => {
                (format!("-{:.0}%", 100.0 * (end - 1.0)), '0', format!("+{:.0}%", 100.0 * (end - 1.0)))
            }
            end => (format!("1/{end}"), '1', format!("{end}×")),
        };
        format!("`{low:·<SIDE$}{middle}{high:·>SIDE$}`")
    }

    /// Filled with dots and not spaces, which HTML would collapse.
    pub fn whisker(&self, estimate: &Estimate) -> String {
        let cell = |ratio| ((self.position(ratio).clamp(-1.0, 1.0) + 1.0) * SIDE as f64).round() as usize;
        let mut cells = ['·'; 2 * SIDE + 1];
        cells[SIDE] = '┊';
        if let Some((low, high)) = estimate.interval() {
            cells[cell(low)..=cell(high)]
                .iter_mut()
                .for_each(|it| *it = if *it == '┊' { '┼' } else { '─' });
            cells[cell(low)] = if self.position(low) < -1.0 { '<' } else { '├' };
            cells[cell(high)] = if self.position(high) > 1.0 { '>' } else { '┤' };
        }
        cells[cell(estimate.value)] = '●';
        format!("`{}`", String::from_iter(cells))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Over;
    use crate::stats::Margin;

    #[test]
    fn a_whisker_stands_where_its_numbers_say() {
        let margin = Margin { quantile: 2.0, ..Margin::student(0.96, 0.01, 8.0, &Default::default()) };
        let estimate = Estimate::around(0.96, Over::Prompts, 9, Some(margin), |it| it);
        let ruler = Ruler::fitting([&estimate]);
        assert_eq!(ruler.scale(), "`-10%······0······+10%`");
        assert_eq!(ruler.whisker(&estimate), "`····├─●─┤·┊··········`");
    }
}
