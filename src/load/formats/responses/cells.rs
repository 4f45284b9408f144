//! Makes a row of a table from a measurement's object and from those around it.

use super::aiperf;
use super::names::{DESCRIPTIONS, Names, is_summary, last_key, renamed_value};
use super::node::{Reach, Statement, tag};
use super::sites::Site;
use super::stated::Engine;
use crate::dataset::settings::{ARM, FOUND};
use crate::dataset::words::has_word;
use crate::dataset::{Covers, Observation, Source, Strings};
use crate::load::rows::raw::{Header, RawRow};
use crate::load::schema::columns::TAG_PREFIX;
use crate::load::schema::fields::Field;
use crate::load::schema::marks::split_prompt;
use crate::load::schema::text::short_hash;
use crate::load::schema::values::Value;

/// Of a text that is no field's, this much shows that it is too long to keep.
const PROSE_CHARS: usize = 200;

const MOST_IN_A_ROUND: u64 = 33;

/// Whether the only key that names a site lies in an object of workloads, as in `{"subsets": {"sql": …}}`.
fn is_under_workloads(site: &Site) -> bool {
    let parent = site.path.split_once(".*").and_then(|it| it.0.rsplit('.').next());

    site.names.len() == 1
        && parent.is_some_and(|key| has_word(key, "subsets datasets workloads categories domains"))
}

/// A row that is being filled, in which the first value for a field or a column stands.
pub(super) struct Cells<'h> {
    header: &'h mut Header,
    pub raw: RawRow,
    fields: Vec<Field>,
    settings: Vec<&'static str>,
}

impl<'h> Cells<'h> {
    pub fn new(header: &'h mut Header, line: u32) -> Self {
        let mut raw = RawRow::default();
        raw.restart(line);
        Self { header, raw, fields: Vec::new(), settings: Vec::new() }
    }

    fn has(&self, field: Field) -> bool {
        self.fields.contains(&field)
    }

    fn has_column(&self, name: &str) -> bool {
        self.raw.cells().any(|cell| self.header.names[cell.column] == name)
    }

    pub fn add(&mut self, statement: &Statement) -> Result<(), String> {
        if !self.has_column(&statement.column) {
            self.raw.push(self.header.column(&statement.column)?, &statement.text, false);
            self.fields.extend(statement.field);
        }
        Ok(())
    }

    pub fn add_field(&mut self, field: Field, text: &str) -> Result<(), String> {
        self.add(&Statement { field: Some(field), ..tag(field.name(), text, Reach::Own) })
    }

    /// `known` holds what an engine's reply states, and learns whether the site is a whole run.
    pub fn fill(
        &mut self,
        site: &Site,
        names: &Names,
        known: &mut Observation,
        source: &mut Source,
    ) -> Result<(), String> {
        if site.is_flat {
            self.add_own_entries(site, names)?;
        }
        if site.engine() == Some(Engine::Aiperf)
            && let Some((prompt, conversation)) = aiperf::prompt(&site.nodes[0].object)
        {
            self.add_field(Field::Prompt, &prompt)?;
            self.add(&tag("conversation", &conversation, Reach::Shared))?;
        }
        let name = Some(site.names.join("/")).filter(|name| !name.is_empty());
        let name = name.map(|name| if name.len() > 60 { short_hash(&name) } else { name });
        let is_numbered = name.as_deref().and_then(split_prompt).is_some_and(|(rest, _)| rest.is_empty());
        if let Some(name) = name.as_deref().filter(|_| !is_numbered) {
            if is_under_workloads(site) && !self.has(Field::Workload) && names.columns.rename("*").is_none() {
                source.note("the key at `*` is the workload; `--column config=*` is one way to change that");
                self.add_field(Field::Workload, name)?;
            } else {
                self.add_name(name, false, names, source)?;
            }
        }
        self.add_surroundings(site, names, known)?;
        self.number_round(site, names)?;
        if self.is_total(site, known) {
            known.covers = Covers::Run;
        }
        // A request's own values are seldom settings, but a total's are.
        let may_be_total = known.covers == Covers::Run || self.has_column("output_throughput");
        let first = if may_be_total { usize::from(site.is_flat) } else { site.own().len() };
        let found =
            Vec::from_iter(site.nodes[first..].iter().map(|node| node.found(names, source))).join(" ");
        self.add(&tag(&format!("{TAG_PREFIX}{FOUND}"), &found, Reach::Shared))?;
        let is_prompt = !self.has(Field::Prompt) && known.covers == Covers::Request;
        name.filter(|_| is_numbered).map_or(Ok(()), |name| self.add_name(&name, is_prompt, names, source))
    }

