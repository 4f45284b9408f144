//! Finds the objects in a JSON value that hold counts, each request once.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::engines;
use super::names::{Counts, DESCRIPTIONS, Names};
use super::node::Node;
use super::stated::{Engine, FAILED, Reply, WARM_UP};
use crate::dataset::Skip;
use crate::dataset::settings::ARM;
use crate::dataset::{Observation, Readings};
use crate::limits::NESTING;
use crate::load::json::{Json, Object, outline};
use crate::load::schema::fields::{Field, have_speed};
use crate::load::schema::text::says_warm_up;

const TOO_DEEP: Skip =
    Skip::bad("its counts are nested deeper than the limit of 64 levels; save them nearer the top");

/// An object that may be a measurement, and what surrounds it.
pub(super) struct Site<'a> {
    pub text: &'a str,
    /// From the top, with `[]` for each item of a list and `*` for each of several like objects.
    pub path: String,
    /// What each `*` stood for, outermost first.
    pub names: Vec<String>,
    /// The object and those around it, innermost first.
    pub nodes: Vec<Rc<Node<'a>>>,
    /// How many of `nodes` describe it alone; unknown until a list or a `*` is met.
    own: Option<usize>,
    /// What an engine wrote in it, or why it is left out.
    pub reply: Result<Reply, Skip>,
    /// `None` for one that only stands among measurements, or states only a ratio or a speed.
    pub counts: Option<Counts>,
    /// Its entries are read as a table's row would be.
    pub is_flat: bool,
    /// Its object states the counts a second time.
    pub is_restated: bool,
}

impl<'a> Site<'a> {
    fn new(node: Rc<Node<'a>>, reply: Result<Reply, Skip>) -> Self {
        let (text, path, names, nodes) = (node.object.text(), String::new(), Vec::new(), vec![node]);
        Self { text, path, names, nodes, own: None, reply, counts: None, is_flat: true, is_restated: false }
    }

    fn uncounted(object: Object<'a>) -> Self {
        let mut reply = Reply::default();
        let outcome =
            if object.get("error").is_set() { Err(FAILED) } else { engines::read(&object, &mut reply) };
        Self::new(Rc::new(Node::new(object)), outcome.map(|()| reply))
    }

    pub fn own(&self) -> &[Rc<Node<'a>>] {
        &self.nodes[..self.own.unwrap_or(self.nodes.len())]
    }

    pub fn engine(&self) -> Option<Engine> {
        self.reply.as_ref().ok()?.engine
    }

    /// What a request that failed states of itself.
    pub fn failure(&self, names: &Names, readings: &mut Readings) -> Observation {
        let stated = |field| {
            let mut entries = self.nodes[0].object.entries();
            entries
                .find(|(key, _)| names.meaning(key).alias.is_some_and(|it| it.field == field))
                .map(|it| it.1)
        };
        let number = |field| Some(stated(field)?.number()? as u32);
        Observation {
            config: stated(Field::Config).and_then(|name| readings.label(&name.label()?)),
            batch: number(Field::Batch).into(),
            prompt_tokens: number(Field::PromptTokens).into(),
            ..Observation::default()
        }
    }

    fn under(&mut self, step: &str) {
        let dot = if self.path.is_empty() || self.path.starts_with('[') { "" } else { "." };
        self.path = format!("{step}{dot}{}", self.path);
        if matches!(step, "[]" | "*") {
            self.own.get_or_insert(self.nodes.len());
        }
    }

    fn restates(&self, other: &Self) -> bool {
        let (Some(ours), Some(theirs)) = (&self.counts, &other.counts) else { return false };
        let tokens = |counts: &Counts| [counts.drafted, counts.accepted].map(|it| it.unwrap_or(0));
        let only_times = |counts: &Counts, site: &Self| counts.accepted.is_none() && site.path.is_empty();
        [self, other].iter().all(|site| site.own.is_none() && site.reply.is_ok())
            && (tokens(ours) == tokens(theirs) || only_times(ours, self) || only_times(theirs, other))
    }

