//! The tables of a comparison, shared by the page, the comment and the terminal.

use super::words::{
    gate_name, level_unit, metric_name, more_units, ratio_unit, short_metric_name, verdict_name,
};
use crate::dataset::words::quoted;
use crate::model::compare::Comparison;
use crate::model::measure::parts::Parts;
use crate::model::questions::compare::caveats::{Caveat, Difference};
use crate::model::{ASSUMED_SPREAD, Contrast, Estimate, Mover, Need, Over, Part, Ranking, RunOrder};
use crate::report::cell::{Cell, count, text, unknown};
use crate::report::document::Table;
use crate::report::layout::{Page, table};
use crate::report::names::Names;
use crate::report::numbers::{Unit, capital};
use crate::report::ruler::Ruler;
use crate::report::sections::shared::prompt_cell;

pub(in crate::report) fn shared_unit(comparisons: &[&Comparison]) -> Unit {
    if comparisons.iter().any(|it| ratio_unit(&it.contrast.ratio) == Unit::Times) {
        Unit::Times
    } else {
        Unit::Change
    }
}

pub(in crate::report) fn kinds(comparison: &Comparison) -> [(&'static str, &[Part]); 3] {
    [
        ("Workload", &comparison.parts.by_workload),
        ("Prompt tokens", &comparison.parts.by_length),
        ("Segment", &comparison.parts.by_segment),
    ]
}

/// The cells that every row of ratios has. `titles` are those of the prompts and of the two levels.
fn figures(
    comparison: &Comparison,
    titles: &[String; 3],
    unit: Unit,
    ratio: &Contrast,
    ruler: Option<&Ruler>,
) -> Vec<(String, Cell)> {
    let (level, [prompts, base, candidate]) = (level_unit(comparison.metric), titles.clone());
    let verdict = if comparison.comparable { verdict_name(ratio.claim) } else { "not comparable" };
    vec![
        (prompts, count(Some(ratio.paired_prompts()).filter(|&shared| shared > 0))),
        (base, level.plain_cell(Some(ratio.base_value))),
        (candidate, level.plain_cell(Some(ratio.candidate_value))),
        ("Change".into(), unit.cell(Some(&ratio.ratio))),
        ruler.map(|ruler| (ruler.scale(), text(ruler.whisker(&ratio.ratio)))).unwrap_or_default(),
        ("Verdict".into(), text(verdict)),
    ]
}

fn noise_note(ratio: &Contrast) -> Option<String> {
    let allowed = ratio.run_noise.filter(|&noise| noise > 0.0 && ratio.ratio.interval().is_some());
    let allowance = allowed
        .map(|noise| format!("intervals of timings include {:.0}% for noise between runs", 100.0 * noise));
    Some(match ratio.run_order() {
        None => format!("With under 3 runs of a config, {}.", allowance?),
        Some(RunOrder::Blocks) => format!(
            "Each config's runs came in one block, so {}. Let the configs take turns \
             to measure it.",
            allowance?
        ),
        Some(RunOrder::Alternating) => {
            "The configs took turns, so each run is compared with its neighbour.".into()
        }
        Some(RunOrder::Mixed) => return None,
        Some(RunOrder::Unknown) => "The runs state no times of day, so each is taken to have \
             had a server start of its own. If they shared one, the intervals are too narrow."
            .into(),
    })
}

pub(in crate::report) fn assumption_note<'e>(
    ratios: impl IntoIterator<Item = &'e Estimate>,
) -> Option<String> {
    ratios.into_iter().any(|it| it.over == Over::AssumedSpread).then(|| {
        format!(
            "Where a file holds only a run's total, the range is not measured. It assumes that requests vary by {:.0}%, which is on the safe side.",
            100.0 * ASSUMED_SPREAD
        )
    })
}

pub(in crate::report) fn mix_note<'e>(estimates: impl IntoIterator<Item = &'e Estimate>) -> Option<String> {
    estimates
        .into_iter()
        .any(Estimate::is_for_one_mix)
        .then(|| "The ranges hold for this mix of workloads.".into())
}

