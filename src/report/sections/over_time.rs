//! Levels by date, window and run, and why they moved.

use super::slices::{self, Measure, noun};
use crate::dataset::words::{counted, listed, quoted};
use crate::model::breakdowns::{By, Cause, Shift};
use crate::model::{Estimate, NoInterval};
use crate::report::cell::{count, text};
use crate::report::chart::{Chart, Ink, Scale, WhiskerRow, Whiskers};
use crate::report::document::{Answer, Block, Table, Tone};
use crate::report::layout::{Page, SectionKind, axis, figure, table, whisker};
use crate::report::names::Names;
use crate::report::numbers::{Unit, capital, short};

const PARTS: &str = "Prompt mix is what came from running other prompts, or the same ones more or less often. Output length is what came from other budgets. Like for like is the change on the same prompts at the same budgets: only that part speaks of the drafter or the server.";
/// One part "explains" a shift when it is at least this share of it.
const EXPLAINS: f64 = 0.75;

pub(super) const SECTION: SectionKind = SectionKind::new("over-time", "Over time", blocks);

fn blocks(page: &Page) -> Vec<Block> {
    let shifts = Vec::from_iter(between_periods(page));
    let mut blocks = Vec::new();
    for by in [By::Date, By::Window, By::Run] {
        let breakdowns = slices::of(page, by);
        if breakdowns.is_empty() {
            continue;
        }
        let along: Vec<_> = shifts.iter().copied().filter(|shift| shift.by == by).collect();
        let levels = slices::table(&page.names, by, &breakdowns);
        // A config's shifts follow the first key that varies, so a key without shifts would repeat a figure.
        if !along.is_empty() {
            blocks.extend(slices::figure(
                page,
                by,
                &breakdowns,
                Measure::TokensPerRound,
                title(&page.names, by, &along),
            ));
        }
        blocks.push(levels.detail(format!("Levels by {}", noun(by))));
    }
    if !shifts.is_empty() {
        blocks.extend(headline(page).map(|shift| parts_figure(page, shift)));
        blocks.push(shifts_table(page, &shifts).detail("Each change and its parts"));
    }
    blocks
}

/// The steps along intervals have a section of their own.
fn between_periods<'a>(page: &Page<'a>) -> impl Iterator<Item = &'a Shift> + use<'a> {
    page.analysis.breakdowns.shifts.iter().filter(|shift| shift.by != By::Time)
}

fn title(naming: &Names, by: By, shifts: &[&Shift]) -> String {
    let has_fact = shifts.iter().any(|it| it.moved.is_fact());
    let mut moved: Vec<_> = shifts
        .iter()
        .filter(|it| it.moved.differs() && it.moved.is_fact() == has_fact)
        .map(|it| it.subject.called(naming))
        .collect();
    moved.dedup();
    let periods = format!("{}s", noun(by));
    if !moved.is_empty() {
        let verb = if has_fact { "clearly moved" } else { "may have moved" };
        format!("Tokens per round {verb} between {periods} for {}", listed(moved, 3))
    } else if shifts.iter().all(|it| it.total.no_interval() == Some(NoInterval::TooFew)) {
        format!("Too little data to tell whether tokens per round moved between {periods}")
    } else {
        format!("Pooled tokens per round shows no clear change between {periods}")
    }
}

/// The shift to lead with: like for like if any is, then between consecutive periods, then the largest.
fn headline<'a>(page: &Page<'a>) -> Option<&'a Shift> {
    let size = |shift: &Shift| match shift.like_for_like {
        Some(part) if shift.like_for_like_moved.differs() => part.value.ln().abs(),
        _ => shift.total.value.ln().abs(),
    };
    let moved = between_periods(page).filter(|it| it.claim().differs());
    let rank =
        |shift: &Shift| (shift.claim().is_fact(), shift.like_for_like_moved.differs(), shift.consecutive);
    moved.max_by(|a, b| rank(a).cmp(&rank(b)).then(size(a).total_cmp(&size(b))))
}

fn between(shift: &Shift) -> String {
    match shift.by {
        By::Date => format!("between {} and {}", shift.from, shift.to),
        by => format!("between {}s {} and {}", noun(by), quoted(&shift.from), quoted(&shift.to)),
    }
}

fn part_name(cause: Cause) -> &'static str {
    match cause {
        Cause::PromptMix => "prompt mix",
        Cause::OutputLength => "output length",
        Cause::LikeForLike => "like for like",
    }
}

fn owed_to(cause: Cause) -> &'static str {
    match cause {
        Cause::PromptMix => "from the mix of prompts",
        Cause::OutputLength => "from the length of outputs",
        Cause::LikeForLike => "on the same prompts",
    }
}

pub(super) fn direction(shift: &Shift, ratio: &Estimate) -> &'static str {
    match (ratio.value > 1.0, shift.claim().is_fact()) {
        (true, true) => "rose",
        (true, false) => "may have risen",
        (false, true) => "fell",
        (false, false) => "may have fallen",
    }
}

/// The part that is nearly all of the shift, if one is.
fn sole_cause(shift: &Shift) -> Option<Cause> {
    let cause = *shift.causes.first()?;
    (shift.part(cause)?.value.ln() / shift.total.value.ln() >= EXPLAINS).then_some(cause)
}

fn claim(naming: &Names, shift: &Shift) -> String {
    let (who, when) = (shift.subject.called(naming), between(shift));
    if let Some(part) = shift.like_for_like.filter(|_| !shift.moved.differs()) {
        return format!("On the same prompts, tokens per round of {who} {} {when}", direction(shift, &part));
    }
    let why = match sole_cause(shift) {
        Some(Cause::PromptMix) => " because the prompts changed",
        Some(Cause::OutputLength) => " because the budgets changed",
        Some(Cause::LikeForLike) => ", on the same prompts",
        None => "",
    };
    format!("Tokens per round of {who} {} {when}{why}", direction(shift, &shift.total))
}

