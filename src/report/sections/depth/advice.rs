//! The best depth of each drafter, in words, as a figure and as a table.

use std::collections::BTreeSet;

use crate::dataset::words::{counted, listed};
use crate::model::depth::{DepthAdvice, DepthPace};
use crate::model::{Claim, ConfigResult, Metric};
use crate::report::cell::{Cell, count, text, unknown};
use crate::report::chart::{Chart, Plot, Scale};
use crate::report::document::{Answer, Block, Tone};
use crate::report::layout::{Page, axis, figure, has_several_drafters, line, speedup_axis, table};
use crate::report::names::Names;
use crate::report::numbers::{Unit, capital};
use crate::report::sections::comparison::words::metric_name;
use crate::report::sections::shared::depth_mark;
use crate::report::sections::shared::{PER_USER_GAIN, THROUGHPUT_GAIN};
use crate::sorting::ShortList;

/// With more sweeps than this, a table takes the place of their sentences.
const MOST_SENTENCES: usize = 2;

fn setting(depth: usize) -> Cell {
    if depth == 0 { text("off") } else { count(Some(depth)) }
}

/// Of several configs at one depth, the best.
fn at(advice: &DepthAdvice, depth: usize) -> Option<&DepthPace> {
    let own = advice.depths.iter().filter(|it| it.measured && it.depth == depth);
    own.max_by(|a, b| advice.figures(a).0.value.total_cmp(&advice.figures(b).0.value))
}

/// The best measured depth that drafts.
fn best_drafting(advice: &DepthAdvice) -> Option<&DepthPace> {
    let drafting = advice.depths.iter().filter(|it| it.measured && it.depth > 0);
    let fastest = || drafting.max_by(|a, b| advice.figures(a).0.value.total_cmp(&advice.figures(b).0.value));
    at(advice, advice.best_depth).filter(|it| it.depth > 0).or_else(fastest)
}

fn is_sweep(advice: &DepthAdvice) -> bool {
    advice.depths.iter().filter(|it| it.measured && it.depth > 0).count() > 1
}

/// One depth was timed, and it came out ahead of not drafting, but not clearly.
fn is_undecided(advice: &DepthAdvice) -> bool {
    advice.best_depth > 0 && !is_sweep(advice) && advice.others.tied().contains(&0)
}

fn ties(advice: &DepthAdvice) -> Option<String> {
    let depths: Vec<_> =
        advice.others.tied().iter().filter(|&&depth| depth > 0).map(usize::to_string).collect();
    let noun = if depths.len() == 1 { "depth" } else { "depths" };
    let drafting = (!depths.is_empty()).then(|| format!("{noun} {}", listed(depths, 6)));
    let off = advice.others.tied().contains(&0).then(|| "not drafting".to_owned());
    let all = [drafting, off].into_iter().flatten().collect::<Vec<_>>().join(", and ");
    let verb = match (advice.provisional, advice.others.tied().len()) {
        (true, 1) => "is close",
        (true, _) => "are close",
        (false, _) if advice.best_depth == 0 => "cannot be distinguished from not drafting",
        (false, _) => "cannot be distinguished from it",
    };
    (!all.is_empty()).then(|| format!("{all} {verb}"))
}

fn has_one_drafter(page: &Page) -> bool {
    let all = &page.analysis.depth_advice;
    all.iter().filter(|it| is_sweep(it)).all(|it| it.drafter == all[0].drafter)
        && !page.groups().any(has_several_drafters)
}

fn draft(depth: usize) -> String {
    format!("Draft {}", counted(depth, "token"))
}