/// What the ranges of these comparisons assume.
pub(super) fn notes(comparisons: &[&Comparison]) -> impl Iterator<Item = String> {
    let assumption = assumption_note(comparisons.iter().map(|it| &it.contrast.ratio));
    let mix = mix_note(comparisons.iter().map(|it| &it.contrast.ratio));
    comparisons.iter().find_map(|it| noise_note(it.judged())).into_iter().chain(assumption).chain(mix)
}

/// The gate's worst outcome for these candidates, in any metric that it judged.
pub(super) fn gate(page: &Page, comparisons: &[&Comparison]) -> Cell {
    let results = page.analysis.gate_results.iter();
    let own = results.filter(|gate| {
        comparisons.iter().any(|it| (&it.group, &it.candidate) == (&gate.group, &gate.candidate))
    });
    own.map(|it| it.outcome).max().map_or(unknown(), |outcome| text(gate_name(outcome)))
}

/// One row for each comparison.
pub(in crate::report) fn candidates(page: &Page, comparisons: &[&Comparison]) -> Table {
    let unit = shared_unit(comparisons);
    let varies =
        |key: fn(&Comparison) -> Option<&str>| comparisons.iter().any(|it| key(it) != key(comparisons[0]));
    let (has_groups, has_bases) = (varies(|it| it.group.as_deref()), varies(|it| Some(&it.base)));
    let has_candidates = varies(|it| Some(&it.candidate));
    let measure = short_metric_name(comparisons[0].metric);
    let titles = ["Shared prompts".into(), format!("Base's {measure}"), format!("Candidate's {measure}")];
    let row = |it: &&Comparison| {
        let labels = vec![
            ("Group".into(), page.names.group_cell(it.group.as_deref().filter(|_| has_groups))),
            (
                "Candidate".into(),
                page.names.config_cell(Some(&*it.candidate).filter(|_| has_candidates || !has_groups)),
            ),
            ("Against".into(), page.names.config_cell(Some(&*it.base).filter(|_| has_bases))),
        ];
        let needed = it.need().map_or_else(unknown, |need| match need {
            Need::Units(needed) => text(more_units(&it.judged().ratio, needed)),
            Need::Runs => text("3 runs of each, in turns"),
            Need::Quiet => text("a steadier machine"),
        });
        let last = vec![("Would settle it".into(), needed), ("Gate".into(), gate(page, &[it]))];
        [labels, figures(it, &titles, unit, &it.contrast, None), last].concat()
    };
    let mut table = table(4, comparisons.iter().map(row));
    table.notes.extend(notes(comparisons));
    let is_reweighted = |it: &&Comparison| {
        let pooled = page.config(&it.group, &it.candidate).and_then(|config| config.level(it.metric));
        pooled.is_some_and(|pooled| (pooled.value / it.contrast.candidate_value - 1.0).abs() > 0.005)
    };
    if comparisons.iter().any(is_reweighted) {
        table.notes.push("These levels are on what both ran, each shared prompt counted once, so they differ from the pooled ones.".into());
    }
    table
}

/// Of the columns in a table about one comparison.
pub(in crate::report) struct Titles {
    part: String,
    base: String,
    candidate: String,
}

impl Titles {
    /// A table that it shares with others cannot be headed by its configs.
    pub fn of(naming: &Names, comparison: &Comparison, is_alone: bool) -> Self {
        let metric = metric_name(comparison.metric);
        match is_alone {
            true => Self {
                part: capital(metric),
                base: naming.config(&comparison.base),
                candidate: naming.config(&comparison.candidate),
            },
            false => Self {
                part: "Part".into(),
                base: format!("Base's {metric}"),
                candidate: format!("Candidate's {metric}"),
            },
        }
    }
}

