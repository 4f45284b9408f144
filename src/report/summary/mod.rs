//! The first screen: a few sentences that answer, and one small table.

mod cautions;
mod levels;
mod overview;
mod stated;
pub(super) mod verdicts;

pub(super) use cautions::doubts;
pub(super) use overview::overview;

use std::collections::BTreeSet;

use super::document::{Answer, Document, Tone};
use super::layout::{Page, has_several_drafters};
use super::names::model_name;
use super::numbers::Unit;
use super::sections::comparison::ranking;
use super::sections::{
    along, cache, depth, length, load, outputs, over_time, recommendation, segments, slo, timeline, traffic,
};
use super::terms;
use crate::dataset::settings;
use crate::dataset::words::{counted, quoted};
use crate::model::{ConfigResult, Metric, Ranking, Term, are_rivals};
use crate::sorting::ShortList;

const MOST_ANSWERS: usize = 6;

/// With the model, where all configs that state one state the same.
pub(super) fn title(page: &Page) -> String {
    let stated = page.analysis.configs.iter().flat_map(|config| &config.setup.settings);
    let models = BTreeSet::from_iter(stated.filter(|it| settings::is(it.0, "model")).map(|it| it.1));
    let kind = if page.analysis.metric.is_some() { "comparison" } else { "report" };
    match Vec::from_iter(models)[..] {
        // A server's placeholder says nothing.
        [model] if !["model", "unstated"].contains(&model_name(model)) => {
            format!("Speculative decoding {kind}: {}", quoted(model_name(model)))
        }
        _ => format!("Speculative decoding {kind}"),
    }
}

/// The figures that show the decision, by what the data varies.
pub(super) fn leading_figures(page: &Page) -> Vec<String> {
    let drafters = BTreeSet::from_iter(page.drafting().map(|config| &config.drafter));
    let has_length_lead = !page.analysis.lengths.crossovers.is_empty() && !page.has_groups();
    let figures = [
        (page.analysis.metric.is_none(), along::FIGURE),
        (page.analysis.metric.is_none(), "on-traffic"),
        (page.analysis.metric.is_none(), timeline::FIGURE),
        (page.analysis.metric.is_none() && load::is_sweep(page), "speedup-by-load"),
        (
            page.analysis.metric == Some(Metric::TokensPerRound)
                && page.analysis.comparisons.iter().any(|it| it.comparable && !it.metric.is_timed()),
            "token-ratios",
        ),
        (page.analysis.metric.is_none() && has_length_lead, "tokens-by-prompt-length"),
        (page.analysis.metric.is_none(), length::ladders::FIGURE),
        (page.analysis.metric.is_none() && drafters.len() == 1, "speedup-by-condition"),
        (page.analysis.metric.is_none(), "speed-by-depth"),
        (page.analysis.metric.is_none() && is_on_against_off(page), "speed-ratios"),
    ];
    figures.into_iter().filter(|it| it.0).map(|it| it.1.into()).collect()
}

