//! What `inspect` prints: the plan, and what was left out.

use std::collections::{BTreeMap, BTreeSet};

use super::cell::{name, text};
use super::document::Block;
use super::layout::{group_flag, table};
use super::sections::data;
use crate::dataset::plan::{By, Part, Plan, RunPlan, SettingPlan};
use crate::dataset::words::{counted, listed, quoted, thousands};
use crate::dataset::{Dataset, Drafts, natural_order};
use crate::sorting::ShortList;

pub(crate) fn inventory(dataset: &Dataset) -> String {
    let mut configs: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for row in &dataset.observations {
        configs.entry(row.source.0 as usize).or_default().insert(row.config);
    }
    let mut blocks = Vec::new();
    for (index, source) in dataset.sources.iter().enumerate() {
        let mut names: Vec<_> =
            configs.get(&index).into_iter().flatten().map(|&it| dataset.text(it)).collect();
        names.order_by(|a, b| natural_order(a, b));
        let of = match names.len() {
            0 => String::new(),
            count => format!(
                " of {} {}",
                if count == 1 { "config" } else { "configs" },
                listed(names.into_iter().map(quoted), 12)
            ),
        };
        let read = format!("Read as {}: {}{of}.", source.format, counted(source.observations, "row"));
        let skipped = source.skipped.iter().map(|skipped| {
            let (rows, reason) = (counted(skipped.count, "row"), skipped.reason.trim_end_matches('.'));
            format!("Left out {rows}{}: {reason}.", data::lines(skipped))
        });
        let lines = [read].into_iter().chain(source.notes.iter().cloned()).chain(skipped).collect();
        blocks.extend([Block::Heading(quoted(&source.path)), Block::List(lines)]);
    }
    blocks.extend(runs(dataset.plan(), &dataset.sources));
    blocks.extend(settings(dataset.plan()));
    let groups: BTreeSet<_> = dataset.observations.iter().filter_map(|row| row.group).collect();
    let mut groups: Vec<_> = groups.into_iter().map(|group| dataset.strings.get(group)).collect();
    groups.order_by(|a, b| natural_order(a, b));
    let heading = match &dataset.plan().group.value[..] {
        [] => "Groups".into(),
        keys => format!("Groups, as with {}", group_flag(keys)),
    };
    let keys =
        listed(dataset.keys(|_| true).into_iter().map(|key| quoted(dataset.key_name(key))), usize::MAX);
    let lists = [
        ("Passed over".into(), data::passed_over(&dataset.passed_over)),
        (heading, if groups.len() > 1 { groups.into_iter().map(quoted).collect() } else { vec![] }),
        ("Findings".into(), dataset.findings.iter().map(|finding| finding.with_its_remedy()).collect()),
        (
            "Keys for --by, --group and --where".into(),
            Vec::from_iter((!dataset.observations.is_empty()).then_some(keys)),
        ),
    ];
    for (heading, items) in lists.into_iter().filter(|list| !list.1.is_empty()) {
        blocks.extend([Block::Heading(heading), Block::List(items)]);
    }
    super::render::text_blocks(&blocks)
}

fn source_of(by: By) -> String {
    by.rule().map_or(by.word().into(), |rule| format!("guessed from {}", rule.ground()))
}

/// One row for each config of each group.
fn runs(plan: &Plan, sources: &[crate::dataset::Source]) -> Vec<Block> {
    let arms =
        Vec::from_iter(plan.runs.chunk_by(|a, b| (&a.group, &a.config.value) == (&b.group, &b.config.value)));
    let marked =
        |value: &str, by: By| name(Some(&format!("{value}{}", if by.rule().is_some() { " ?" } else { "" })));
    let row = |runs: &&[RunPlan]| {
        let run = &runs[0];
        let setting = |key: &str| {
            run.settings
                .get(key)
                .filter(|_| run.drafts.value != Drafts::No)
                .map(|it| marked(&it.value, it.by))
                .unwrap_or_default()
        };
        let drafts = match run.drafts.value {
            Drafts::Yes => "yes",
            Drafts::No => "no",
            Drafts::Unknown => "unknown",
        };
        let failed = runs.iter().map(|run| run.failed).sum::<u64>();
        [
            ("Group", name(run.group.as_deref())),
            ("Config", marked(&run.config.value, run.config.by)),
            ("Drafts", marked(drafts, run.drafts.by)),
            ("Drafter", setting("drafter")),
            ("Depth", setting("depth")),
            ("Baseline", name(run.baseline.as_deref())),
            ("Files", text(runs.len().to_string())),
            ("Rows", text(thousands(runs.iter().map(|run| run.rows as u64).sum()))),
            ("Failed", if failed > 0 { text(thousands(failed)) } else { Default::default() }),
        ]
    };
    let Some(reading) = super::reading::sentence(plan, sources, &Default::default()) else {
        return Vec::new();
    };
    let table = table(6, arms.iter().map(row));
    vec![
        Block::Heading("Runs".into()),
        Block::Paragraph(format!("{reading} A `?` marks a guess.")),
        table.into(),
    ]
}

fn settings(plan: &Plan) -> Vec<Block> {
    let (private, shown): (Vec<_>, Vec<_>) =
        plan.settings.iter().partition(|setting| setting.role == Part::Private);
    let row = |setting: &&SettingPlan| {
        let most = if setting.values.iter().any(|value| value.len() > 12) { 2 } else { 8 };
        let more = setting
            .count
            .checked_sub(most + 1)
            .filter(|&more| more > 0)
            .map(|more| format!("{} more", thousands(more as u64 + 1)));
        let values = setting
            .values
            .iter()
            .take(if more.is_some() { most } else { most + 1 })
            .map(|value| quoted(value));
        [
            ("Setting", name(Some(&setting.key))),
            ("Role", text(setting.role.word())),
            ("From", text(source_of(setting.by))),
            ("Values", text(listed(values.chain(more), usize::MAX))),
        ]
    };
    let mut blocks = Vec::from_iter((!shown.is_empty()).then(|| table(4, shown.iter().map(row)).into()));
    let cluster = plan.cluster.as_ref().filter(|cluster| cluster.value != "none");
    blocks.extend(cluster.map(|it| {
        Block::Paragraph(format!("Prompts are clustered by {} ({}).", quoted(&it.value), source_of(it.by)))
    }));
    if !private.is_empty() {
        let names = listed(private.iter().map(|setting| quoted(&setting.key)), 30);
        blocks.push(Block::Paragraph(format!(
            "Values are not shown for {names}, which vary from request to request. `--column tag:NAME=KEY` keeps one."
        )));
    }
    blocks.splice(..0, (!blocks.is_empty()).then(|| Block::Heading("Settings".into())));
    blocks
}

/// One line for each kind of bad row or date, and each file that could not be read.
pub(crate) fn warnings(dataset: &Dataset) -> Vec<String> {
    let rows = data::bad_rows(&dataset.sources).map(|(source, it)| data::skipped_line(source, it));
    let files = dataset.findings.iter().filter(|it| ["unreadable", "unread_date"].contains(&it.code));
    files.map(|finding| finding.with_its_remedy()).chain(rows).collect()
}
