//! The recommendation in one sentence, and as a table by range of load.

use std::collections::BTreeSet;

use super::{SECTION, loads, measured, on};
use crate::dataset::words::{counted, listed};
use crate::model::recommend::{Recommendation, Step};
use crate::model::{Claim, ConfigResult, Contrast, Metric};
use crate::report::cell::{Cell, text, unknown};
use crate::report::document::{Answer, Table, Tone};
use crate::report::layout::{self, Page};
use crate::report::numbers::{Unit, capital};
use crate::report::sections::comparison::tables::assumption_note;
use crate::report::sections::shared::{PER_USER_GAIN, THROUGHPUT_GAIN, condition_name};

/// So many conditions are named in the sentence.
const MOST_CONDITIONS: usize = 3;
const MOST_TIES: usize = 3;

fn drafts(step: &&Step) -> bool {
    step.depth != Some(0)
}

/// The gains that a recommendation rests on: those of the steps that draft, or else the losses.
fn gains<'a>(page: &Page<'a>, recommendation: &Recommendation) -> Vec<(&'a ConfigResult, Contrast)> {
    let steps = recommendation.steps.iter().filter(|step| drafts(step) == recommendation.drafter.is_some());
    steps.flat_map(|step| measured(page, step)).collect()
}

fn claim(page: &Page, recommendation: &Recommendation) -> Claim {
    Claim::any(gains(page, recommendation).iter().map(|(_, gain)| gain.claim))
}

/// Its depth, where that and its drafter are enough to name a config.
fn telling_depth(page: &Page, config: &ConfigResult) -> Option<usize> {
    let is_twin = |other: &&ConfigResult| {
        other.drafter == config.drafter && other.depth_setting == config.depth_setting
    };
    let is_alone = page.group(&config.group).iter().filter(is_twin).count() == 1;
    config.whole_depth().filter(|_| is_alone && config.drafter != config.levels.name)
}

/// `` `head` at depth 3 ``.
pub(in crate::report) fn setting(page: &Page, config: &ConfigResult) -> String {
    match telling_depth(page, config) {
        Some(depth) => format!("{} at depth {depth}", page.names.drafter(&config.drafter)),
        None => page.names.config(&config.levels.name),
    }
}

/// What some recommendations have in common: one setting, else one drafter.
fn choice(page: &Page, all: &[&Recommendation]) -> Option<String> {
    let configs = Vec::from_iter(all.iter().flat_map(|it| gains(page, it)).map(|(config, _)| config));
    let only = |words: &dyn Fn(&ConfigResult) -> String| {
        Some(BTreeSet::from_iter(configs.iter().map(|config| words(config))))
            .filter(|it| it.len() == 1)?
            .pop_first()
    };
    only(&|config| setting(page, config)).or_else(|| only(&|config| page.names.drafter(&config.drafter)))
}

fn measure(metric: Metric) -> &'static str {
    if metric == Metric::Throughput { "the server's throughput" } else { "each user's speed" }
}

/// `2.00× falling to 1.73×`.
fn span(gains: &[(&ConfigResult, Contrast)]) -> String {
    let [first, last] = [0, gains.len() - 1].map(|at| gains[at].1.ratio.value);
    match [first, last].map(|it| Unit::Times.plain(it)) {
        [from, to] if from == to => from,
        [from, to] => format!("{from} {} to {to}", if last < first { "falling" } else { "rising" }),
    }
}

/// `1.43× (1.30 to 1.57) each user's speed`.
pub(super) fn gains_in_words(page: &Page, step: &Step) -> String {
    let gains = measured(page, step);
    let figure = if let [(_, only)] = gains[..] { Unit::Times.full(&only.ratio) } else { span(&gains) };
    format!("{figure} {}", measure(gains[gains.len() - 1].0.pace.decided_by))
}