    /// Fills the gaps in its counts from another statement of them.
    fn complete(&mut self, other: &Counts) {
        let (Ok(Reply { row, .. }), Some(counts)) = (&mut self.reply, &mut self.counts) else { return };
        self.is_restated |= counts.accepted.and(other.accepted).is_some();
        row.rounds.fill(other.rounds);
        row.drafted.fill(other.drafted);
        row.accepted.fill(other.accepted);
        counts.accepted = counts.accepted.or(other.accepted);
        counts.drafted = counts.drafted.or(other.drafted);
    }
}

/// The sites in a top-level object. With no counts in it, they are the items of its table, or else it is the one.
pub(super) fn find<'a>(object: &Object<'a>, names: &Names) -> Vec<Site<'a>> {
    let counted = in_object(object.clone(), names, 0);
    let found = if counted.is_empty()
        && !names.show_drafts(object.keys())
        && !(names.columns.is_for_traffic && object.has("choices"))
    {
        table(object, names)
    } else {
        counted
    };
    if found.is_empty() { vec![Site::uncounted(object.clone())] } else { found }
}

/// Where a log's line keeps its one request's counts, if that is in an object inside it.
pub(super) fn path_of_counts(line: &Object, names: &Names) -> Option<String> {
    let inside = in_object(line.clone(), names, 0).into_iter().filter(|site| !site.path.is_empty());
    let [site] = <[Site; 1]>::try_from(Vec::from_iter(inside)).ok()?;
    (site.own.is_none() && site.engine().is_none()).then_some(site.path)
}

/// A line that names its config and was timed is a request too, though it has nothing at the `path` of the others'
/// counts. A baseline's are written so.
pub(super) fn without_counts<'a>(
    line: &Site<'a>,
    path: impl FnOnce() -> Option<String>,
    names: &Names,
) -> Option<Site<'a>> {
    (line.counts.is_none() && line.path.is_empty() && line.reply.is_ok() && line.engine().is_none())
        .then_some(())?;
    let stated = line.nodes[0].statements(names);
    let fields = Vec::from_iter(stated.iter().filter_map(|it| it.field));
    let names_config = fields.contains(&Field::Config) || stated.iter().any(|it| it.column == ARM);
    (have_speed(&fields) && names_config).then_some(())?;
    Some(Site {
        text: line.text,
        path: path()?,
        nodes: vec![Rc::default(), line.nodes[0].clone()],
        ..Site::new(Rc::default(), Ok(Reply::default()))
    })
}

/// The key of a ratio that shows drafting, where the sites inside the object would pass for a baseline and no more.
pub(super) fn unread_ratio(object: &Object, sites: &[Site], names: &Names) -> Option<String> {
    fn search(object: &Object, names: &Names, depth: usize) -> Option<String> {
        object.entries().filter(|_| depth < NESTING).find_map(|(key, value)| {
            let idle = match names.meaning(key).alias.map(|alias| alias.field) {
                Some(Field::TokensPerRound) => 1.0,
                Some(Field::AcceptanceRate) => 0.0,
                _ => {
                    let inner = value.text().contains('{').then(|| value.items().unwrap_or(vec![value]))?;
                    return inner.into_iter().find_map(|it| search(&it.object()?, names, depth + 1));
                }
            };
            (value.number()? > idle).then(|| key.to_owned())
        })
    }
    let is_idle = |site: &Site| {
        let has_drafts = |it: &Counts| it.accepted.max(it.drafted).max(it.rounds) > Some(0);
        !site.path.is_empty()
            && !site.counts.as_ref().is_some_and(has_drafts)
            && site.own().iter().all(|node| search(&node.object, names, 0).is_none())
    };
    let is_baseline = sites.iter().any(|site| site.engine().is_some()) && sites.iter().all(is_idle);
    is_baseline.then(|| search(object, names, 0))?
}

/// An object's one list of rows, or its one total, that states ratios or speeds and no counts.
pub(super) fn table<'a>(object: &Object<'a>, names: &Names) -> Vec<Site<'a>> {
    <[_; 1]>::try_from(tables(object, names, 0)).map_or(Vec::new(), |[only]| only)
}