/// All prompts, then each workload, length range and segment. `None` without a ruler or any part.
pub(in crate::report) fn parts(comparison: &Comparison, own: Titles, ruler: Option<&Ruler>) -> Option<Table> {
    let unit = shared_unit(&[comparison]);
    let titles = ["Prompts".into(), own.base, own.candidate];
    let row = |label: String, ratio| {
        let label = (own.part.clone(), text(label));
        [vec![label], figures(comparison, &titles, unit, ratio, ruler)].concat()
    };
    let mut rows = vec![row("all".into(), &comparison.contrast)];
    let Parts { by_workload, by_length, by_segment, .. } = &comparison.parts;
    let workloads = by_workload.iter().map(|part| (quoted(&part.name), part));
    let lengths = by_length.iter().map(|part| (format!("{} tokens", part.name), part));
    let segments = by_segment.iter().map(|part| (part.name.clone(), part));
    rows.extend(workloads.chain(lengths).chain(segments).map(|(label, it)| row(label, &it.contrast)));
    (rows.len() > 1 || ruler.is_some()).then(|| {
        let mut table = table(1, rows);
        table.notes.extend(noise_note(&comparison.contrast).filter(|_| ruler.is_some()));
        table.notes.extend(assumption_note([&comparison.contrast.ratio]));
        table
    })
}

pub(in crate::report) fn movers(
    comparison: &Comparison,
    Titles { base, candidate, .. }: Titles,
) -> Option<Table> {
    let unit = level_unit(comparison.metric);

    let row = |it: &Mover| {
        [
            ("Prompt", prompt_cell(&it.prompt)),
            (&base, unit.plain_cell(Some(it.base))),
            (&candidate, unit.plain_cell(Some(it.candidate))),
            ("Change", Unit::Change.plain_cell(Some(it.ratio))),
        ]
    };
    let rows = comparison.parts.lost_most.iter().chain(comparison.parts.gained_most.iter().rev()).map(row);
    let mut table = table(1, rows);
    table.notes.push("The prompts with the lowest and the highest change. Single prompts are noisy: these are places to look, not results.".into());
    (!table.rows.is_empty()).then_some(table)
}

pub(in crate::report) fn standing(naming: &Names, ranking: &Ranking, config: &str) -> Cell {
    let Some(place) = ranking.place(config).filter(|_| !ranking.is_provisional()) else { return unknown() };
    let behind = if place.claim().is_fact() { "behind" } else { "may be behind" };
    text(match (place.of_best, &place.beaten_by) {
        (None, _) if ranking.claim().is_fact() => "★ best".into(),
        (None, _) if ranking.claim().is_hint() => "★ may be best".into(),
        (None, _) => "★ tied for best".into(),
        _ if place.is_tied() => "☆ tied for best".into(),
        (_, Some(beaten)) => format!("{behind} {}", naming.config(&beaten.config)),
        (_, None) => behind.to_owned(),
    })
}

pub(in crate::report) fn ranking(naming: &Names, ranking: &Ranking) -> Table {
    let rows = ranking.places.iter().map(|place| {
        [
            ("Config", naming.config_cell(Some(&place.config))),
            ("Standing", standing(naming, ranking, &place.config)),
            ("Against the first", Unit::Change.cell(place.of_best.as_ref().map(|it| &it.ratio))),
        ]
    });
    let mut table = table(2, rows);
    table.notes.push(
        "These intervals are wider than for one pair, since the leader was picked from the same data.".into(),
    );
    let shares = ranking.places.iter().filter_map(|it| Some(-it.of_best?.ratio.value));
    if !shares.is_sorted() {
        table.notes.push("A config with a wide interval can be tied for best, though one with a higher figure is clearly behind.".into());
    }
    table
        .notes
        .extend(assumption_note(ranking.places.iter().filter_map(|it| Some(&it.of_best.as_ref()?.ratio))));
    table
}

/// Each caveat once. Those about depth are left out for a sweep, whose depths differ on purpose.
pub(in crate::report) fn caveats<'a>(
    naming: &Names,
    comparisons: impl Iterator<Item = &'a Comparison>,
) -> Vec<String> {
    let all: Vec<_> = comparisons.flat_map(|it| it.caveats.iter().map(move |caveat| (it, caveat))).collect();
    let is_of_depth = |caveat: &Caveat| matches!(caveat.difference, Difference::Depth(_));
    let is_sweep = all.iter().any(|(it, caveat)| is_of_depth(caveat) && it.candidate != all[0].0.candidate);
    let mut messages = Vec::new();
    for (comparison, caveat) in all.iter().filter(|(_, caveat)| !(is_sweep && is_of_depth(caveat))) {
        let message = super::caveats::message(naming, caveat, &comparison.base, &comparison.candidate);
        if !messages.contains(&message) {
            messages.push(message);
        }
    }
    messages
}
