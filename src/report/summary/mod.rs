//! The first screen: a few sentences that answer, and one small table.

mod cautions;
mod levels;
mod overview;
pub(super) mod verdicts;

pub(super) use cautions::doubts;
pub(super) use overview::overview;

use super::document::{Answer, Tone};
use super::layout::{Page, group_flag};
use super::sections::comparison::ranking;
use super::sections::{cache, depth, length, load, over_time, segments};
use super::terms;
use crate::dataset::words::counted;
use crate::model::compare::Ranking;
use crate::model::{ConfigResult, Term};

const MOST_ANSWERS: usize = 6;

pub(super) fn subtitle(page: &Page) -> String {
    let analysis = page.analysis;
    let observations: usize = analysis.configs.iter().map(|config| config.levels.observations).sum();
    let configs = match (page.groups().count(), &analysis.grouped_by[..]) {
        (0 | 1, _) => counted(analysis.configs.len(), "config"),
        (groups, []) => format!("{} in {groups} groups", counted(analysis.configs.len(), "config")),
        (groups, keys) => {
            let flag = group_flag(keys);
            format!("{} in {groups} groups ({flag})", counted(analysis.configs.len(), "config"))
        }
    };
    let prompts = analysis.prompts.map(|prompts| counted(prompts, "prompt"));
    let rows =
        format!("{} from {}", counted(observations, "observation"), counted(analysis.sources.len(), "file"));
    [Some(configs), prompts, Some(rows)].into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

/// In reading order. Where there are too many, those that say "cannot tell" are dropped first.
pub(super) fn answers(page: &Page) -> Vec<Answer> {
    let advice = depth::answer(page);
    let (lead, advice) = match page.analysis.metric {
        Some(_) => (verdicts::answers(page), None),
        // What holds at one load, such as a winner or a depth, would contradict the others.
        None if load::is_sweep(page) => (load::answers(page), None),
        // The configs of a sweep need no ranking, since the advice names the best depth.
        None if page.groups().all(|group| is_one_sweep(page, group)) => (Vec::from_iter(advice), None),
        None => (Vec::from_iter(winner(page).or_else(|| levels::answer(page))), advice),
    };
    let leading = lead.len();
    let terms =
        [length::answer(page), segments::answer(page), advice, over_time::answer(page), cache::answer(page)];
    let rest = [cautions::queueing(page), cautions::saturation(page), doubts(page)]
        .into_iter()
        .chain(terms)
        .chain([gaps(page)])
        .flatten();
    let mut answers: Vec<_> = lead.into_iter().chain(rest).collect();
    while answers.len() > MOST_ANSWERS {
        let weakest =
            answers.iter().rposition(|it| it.tone == Tone::CannotTell).filter(|&index| index >= leading);
        answers.remove(weakest.unwrap_or(answers.len() - 1));
    }
    if let Some(trend) =
        depth::trend(page).filter(|_| answers.len() < MOST_ANSWERS && page.analysis.metric.is_none())
    {
        answers.insert(
            answers.iter().position(|it| it.section == "not-answered").unwrap_or(answers.len()),
            trend,
        );
    }
    answers
}

fn is_one_sweep(page: &Page, group: &[ConfigResult]) -> bool {
    let drafting: Vec<_> = group.iter().filter(|config| !config.baseline).collect();
    let is_advised = page.analysis.depth_advice.iter().any(|advice| advice.group == group[0].group);
    (is_advised || page.groups().count() == 1 && depth::answer(page).is_some())
        && drafting.len() > 1
        && drafting.iter().all(|config| config.drafter == drafting[0].drafter)
}

/// The ranking of the largest group that has two drafters to rank: by the figure that decides, where it can be.
fn winner(page: &Page) -> Option<Answer> {
    let drafts = |group, name: &str| page.config(group, name).is_some_and(|config| !config.baseline);
    let rankings = page
        .analysis
        .rankings
        .iter()
        .filter(|it| it.places.iter().filter(|place| drafts(&it.group, &place.config)).count() > 1);
    let is_fair = |it: &&Ranking| {
        let decides = page.config(&it.group, &it.places[0].config).map(|config| config.pace.decided_by);
        (!it.metric.is_timed() || Some(it.metric) == decides)
            && page.are_rivals(&it.group, it.places.iter().map(|place| &place.config))
    };
    ranking::answer(
        page,
        rankings.filter(is_fair).rev().max_by_key(|it| (it.metric.is_timed(), it.places.len()))?,
    )
}

fn gaps(page: &Page) -> Option<Answer> {
    let is_open = |term| term != Term::Depth || depth::answer(page).is_none();
    let subjects: Vec<_> =
        page.lacking().filter(|it| is_open(it.term)).map(|it| terms::subject(it.term)).collect();
    let detail = match subjects.split_last()? {
        (only, []) => format!("there is no data to test {only}."),
        (last, others) => format!("there is no data to test {} or {last}.", others.join(", ")),
    };
    Some(Answer { tone: Tone::CannotTell, claim: "Not answered".into(), detail, section: "not-answered" })
}