fn sentence(page: &Page, advice: &DepthAdvice) -> Option<(String, String)> {
    let (best, drafter) = (best_drafting(advice)?, page.names.drafter(&advice.drafter));
    let (level, ratio) = advice.figures(best);
    let (unit, figure, words) = match &ratio {
        Some(ratio) => (Unit::Times, ratio, format!("the {} of the baseline", advice.metric.word())),
        None => (Unit::Amount, &level, metric_name(advice.metric).into()),
    };
    let gain = format!("{} {words} ({})", unit.value(figure), page.support(unit, figure));
    let is_sweep = is_sweep(advice);
    let is_hint = advice.claim().is_hint() && !advice.provisional;
    let (claim, gain) = match advice.best_depth {
        0 if is_hint => {
            (format!("{drafter} may not pay"), format!("at depth {} it gives {gain}", best.depth))
        }
        depth if is_hint && is_sweep => {
            (format!("Depth {depth} may be best for {drafter}"), format!("it gives {gain}"))
        }
        depth if is_hint => {
            (format!("Drafting with {drafter} may pay"), format!("at depth {depth} it gives {gain}"))
        }
        0 if !advice.provisional && !advice.claim().differs() => {
            (format!("{drafter} brings no clear gain"), format!("at depth {} it gives {gain}", best.depth))
        }
        0 if is_sweep => {
            (format!("Switch {drafter} off"), format!("its best depth, {}, gives {gain}", best.depth))
        }
        0 => (format!("Switch {drafter} off"), format!("at depth {} it gives {gain}", best.depth)),
        depth if is_sweep && has_one_drafter(page) => (draft(depth), format!("that gives {gain}")),
        depth if is_sweep => (format!("Run {drafter} at depth {depth}"), format!("it gives {gain}")),
        _ if is_undecided(advice) => (
            format!("Cannot tell whether {drafter} pays"),
            format!("at depth {} it gives {gain}", best.depth),
        ),
        depth => (format!("Drafting with {drafter} pays"), format!("at depth {depth} it gives {gain}")),
    };
    let ties = ties(advice).filter(|_| is_sweep).map_or(String::new(), |ties| format!("; {ties}"));
    let lengths = &page.analysis.lengths;
    let is_own = |group: &Option<String>, name: &str| {
        *group == advice.group && advice.depths.iter().any(|it| it.config.as_deref() == Some(name))
    };
    let turns = lengths.steps.iter().any(|it| is_own(&it.group, &it.config))
        || lengths.length_payoffs.iter().any(|it| is_own(&it.group, &it.config));
    let next = match advice.next_depth {
        _ if turns => " That is an average over prompt lengths that fare very differently. ".into(),
        Some(_) if !is_sweep => " No other depth was timed.".into(),
        Some(depth) => format!(" Try depth {depth} next."),
        None => String::new(),
    };
    Some((
        if advice.provisional { format!("{claim} (provisional)") } else { claim },
        format!("{gain}{ties}.{next}"),
    ))
}

/// The depth that is best in most sweeps, of those that are best or tied in all.
fn shared_depth(sweeps: &[&DepthAdvice]) -> Option<usize> {
    let is_shared =
        |depth: &usize| sweeps.iter().all(|it| it.best_depth == *depth || it.others.tied().contains(depth));
    let depths = sweeps[0].others.tied().into_iter().chain([sweeps[0].best_depth]).filter(is_shared);
    depths.max_by_key(|&depth| sweeps.iter().filter(|it| it.best_depth == depth).count())
}

pub(super) fn answer(page: &Page) -> Option<Answer> {
    let mut all: Vec<_> = page.analysis.depth_advice.iter().collect();
    if all.iter().any(|advice| is_sweep(advice)) {
        all.retain(|advice| is_sweep(advice));
    }
    if all.iter().any(|advice| !advice.provisional) {
        all.retain(|advice| !advice.provisional);
    }
    let (claim, detail) = match &all[..] {
        [] => return None,
        [only] => {
            sentence(page, only).map(|(claim, detail)| (claim + &page.names.in_group(&only.group), detail))?
        }
        several => of_several(&page.names, several),
    };
    let strongest = Claim::any(all.iter().map(|it| it.claim()));
    let tone = match all[..] {
        _ if strongest.is_fact() => Tone::of(strongest),
        [only] if is_undecided(only) || (!only.provisional && strongest.is_hint()) => Tone::CannotTell,
        _ => Tone::Result,
    };
    Some(Answer { tone, claim, detail, remedy: None, section: "depth" })
}

