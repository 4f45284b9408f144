//! Which configs of a group are set against which, and their contrasts. Each is worked out once.

use super::arm::Arm;
use super::contrast::Contrast;
use super::divide::{Family, contrasts};
use super::measured::Measured;
use super::metric::Metric;
use super::parts::{Parts, Side};
use super::study::{Config, Study};

/// Two configs of a group, by their indices, on one metric.
#[derive(Clone, Debug)]
pub(crate) struct Compared {
    pub base: usize,
    pub candidate: usize,
    pub metric: Metric,
    pub contrast: Contrast,
    /// `None` for a speed-up that is not among the group's comparisons.
    pub parts: Option<Parts>,
}

/// A group's configs on one metric.
pub(super) struct Contest<'r, 'a> {
    pub study: &'r Study<'a>,
    pub configs: &'r [Config<'a>],
    pub measured: &'r [Measured],
    pub metric: Metric,
    /// Of each config that has the metric.
    pub arms: &'r [Option<Arm<'a>>],
}

/// The contrast of a base and a candidate, if it was worked out either way round.
pub(super) fn find(known: &[Compared], metric: Metric, [base, candidate]: [usize; 2]) -> Option<Contrast> {
    known.iter().filter(|it| it.metric == metric).find_map(|it| match (it.base, it.candidate) {
        pair if pair == (base, candidate) => Some(it.contrast),
        pair if pair == (candidate, base) => Some(it.contrast.inverted()),
        _ => None,
    })
}

impl<'r, 'a> Contest<'r, 'a> {
    /// Of an entrant.
    pub fn arm(&self, index: usize) -> &'r Arm<'a> {
        self.arms[index].as_ref().unwrap_or_else(|| unreachable!())
    }

    /// The configs that have the metric.
    pub fn entrants(&self) -> impl Iterator<Item = usize> + use<'r, 'a> {
        let arms = self.arms;
        (0..arms.len()).filter(move |&index| arms[index].is_some())
    }

    pub fn is_comparable(&self, [a, b]: [usize; 2]) -> bool {
        self.measured[a].is_comparable(&self.measured[b], self.metric)
    }

    /// The speed-ups, and the `listed` pairs with their parts.
    pub fn compared(&self, listed: &[[usize; 2]]) -> Vec<Compared> {
        let side = |index: usize| Side { config: &self.configs[index], arm: self.arm(index) };
        let sides = Vec::from_iter(listed.iter().map(|pair| pair.map(side)));
        let overall = || {
            let mut known = Vec::new();
            self.add_family(&mut known, &self.speedups());
            self.add_family(&mut known, listed);
            known
        };
        let (known, parts) = rayon::join(overall, || Parts::of(self.study, &sides, self.metric));
        let with_parts = |(&pair @ [base, candidate], mut parts): (&[usize; 2], Parts)| {
            parts.contrasts_mut().for_each(|contrast| *contrast = self.judged(pair, *contrast));
            let mut contrast = find(&known, self.metric, pair)?;
            if self.is_asked(pair) {
                contrast.claim = contrast.claim.asked();
            }
            Some(Compared { base, candidate, metric: self.metric, contrast, parts: Some(parts) })
        };
        let mut all = Vec::from_iter(listed.iter().zip(parts).filter_map(with_parts));
        let is_listed = |it: &Compared| {
            listed.contains(&[it.base, it.candidate]) || listed.contains(&[it.candidate, it.base])
        };
        all.extend(known.into_iter().filter(|it| !is_listed(it)));
        all
    }

    /// Each config against `--base`, else against the first that it can be compared with: for speed, the baseline.
    pub fn pairs(&self, has_timings: bool) -> Vec<[usize; 2]> {
        let drafts = |index: usize| !self.configs[index].is_baseline;
        let is_timed = self.metric.is_timed();
        if let Some(base) = self.configs.iter().position(|it| Some(it.name) == self.study.base.as_deref()) {
            let others = self.entrants().filter(|&other| other != base && self.arms[base].is_some());
            return others
                .filter(|&other| is_timed || drafts(base) || drafts(other))
                .map(|other| [base, other])
                .collect();
        }
        // The first of several baselines may belong to none of the others.
        if is_timed && self.study.has_many_baselines(self.configs) {
            return vec![];
        }
        let eligible = Vec::from_iter(self.entrants().filter(|&index| is_timed || drafts(index)));
        let with_base = |(place, &candidate): (usize, &usize)| {
            eligible[..place].iter().map(|&base| [base, candidate]).find(|&pair| self.is_comparable(pair))
        };
        match Vec::from_iter(eligible.iter().enumerate().filter_map(with_base)) {
            none if none.is_empty() && !has_timings => {
                eligible.iter().skip(1).map(|&other| [eligible[0], other]).collect()
            }
            pairs => pairs,
        }
    }

    fn speedups(&self) -> Vec<[usize; 2]> {
        let baseline =
            self.study.baseline(self.configs).filter(|&it| self.metric.is_timed() && self.arms[it].is_some());
        let drafting = self.entrants().filter(|&index| !self.configs[index].is_baseline);
        drafting
            .filter_map(|index| Some([baseline?, index]))
            .filter(|&pair| self.is_comparable(pair))
            .collect()
    }

    fn add_family(&self, known: &mut Vec<Compared>, pairs: &[[usize; 2]]) {
        let new =
            Vec::from_iter(pairs.iter().copied().filter(|&pair| find(known, self.metric, pair).is_none()));
        let arms = Vec::from_iter(new.iter().map(|pair| pair.map(|index| self.arm(index))));
        for (pair @ [base, candidate], contrast) in
            new.into_iter().zip(contrasts(self.study, &arms, Family::OverBase))
        {
            known.push(Compared {
                base,
                candidate,
                metric: self.metric,
                contrast: self.judged(pair, contrast),
                parts: None,
            });
        }
    }

    /// Every group makes the same test. No speed is judged where it would decide in spite of a queue.
    pub fn judged(&self, pair: [usize; 2], contrast: Contrast) -> Contrast {
        let [base, candidate] = pair.map(|index| &self.measured[index]);
        let hides_queue = self.metric == Metric::Speed
            && base.pace.decided_by == Metric::Speed
            && base.serving.queues != candidate.serving.queues
            && !self.study.asked.contains(&Metric::Speed);
        match self.is_comparable(pair) && !hides_queue {
            true => contrast.among(self.study.group_count),
            false => contrast.unjudged(),
        }
    }

    /// Whether this is the verdict that `compare` was asked for. Across depths, tokens per round gives way.
    fn is_asked(&self, pair: [usize; 2]) -> bool {
        let [base, candidate] = pair.map(|index| &self.measured[index]);
        let has_tokens = base.levels.tokens_per_round.and(candidate.levels.tokens_per_round).is_some();
        match self.study.asked.first() {
            Some(Metric::TokensPerRound)
                if base.baseline || base.differs_in_depth(candidate) || !has_tokens =>
            {
                self.metric == base.pace.decided_by
            }
            asked => asked == Some(&self.metric),
        }
    }
}