/// `lead_in` starts the sentence, where it follows the answer to another question.
pub(in crate::report) fn answer(page: &Page, lead_in: &str) -> Option<Answer> {
    let all = Vec::from_iter(&page.analysis.recommendations);
    let (paying, idle) = all.iter().copied().partition::<Vec<&Recommendation>, _>(|it| it.drafter.is_some());
    let strongest =
        Claim::any(if paying.is_empty() { &idle } else { &paying }.iter().map(|it| claim(page, it)));
    let is_clear = strongest.is_fact() || strongest.is_provisional();
    let place = if let [only] = all[..] { on(&page.names, only) } else { String::new() };
    let verdict = match (all.first().map(|_| paying.len())?, choice(page, &paying)) {
        (0, _) if is_clear => format!("ship without speculation{place}"),
        (0, _) => format!("speculation brings no clear gain{place}"),
        (_, choice) if !is_clear => {
            let what = choice.unwrap_or("speculation".into());
            if strongest.is_hint() {
                format!("{what} may pay{place}")
            } else {
                format!("cannot tell yet whether {what} pays{place}")
            }
        }
        (_, Some(choice)) if idle.is_empty() => format!("ship {choice}{place}"),
        _ if all.len() <= MOST_CONDITIONS && all.iter().all(|it| !it.condition.is_empty()) => {
            let each = |it: &&Recommendation| {
                let choice = choice(page, &[it]).filter(|_| it.drafter.is_some());
                format!("{}{}", choice.unwrap_or("no speculation".into()), on(&page.names, it))
            };
            format!("ship {}", listed(all.iter().map(each), MOST_CONDITIONS))
        }
        (count, Some(choice)) => {
            format!("ship {choice} under {count} of {}", counted(all.len(), "condition"))
        }
        (_, None) => "the drafter to ship depends on the condition".into(),
    };
    let detail = match &all[..] {
        [only] if only.steps.len() == 1 && only.steps[0].picks.len() == 1 => at_one_load(page, only),
        _ if paying.is_empty() => at_best(page, &idle),
        [only] => over_many(page, &paying) + &ties(page, only) + &switching_off(page, &paying),
        _ => over_many(page, &paying) + &switching_off(page, &paying),
    };
    Some(Answer {
        tone: if is_clear { Tone::of(strongest) } else { Tone::CannotTell },
        claim: capital(&format!("{lead_in}{verdict}"))
            + if strongest.is_provisional() { " (provisional)" } else { "" },
        detail: detail + length_caveat(page, &all),
        remedy: None,
        section: SECTION.id,
    })
}

fn gives(page: &Page, config: &ConfigResult, gain: &Contrast) -> String {
    let (value, support) = (Unit::Times.value(&gain.ratio), page.support(Unit::Times, &gain.ratio));
    format!("{} is {value} that without speculation ({support})", measure(config.pace.decided_by))
}

fn at_one_load(page: &Page, recommendation: &Recommendation) -> String {
    let (config, gain) = gains(page, recommendation)[0];
    if recommendation.drafter.is_none() {
        return at_best(page, &[recommendation]);
    }
    format!("{}.{}", gives(page, config, &gain), ties(page, recommendation))
}

/// A sentence on the configs that are tied with the choice wherever it drafts.
fn ties(page: &Page, recommendation: &Recommendation) -> String {
    let tied_with = |config: &'_ ConfigResult| {
        let ranking = page.ranking(page.group(&config.group)).filter(|it| !it.is_provisional());
        let places = ranking
            .into_iter()
            .flat_map(|it| &it.places)
            .filter(|it| it.is_tied() && it.config != config.levels.name);
        let tied =
            places.filter_map(|place| page.config(&config.group, &place.config)).filter(|it| !it.baseline);
        let words = |other: &ConfigResult| match telling_depth(page, other)
            .filter(|_| other.drafter == config.drafter)
        {
            Some(depth) => format!("depth {depth}"),
            None => setting(page, other),
        };
        Vec::from_iter(tied.map(words))
    };
    let at_each_load =
        Vec::from_iter(gains(page, recommendation).into_iter().map(|(config, _)| tied_with(config)));
    let everywhere =
        at_each_load.iter().take(1).flatten().filter(|it| at_each_load.iter().all(|tied| tied.contains(it)));
    let ties = Some(listed(everywhere.cloned(), MOST_TIES)).filter(|it| !it.is_empty());
    ties.map_or(String::new(), |ties| format!(" It is tied with {ties}."))
}

/// A sentence on the loads at which a drafter that pays elsewhere does not.
fn switching_off(page: &Page, paying: &[&Recommendation]) -> String {
    let idle =
        paying.iter().flat_map(|it| it.steps.iter().filter(|step| !drafts(step)).map(move |step| (it, step)));
    let places = idle.filter_map(|(it, step)| {
        Some(format!(
            "with {}{}",
            loads(it, step)?,
            if paying.len() > 1 { on(&page.names, it) } else { String::new() }
        ))
    });
    let places = Some(listed(places, MOST_CONDITIONS)).filter(|it| !it.is_empty());
    places.map_or(String::new(), |places| format!(" Switch speculation off {places}."))
}

/// The drafting config that came closest, and why it fell short.
fn at_best(page: &Page, idle: &[&Recommendation]) -> String {
    let all = idle.iter().flat_map(|it| gains(page, it));
    let Some((config, gain)) = all.max_by(|a, b| a.1.ratio.value.total_cmp(&b.1.ratio.value)) else {
        return String::new();
    };
    format!(
        "with the best drafter, {}, {}.{}",
        setting(page, config),
        gives(page, config, &gain),
        why_not(config).unwrap_or_default()
    )
}

