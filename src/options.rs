//! The options of the public functions, and their spelling as flags.

use crate::dataset::words::{fraction, quoted};
use crate::error::Error;

use crate::model::slo::Limit;
use crate::model::{Metric, Question, RUN_NOISE};
use crate::stats::Resampling;

const RESAMPLES: std::ops::RangeInclusive<usize> = 99..=crate::limits::RESAMPLES;

/// How intervals are made. Start from `AnalysisOptions::default()`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AnalysisOptions {
    /// The level of every interval, from 0.5 to 0.999. The default is 0.95.
    pub confidence: f64,
    /// Bootstrap resamples for each interval, from 99 to 99,999. The default is 1,999.
    pub resamples: usize,
    /// Seeds the resampling. The default is 0.
    pub seed: u64,
    /// How far apart two runs of one config may be in speed. Verdicts on speed allow for it where an
    /// arm has under 3 runs. The default is 0.06.
    pub run_noise: f64,
    /// The config that the others are compared with. A report chooses one if this is `None`.
    pub base: Option<String>,
    /// Limits on the figures of a run, as in `p99_tpot_ms<=30,p99_ttft_ms<=500`. The report then says the most that each
    /// config serves within them.
    pub slo: Option<String>,
}

/// What a comparison judges. Start from `CompareOptions::default()`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CompareOptions {
    /// Tests for a loss beyond this fraction, such as 0.02.
    pub gate: Option<f64>,
    /// What is judged. Across depths it is speed, or throughput under load. Left at tokens per round, and with no
    /// further metrics, the gate judges every figure that both sides have.
    pub metric: Metric,
    /// Further metrics that the gate judges. The worst outcome decides.
    pub more_metrics: Vec<Metric>,
    /// Judges the named metrics alone even where that is tokens per round, as `--metric` does.
    pub only_named_metrics: bool,
}

impl CompareOptions {
    pub(crate) fn check(&self) -> Result<(), Error> {
        match self.gate.filter(|margin| !(0.0..1.0).contains(margin)) {
            Some(margin) => Err(Error::Usage(format!(
                "--gate is a loss from 0 to under 100%, as in 2% or 0.02; it was {margin}"
            ))),
            None => Ok(()),
        }
    }

    /// Each once, in the order given.
    pub(crate) fn metrics(&self) -> Vec<Metric> {
        let all = [&[self.metric][..], &self.more_metrics].concat();
        (0..all.len()).filter(|&at| !all[..at].contains(&all[at])).map(|at| all[at]).collect()
    }

    pub(crate) fn judges_all(&self) -> bool {
        !self.only_named_metrics && self.metrics() == [Metric::default()]
    }

    pub(crate) fn flags(&self) -> Vec<String> {
        let words = Vec::from_iter(self.metrics().into_iter().map(Metric::word)).join(",");
        let metric = (!self.judges_all()).then(|| ["--metric".into(), words]);
        let gate = self.gate.map(|margin| ["--gate".into(), margin.to_string()]);
        metric.into_iter().chain(gate).flatten().collect()
    }
}

impl Default for AnalysisOptions {
    fn default() -> Self {
        let Resampling { confidence, resamples, seed, .. } = Resampling::default();
        Self { confidence, resamples, seed, run_noise: RUN_NOISE, base: None, slo: None }
    }
}

impl AnalysisOptions {
    /// Names the option that is out of range, as a campaign file spells it, and says what is wrong with it.
    pub(crate) fn check(&self) -> Result<(), (&'static str, String)> {
        let Self { confidence, resamples, run_noise, .. } = *self;
        if !(0.0..1.0).contains(&run_noise) {
            return Err((
                "run_noise",
                format!("is a share from 0 to under 100%, as in 6% or 0.06; it was {run_noise}"),
            ));
        }
        if !(0.5..=0.999).contains(&confidence) {
            return Err((
                "confidence",
                format!("is a fraction from 0.5 to 0.999, such as 0.95; it was {confidence}"),
            ));
        }
        // With fewer, the quantile would lie beyond the largest draw.
        let fewest = ((1.0 / (1.0 - confidence)).round() as usize - 1).max(*RESAMPLES.start());
        if !(fewest..=*RESAMPLES.end()).contains(&resamples) {
            return Err((
                "resamples",
                format!("must be from {fewest} to {}; it was {resamples}", RESAMPLES.end()),
            ));
        }
        self.limits().map(drop).map_err(|cause| ("slo", cause))
    }

    fn limits(&self) -> Result<Vec<Limit>, String> {
        let read = |part: &str| {
            let sign = Limit::SIGNS.into_iter().find(|sign| part.contains(sign))?;
            let (figure, bound) = part.split_once(sign)?;
            Some(Limit { figure: figure.trim().into(), sign, bound: fraction(bound).ok()? })
                .filter(|it| !it.figure.is_empty())
        };
        let fault = |part: &str| {
            format!(
                "is a list of limits, as in 'p99_tpot_ms<=30,accuracy>=0.8'; {} is not one",
                quoted(part.trim())
            )
        };
        self.slo
            .iter()
            .flat_map(|text| text.split(','))
            .map(|part| read(part).ok_or_else(|| fault(part)))
            .collect()
    }

    /// Those that have limits.
    pub(crate) fn figures(&self) -> Vec<String> {
        self.limits().into_iter().flatten().map(|limit| limit.figure).collect()
    }

    pub(crate) fn question(&self) -> Result<Question, Error> {
        self.check().map_err(|(key, cause)| Error::Usage(format!("--{} {cause}", key.replace('_', "-"))))?;
        let Self { confidence, resamples, seed, run_noise, .. } = *self;
        let resampling = Resampling { confidence, resamples, seed, ..Resampling::default() };
        let limits = self.limits().unwrap_or_default();
        Ok(Question { resampling, run_noise, limits, base: self.base.clone(), ..Question::default() })
    }

    /// Those that differ from the usual ones.
    pub(crate) fn flags(&self, usual: &Self) -> Vec<String> {
        let spelt = |it: &Self| {
            [
                ("--confidence", it.confidence.to_string()),
                ("--resamples", it.resamples.to_string()),
                ("--seed", it.seed.to_string()),
                ("--run-noise", it.run_noise.to_string()),
                ("--base", it.base.clone().unwrap_or_default()),
                ("--slo", it.slo.clone().unwrap_or_default()),
            ]
        };
        let changed = spelt(self).into_iter().zip(spelt(usual)).filter(|(own, usual)| own != usual);
        changed.flat_map(|((flag, value), _)| [flag.to_owned(), value]).collect()
    }
}
