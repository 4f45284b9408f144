//! Compares the points of one curve: each with the best, and each with the highest before it.

use crate::model::measure::arm::Arm;
use crate::model::measure::contrast::Contrast;
use crate::model::measure::divide::{Family, bare_ratio, contrasts};
use crate::model::measure::estimate::Estimate;
use crate::model::measure::ranking::best_of;
use crate::model::measure::study::Study;

/// A point that is clearly below the highest one since the last drop. Both are places among the points.
#[derive(Clone, Debug)]
pub(crate) struct Drop {
    pub from: usize,
    pub to: usize,
    pub contrast: Contrast,
}

/// The points of a curve, ready to be divided by each other.
pub(super) enum Levels<'a> {
    Arms(Vec<Arm<'a>>),
    Speedups(Vec<Estimate>),
}

impl<'a> Levels<'a> {
    fn len(&self) -> usize {
        match self {
            Self::Arms(arms) => arms.len(),
            Self::Speedups(gains) => gains.len(),
        }
    }

    fn is_above(&self, study: &Study<'a>, [base, candidate]: [usize; 2]) -> bool {
        match self {
            Self::Arms(arms) => bare_ratio(study, [&arms[base], &arms[candidate]]) > 1.0,
            Self::Speedups(gains) => gains[candidate].value > gains[base].value,
        }
    }

    /// The two were picked by their levels, so the interval is one of those of all pairs, on each of so many `curves`.
    fn contrast(&self, study: &Study<'a>, [base, candidate]: [usize; 2], curves: usize) -> Contrast {
        let pairs = curves * self.len() * (self.len() - 1) / 2;
        match self {
            Self::Arms(arms) => contrasts(study, &[[&arms[base], &arms[candidate]]], Family::Of(pairs))[0],
            Self::Speedups(gains) => {
                let contrast = Contrast::of_levels(&study.budget, &gains[base], &gains[candidate]);
                Contrast { claim: study.budget.searched(&contrast.ratio, pairs), ..contrast }
            }
        }
    }

    /// `None` for the best itself.
    pub fn of_best(&self, study: &Study<'a>) -> Vec<Option<Contrast>> {
        if let Self::Arms(arms) = self {
            return best_of(study, &Vec::from_iter(arms));
        }
        let best =
            (0..self.len()).fold(0, |best, own| if self.is_above(study, [best, own]) { own } else { best });
        (0..self.len()).map(|own| (own != best).then(|| self.contrast(study, [best, own], 1))).collect()
    }

    pub fn drops(&self, study: &Study<'a>, curves: usize) -> Vec<Drop> {
        let (mut drops, mut highest) = (Vec::new(), 0);
        for next in 1..self.len() {
            if self.is_above(study, [highest, next]) {
                highest = next;
                continue;
            }
            let contrast = self.contrast(study, [highest, next], curves);
            if contrast.claim.differs() && contrast.claim.is_down() {
                drops.push(Drop { from: highest, to: next, contrast });
                highest = next;
            }
        }
        drops
    }
}
