//! How often a cliff is invented, and how often a real one is found.

use super::{Rate, edited, print_table, simulated, trials};
use crate::dataset::Dataset;
use crate::model::partial::analyse_in_part;

const BENCHMARK: &str = "--depths 4 --workloads chat --reasoning-tokens 0 --answer-tokens 80-1200";
const PROMPTS: [u32; 3] = [20, 42, 80];
const CLIFF_AT: u32 = 4096;

type Cliff = Option<(u32, u32)>;

fn cliff(dataset: &Dataset) -> Cliff {
    analyse_in_part(dataset, |it| it.cliff())
}

/// The prompts past the planted drop become a workload of their own, which is then its whole cause.
fn cliff_beside_workloads(dataset: &Dataset) -> Cliff {
    cliff(&edited(dataset, |dataset| {
        let long = dataset.label("documents");
        let rows = dataset.observations.iter_mut();
        rows.filter(|row| row.prompt_tokens.get() >= Some(CLIFF_AT)).for_each(|row| row.workload = long);
    }))
}

fn study(flags: &str, find: fn(&Dataset) -> Cliff) -> [Vec<Cliff>; 3] {
    PROMPTS.map(|prompts| simulated(&format!("{BENCHMARK} --prompts {prompts} {flags}"), trials(60), find))
}

fn print(title: &str, rows: &[(String, [Rate; 3])]) {
    let row = |(name, rates): &(String, [Rate; 3])| {
        [std::slice::from_ref(name), &rates.map(Rate::percent)[..]].concat()
    };
    print_table(
        title,
        &["Truth", "20 prompts", "42 prompts", "80 prompts"],
        &Vec::from_iter(rows.iter().map(row)),
    );
}

#[test]
#[ignore = "needs an optimised build"]
fn cliffs_are_invented_in_at_most_6_percent_of_smooth_curves() {
    let invented = |name: &str, flags: &str, find| {
        (name.to_owned(), study(flags, find).map(|found| Rate::of(found.iter().map(Option::is_some))))
    };
    let rows = [
        invented("flat", "--length-effect 0", cliff),
        invented("sloped", "--length-effect -0.25", cliff),
        invented("gently bent", "--length-effect -0.2 --bend -0.04", cliff),
        invented("sloped, widely spread", "--spread 0.6", cliff),
        invented("sloped, lopsided, in bursts", "--lopsided --bursts", cliff),
        invented(
            "two workloads at different lengths",
            &format!("--cliff-at {CLIFF_AT}"),
            cliff_beside_workloads,
        ),
    ];
    print("Cliffs invented", &rows);
    for (name, rates) in rows {
        assert!(rates.iter().all(|rate| rate.meets(0.0..=0.06)), "{name}: {rates:?}");
    }
}

#[test]
#[ignore = "needs an optimised build"]
fn a_deep_cliff_is_found_between_the_right_lengths() {
    let holds_it = |cliff: &Cliff| cliff.is_some_and(|(below, above)| below < CLIFF_AT && CLIFF_AT <= above);
    let rows = [1.5, 0.8].map(|drop| {
        let found = study(&format!("--cliff-at {CLIFF_AT} --cliff-drop {drop}"), cliff);
        (format!("a drop of {drop} logits"), found.map(|found| Rate::of(found.iter().map(holds_it))))
    });
    print("Cliffs found and placed", &rows);
    assert!(rows[0].1[1].meets(0.9..=1.0), "{rows:?}");
}
