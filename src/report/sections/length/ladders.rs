//! Totals at a few prompt lengths: the speed-up, the speed, the first token and acceptance at each.

use crate::dataset::words::thousands;
use crate::model::Estimate;
use crate::model::ladder::{Ladder, Rung};
use crate::report::cell::text;
use crate::report::chart::{Chart, Ink, Plot, Scale};
use crate::report::document::{Answer, Block, Tone};
use crate::report::layout::{Page, axis, figure, line, mark, speedup_axis, table, tokens_axis};
use crate::report::numbers::{Unit, capital, length};
use crate::report::places::Places;
use crate::report::sections::shared::PER_USER_GAIN;
use crate::report::sections::shared::condition_name;

pub(in crate::report) const FIGURE: &str = "ladder";
/// More lines than this cannot be distinguished.
const MOST_LINES: usize = 8;

/// Something that a rung may state.
struct Level {
    words: &'static str,
    unit: Unit,
    of: fn(&Rung) -> Option<Estimate>,
}

/// The most telling first.
const LEVELS: [Level; 4] = [
    Level { words: "the speed-up", unit: Unit::Times, of: |rung| rung.speedup },
    Level { words: "tokens per round", unit: Unit::Tokens, of: |rung| rung.tokens_per_round },
    Level { words: "speed", unit: Unit::Amount, of: |rung| rung.decode_tokens_per_s },
    Level { words: "the acceptance rate", unit: Unit::Share, of: |rung| rung.acceptance_rate },
];

impl Level {
    fn goes(&self, from: Estimate, to: Estimate) -> String {
        let unit = if self.unit == Unit::Amount { " tokens a second" } else { "" };
        format!("{} goes from {} to {}{unit}", self.words, self.unit.value(&from), self.unit.value(&to))
    }

    /// At its shortest and its longest prompts.
    fn ends(&self, ladder: &Ladder) -> Option<[(u32, Estimate); 2]> {
        let mut known = ladder.rungs.iter().filter_map(|rung| Some((rung.prompt_tokens, (self.of)(rung)?)));
        Some([known.next()?, known.next_back()?])
    }
}

/// A ladder's config, where all its rungs have one name.
fn called(ladder: &Ladder) -> &str {
    let is_one_name = ladder.rungs.iter().all(|rung| rung.config == ladder.rungs[0].config);
    if is_one_name { &ladder.rungs[0].config } else { ladder.drafter.as_deref().unwrap_or("baseline") }
}

/// The most telling level that is known, with the ladder that is best by it at its longest prompts.
fn leading<'a>(page: &Page<'a>) -> Option<(&'static Level, &'a Ladder)> {
    LEVELS.iter().find_map(|level| {
        let ladders = page.analysis.ladders.iter().filter_map(|it| Some((it, level.ends(it)?[1])));
        let best = ladders.max_by(|(_, a), (_, b)| a.0.cmp(&b.0).then(a.1.value.total_cmp(&b.1.value)));
        Some((level, best?.0))
    })
}

pub(in crate::report) fn answer(page: &Page) -> Option<Answer> {
    let (level, ladder) = leading(page)?;
    let [(shortest, first), (longest, last)] = level.ends(ladder)?;
    let [from, to] = [shortest, longest].map(|tokens| length(tokens.into()));
    let mark = if first.interval().is_some() && last.interval().is_some() { "" } else { " (provisional)" };
    let claim = format!("From {from} to {to} prompt tokens, {}{mark}", level.goes(first, last));
    let place = condition_name(&ladder.condition)
        .map_or(String::new(), |name| format!(" {}", page.names.place(&name)));
    let has_rivals = page.analysis.ladders.iter().filter(|it| level.ends(it).is_some()).count() > 1;
    let why = if has_rivals { ", which measured best at the longest prompts" } else { "" };
    let mut detail = format!("that is for {}{place}{why}.", page.names.drafter(called(ladder)));
    let other =
        LEVELS[1..].iter().filter(|it| it.words != level.words).find_map(|it| Some((it, it.ends(ladder)?)));
    if let Some((other, [(_, first), (_, last)])) =
        other.filter(|(_, ends)| (ends[0].0, ends[1].0) == (shortest, longest))
    {
        detail += &format!(" {}.", capital(&other.goes(first, last)));
    }
    Some(Answer { tone: Tone::Result, claim, detail, remedy: None, section: "prompt-length" })
}

