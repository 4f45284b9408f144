//! What to ship: the page's opening, and the commands, schedules and checks that go with it.

mod opening;

mod schedules;

pub(in crate::report) use opening::{answer, setting, table};

use super::shared::condition_name;
use crate::model::load::{Load, LoadAxis};
use crate::model::recommend::{Recommendation, Step};
use crate::model::{ConfigResult, Contrast};
use crate::report::document::Block;
use crate::report::layout::{Page, SectionKind};
use crate::report::names::Names;
use crate::report::names::{requests_a_second, users};
use crate::report::numbers::{Unit, capital};

pub(in crate::report) const SECTION: SectionKind = SectionKind::new("recommendation", "What to run", blocks);

fn blocks(page: &Page) -> Vec<Block> {
    let is_asked = page.analysis.metric.is_none();
    let schedules = if is_asked { schedules::blocks(page) } else { Vec::new() };
    [commands(page), schedules].concat()
}

/// Where `tune` ran the servers: what starts each one to ship, with its speed-up.
pub(in crate::report) fn commands(page: &Page) -> Vec<Block> {
    let of_step = |recommendation: &Recommendation, step: &Step| {
        let command = Block::Command(step.command.clone()?);
        let loads = loads(recommendation, step).map_or(String::new(), |loads| format!(" with {loads}"));
        let what = match step.depth {
            Some(0) => "Run without speculation".to_owned(),
            _ => format!("For {}", opening::gains_in_words(page, step)),
        };
        let verb = if step.depth == Some(0) { "" } else { ", run" };
        Some([
            Block::Paragraph(capital(&format!("{what}{}{loads}{verb}:", on(&page.names, recommendation)))),
            command,
        ])
    };
    let all = page.analysis.recommendations.iter();
    all.flat_map(|it| it.steps.iter().filter_map(move |step| of_step(it, step))).flatten().collect()
}

/// ` on `chat``, or nothing.
fn on(naming: &Names, recommendation: &Recommendation) -> String {
    condition_name(&recommendation.condition)
        .map_or(String::new(), |name| format!(" on {}", naming.group(&name)))
}

/// `1 to 32 users`.
fn loads(recommendation: &Recommendation, step: &Step) -> Option<String> {
    let (Load(first), Load(last)) = (step.picks.first()?.load?, step.picks.last()?.load?);
    let end =
        if recommendation.axis? == LoadAxis::Concurrency { users(last) } else { requests_a_second(last) };
    Some(if first == last { end } else { format!("{} to {end}", Unit::Depth.plain(first)) })
}

/// The drafting config at each of a step's loads, with its gain over the baseline.
fn measured<'a>(page: &Page<'a>, step: &Step) -> Vec<(&'a ConfigResult, Contrast)> {
    let configs = step.picks.iter().filter_map(|pick| page.config(&pick.drafting.group, &pick.drafting.name));
    configs.filter_map(|config| Some((config, config.pace.gain()?))).collect()
}
