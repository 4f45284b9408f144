//! Fleet cache: each instance's prefix-cache hit rate, and what dilutes the pooled one.

use crate::dataset::words::{counted, listed, quoted};
use crate::model::cache::{Cache, HEAVY, Instance};
use crate::report::cell::{count, name, text, unknown};
use crate::report::chart::{Chart, Ink, Mark, Scale, WhiskerRow, Whiskers};
use crate::report::document::{Answer, Block, Table, Tone};
use crate::report::layout::{Page, SectionKind, axis, figure, table};
use crate::report::numbers::Unit;
use crate::sorting::ShortList;

/// A larger fleet is drawn by its busiest instances.
const MOST_DRAWN: usize = 32;

fn diluting(cache: &Cache) -> Vec<&Instance> {
    cache.instances.iter().filter(|it| it.dilutes).collect()
}

fn queries<'a>(instances: impl IntoIterator<Item = &'a Instance>) -> f64 {
    instances.into_iter().filter_map(|it| it.queries).sum::<u64>() as f64
}

/// `8 instances`, or `7 of 8 instances`.
fn answering(cache: &Cache) -> String {
    let all = counted(cache.instances.len(), "instance");
    match cache.instances.iter().filter(|it| it.missing.is_none()).count() {
        known if known < cache.instances.len() => format!("{known} of {all}"),
        _ => all,
    }
}

fn claim(cache: &Cache) -> String {
    let [pooled, undiluted] =
        [cache.pooled_hit_rate, cache.undiluted_hit_rate].map(|rate| Some(Unit::Share.plain(rate?)));
    match (pooled.zip(undiluted), diluting(cache).len()) {
        (None, _) => "The prefix cache was never queried".into(),
        (Some((pooled, _)), 0) => format!("The prefix cache's hit rate is {pooled}"),
        (Some((pooled, undiluted)), count) => {
            let verb = if count == 1 { "dilutes" } else { "dilute" };
            format!("{} {verb} the cache hit rate from {undiluted} to {pooled}", counted(count, "instance"))
        }
    }
}

/// `None` for a single server that also has draft counts: its cache is not worth the first screen.
pub(in crate::report) fn answer(page: &Page) -> Option<Answer> {
    let cache = page.analysis.cache.as_ref()?;
    let diluting = diluting(cache);
    (page.analysis.configs.is_empty() || cache.instances.len() > 1).then_some(())?;
    let detail = match diluting.len() {
        _ if cache.pooled_hit_rate.is_none() => "prefix caching is off, or no request has come.".into(),
        0 if cache.instances.len() == 1 => format!("that is for {} alone.", quoted(&cache.instances[0].name)),
        0 => format!("that is pooled over {}, and none dilutes it.", answering(cache)),
        count => format!(
            "{} {} {} of all queries, at a lower hit rate than the rest.",
            listed(diluting.iter().map(|it| quoted(&it.name)), 3),
            if count == 1 { "has" } else { "have" },
            Unit::Share.plain(queries(diluting.iter().copied()) / queries(&cache.instances))
        ),
    };
    Some(Answer { tone: Tone::Result, claim: claim(cache), detail, remedy: None, section: SECTION.id })
}

pub(in crate::report) fn subtitle(page: &Page) -> Option<String> {
    let cache = page.analysis.cache.as_ref()?;
    Some(format!("{} from {}", answering(cache), counted(page.analysis.sources.len(), "file")))
}

pub(in crate::report) fn instances(page: &Page) -> Option<Table> {
    let row = |it: &Instance| {
        let remark = match &it.missing {
            Some(reason) => text(format!("missing ({reason})")),
            None if it.dilutes => text("dilutes"),
            None => unknown(),
        };
        [
            ("Instance", name(Some(&it.name))),
            ("Remark", remark),
            ("Queries", count(it.queries)),
            ("Hits", count(it.hits)),
            ("Hit rate", Unit::Share.plain_cell(it.hit_rate())),
        ]
    };
    let rows = page.analysis.cache.as_ref()?.instances.iter().map(row);
    Some(table(2, rows))
}

pub(super) const SECTION: SectionKind = SectionKind {
    other_title: |page| fleet(page).is_none().then_some("Prefix cache"),
    ..SectionKind::new("fleet-cache", "Fleet cache", blocks)
};

/// The cache, if it was queried and has several instances to compare.
fn fleet<'a>(page: &Page<'a>) -> Option<&'a Cache> {
    page.analysis.cache.as_ref().filter(|it| it.pooled_hit_rate.is_some() && it.instances.len() != 1)
}

fn blocks(page: &Page) -> Vec<Block> {
    let (Some(cache), Some(numbers)) =
        (&page.analysis.cache, instances(page).map(|it| it.titled("Counts by instance")))
    else {
        return vec![];
    };
    if fleet(page).is_none() {
        let has_news = cache.pooled_hit_rate.is_some() || page.analysis.configs.is_empty();
        return if has_news { vec![Block::Paragraph(format!("{}.", claim(cache))), numbers] } else { vec![] };
    }
    let rule = format!(
        "An instance dilutes the pooled rate when it has over {HEAVY} times the fleet's mean queries, or the others' \
         median, and a lower hit rate than the rest. Instances that only prefill often do: they see long, cold prompts."
    );
    vec![drawn(cache), Block::Paragraph(rule), numbers]
}

fn drawn(cache: &Cache) -> Block {
    let row = |label: &str, ink, rate: Option<f64>| {
        let value_text = Unit::Share.plain(rate?);
        let mark = Mark { value: rate?, tooltip: format!("{label}: {value_text}"), ..Mark::default() };
        Some(WhiskerRow { heading: None, label: label.into(), ink, mark, value_text })
    };
    let mut shown: Vec<_> = cache.instances.iter().filter(|it| it.hit_rate().is_some()).collect();
    let mut caption = format!(
        "Each mark is hits over queries, from the counters of {}. These are full counts, so there is no interval.",
        answering(cache)
    );
    if shown.len() > MOST_DRAWN {
        shown.order_by_key(|it| std::cmp::Reverse(it.queries));
        shown.truncate(MOST_DRAWN);
        caption.push_str(&format!(" The {MOST_DRAWN} busiest are drawn."));
    }
    let of = |dilutes: bool| -> Vec<_> {
        let instances = shown.iter().filter(|it| it.dilutes == dilutes);
        instances.filter_map(|it| row(&it.name, Ink::Config(dilutes.into()), it.hit_rate())).collect()
    };
    let undiluted = cache.undiluted_hit_rate.filter(|_| !diluting(cache).is_empty());
    let pooled = [("All instances", cache.pooled_hit_rate), ("Without the diluting", undiluted)];
    let pooled = pooled.into_iter().filter_map(|(label, rate)| row(label, Ink::Neutral, rate)).collect();
    let mut rows = Vec::new();
    for (heading, mut block) in [("Instances", of(false)), ("Diluting", of(true)), ("Pooled", pooled)] {
        block.iter_mut().take(1).for_each(|first| first.heading = Some(heading.into()));
        rows.extend(block);
    }
    let chart =
        Whiskers { axis: axis("Prefix-cache hit rate", Scale::Percent, &[0.0]), reference: None, rows };
    figure("hit-rates", claim(cache), [caption], Chart::Whiskers(chart))
}