/// The advice of several drafters or groups in one sentence, with the range of what it gains.
fn of_several(naming: &Names, all: &[&DepthAdvice]) -> (String, String) {
    let (idle, paying): (Vec<_>, Vec<_>) =
        all.iter().copied().partition(|it| it.best_depth == 0 || it.others.tied().contains(&0));
    let (several, idle) = if paying.is_empty() { (all, vec![]) } else { (&paying[..], idle) };
    let depths = Vec::from_iter(BTreeSet::from_iter(several.iter().map(|advice| advice.best_depth)));
    let has_groups = all.iter().any(|it| it.group != all[0].group);
    let has_drafters = all.iter().any(|it| it.drafter != all[0].drafter);
    let label = |advice: &DepthAdvice| match (has_drafters, has_groups) {
        (true, true) => format!("for {}{}", naming.drafter(&advice.drafter), naming.in_group(&advice.group)),
        (true, false) => format!("for {}", naming.drafter(&advice.drafter)),
        (false, _) => naming.in_group(&advice.group).trim_start().into(),
    };
    let every = match (has_drafters, has_groups) {
        _ if !idle.is_empty() => "wherever drafting clearly pays",
        (true, true) => "for every drafter in every group",
        (true, false) => "for every drafter",
        (false, _) => "in every group",
    };
    // The config with the highest throughput need not be the fastest.
    let has_throughput = several.iter().any(|it| it.metric == Metric::Throughput);
    let best = if has_throughput { "best" } else { "fastest" };
    let shared = shared_depth(several).filter(|_| is_sweep(several[0]));
    let claim = match (&depths[..], shared) {
        ([0], _) if has_throughput => "Switch speculation off".into(),
        ([0], _) => {
            let drafters = BTreeSet::from_iter(several.iter().map(|advice| naming.drafter(&advice.drafter)));
            format!("No depth of {} was measured faster than its baseline", listed(drafters, 3))
        }
        _ if !is_sweep(several[0]) => "Each drafter was timed at one depth".into(),
        (&[depth], _) => format!("{}, which measured {best} {every}", draft(depth)),
        (_, Some(0)) => format!("Not drafting is best, or tied for best, {every}"),
        (_, Some(depth)) => format!("{}, which is {best} or tied for {best} {every}", draft(depth)),
        _ if several.iter().any(|it| it.claim().is_fact()) => format!("No one depth is {best} {every}"),
        _ => format!("There may be no one depth that is {best} {every}"),
    };
    // The figures are those of the depth that the claim names.
    let named = shared.filter(|&depth| depth > 0);
    let pace = |advice| named.map_or_else(|| best_drafting(advice), |depth| at(advice, depth));
    let gain = |advice| DepthAdvice::figures(advice, pace(advice)?).1;
    let each = several.iter().filter_map(|advice| {
        let gives = gain(advice).map_or(String::new(), |it| format!("{} at ", Unit::Times.value(&it)));
        Some(match gain(advice).filter(|_| named.is_some()) {
            Some(gain) => format!("{} {}", Unit::Times.value(&gain), label(advice)),
            None => format!("{gives}depth {} {}", best_drafting(advice)?.depth, label(advice)),
        })
    });
    let mut gains = Vec::from_iter(several.iter().filter_map(|it| gain(it)));
    gains.order_by(|a, b| a.value.total_cmp(&b.value));
    let what = if named.is_some() { "its" } else { "the best" };
    let range = match &gains[..] {
        [least, _, _, .., most] => {
            format!("{what} speed-up runs from {} to {}", Unit::Times.value(least), Unit::Times.value(most))
        }
        [_, ..] if named.is_some() => format!("its speed-up is {}", listed(each, 3)),
        _ => format!("the {best} measured is {}", listed(each, 3)),
    };
    let idle = Some(listed(idle.iter().map(|it| label(it)), 2)).filter(|it| !it.is_empty());
    let idle = idle.map_or(String::new(), |places| format!(" Drafting brings no clear gain {places}."));
    let provisional =
        if several.iter().any(|it| it.provisional) { " (provisional, for lack of intervals)" } else { "" };
    (claim, format!("{range}{provisional}.{idle}"))
}

/// One row for each sweep, where there are several.
pub(super) fn overview(page: &Page) -> Option<Block> {
    let has_throughput = page.analysis.depth_advice.iter().any(|it| it.metric == Metric::Throughput);
    let row = |advice: &DepthAdvice| {
        let tied =
            advice.others.tied().iter().map(|&depth| setting(depth).text()).collect::<Vec<_>>().join(", ");
        [
            ("Group", page.names.group_cell(advice.group.as_deref())),
            ("Drafter", page.names.drafter_cell(Some(&advice.drafter))),
            ("Decided by", if has_throughput { text(advice.metric.word()) } else { unknown() }),
            (
                if has_throughput { "Best depth" } else { "Fastest depth" },
                setting(advice.best_depth).remark(advice.provisional.then_some("provisional")),
            ),
            ("Tied with it", if tied.is_empty() { unknown() } else { text(tied) }),
            (
                "Best speed-up",
                Unit::Times.cell(best_drafting(advice).and_then(|it| advice.figures(it).1).as_ref()),
            ),
            ("Try next", advice.next_depth.map_or(unknown(), setting)),
        ]
    };
    let all = &page.analysis.depth_advice;
    (all.len() > 1).then(|| table(3, all.iter().map(row)).titled("The best depth of each drafter"))
}

pub(super) fn blocks(page: &Page, configs: &[ConfigResult]) -> Vec<Block> {
    let advice: Vec<_> =
        page.analysis.depth_advice.iter().filter(|it| it.group == configs[0].group).collect();
    let sentences = advice
        .iter()
        .filter(|_| page.analysis.depth_advice.len() <= MOST_SENTENCES)
        .filter_map(|it| sentence(page, it))
        .map(|(claim, detail)| {
            let finding = Answer { tone: Tone::Result, claim, detail, remedy: None, section: "depth" };
            // Sentences of several groups are each put after their group's name.
            if page.has_groups() { Block::Paragraph(finding.sentence()) } else { Block::Finding(finding) }
        });
    let mut blocks: Vec<_> = sentences.collect();
    let sweeps: Vec<_> = advice.iter().copied().filter(|it| is_sweep(it)).collect();
    if !sweeps.is_empty() {
        blocks.extend([plot(page, &advice), numbers(&page.names, &sweeps)]);
    }
    blocks
}

