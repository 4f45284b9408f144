//! Production's history: tokens per round along time, when it stepped, and which config is off.

use crate::dataset::words::{counted, listed, quoted, whole};
use crate::model::breakdowns::{By, Shift, Timeline};
use crate::model::moments::{DAY, HOUR, written};
use crate::report::cell::{count, text, unknown};
use crate::report::chart::{Chart, Ink, Plot, Scale, Series, WhiskerRow, Whiskers};
use crate::report::document::{Answer, Block, Tone};
use crate::report::layout::{Page, SectionKind, axis, figure, table, whisker};
use crate::report::numbers::{Unit, short};
use crate::sorting::ShortList;

pub(in crate::report) const FIGURE: &str = "tokens-over-time";
/// Further configs are thin grey lines.
const MOST_NAMED: usize = 5;
const MOST_WHISKERS: usize = 20;
/// Prompts are said to have changed when their mean length did by this factor.
const OTHER_PROMPTS: f64 = 1.2;
/// Without a step, a last day that is this far from the first is still worth a word.
const DRIFT: f64 = 0.05;

pub(super) const SECTION: SectionKind = SectionKind::new("history", "History", blocks);

fn timelines<'a>(page: &Page<'a>) -> &'a [Timeline] {
    &page.analysis.breakdowns.timelines
}

fn steps<'a>(page: &Page<'a>) -> impl Iterator<Item = &'a Shift> + use<'a> {
    page.analysis.breakdowns.shifts.iter().filter(|shift| shift.by == By::Time)
}

/// The step to lead with: of those that are sure, the largest fall, else the largest rise.
fn headline<'a>(page: &Page<'a>) -> Option<&'a Shift> {
    let rank = |it: &Shift| (it.claim().is_fact(), it.total.value < 1.0);
    let size = |it: &Shift| it.total.value.ln().abs();
    steps(page)
        .filter(|it| it.moved.differs())
        .max_by(|a, b| rank(a).cmp(&rank(b)).then(size(a).total_cmp(&size(b))))
}

/// Those that differ most from the others come first.
fn oddest_first<'a>(page: &Page<'a>) -> Vec<&'a Timeline> {
    let size = |it: &Timeline| it.against_others.map_or(0.0, |ratio| ratio.value.ln().abs());
    let mut all = Vec::from_iter(timelines(page));
    all.order_by(|a, b| b.off.differs().cmp(&a.off.differs()).then(size(b).total_cmp(&size(a))));
    all
}

fn verb(shift: &Shift) -> &'static str {
    super::over_time::direction(shift, &shift.total)
}

pub(in crate::report) fn shift_answer(page: &Page) -> Option<Answer> {
    let answer =
        |tone, claim, detail| Some(Answer { tone, claim, detail, remedy: None, section: SECTION.id });
    timelines(page).first()?;
    let Some(shift) = headline(page) else {
        let reach =
            steps(page).filter_map(|it| it.total.interval()).map(|(low, high)| (high / low).sqrt() - 1.0);
        let Some(reach) = reach.reduce(f64::max) else {
            let detail = "there are too few intervals to distinguish a step from noise.";
            let remedy = Some("Take a longer range or a shorter `--step`.".into());
            return answer(
                Tone::CannotTell,
                "Cannot tell whether tokens per round changed".into(),
                detail.into(),
            )
            .map(|it| Answer { remedy, ..it });
        };
        let size = |[first, last]: [f64; 2]| (last / first).ln().abs();
        let drifts =
            timelines(page).iter().filter_map(|it| Some((it, it.ends.filter(|&ends| size(ends) >= DRIFT)?)));
        let drift = drifts.max_by(|a, b| size(a.1).total_cmp(&size(b.1))).map(|(it, ends)| {
            let [first, last] = ends.map(|level| Unit::Tokens.plain(level));
            format!(
                " Yet {} went from {first} on its first day to {last} on its last.",
                it.subject.called(&page.names)
            )
        });
        let untested = timelines(page).iter().filter(|own| steps(page).all(|it| it.subject != own.subject));
        let untested =
            Some(listed(untested.map(|it| it.subject.called(&page.names)), 2)).filter(|it| !it.is_empty());
        let detail = format!(
            "beyond the daily cycle, none stands out from the noise. One of under about {:.0}% could hide there.{}{}",
            (100.0 * reach).max(2.0),
            drift.unwrap_or_default(),
            untested.map_or(String::new(), |names| format!(" Too short to test: {names}."))
        );
        return answer(Tone::CannotTell, "No clear step in tokens per round over time".into(), detail);
    };
    let moved = || steps(page).filter(|it| it.moved.differs() && !std::ptr::eq(*it, shift));
    let own = moved().filter(|it| it.subject == shift.subject);
    let own =
        listed(own.map(|it| format!("{} at {} ({})", verb(it), it.to, Unit::Change.value(&it.total))), 3);
    let is_alongside = |it: &&Shift| {
        it.subject != shift.subject
            && verb(it) == verb(shift)
            && it.time.zip(shift.time).is_some_and(|(a, b)| (a - b).abs() <= 2 * HOUR)
    };
    let together = 1 + moved().filter(is_alongside).count();
    let mut others = Vec::from_iter(
        moved()
            .filter(|it| it.subject != shift.subject && !is_alongside(it))
            .map(|it| it.subject.called(&page.names)),
    );
    others.dedup();
    let (who, most) = match together {
        1 => (shift.subject.called(&page.names), String::new()),
        _ if together == timelines(page).len() => {
            (format!("all {together} configs"), format!("for {}, ", shift.subject.called(&page.names)))
        }
        _ => (
            format!("{together} of {} configs", timelines(page).len()),
            format!("for {}, ", shift.subject.called(&page.names)),
        ),
    };
    let lengths = shift.prompt_tokens.filter(|[a, b]| a.max(*b) >= OTHER_PROMPTS * a.min(*b));
    let remarks = [
        shift.depths.map(|[from, to]| format!(" Its depth went from {} to {}.", short(from), short(to))),
        Some(match lengths {
            Some([from, to]) => format!(
                " Prompts went from {} to {} tokens on average, so the traffic changed too.",
                whole(from),
                whole(to)
            ),
            None => " Counters cannot distinguish a deploy from a change of traffic.".into(),
        }),
        (!own.is_empty()).then(|| format!(" It also {own}.")),
        (!others.is_empty()).then(|| format!(" It moved at other times for {}.", listed(others, 2))),
    ];
    let [before, after] = [shift.before, shift.after].map(|level| Unit::Tokens.plain(level));
    let interval = Unit::Change.interval(&shift.total).unwrap_or_default();
    answer(
        Tone::of(shift.claim()),
        format!("Tokens per round of {who} {} at {} UTC", verb(shift), shift.to),
        format!(
            "{most}from {before} to {after}, or {} beyond the daily cycle ({} {interval}).{}",
            Unit::Change.value(&shift.total),
            page.interval_name(),
            String::from_iter(remarks.into_iter().flatten())
        ),
    )
}