fn tables<'a>(object: &Object<'a>, names: &Names, depth: usize) -> Vec<Vec<Site<'a>>> {
    let (around, mut found, mut totals) = (Rc::new(Node::new(object.clone())), Vec::new(), Vec::new());
    for (key, value) in object
        .entries()
        .filter(|it| it.1.text().contains('{') && names.meaning(it.0).left_out.is_none() && depth < NESTING)
    {
        let items = Vec::from_iter(value.items().into_iter().flatten().filter_map(Json::object));
        let mut inner = value.object().map_or(Vec::new(), |inner| tables(&inner, names, depth + 1));
        let is_result =
            |it: &Object| inner.is_empty() && !DESCRIPTIONS.contains(&key) && names.suffice(it.keys());
        totals.extend(value.object().filter(is_result).map(|total| (key, total)));
        if names.suffice(items.iter().flat_map(Object::keys)) {
            inner.push(items.into_iter().map(Site::uncounted).collect());
            inner.iter_mut().flatten().for_each(|site| site.under("[]"));
        }
        for site in inner.iter_mut().flatten() {
            site.under(key);
            site.nodes.push(around.clone());
        }
        found.extend(inner);
    }
    // Beside a list of rows, such an object sums them up.
    for (key, total) in if found.is_empty() { totals } else { Vec::new() } {
        let mut site = Site::uncounted(total);
        site.under(key);
        site.nodes.push(around.clone());
        found.push(vec![site]);
    }
    found
}

fn walk<'a>(value: Json<'a>, names: &Names, depth: usize) -> Vec<Site<'a>> {
    // Lists of token ids are most of some files.
    if !value.is_nested() || !value.text().contains('{') {
        return Vec::new();
    }
    if depth > NESTING {
        let has_counts = outline(value.text()).iter().any(|it| names.marks(it.1));
        return Vec::from_iter(
            has_counts.then(|| Site { text: value.text(), ..Site::new(Rc::default(), Err(TOO_DEEP)) }),
        );
    }
    let Some(items) = value.items() else {
        return value.object().map_or(Vec::new(), |object| in_object(object, names, depth));
    };
    let found: Vec<_> = items.iter().map(|&item| walk(item, names, depth + 1)).collect();
    let holds_measurements = found.iter().flatten().any(|site| site.own.is_none());
    let mut sites = Vec::new();
    for (item, found) in items.into_iter().zip(found) {
        sites.extend(
            (holds_measurements && found.is_empty()).then(|| item.object()).flatten().map(Site::uncounted),
        );
        sites.extend(found);
    }
    sites.iter_mut().for_each(|site| site.under("[]"));
    sites
}

fn in_object<'a>(object: Object<'a>, names: &Names, depth: usize) -> Vec<Site<'a>> {
    let node = Rc::new(Node::new(object));
    let (own, is_whole) = own_site(&node, names);
    let mut sites = Vec::from_iter(own);
    for mut inner in if is_whole { Vec::new() } else { children(&node.object, names, depth) } {
        inner.nodes.push(node.clone());
        let Some(known) = sites.iter_mut().take_while(|_| inner.own.is_none()).find(|it| it.restates(&inner))
        else {
            sites.push(inner);
            continue;
        };
        // The statement that an engine wrote is the one to keep.
        if inner.engine().is_some() && known.engine().is_none() {
            std::mem::swap(known, &mut inner);
        }
        known.complete(&inner.counts.unwrap_or_default());
    }
    // Above a list of requests, the same mark says that the script warmed up.
    if sites.iter().any(|site| site.own.is_none())
        && node.object.entries().any(|(key, value)| {
            !value.is_nested() && value.number().is_none() && says_warm_up(key, &value.cell())
        })
    {
        sites.iter_mut().filter(|site| site.own.is_none()).for_each(|site| site.reply = Err(WARM_UP));
    }
    sites
}

