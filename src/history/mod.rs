//! Observations from the counters that a Prometheus-compatible server has kept.

mod api;
mod engines;
mod interval;
pub(crate) mod range;
pub(crate) mod selector;

use std::collections::{BTreeMap, BTreeSet};

use self::api::Api;
use self::engines::{Engine, MODEL};
use self::interval::Interval;
use self::range::Range;
use self::selector::{Selector, Spelling, label_name};
use crate::dataset::groups::JOINT;
use crate::dataset::words::{counted, listed, quoted};
use crate::dataset::{Observation, Readings, Source, natural_order};
use crate::error::Error;
use crate::load::schema::model_name::model_name;
use crate::record::Client;

/// The config of all pods together.
const FLEET: &str = "fleet";
/// Stands in a config's name for a label that its series lack.
const UNLABELLED: &str = "unlabelled";

pub(crate) struct Query {
    pub range: Range,
    /// The labels that name the configs.
    pub by: Vec<String>,
    pub selector: Selector,
}

pub(crate) struct History {
    pub readings: Readings,
    /// What the server warned of, and what is missing.
    pub warnings: Vec<String>,
}

/// The values of `by`, and the model.
type Owner = (Vec<Option<String>>, Option<String>);

pub(crate) fn fetch(client: &Client, query: &Query) -> Result<History, Error> {
    let mut api = Api { client, warnings: BTreeSet::new() };
    let names = api.names(query.range)?;
    let (has_engine, mut engines) = (engines::has_any(&names), engines::among(&names));
    for engine in engines.values_mut() {
        let labels = engine
            .verifying_names()
            .iter()
            .map(|name| api.labels(name, query.range))
            .collect::<Result<Vec<_>, _>>()?;
        engine.pod_labels =
            BTreeSet::from_iter(labels.concat()).iter().flat_map(|label| label_name(label)).collect();
    }
    if engines.is_empty() {
        return Err(Error::Input(match has_engine {
            true => "the server has an engine's series, but no draft counters: speculation was off, or the engine is too old to count drafts",
            false => "the server has no series of vLLM, SGLang, TensorRT-LLM or llama.cpp in that range; check --from and --to",
        }.into()));
    }
    let (mut readings, mut labelled, mut idle) = (Readings::default(), BTreeSet::new(), BTreeSet::new());
    let source = readings.add_source(Source::default());
    for (name, engine) in &engines {
        for page in query.range.pages() {
            for (((values, model), start), interval) in read_page(&mut api, engine, query, page)? {
                labelled.extend(query.by.iter().zip(&values).filter(|it| it.1.is_some()).map(|it| it.0));
                let names = Vec::from_iter(values.iter().map(|value| value.as_deref().unwrap_or(UNLABELLED)));
                let config = if names.is_empty() { FLEET.into() } else { names.join(JOINT) };
                let model =
                    model.filter(|_| !query.by.iter().any(|it| it == MODEL)).map(|it| model_name(&it));
                let tags =
                    [("engine", (engines.len() > 1).then_some(name.as_str())), ("model", model.as_deref())];
                match interval.row(start, query.range, &tags, &mut readings) {
                    Ok(None) => _ = idle.insert(config),
                    Ok(Some(row)) => {
                        let config = readings.label(&config);
                        readings.push(Observation { source, config, ..row });
                    }
                    Err(skip) => {
                        skip.count_against(readings.source_mut(source), 0);
                        idle.insert(config);
                    }
                }
            }
        }
    }
    let server = api.warnings.into_iter().map(|words| format!("the server says: {words}"));
    let skipped = readings.sources[0].skipped.iter();
    let skipped = skipped.map(|it| format!("{} left out: {}", counted(it.count, "interval"), it.reason));
    let mut warnings = Vec::from_iter(server.chain(skipped));
    // An interval without drafts is news only of a config that has drafted.
    let drafting = BTreeSet::from_iter(
        readings.observations.iter().filter(|row| !row.drafted_nothing()).map(|row| row.config),
    );
    let never =
        readings.observations.extract_if(.., |row| !drafting.contains(&row.config)).collect::<Vec<_>>();
    idle.extend(never.iter().map(|row| readings.text(row.config).to_owned()));
    if readings.observations.is_empty() {
        warnings.insert( 0, "no interval has draft rounds; check --from, --to and --match. A --step must hold two scrapes, and the range some traffic".into(), );
        return Err(Error::Input(warnings.join("; ")));
    }
    if let Some(label) = query.by.iter().find(|label| !labelled.contains(label)) {
        return Err(Error::Usage(format!("no draft counter has the label {}; check --by", quoted(label))));
    }
    let mut rows = std::mem::take(&mut readings.observations);
    rows.sort_by(|a, b| {
        natural_order(readings.text(a.config), readings.text(b.config))
            .then(a.details().sequence.cmp(&b.details().sequence))
    });
    let models = Vec::from_iter(rows.iter().map(|row| readings.tag(row, "model").map(str::to_owned)));
    if models.iter().any(|model| *model != models[0]) {
        rows.iter_mut()
            .zip(models)
            .for_each(|(row, model)| row.group = model.and_then(|it| readings.label(&it)));
    }
    readings.observations = rows;
    warnings.extend(gaps(&readings, query.range));

    idle.retain(|name| !drafting.contains(&readings.strings.find(name)));
    if !idle.is_empty() {
        let names = listed(idle.iter().map(|name| quoted(name)), 5);
        warnings.push(format!("some configs have no drafts in the whole range, and get no row: {names}"));
    }
    Ok(History { readings, warnings })
}

fn read_page(
    api: &mut Api,
    engine: &Engine,
    query: &Query,
    page: Range,
) -> Result<BTreeMap<(Owner, i64), Interval>, Error> {
    let mut intervals = BTreeMap::<_, Interval>::new();
    for wanted in &engine.wanted {
        let [quoted, bare] = [Spelling::Quoted, Spelling::Bare]
            .map(|it| engine.query(wanted, &query.by, &query.selector, it, page.step));
        let answer = match api.series(&quoted, page) {
            Err(refusal) if quoted != bare => api.series(&bare, page).map_err(|_| refusal),
            answer => answer,
        };
        for series in answer? {
            let label = |name: &str| series.metric.get(name).cloned();
            let owner = (Vec::from_iter(query.by.iter().map(|name| label(name))), label(MODEL));
            for (start, value) in series.points(page) {
                intervals.entry((owner.clone(), start)).or_default().add(wanted, &series.metric, value);
            }
        }
    }
    Ok(intervals)
}

/// Names the configs that lack some intervals. The rows must be sorted.
fn gaps(readings: &Readings, range: Range) -> Option<String> {
    let lacking = readings.observations.chunk_by(|a, b| a.config == b.config).filter_map(|rows| {
        let present = rows.chunk_by(|a, b| a.details().sequence == b.details().sequence).count() as i64;
        let missing = Some(range.intervals() - present).filter(|&count| count > 0)?;
        let last = rows.last()?;
        let is_silent = last.details().sequence? as i64 + 2 < range.to / range.step;
        let end = last
            .time
            .filter(|_| is_silent)
            .map(|time| format!(" (none after {} {time})", readings.text(last.date)));
        Some(format!("{missing} for {}{}", quoted(readings.text(rows[0].config)), end.unwrap_or_default()))
    });
    let lacking = Some(listed(lacking, 5)).filter(|it| !it.is_empty())?;
    Some(format!(
        "of {}, some have no counts and get no row: {lacking}",
        counted(range.intervals() as u64, "interval")
    ))
}