fn explanation(shift: &Shift) -> String {
    let stated = |cause| Some(format!("{} {}", Unit::Change.full(shift.part(cause)?), owed_to(cause)));
    let is_too_few = |part: &Estimate| part.no_interval() == Some(NoInterval::TooFew);
    match (&shift.prompt_mix, &shift.like_for_like, &shift.unsplit) {
        (None, ..) => "no prompt is known to have run both times, so the cause is unknown".into(),
        (_, Some(part), _) | (_, _, Some(part)) if is_too_few(part) => {
            format!(
                "only {} ran with the same settings both times, too few to tell why",
                counted(part.units, "prompt")
            )
        }
        (Some(mix), None, _) => format!(
            "prompt mix {}; every budget changed, so the rest may be output length or like for like",
            Unit::Change.full(mix)
        ),
        _ => {
            let matters = |&cause: &Cause| match sole_cause(shift) {
                Some(sole) => cause == sole || cause == Cause::LikeForLike,
                None => shift.part(cause).is_some_and(|part| part.value != 1.0),
            };
            listed(Cause::ALL.into_iter().filter(matters).filter_map(stated), 3)
        }
    }
}

pub(in crate::report) fn answer(page: &Page) -> Option<Answer> {
    let shift = headline(page)?;
    let [before, after] = [shift.before, shift.after].map(|level| Unit::Tokens.plain(level));
    let levels = match shift.periods.map(|periods| periods.map(|count| counted(count, noun(shift.by)))) {
        Some([earlier, later]) => {
            format!("{before} over the {earlier} before to {after} over the {later} after")
        }
        None => format!("{before} to {after}"),
    };
    let change =
        format!("{} ({})", Unit::Change.value(&shift.total), page.support(Unit::Change, &shift.total));
    let depths =
        shift.depths.map(|[from, to]| format!("; its depth went from {} to {}", short(from), short(to)));
    Some(Answer {
        tone: Tone::of(shift.claim()),
        claim: claim(&page.names, shift),
        detail: format!(
            "overall from {levels}, {change}; {}{}.",
            explanation(shift),
            depths.unwrap_or_default()
        ),
        remedy: None,
        section: SECTION.id,
    })
}

fn parts_figure(page: &Page, shift: &Shift) -> Block {
    let row = |label: &str, ink, estimate: &Estimate| WhiskerRow {
        label: capital(label),
        ..whisker(label, ink, Unit::Change, estimate)
    };
    let ink = page.ink(&shift.subject.config);
    let mut rows = vec![row("whole change", Ink::Neutral, &shift.total)];
    rows.extend(Cause::ALL.into_iter().filter_map(|it| Some(row(part_name(it), ink, shift.part(it)?))));
    rows.extend(shift.unsplit.map(|part| row("output length and like for like", ink, &part)));
    let estimates = Cause::ALL.into_iter().filter_map(|cause| shift.part(cause)).chain([&shift.total]);
    let caption = format!(
        "{PARTS} {} {} ran both times, {} of them at the same budget.",
        page.whiskers(estimates),
        counted(shift.shared_prompts, "prompt"),
        shift.matched_prompts
    );
    let chart =
        Whiskers { axis: axis("Change in tokens per round", Scale::Ratio, &[]), reference: Some(1.0), rows };
    figure("change-by-cause", claim(&page.names, shift), [caption], Chart::Whiskers(chart))
}

fn shifts_table(page: &Page, shifts: &[&Shift]) -> Table {
    let row = |shift: &&Shift| {
        let period = text(format!("{} to {}", quoted(&shift.from), quoted(&shift.to))).remark(
            shift
                .periods
                .map(|_| "all before against all after")
                .or((!shift.consecutive).then_some("first to last")),
        );
        let change = |part: &Option<Estimate>| Unit::Change.cell(part.as_ref());
        [
            ("Setting", page.names.group_cell(shift.subject.setting.as_deref())),
            ("Config", page.names.config_cell(Some(&shift.subject.config))),
            ("Between", period),
            ("Change", change(&Some(shift.total))),
            ("Prompt mix", change(&shift.prompt_mix)),
            ("Output length", change(&shift.output_length)),
            ("Like for like", change(&shift.like_for_like)),
            ("Length and like for like", change(&shift.unsplit)),
            ("Shared prompts", count(Some(shift.shared_prompts))),
        ]
    };
    let mut table = table(3, shifts.iter().map(row));
    table.notes.push(format!(
        "Changes in tokens per round, each with its {}. The parts compound to the whole: −20% and +25% make 0%.",
        page.interval_name()
    ));
    table.notes.push(PARTS.into());
    let mut note = |applies: fn(&Shift) -> bool, words: &str| {
        table.notes.extend(shifts.iter().copied().any(applies).then(|| words.to_owned()));
    };
    note(
        |it| it.like_for_like.is_none_or(|part| part.no_interval() == Some(NoInterval::TooFew)),
        "A part has an interval only if 5 prompts ran both times at the same budget. Keep a fixed set in every run.",
    );
    note(
        |it| !it.budgets_known && it.like_for_like.is_some(),
        "Some observations state no budget (`max_tokens`). If theirs changed, that shows as like for like.",
    );
    for (shift, [from, to]) in
        shifts.iter().filter(|it| it.consecutive).filter_map(|it| Some((it, it.depths?)))
    {
        let (who, when) = (shift.subject.called(&page.names), between(shift));
        table.notes.push(format!("The depth of {who} went from {} to {} {when}.", short(from), short(to)));
    }
    table
}