/// The object as a measurement, and whether it is an engine's whole reply, which holds no others.
fn own_site<'a>(node: &Rc<Node<'a>>, names: &Names) -> (Option<Site<'a>>, bool) {
    let (object, mut reply) = (&node.object, Reply::default());
    let outcome = engines::read(object, &mut reply);
    let own = names.counts(object);
    let is_inside = reply.key.contains('.');
    // llama.cpp's timings by themselves are a flat row.
    if reply.engine == Some(Engine::LlamaCpp) && !is_inside {
        let reply = Reply { engine: reply.engine, is_read_as_row: true, ..Reply::default() };
        return (
            Some(Site { counts: Some(own.unwrap_or_default()), ..Site::new(node.clone(), Ok(reply)) }),
            false,
        );
    }
    let is_whole = reply.engine.is_some() && (is_inside || object.has("choices") || outcome.is_err());
    let Reply { key, row, engine, .. } = &reply;
    let stated = Counts {
        key: key.clone(),
        rounds: row.rounds.get(),
        drafted: row.drafted.get(),
        accepted: row.accepted.get(),
    };
    let has_counts = stated.rounds.or(stated.accepted).is_some() || reply.tokens_per_iteration.is_some();
    // Zeros beside llama.cpp's timings say no more than its silence does.
    let adds_counts = |own: &Counts| *engine != Some(Engine::LlamaCpp) || own.accepted != Some(0);
    let is_flat = !has_counts && own.as_ref().is_some_and(adds_counts);
    let counts = if is_flat { own } else { engine.map(|_| stated) };
    reply.is_read_as_row = is_flat;
    let site = counts.is_some().then(|| Site {
        counts,
        is_flat,
        ..Site::new(node.clone(), outcome.map(|()| reply))
    });
    (site, is_whole)
}

fn children<'a, 'o>(object: &'o Object<'a>, names: &Names, depth: usize) -> Vec<Site<'a>> {
    let found = object.entries().map(|(key, value)| (key, walk(value, names, depth + 1)));
    let (mut found, others): (Vec<_>, Vec<_>) = found.partition(|(_, sites)| !sites.is_empty());
    // A baseline has no counts, and only its key and its time show it.
    let baseline = |(key, _): (&'o str, _)| {
        (!found.is_empty() && names.meaning(key).says_baseline).then_some(())?;
        let value = object.entries().find(|it| it.0 == key)?.1;
        let timed = |value: Json<'a>| value.object().filter(|it| it.keys().any(|key| names.is_speed(key)));
        let mut sites = Vec::from_iter(
            value.items().unwrap_or(vec![value]).into_iter().filter_map(timed).map(Site::uncounted),
        );
        sites.iter_mut().filter(|_| value.object().is_none()).for_each(|site| site.under("[]"));
        let is_its_like =
            |(key, arm): &(&str, Vec<Site>)| arm[0].path == sites[0].path && !names.meaning(key).is_summary;
        (!sites.is_empty() && found.iter().any(is_its_like)).then_some((key, sites))
    };
    let baselines = Vec::from_iter(others.into_iter().filter_map(baseline));
    let with_baseline = Vec::from_iter(baselines.iter().map(|it| it.1[0].path.clone()));
    found.extend(baselines);
    // Alike objects side by side are separate measurements, even when their counts are equal.
    let shape = |key: &str, sites: &[Site]| {
        let site = &sites[0];
        let is_bare = site.path.is_empty();
        let keys =
            site.nodes[0].object.entries().map(|it| it.0).filter(|_| is_bare).take(1).collect::<String>();
        let meaning = names.meaning(key);
        (meaning.left_out.is_none() && !meaning.is_summary).then(|| (site.path.clone(), keys))
    };
    let mut shapes: BTreeMap<_, usize> = BTreeMap::new();
    found
        .iter()
        .filter_map(|(key, sites)| shape(key, sites))
        .for_each(|it| *shapes.entry(it).or_default() += 1);
    let mut all = Vec::new();
    for (key, sites) in found {
        let is_one_of_several =
            shape(key, &sites).is_some_and(|shape| shapes[&shape] > 1 || with_baseline.contains(&shape.0));
        for mut site in sites {
            if is_one_of_several {
                site.names.insert(0, key.to_owned());
            }
            site.under(if is_one_of_several { "*" } else { key });
            site.reply = names.meaning(key).left_out.cloned().map_or(site.reply, Err);
            all.push(site);
        }
    }
    all
}
