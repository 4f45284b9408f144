//! What `inspect` prints: how each file was read, and what was left out.

use std::collections::{BTreeMap, BTreeSet};

use super::cell::{name, text};
use super::document::Block;
use super::layout::{group_flag, table};
use super::sections::data;
use crate::dataset::words::{counted, listed, quoted};
use crate::dataset::{Dataset, Origin, natural_order};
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
    blocks.extend(layout(dataset));
    let groups: BTreeSet<_> = dataset.observations.iter().filter_map(|row| row.group).collect();
    let mut groups: Vec<_> = groups.into_iter().map(|group| dataset.strings.get(group)).collect();
    groups.order_by(|a, b| natural_order(a, b));
    let heading = match &dataset.grouped_by[..] {
        [] => "Groups".into(),
        keys => format!("Groups, as with {}", group_flag(keys)),
    };
    let keys =
        listed(dataset.keys(|_| true).into_iter().map(|key| quoted(dataset.key_name(key))), usize::MAX);
    let lists = [
        ("Passed over".into(), data::passed_over(&dataset.passed_over)),
        (heading, if groups.len() > 1 { groups.into_iter().map(quoted).collect() } else { vec![] }),
        ("Findings".into(), dataset.findings.iter().map(|finding| finding.message.clone()).collect()),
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

fn layout(dataset: &Dataset) -> Vec<Block> {
    let rows = Vec::from_iter(dataset.layout().into_iter().map(|setting| {
        let origin = match setting.origin {
            Origin::File => "files",
            Origin::Path => "paths",
            Origin::Flag => "--path",
        };
        let values = listed(
            setting.values.iter().map(|it| quoted(it)),
            if setting.values.iter().any(|it| it.len() > 12) { 2 } else { 8 },
        );
        [
            ("Setting", name(Some(&setting.key))),
            ("Role", text(setting.role)),
            ("From", text(origin)),
            ("Values", text(values)),
        ]
    }));
    if rows.is_empty() {
        return Vec::new();
    }
    let flags = "To change it: `--path '{model}/{config}.json'` reads settings from paths, `--column tag:NAME=KEY` reads one \
                 from the files, `--by` names the arms, `--group` the loads and conditions, and `--base` the baseline.";
    let table = table(4, rows);
    vec![Block::Heading("Layout".into()), table.into(), Block::Paragraph(flags.into())]
}

/// One line for each kind of bad row or date, and each file that could not be read.
pub(crate) fn warnings(dataset: &Dataset) -> Vec<String> {
    let rows = data::bad_rows(&dataset.sources).map(|(source, it)| data::skipped_line(source, it));
    let files = dataset.findings.iter().filter(|it| ["unreadable", "unread_date"].contains(&it.code));
    files.map(|finding| finding.message.clone()).chain(rows).collect()
}