fn why_not(config: &ConfigResult) -> Option<String> {
    let yields = config.levels.tokens_per_step.or(config.levels.tokens_per_round)?.value;
    let break_even = config.pace.break_even.filter(|&needed| needed > yields)?;
    let [needs, yields] = [break_even, yields].map(|it| Unit::Tokens.plain(it));
    Some(match config.whole_depth().map(|depth| depth + 1).filter(|&most| break_even > most as f64) {
        Some(most) => format!(
            " A round takes as long as {needs} plain steps and yields at most {most} tokens, so no drafter could pay at that cost."
        ),
        None => format!(" It yields {yields} tokens a step, and needs {needs} to break even."),
    })
}

fn over_many(page: &Page, paying: &[&Recommendation]) -> String {
    let all = Vec::from_iter(paying.iter().flat_map(|it| gains(page, it)));
    let has_throughput = all.iter().any(|(config, _)| config.pace.decided_by == Metric::Throughput);
    let what = measure(if has_throughput { Metric::Throughput } else { Metric::Speed });
    let ratios = all.iter().map(|(_, gain)| gain.ratio.value);
    let (least, most) = crate::model::range(ratios).unwrap_or_default();
    let range = match [least, most].map(|it| Unit::Times.plain(it)) {
        [least, most] if least == most => format!("{what} is {most} that without speculation"),
        [least, most] => format!("{what} is {least} to {most} that without speculation"),
    };
    let is_mixed = has_throughput && all.iter().any(|(config, _)| config.pace.decided_by == Metric::Speed);
    let range = range + if is_mixed { " (each user's speed where nobody queues)" } else { "" };
    let has_loads = paying.iter().any(|it| it.steps.iter().map(|step| step.picks.len()).sum::<usize>() > 1);
    let loss = paying.iter().map(|it| it.worst_loss).fold(0.0, f64::max);
    match (has_loads, loss < 0.0005) {
        (true, false) => format!(
            "{range}, and within {} of the best measured config at every load.",
            Unit::Share.plain(loss)
        ),
        _ => format!("{range}."),
    }
}

fn length_caveat(page: &Page, all: &[&Recommendation]) -> &'static str {
    let lengths = &page.analysis.lengths;
    let turning = lengths
        .steps
        .iter()
        .map(|it| (&it.group, &it.config))
        .chain(lengths.length_payoffs.iter().map(|it| (&it.group, &it.config)));
    let turning = BTreeSet::from_iter(turning);
    match all
        .iter()
        .flat_map(|it| gains(page, it))
        .any(|(it, _)| turning.contains(&(&it.group, &it.levels.name)))
    {
        true => " That is an average over prompt lengths that fare very differently.",
        false => "",
    }
}

/// `None` where the sentence has said it all.
pub(in crate::report) fn table(page: &Page) -> Option<Table> {
    let all = &page.analysis.recommendations;
    let steps = Vec::from_iter(all.iter().flat_map(|it| it.steps.iter().map(move |step| (it, step))));
    let gains = Vec::from_iter(steps.iter().flat_map(|(_, step)| measured(page, step)));
    gains.get(1)?;
    let has_loads = BTreeSet::from_iter(steps.iter().map(|(it, step)| loads(it, step))).len() > 1
        || gains.len() > steps.len();
    let [has_speed, has_throughput] = [Metric::Speed, Metric::Throughput]
        .map(|metric| gains.iter().any(|it| it.0.pace.decided_by == metric));
    let title = if has_throughput { THROUGHPUT_GAIN } else { PER_USER_GAIN };
    let row = |&(recommendation, step): &(&Recommendation, &Step)| {
        let gains = measured(page, step);
        let best = gains.iter().map(|it| it.1.ratio).max_by(|a, b| a.value.total_cmp(&b.value));
        let (run, gain): (String, Cell) = match (drafts(&step), &gains[..]) {
            (false, _) => (
                "no speculation".into(),
                best.map_or_else(unknown, |it| Unit::Times.qualified_cell("drafting at best ", &it)),
            ),
            (true, [(config, only)]) => (setting(page, config), Unit::Times.cell(Some(&only.ratio))),
            (true, _) => (setting(page, gains[0].0), text(span(&gains))),
        };
        [
            (
                "Condition",
                page.names.group_cell(
                    condition_name(&recommendation.condition).as_deref().filter(|_| all.len() > 1),
                ),
            ),
            ("Load", loads(recommendation, step).filter(|_| has_loads).map_or_else(unknown, text)),
            ("Run", text(run)),
            (title, gain.deciding()),
        ]
    };
    let mut table = layout::table(3, steps.iter().map(row));
    table.notes.extend(
        (has_speed && has_throughput).then(|| {
            "Where nobody queues, as with one user, the figure is the per-user speed-up.".to_owned()
        }),
    );
    table.notes.extend(assumption_note(&Vec::from_iter(gains.iter().map(|it| it.1.ratio))));
    Some(Table {
        title: if has_loads { "What to run at each load" } else { "What to run under each condition" }.into(),
        ..table
    })
}
