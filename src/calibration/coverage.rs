//! How often the 95% intervals of a level and of the three terms hold the truth.

use std::ops::RangeInclusive;

use super::{Rate, levels, population, print_table, simulated, trials};
use crate::model::Term;
use crate::model::partial::analyse_in_part;
use crate::simulate::Truth;
use crate::stats::{Margin, mean};

pub(super) const TARGET: RangeInclusive<f64> = 0.93..=0.98;
const DEPTH: u32 = 7;
pub(super) const BENCHMARK: &str =
    "--depths 3,7 --workloads chat --spread 0.5 --decay 0 --depth-effect -0.05";
/// With fewer prompts the slope of prompt length is refused too often to be judged.
const LENGTH_FROM: u32 = 10;

/// Among the fits that were not refused.
pub(super) fn coverage(fits: &[Option<Margin>], truth: f64) -> Rate {
    Rate::of(fits.iter().flatten().map(|fit| (fit.centre - truth).abs() <= fit.half_width()))
}

fn assert_covers(name: &str, flags: &str) {
    let (flags, trials) = (format!("{BENCHMARK} {flags}"), trials(40));
    let truth = Truth::from_flags(&flags).unwrap();
    let level = population::level(&truth, (trials / 10).max(4));
    let slopes = Term::ALL.map(|term| population::slope(&truth, term));
    let (mut rows, mut judged) = (Vec::new(), Vec::new());
    for prompts in [5, 8, 10, 20, 80] {
        let trial = |dataset: &_| {
            analyse_in_part(dataset, |it| {
                (levels::covered(it.level(), dataset, DEPTH, level), Term::ALL.map(|term| it.slope(term)))
            })
        };
        let (covered, fits): (Vec<_>, Vec<_>) =
            simulated(&format!("{flags} --prompts {prompts}"), trials, trial).into_iter().unzip();
        let [ours, percentile, binomial] = levels::rates(&covered);
        let [length, segment, depth] =
            [0, 1, 2].map(|term| coverage(&Vec::from_iter(fits.iter().map(|it| it[term])), slopes[term]));
        assert_eq!((segment.of, depth.of), (trials, trials), "a fit within prompts was refused");
        let refused = Rate { hits: trials - length.of, of: trials };
        let length = Some(length).filter(|_| prompts >= LENGTH_FROM);
        let shown = [Some(ours), Some(percentile), Some(binomial), Some(segment), Some(depth), length];
        let shown = shown.into_iter().chain([Some(refused)]).map(|it| it.map_or("–".into(), Rate::percent));
        rows.push([prompts.to_string()].into_iter().chain(shown).collect());
        judged.push([Some(ours), Some(segment), Some(depth), length]);
    }
    let [length, segment, depth] = slopes;
    print_table(
        &format!("{name}: level {level:.3}, segment {segment:.3}, depth {depth:.4}, length {length:.4}."),
        &[&["Prompts"][..], &levels::METHODS, &["Segment", "Depth", "Length", "Length refused"]].concat(),
        &rows,
    );
    // A small study has little to say of one cell, but enough of a whole column.
    let columns = (0..4).map(|column| {
        let rates = || judged.iter().filter_map(|row| row[column]);
        Rate { hits: rates().map(|it| it.hits).sum(), of: rates().map(|it| it.of).sum() }
    });
    let cells = judged.iter().flatten().flatten().copied();
    let missed = Vec::from_iter(cells.chain(columns).filter(|rate| !rate.meets(TARGET)));
    assert!(missed.is_empty(), "{name}: outside {TARGET:?}: {missed:?}");
}

#[test]
#[ignore = "needs an optimised build"]
fn plain() {
    assert_covers("Plain", "");
}

#[test]
#[ignore = "needs an optimised build"]
fn lopsided() {
    assert_covers("Lopsided", "--lopsided");
}

#[test]
#[ignore = "needs an optimised build"]
fn bursts() {
    assert_covers("Bursts", "--bursts");
}

#[test]
#[ignore = "needs an optimised build"]
fn identical_repeats() {
    assert_covers("Identical repeats", "--repeats 3 --identical-repeats");
}

#[test]
#[ignore = "needs an optimised build"]
fn answers_of_40_tokens() {
    let flags = format!("{BENCHMARK} --prompts 80 --answer-tokens 40");
    let ways = [
        ("counted in full", ""),
        ("counted in full, 3 identical repeats", "--repeats 3 --identical-repeats"),
        ("cut", "--cut-last-round"),
    ];
    let results = ways.map(|(name, way)| {
        let trial = |dataset: &_| analyse_in_part(dataset, |it| it.slope(Term::Segment));
        let fits = simulated(&format!("{flags} {way}"), trials(40), trial);
        (name, mean(fits.iter().map(|fit| fit.unwrap().centre)), coverage(&fits, 0.5))
    });
    let rows = results.map(|(name, effect, rate)| vec![name.into(), format!("{effect:.3}"), rate.percent()]);
    print_table("Answers of 40 tokens: segment 0.500.", &["Last round", "Mean estimate", "Coverage"], &rows);
    let [whole @ .., (_, cut, _)] = results;
    for (name, effect, rate) in whole {
        assert!((effect - 0.5).abs() < 0.02 && rate.meets(TARGET), "{name}: {effect}, {rate:?}");
    }
    assert!(cut < 0.46, "a cut last round no longer reads low, as docs/methods/calibration.md says it does");
}