/// Among three or more configs that ran side by side, as pods do.
pub(in crate::report) fn odd_one_answer(page: &Page) -> Option<Answer> {
    let judged = Vec::from_iter(oddest_first(page).into_iter().filter(|it| it.against_others.is_some()));
    let (first, all) = (judged.first()?, counted(judged.len(), "config"));
    let (ratio, rest) = (first.against_others?, counted((judged.len() - 1).max(2), "config"));
    let are_split = 2 * judged.iter().filter(|it| it.off.differs()).count() >= judged.len().max(3);
    let also =
        listed(judged[1..].iter().filter(|it| it.off.differs()).map(|it| it.subject.called(&page.names)), 3);
    let rest = format!("{}the other {rest}", if also.is_empty() { "" } else { "most of " });
    let also = if also.is_empty() { also } else { format!(" Also off: {also}.") };
    let (who, side) = (first.subject.called(&page.names), if ratio.value < 1.0 { "less" } else { "more" });
    let gap = format!(
        "{who} is {} from the median of the others in the same intervals{} ({}).",
        Unit::Change.value(&ratio),
        first.since.map_or(String::new(), |time| format!(" since {} UTC", written(time))),
        page.support(Unit::Change, &ratio)
    );
    let claim = match (first.off.differs(), first.off.is_fact()) {
        (true, is_fact) if are_split => {
            format!("The {all} {} yield alike", if is_fact { "do not" } else { "may not" })
        }
        (true, true) => format!("{who} yields {side} than {rest}"),
        (true, false) => format!("{who} may yield {side} than {rest}"),
        (false, _) => format!("None of {all} clearly differs from those that ran beside it"),
    };
    Some(Answer { tone: Tone::of(first.off), claim, detail: gap + &also, remedy: None, section: "configs" })
}

