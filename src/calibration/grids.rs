//! How often intervals hold in a large grid, where Student's t stands in for the bootstrap.

use super::comparisons::{FALSE_ALARMS, equal_configs, hurt_pair, print_and_judge, rates, truth};
use super::coverage::{BENCHMARK, TARGET, coverage};
use super::tables::holds;
use super::{Rate, population, run, simulated, trials};
use crate::dataset::Dataset;
use crate::model::partial::{PartialAnalysis, analyse_with, is_distinguished};
use crate::model::{Metric, Term};
use crate::simulate::Truth;
use crate::stats::Resampling;

const PROMPTS: [u32; 4] = [10, 20, 40, 80];
const MIXES: [(&str, &str); 3] = [("plain", ""), ("lopsided", "--lopsided"), ("bursts", "--bursts")];

fn as_in_a_grid<T>(dataset: &Dataset, look: impl FnOnce(&PartialAnalysis) -> T) -> T {
    analyse_with(Resampling::default().sparing(), dataset, look)
}

#[test]
#[ignore = "needs an optimised build"]
fn levels_and_terms_cover() {
    let mut lines = Vec::new();
    for (mix, flags) in MIXES {
        let flags = format!("{BENCHMARK} {flags}");
        let truth = Truth::from_flags(&flags).unwrap();
        let level = population::level(&truth, (trials(40) / 10).max(4));
        let results = PROMPTS.map(|prompts| {
            simulated(&format!("{flags} --prompts {prompts}"), trials(40), |dataset| {
                as_in_a_grid(dataset, |it| (it.level(), Term::ALL.map(|term| it.slope(term))))
            })
        });
        lines.push((format!("{mix}: level"), rates(&results, |it| holds(&it.0, level)), TARGET));
        for (term, name) in Term::ALL.into_iter().zip(["length", "segment", "depth"]) {
            let slope = population::slope(&truth, term);
            let fits = results.each_ref().map(|it| Vec::from_iter(it.iter().map(|it| it.1[term as usize])));
            lines.push((format!("{mix}: {name}"), fits.map(|fits| coverage(&fits, slope)), TARGET));
        }
    }
    print_and_judge("Large grids: levels and terms", PROMPTS, &lines);
}

#[test]
#[ignore = "needs an optimised build"]
fn comparisons_hold() {
    let mut lines = Vec::new();
    for (mix, flags) in MIXES[..2].iter() {
        let truth = truth(flags);
        let worse = population::losing(&truth, 0.1);
        let covered = PROMPTS.map(|prompts| {
            Rate::of(run(trials(40), |seed| {
                let pair = hurt_pair(&truth, &worse, 1.0, seed, prompts);
                as_in_a_grid(&pair, |it| holds(&it.contrasts(Metric::TokensPerRound)[0].ratio, 0.9))
            }))
        });
        let alarms = PROMPTS.map(|prompts| {
            run(trials(20), |seed| {
                as_in_a_grid(&equal_configs(&truth, seed, prompts, 9, 1), |it| {
                    (
                        it.contrasts(Metric::TokensPerRound).iter().any(is_distinguished),
                        it.tied_for_best() < 9,
                    )
                })
            })
        });
        lines.extend([
            (format!("{mix}: a ratio holds a loss of 10%"), covered, TARGET),
            (
                format!("{mix}: any of eight is distinguished from an equal base"),
                rates(&alarms, |it| it.0),
                FALSE_ALARMS,
            ),
            (format!("{mix}: not all of nine equals are tied"), rates(&alarms, |it| it.1), FALSE_ALARMS),
        ]);
    }
    print_and_judge("Large grids: comparisons", PROMPTS, &lines);
}