pub(super) fn subtitle(page: &Page) -> String {
    let analysis = page.analysis;
    let observations: usize = analysis.configs.iter().map(|config| config.levels.observations).sum();
    let configs = match page.groups().count() {
        0 | 1 => counted(analysis.configs.len(), "config"),
        groups => format!("{} in {groups} groups", counted(analysis.configs.len(), "config")),
    };
    let prompts = analysis.prompts.map(|prompts| counted(prompts, "prompt"));
    // A file that two blocks describe is two sources.
    let files =
        BTreeSet::from_iter(analysis.sources.iter().map(|source| (&source.path, &source.sha256))).len();
    let rows = format!("{} from {}", counted(observations, "observation"), counted(files, "file"));
    [Some(configs), prompts, Some(rows)].into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

/// What the data decides, apart from any recommendation.
struct Decision {
    lead: Vec<Answer>,
    /// On depth, where `lead` does not have it.
    advice: Option<Answer>,
}

fn decision(page: &Page) -> Decision {
    let (advice, unclear) = (depth::answer(page), cautions::unclear(page));
    let (leader, own_speedups, ladder) =
        (stated::leader(page), stated::own_speedups(page), length::ladders::answer(page));
    let has_noisy_curve =
        cautions::is_too_noisy(page) && page.analysis.along.iter().any(|it| it.metric.is_timed());
    let (lead, advice) = match page.analysis.metric {
        Some(_) => (verdicts::answers(page), None),
        None if unclear.is_some() => (Vec::from_iter(unclear), None),
        None if page.analysis.plan.along.is_some() && !has_noisy_curve => (along::answers(page), None),
        // Any winner or depth would be picked by the noise.
        None if cautions::is_too_noisy(page) => (Vec::from_iter(cautions::noise(page)), None),
        // Production tries no other depth. What it asks is whether something changed, and where.
        None if !page.analysis.breakdowns.timelines.is_empty() => {
            let standing =
                timeline::odd_one_answer(page).or_else(|| winner(page)).or_else(|| levels::answer(page));
            let mut both = Vec::from_iter(timeline::shift_answer(page).into_iter().chain(standing));
            both.order_by_key(|it| it.tone == Tone::CannotTell);
            (both, None)
        }
        // What holds at one load, such as a winner or a depth, would contradict the others.
        None if load::is_sweep(page) => (load::answers(page), None),
        None if own_speedups.is_some() => (Vec::from_iter(own_speedups), None),
        // A lone depth of one drafter among others would only repeat the ranking, or seem to contradict it.
        None if leader.is_some()
            && !levels::has_no_contest(page)
            && !page.groups().all(|group| is_one_sweep(page, group)) =>
        {
            (Vec::from_iter(leader), None)
        }
        // The configs of a sweep need no ranking, since the advice names the best depth.
        None if page.groups().all(|group| is_one_sweep(page, group)) => (Vec::from_iter(advice), None),
        // Where not drafting comes first everywhere, the advice says so, and a ranking of the rest is no decision.
        None if advice.is_some() && never_pays(page) => (Vec::from_iter(advice), None),
        None if ladder.is_some() && levels::has_no_contest(page) && length::ladders::is_all(page) => {
            (Vec::new(), None)
        }
        // With nothing to rank, whether drafting pays is the decision, and comes before the levels.
        None if is_on_against_off(page) => {
            // Advice on depth passes over the configs whose depth is unknown.
            let have_depths =
                page.drafting().all(|it| it.pace.gain().is_none() || it.whole_depth().is_some());
            let pays = if have_depths {
                advice.or_else(|| levels::speedups(page))
            } else {
                levels::speedups(page).or(advice)
            };
            (pays.into_iter().chain(levels::answer(page)).collect(), None)
        }
        None => {
            // A contest without a baseline says less than a speed-up elsewhere does.
            let has_gain = |group: &[ConfigResult]| group.iter().any(|it| it.pace.gain().is_some());
            let are_apart = page
                .groups()
                .all(|group| !has_gain(group) || group.iter().filter(|it| !it.baseline).count() < 2);
            let pays = levels::speedups(page).filter(|_| are_apart && advice.is_none());
            (pays.into_iter().chain(winner(page).or_else(|| levels::answer(page))).collect(), advice)
        }
    };
    let mut lead: Vec<Answer> = lead;
    if let Some(ladder) = ladder.filter(|_| page.analysis.metric.is_none()) {
        lead.insert(lead.iter().take_while(|it| it.tone != Tone::CannotTell).count(), ladder);
    }
    Decision { lead, advice }
}

/// Nothing is recommended in a comparison, beside a curve, in production, or where the figures may be noise or misread.
pub(super) fn recommends(page: &Page) -> bool {
    let analysis = page.analysis;
    analysis.metric.is_none()
        && analysis.plan.along.is_none()
        && !analysis.recommendations.is_empty()
        && analysis.breakdowns.timelines.is_empty()
        && cautions::unclear(page).is_none()
        && !cautions::is_too_noisy(page)
}

/// Neither drafters nor loads were compared, so the news is what the model found.
fn opens_with_terms(page: &Page) -> bool {
    page.analysis.metric.is_none()
        && page.analysis.breakdowns.timelines.is_empty()
        && !load::is_sweep(page)
        && !page.groups().any(has_several_drafters)
}

/// Gives a document its answers, in reading order.
pub(super) fn with_answers(page: &Page, document: Document) -> Document {
    let is_report = page.analysis.metric.is_none();
    let Decision { mut lead, mut advice } = decision(page);
    // What was asked about outright comes first. A comparison has it among its verdicts.
    let [within_limits, on_traffic] =
        [slo::answer(page), traffic::answer(page)].map(|it| it.filter(|_| is_report));
    let lead_in = match (&on_traffic, &within_limits) {
        (Some(_), _) => "in the benchmark, ",
        (_, Some(_)) => "leaving those limits aside, ",
        _ => "",
    };
    let (mut summed_up, mut in_json_only) = (Vec::new(), Vec::new());
    if let Some(recommended) = recommendation::answer(page, lead_in).filter(|_| recommends(page)) {
        // The effect of prompt length is no part of a recommendation.
        summed_up.extend(lead.extract_if(.., |it| it.section != length::SECTION.id).chain(advice.take()));
        // One depth for all groups would be a second recommendation.
        in_json_only
            .extend(summed_up.extract_if(.., |it| it.section == depth::SECTION.id && page.has_groups()));
        lead.insert(0, recommended);
    } else if let Some(measured) = lead.first_mut().filter(|_| on_traffic.is_some()) {
        measured.detail += " That is of the benchmark, and not of your traffic.";
    }
    let mut answers = Vec::from_iter(
        [within_limits, on_traffic, cautions::stopped(page)].into_iter().flatten().chain(lead),
    );

    let terms = [
        length::answer(page),
        segments::answer(page),
        depth::trend(page).filter(|_| is_report && !load::is_sweep(page)),
    ];
    let step = timeline::shift_answer(page).filter(|it| !is_report && it.tone != Tone::CannotTell);
    // A recommendation goes by throughput wherever that and speed disagree.
    let queueing = cautions::queueing(page).filter(|_| !recommends(page));
    let cautions = [stated::disagreement(page), queueing, cautions::saturation(page), doubts(page)];
    let changed = outputs::answer(page).filter(|_| is_report);
    let opens_with_terms = opens_with_terms(page);
    let [length, segment, depth] = terms;
    let (protected, others) = match opens_with_terms {
        true if depth.is_some() => (vec![length, segment, depth], vec![changed, advice]),
        true => (vec![length, segment, advice], vec![changed]),
        false => (
            vec![],
            vec![changed, advice, step, length, segment, depth.filter(|it| it.tone == Tone::Difference)],
        ),
    };
    answers.extend(protected.into_iter().flatten());
    let leading = answers.len();
    let last = [over_time::answer(page), cache::answer(page), gaps(page)];
    answers.extend(cautions.into_iter().chain(others).chain(last).flatten());
    // Where there are too many, those that say "cannot tell" go first. Their sections have them.
    while answers.len() > MOST_ANSWERS.max(leading) {
        let droppable = || (leading..answers.len()).rev().filter(|&at| !answers[at].is_warning());
        let Some(weakest) =
            droppable().find(|&at| answers[at].tone == Tone::CannotTell).or(droppable().next())
        else {
            break;
        };
        answers.remove(weakest);
    }
    Document { answers, summed_up, in_json_only, opens_with_terms, ..document }
}

/// Drafting was timed against not drafting, and never against another way to draft.
fn is_on_against_off(page: &Page) -> bool {
    levels::has_no_contest(page) && page.drafting().any(|config| config.pace.gain().is_some())
}

fn never_pays(page: &Page) -> bool {
    let is_baseline_first = |group: &[ConfigResult]| {
        page.ranking(group)
            .and_then(|it| page.config(&it.group, &it.places[0].config))
            .is_some_and(|it| it.baseline)
    };
    !page.analysis.depth_advice.is_empty() && page.groups().all(is_baseline_first)
}

fn is_one_sweep(page: &Page, group: &[ConfigResult]) -> bool {
    let drafting: Vec<_> = group.iter().filter(|config| !config.baseline).map(|it| &it.measured).collect();
    let is_advised = page.analysis.depth_advice.iter().any(|advice| advice.group == group[0].group);
    (is_advised || page.groups().count() == 1 && depth::answer(page).is_some())
        && drafting.len() > 1
        && are_rivals(&drafting)
        && !has_several_drafters(group)
}

/// The ranking of the largest group that has two drafters to rank: by the figure that decides, where it can be.
fn winner(page: &Page) -> Option<Answer> {
    let drafts =
        |group: &Option<String>, name: &str| page.config(group, name).is_some_and(|config| !config.baseline);
    let rankings = Vec::from_iter(page.groups().filter_map(|group| page.ranking(group)));
    let contested = rankings
        .into_iter()
        .filter(|it| it.places.iter().filter(|place| drafts(&it.group, &place.config)).count() > 1);
    let has_baseline = |it: &Ranking| it.places.iter().any(|place| !drafts(&it.group, &place.config));
    let ranking =
        contested.rev().max_by_key(|it| (it.metric.is_timed(), has_baseline(it), it.places.len()))?;
    let mut answer = ranking::answer(page, ranking)?;
    let best = page.config(&ranking.group, &ranking.places[0].config)?;
    if let Some(gain) = best
        .pace
        .gain()
        .filter(|_| ranking.metric.is_timed() && drafts(&ranking.group, &ranking.places[1].config))
    {
        answer.detail += &format!(
            " {} gives a speed-up of {}.",
            page.names.config(&best.levels.name),
            Unit::Times.full(&gain.ratio)
        );
    }
    Some(answer)
}

fn gaps(page: &Page) -> Option<Answer> {
    let is_open = |term| term != Term::Depth || depth::answer(page).is_none();
    let subjects: Vec<_> =
        page.lacking().filter(|it| is_open(it.term)).map(|it| terms::subject(it.term)).collect();
    let detail = match subjects.split_last()? {
        (only, []) => format!("there is no data to test {only}."),
        (last, others) => format!("there is no data to test {} or {last}.", others.join(", ")),
    };
    Some(Answer {
        tone: Tone::CannotTell,
        claim: "Not answered".into(),
        detail,
        remedy: None,
        section: "not-answered",
    })
}