/// Whether every config is on one and the same ladder, or on its baseline's, so that its sentence says all.
pub(in crate::report) fn is_all(page: &Page) -> bool {
    let ladders = &page.analysis.ladders;
    ladders.iter().map(|it| it.rungs.len()).sum::<usize>() == page.analysis.configs.len()
        && ladders.iter().all(|it| it.condition == ladders[0].condition)
}

pub(super) fn blocks(page: &Page) -> Vec<Block> {
    let Some((level, lead)) = leading(page) else { return Vec::new() };
    let row = |ladder: &Ladder, rung: &Rung| {
        [
            ("Condition", page.names.group_cell(condition_name(&ladder.condition).as_deref())),
            ("Config", page.names.drafter_cell(Some(called(ladder)))),
            ("Prompt tokens", text(thousands(rung.prompt_tokens.into()))),
            (PER_USER_GAIN, Unit::Times.cell(rung.speedup.as_ref())),
            ("Tokens/s per user", Unit::Amount.cell(rung.decode_tokens_per_s.as_ref())),
            ("First token (ms)", Unit::Amount.plain_cell(rung.ttft_ms)),
            ("Tokens per round", Unit::Tokens.cell(rung.tokens_per_round.as_ref())),
            ("Acceptance rate", Unit::Share.cell(rung.acceptance_rate.as_ref())),
        ]
    };
    let mut numbers =
        table(3, page.analysis.ladders.iter().flat_map(|it| it.rungs.iter().map(move |rung| row(it, rung))));
    numbers.notes.push("Each speed-up is over the baseline at the same length. The lengths ran other prompts, so the change between them is not tested.".into());
    vec![plot(page, level, lead), numbers.titled("Each length in numbers")]
}

/// The ladders that share the leading one's condition.
fn plot(page: &Page, level: &Level, lead: &Ladder) -> Block {
    let alike =
        page.analysis.ladders.iter().filter(|it| {
            it.condition == lead.condition && level.ends(it).is_some() && !std::ptr::eq(*it, lead)
        });
    let shown = Vec::from_iter([lead].into_iter().chain(alike).take(MOST_LINES));
    let lengths = shown.iter().flat_map(|it| &it.rungs).map(|rung| rung.prompt_tokens.into());
    let places = Places::of_counts(lengths, length);
    let series = |ladder: &&Ladder| {
        let marked = |rung: &Rung| {
            let label = format!(
                "{}, {} prompt tokens",
                page.names.plain_drafter(called(ladder)),
                thousands(rung.prompt_tokens.into())
            );
            Some((places.x(rung.prompt_tokens.into()), mark(&label, level.unit, &(level.of)(rung)?)))
        };
        let ink = if ladder.drafter.is_some() { page.ink(&ladder.rungs[0].config) } else { Ink::Neutral };
        line(&page.names.plain_drafter(called(ladder)), ink, ladder.rungs.iter().filter_map(marked).collect())
    };
    let (title, upright) = match level.unit {
        Unit::Times => (PER_USER_GAIN, speedup_axis([crate::model::Metric::Speed])),
        Unit::Tokens => ("Tokens per round", tokens_axis()),
        Unit::Share => ("Acceptance rate", axis("Acceptance rate", Scale::Percent, &[0.0])),
        _ => ("Speed", axis("Speed (tokens/s)", Scale::Linear, &[0.0])),
    };
    let mut plot = Plot::new(
        axis("Prompt tokens", places.scale.clone(), &[]),
        upright,
        shown.iter().map(series).collect(),
    );
    plot.rules.extend((level.unit == Unit::Times).then(|| (1.0, "no speculation".into())));
    let estimates = Vec::from_iter(shown.iter().flat_map(|it| &it.rungs).filter_map(level.of));
    let place =
        condition_name(&lead.condition).map_or(String::new(), |name| format!(" {}", page.names.place(&name)));
    let caption = ["Each marker is one length.".into(), page.whiskers(&estimates)];
    figure(FIGURE, format!("{title} against prompt length{place}"), caption, Chart::Plot(plot))
}
