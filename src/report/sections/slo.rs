//! The most that can be served within the limits of `--slo`.

use super::load::in_words;
use super::recommendation::setting;
use super::shared::condition_name;
use crate::dataset::words::{counted, listed, quoted};
use crate::model::slo::{Point, Served, Slo, WithinLimits};
use crate::report::cell::{Cell, text, unknown};
use crate::report::document::{Answer, Block, Table, Tone};
use crate::report::layout::{self, Page, SectionKind};
use crate::report::numbers::{Unit, capital};

pub(in crate::report) const SECTION: SectionKind = SectionKind::new("slo", "Within your limits", blocks);

/// So many conditions are named in the sentence.
const MOST_CONDITIONS: usize = 3;

fn called(page: &Page, served: &Served) -> String {
    match page.config(&served.config.group, &served.config.name) {
        Some(config) if !config.baseline => setting(page, config),
        Some(config) if page.group(&config.group).iter().filter(|it| it.baseline).count() > 1 => {
            page.names.config(&config.levels.name)
        }
        _ => "no speculation".into(),
    }
}

fn load(own: &WithinLimits, point: &Point) -> Option<String> {
    Some(in_words(own.axis?, point.load?))
}

/// What stops a config from serving more: `` `p99_ttft_ms` is 812 with 64 users ``.
fn binding(slo: &Slo, own: &WithinLimits, served: &Served) -> String {
    let Some(beyond) = &served.beyond else { return "none, and no higher load was run".into() };
    let figure = |at: usize| quoted(&slo.limits[at].figure);
    let broken = beyond
        .broken
        .iter()
        .filter_map(|&at| Some(format!("{} is {}", figure(at), Unit::Amount.plain(beyond.figures[at]?))));
    let lacking = (0..slo.limits.len())
        .filter(|&at| beyond.figures[at].is_none())
        .map(|at| format!("{} is not given", figure(at)));
    let failed = beyond.failed.map(|share| format!("{} of requests fail", Unit::Share.plain(share)));
    listed(failed.into_iter().chain(broken).chain(lacking), 3)
        + &load(own, beyond).map_or(String::new(), |load| format!(" with {load}"))
}

/// It breaks no limit, but the files lack a figure to judge it by.
fn is_unjudged(served: &Served) -> bool {
    served.most.is_none() && served.beyond.as_ref().is_some_and(|it| !it.is_ruled_out())
}

pub(in crate::report) fn answer(page: &Page) -> Option<Answer> {
    let slo = page.analysis.slo()?;
    let all = &slo.conditions;
    let on = |own: &WithinLimits| {
        condition_name(&own.condition)
            .map_or(String::new(), |name| format!(" on {}", page.names.group(&name)))
    };
    let serves = |own: &WithinLimits| match own.best() {
        Some((served, point)) => match load(own, point) {
            Some(load) => format!("{} serves {load}{}", called(page, served), on(own)),
            None => format!("{} does best{}", called(page, served), on(own)),
        },
        None => format!("nothing serves{}", on(own)),
    };
    let meeting = all.iter().filter(|it| it.best().is_some()).count();
    let claim = match &all[..] {
        _ if meeting == 0 => "No config is shown to meet your limits".into(),
        [only] if only.axis.is_none() && only.best()?.1.throughput.is_none() => {
            let meeting = only.configs.iter().filter(|it| it.most.is_some()).map(|it| called(page, it));
            format!("Your limits are met by {}", listed(meeting, 4))
        }
        _ if all.len() <= MOST_CONDITIONS => {
            format!("Within your limits, {}", listed(all.iter().map(serves), MOST_CONDITIONS))
        }
        _ => format!("Your limits are met under {meeting} of {}", counted(all.len(), "condition")),
    };
    let limits = slo.limits.iter().map(|it| quoted(&format!("{}{}{}", it.figure, it.sign, it.bound)));
    let baselines = Vec::from_iter(all.iter().filter_map(WithinLimits::baseline));
    let never = !baselines.is_empty() && baselines.iter().all(|it| it.most.is_none() && !is_unjudged(it));
    let unjudged = all.iter().flat_map(|it| &it.configs).filter(|it| is_unjudged(it)).count();
    let sentences = [
        Some(format!("you asked for {}.", listed(limits, 6))),
        (never && meeting > 0).then(|| "Without speculation that is never met.".into()),
        (unjudged > 0)
            .then(|| format!("The files lack a figure to judge {} by.", counted(unjudged, "config"))),
    ];
    let detail = Vec::from_iter(sentences.into_iter().flatten()).join(" ");
    Some(Answer { tone: Tone::Result, claim: capital(&claim), detail, remedy: None, section: SECTION.id })
}

fn rows<'s>(page: &Page, slo: &'s Slo, shown: impl Fn(&'s WithinLimits) -> Vec<&'s Served>) -> Table {
    let row = |own: &WithinLimits, served: &Served| -> [(&str, Cell); 6] {
        let most = match &served.most {
            Some(point) => load(own, point).map_or("yes".into(), |load| format!("up to {load}")),
            None if is_unjudged(served) => "cannot tell".into(),
            None if own.axis.is_some() => "at no load".into(),
            None => "no".into(),
        };
        let throughput = served.most.as_ref().and_then(|it| it.throughput);
        let has_limit = served.beyond.is_some() || own.axis.is_some();
        [
            (
                "Condition",
                page.names.group_cell(
                    condition_name(&own.condition).as_deref().filter(|_| slo.conditions.len() > 1),
                ),
            ),
            ("Run", text(called(page, served))),
            ("Meets the limits", text(most).deciding()),
            ("Limit that binds", if has_limit { text(binding(slo, own, served)) } else { unknown() }),
            ("Server tokens/s", Unit::Amount.plain_cell(throughput)),
            ("Tokens/s per user", Unit::Amount.plain_cell(served.most.as_ref().and_then(|it| it.speed))),
        ]
    };
    let rows =
        slo.conditions.iter().flat_map(|own| shown(own).into_iter().map(move |served| row(own, served)));
    let mut table = layout::table(4, rows);
    table.notes.push("These are measured loads and figures, without intervals: leave a margin where a figure is near its limit.".into());
    table
}

/// Each condition's best drafting config, and its baseline.
pub(in crate::report) fn table(page: &Page) -> Option<Table> {
    let table = rows(page, page.analysis.slo()?, |own| {
        let is_first_of_its_kind = |it: &&Served| {
            own.configs
                .iter()
                .find(|other| other.baseline == it.baseline)
                .is_some_and(|first| std::ptr::eq(first, *it))
        };
        own.configs.iter().filter(is_first_of_its_kind).collect()
    });
    Some(Table { title: "The most that is served within your limits".into(), ..table })
}

fn blocks(page: &Page) -> Vec<Block> {
    let all = page.analysis.slo().map(|slo| rows(page, slo, |own| own.configs.iter().collect()));
    Vec::from_iter(all.map(|table| table.detail("What each config serves within your limits")))
}