/// Measured depths only. A drafter with one depth is a point beside the others' lines.
fn plot(page: &Page, sweeps: &[&DepthAdvice]) -> Block {
    let drafting = |advice: &'_ DepthAdvice| {
        advice
            .depths
            .iter()
            .filter(|it| it.depth > 0 && at(advice, it.depth).is_some_and(|best| std::ptr::eq(best, *it)))
            .cloned()
            .collect::<Vec<_>>()
    };
    let is_relative = sweeps.iter().flat_map(|it| drafting(it)).all(|it| sweeps[0].figures(&it).1.is_some());
    let unit = if is_relative { Unit::Times } else { Unit::Amount };
    let shown = |it: &DepthPace| {
        let (level, ratio) = sweeps[0].figures(it);
        ratio.filter(|_| is_relative).unwrap_or(level)
    };
    let metric = sweeps[0].metric;
    let series = |advice: &&DepthAdvice| {
        let label = page.names.plain_drafter(&advice.drafter);
        let marked = |it: &DepthPace| depth_mark(&label, it.depth, true, unit, &shown(it));
        line(&label, page.drafter_ink(&advice.drafter), drafting(advice).iter().map(marked).collect())
    };
    let peaks = sweeps.iter().filter(|it| is_sweep(it)).map(|advice| match advice.best_depth {
        0 if advice.metric == Metric::Throughput => {
            format!("{} adds no throughput", page.names.drafter(&advice.drafter))
        }
        0 => format!("{} is no faster than not drafting", page.names.drafter(&advice.drafter)),
        depth if advice.metric == Metric::Throughput => {
            format!("{} delivers most at depth {depth}", page.names.drafter(&advice.drafter))
        }
        depth => format!("{} is fastest at depth {depth}", page.names.drafter(&advice.drafter)),
    });
    let measured = Vec::from_iter(sweeps.iter().flat_map(|it| drafting(it)).map(|it| shown(&it)));
    let caption = [page.whiskers(&measured), "This holds for this hardware and load only.".into()];
    let chart = Plot {
        x: axis("Draft depth (tokens)", Scale::Whole, &[]),
        y: if is_relative {
            speedup_axis([metric])
        } else {
            axis(&capital(metric_name(metric)), Scale::Linear, &[])
        },
        series: sweeps.iter().map(series).collect(),
        rules: Vec::from_iter(is_relative.then(|| (1.0, "no speculation".into()))),
        ..Plot::default()
    };
    let title = if sweeps.len() > 2 {
        format!("The best depth of each of {} drafters", sweeps.len())
    } else {
        capital(&listed(peaks, 2))
    };
    figure("speed-by-depth", title, caption, Chart::Plot(chart))
}

fn numbers(naming: &Names, sweeps: &[&DepthAdvice]) -> Block {
    let rows = sweeps.iter().flat_map(|advice| {
        let decided = |metric, cell: Cell| if advice.metric == metric { cell.deciding() } else { cell };
        advice.depths.iter().map(move |it| {
            [
                ("Drafter", naming.drafter_cell(Some(&advice.drafter))),
                ("Depth", setting(it.depth).remark((!it.measured).then_some("projected"))),
                ("Round time (ms)", Unit::Amount.plain_cell(it.round_ms)),
                ("Break-even", Unit::Tokens.plain_cell(it.break_even)),
                ("Tokens/s per user", Unit::Amount.cell(Some(&it.decode_tokens_per_s))),
                (
                    THROUGHPUT_GAIN,
                    decided(Metric::Throughput, Unit::Times.cell(it.throughput_speedup.as_ref())),
                ),
                (PER_USER_GAIN, decided(Metric::Speed, Unit::Times.cell(it.speedup.as_ref()))),
            ]
        })
    });
    let mut table = table(1, rows);
    let baseline = sweeps.iter().find_map(|advice| at(advice, 0)?.config.as_deref());
    table.notes.extend(baseline.map(|name| format!("Speed-ups are against {}.", naming.config(name))));
    table.notes.extend(sweeps.iter().flat_map(|it| &it.depths).any(|it| !it.measured).then(|| {
        "A projected depth has its round time interpolated; real round times jump where a kernel changes."
            .into()
    }));
    table.detail("Speed at each depth in numbers")
}