    /// An item of a list such as `steps` may be a round of the request around it. Its place there numbers it.
    fn number_round(&mut self, site: &Site, names: &Names) -> Result<(), String> {
        let list = site.path.strip_suffix("[]").and_then(|path| path.rsplit('.').next());
        let is_small =
            site.counts.as_ref().is_some_and(|it| it.rounds.is_none() && it.accepted < Some(MOST_IN_A_ROUND));
        let is_listed = list.is_some_and(|key| has_word(key, "steps rounds cycles iterations trace"));
        let ([own, request, ..], true) = (&site.nodes[..], is_small && is_listed) else { return Ok(()) };
        if own.object.keys().any(|key| names.meaning(key).is_index) {
            return Ok(());
        }
        let place = site.text.as_ptr().addr() - request.object.text().as_ptr().addr();
        self.add(&tag("round_idx", &place.to_string(), Reach::Own))?;
        self.add_field(Field::Request, request.hash())
    }

    /// An item of a list is a row like any other. Elsewhere, counts are a run's unless something shows a request.
    fn is_total(&self, site: &Site, known: &Observation) -> bool {
        let is_item = site.path.is_empty() || site.path.ends_with("[]");
        let has_output = self.has(Field::OutputTokens) || known.output_tokens.is_some();
        let has_load = site.own().iter().any(|node| node.object.has("concurrency"));
        let is_request = is_item || self.has(Field::Prompt) || (has_output && !has_load);
        site.engine().is_none() && (!is_request || is_summary(&site.path))
    }

    /// Every entry, as if the object were a line of a flat table.
    fn add_own_entries(&mut self, site: &Site, names: &Names) -> Result<(), String> {
        let object = &site.nodes[0].object;
        let by_path = || names.renamed_outcomes().filter(|it| it.1.theirs.contains('.'));
        for (key, value) in
            object.entries().filter(|it| by_path().all(|(_, rename)| last_key(rename) != it.0))
        {
            let meaning = names.meaning(key);
            if value.text().starts_with('{') && (DESCRIPTIONS.contains(&key) || meaning.alias.is_none()) {
                continue;
            }
            let (column, text) = (self.header.column(key)?, value.cell());
            let is_read = meaning.alias.is_some() || meaning.is_renamed || key.starts_with(TAG_PREFIX);
            let end = text.trim().char_indices().nth(PROSE_CHARS).filter(|_| !is_read).map(|it| it.0);
            self.raw.push(column, end.map_or(&text, |end| &text.trim()[..end]), value.is_nested());
            if !text.trim().is_empty() {
                self.fields.extend(meaning.alias.map(|alias| alias.field));
                self.settings.extend(meaning.setting.map(|setting| setting.name));
            }
        }
        by_path().try_for_each(|(field, rename)| {
            let text = renamed_value(object, rename).cell().into();
            self.add(&Statement { text, field: Some(field), ..tag(&rename.theirs, "", Reach::Own) })
        })
    }

    /// Takes each field and setting from the nearest object that has it.
    fn add_surroundings(&mut self, site: &Site, names: &Names, known: &Observation) -> Result<(), String> {
        let (own, strings) = (site.own().len(), Strings::default());
        for (level, node) in site.nodes.iter().enumerate() {
            let is_taken = site.is_flat && level == 0;
            for statement in node.statements(names).iter().filter(|it| !(is_taken && it.is_entry)) {
                let applies = match statement.reach {
                    Reach::Shared => true,
                    // A server's own `id` is new for each request, and says nothing of the prompt.
                    Reach::Own if statement.column == "id" => {
                        level < own
                            && !node.object.has("choices")
                            && site.engine() != Some(Engine::TrtllmBench)
                    }
                    Reach::Own => level < own,
                    Reach::OwnRun => level < own && site.engine().is_none() && !self.has(Field::Prompt),
                    // The outermost object is the same for all.
                    Reach::Word => (own..site.nodes.len() - 1).contains(&level),
                };
                let is_known = |field| self.has(field) || Value::of(known, field, &strings).is_some();
                let is_new =
                    !statement.field.is_some_and(is_known) && !self.settings.contains(&&*statement.column);
                if applies && (is_new || names.meaning(&statement.column).is_renamed) {
                    self.add(statement)?;
                }
            }
        }
        Ok(())
    }

    /// Adds the key of one of several like objects.
    fn add_name(
        &mut self,
        name: &str,
        is_prompt: bool,
        names: &Names,
        source: &mut Source,
    ) -> Result<(), String> {
        if names.columns.rename("*").is_some() {
            return self.add(&tag("*", name, Reach::Own));
        }
        let what = if is_prompt { "prompt" } else { "config" };
        source
            .note(&format!("the key at `*` is the {what}; `--column workload=*` is one way to change that"));
        if is_prompt { self.add_field(Field::Prompt, name) } else { self.add(&tag(ARM, name, Reach::Own)) }
    }
}