fn blocks(page: &Page) -> Vec<Block> {
    let Some(answer) = shift_answer(page) else { return vec![] };
    let mut blocks = vec![lines(page, answer.claim)];
    blocks.extend(odd_one_answer(page).map(|answer| whiskers(page, answer.claim)));
    let mut configs = table(
        2,
        timelines(page).iter().map(|it| {
            [
                ("Setting", page.names.group_cell(it.subject.setting.as_deref())),
                ("Config", page.names.config_cell(Some(&it.subject.config))),
                ("Intervals", count(Some(it.intervals))),
                ("Missing", count(Some(it.missing))),
                ("Against the others", Unit::Change.cell(it.against_others.as_ref())),
                ("Since (UTC)", it.since.map_or_else(unknown, |time| text(written(time)))),
            ]
        }),
    );
    configs.notes.push("A missing interval had no scrapes or no drafts. It enters no figure.".into());
    blocks.push(configs.detail("Each config's intervals"));
    let mut found = table(
        4,
        steps(page).map(|it| {
            [
                ("Setting", page.names.group_cell(it.subject.setting.as_deref())),
                ("Config", page.names.config_cell(Some(&it.subject.config))),
                ("At (UTC)", text(it.to.clone())),
                ("Verdict", text(if it.moved.differs() { verb(it) } else { "no clear step" })),
                ("Before", Unit::Tokens.plain_cell(Some(it.before))),
                ("After", Unit::Tokens.plain_cell(Some(it.after))),
                ("Beyond the daily cycle", Unit::Change.cell(Some(&it.total))),
            ]
        }),
    );
    found.notes.push(format!(
        "A config without a clear step shows its likeliest. A range allows for every time that was tried. Under three \
         weeks, a weekend may pass for a step. {} shows the part after one.",
        quoted("--where 'date>=DAY'")
    ));
    blocks.extend((!found.rows.is_empty()).then(|| found.detail("Each step")));
    blocks
}

fn label(page: &Page, timeline: &Timeline) -> String {
    let setting = timeline.subject.setting.as_ref().map(|it| format!(" ({})", page.names.plain_group(it)));
    page.names.plain_config(&timeline.subject.config) + &setting.unwrap_or_default()
}

fn lines(page: &Page, title: String) -> Block {
    let hours = |time: i64| time as f64 / HOUR as f64;
    let (mut all, mut series) = (oddest_first(page), Vec::new());
    let headline = headline(page);
    all.order_by_key(|it| headline.is_none_or(|shift| shift.subject != it.subject));
    let named = if all.len() <= MOST_NAMED {
        all.len()
    } else {
        1 + all[1..MOST_NAMED].iter().filter(|it| it.off.differs()).count()
    };
    for timeline in timelines(page) {
        let stretches = timeline.points.chunk_by(|a, b| b.time - a.time <= timeline.point_s);
        let at = |time| hours(time + timeline.point_s / 2);
        let stretches = stretches
            .map(|it| Vec::from_iter(it.iter().map(|point| (at(point.time), point.tokens_per_round))));
        if all[named..].iter().any(|it| it.subject == timeline.subject) {
            series.push(Series { ink: Ink::Neutral, threads: stretches.collect(), ..Series::default() });
            continue;
        }
        let (ink, mut name) = (page.ink(&timeline.subject.config), Some(label(page, timeline)));
        for line in stretches {
            let dots = Vec::from_iter(
                line.iter().filter(|_| line.len() == 1).map(|it| (it.0, it.1, Unit::Tokens.plain(it.1))),
            );
            series.push(Series { name: name.take(), ink, line, dots, ..Series::default() });
        }
    }
    let mut plot =
        Plot::new(axis("Time (UTC)", Scale::Time, &[]), axis("Tokens per round", Scale::Linear, &[]), series);
    let marked = steps(page).filter(|it| it.moved.differs() && it.subject == all[0].subject);
    plot.spans = marked
        .filter_map(|it| Some((hours(it.time?), hours(it.time?), Unit::Change.value(&it.total))))
        .collect();
    let pooled = match all[0].point_s {
        seconds if seconds % DAY == 0 => counted((seconds / DAY) as u64, "day"),
        seconds if seconds % HOUR == 0 => counted((seconds / HOUR) as u64, "hour"),
        seconds if seconds % 60 == 0 => counted((seconds / 60) as u64, "minute"),
        seconds => counted(seconds as u64, "second"),
    };
    let from = all.iter().map(|it| it.points[0].time).min().map(written).unwrap_or_default();
    let remarks = [
        (!plot.spans.is_empty(), " An upright line marks a step."),
        (all.iter().any(|it| it.missing > 0), " Intervals without counts are left out."),
        (named < all.len(), " Thin lines are the other configs."),
    ];
    let remarks = String::from_iter(remarks.into_iter().filter(|it| it.0).map(|it| it.1));
    figure(FIGURE, title, [format!("Each point pools {pooled}, from {from} on.{remarks}")], Chart::Plot(plot))
}

fn whiskers(page: &Page, title: String) -> Block {
    let judged = Vec::from_iter(
        oddest_first(page).into_iter().filter_map(|it| Some((it, it.against_others?))).take(MOST_WHISKERS),
    );
    let row = |(it, ratio): &(&Timeline, _)| -> WhiskerRow {
        whisker(&label(page, it), page.ink(&it.subject.config), Unit::Change, ratio)
    };
    let rows = judged.iter().map(row).collect();
    let chart = Whiskers {
        axis: axis("Tokens per round against the others", Scale::Ratio, &[]),
        reference: Some(1.0),
        rows,
    };
    let caption = format!(
        "Each config against the median of the others, interval by interval. Whiskers are {}s that hold for all at once.",
        page.interval_name()
    );
    figure("against-the-others", title, [caption], Chart::Whiskers(chart))
}
