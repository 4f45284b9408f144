//! An object on the way to a measurement, and what it says of the measurements in it.

use std::borrow::Cow;
use std::cell::OnceCell;

use super::guidellm;
use super::names::{DESCRIPTIONS, Names, OWN_DETAILS};
use crate::dataset::Source;
use crate::dataset::settings::{ARM, Role, Setting};
use crate::load::json::{Json, Object, settings};
use crate::load::schema::date::{day, time_of_day};
use crate::load::schema::fields::{Alias, Field, Kind};
use crate::load::schema::model_name::model_name;
use crate::load::schema::text::{self, is_prose, names_text};

/// Where servers say why a reply ended.
const FINISH_REASONS: [&str; 2] = ["choices.0.finish_reason", "meta_info.finish_reason.type"];

/// Which measurements a statement holds for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    /// All those inside the object.
    Shared,
    /// Only one that the object describes alone, as with a length.
    Own,
    /// The same, if that is a whole run.
    OwnRun,
    /// An unknown word, which may be what sets the object's measurements apart from the next one's.
    Word,
}

/// A value under the name of the column that it goes in.
pub(super) struct Statement {
    pub column: String,
    pub text: String,
    pub field: Option<Field>,
    pub reach: Reach,
    /// It is one of the object's own entries, and not from an object inside it.
    pub is_entry: bool,
}

#[derive(Default)]
pub(super) struct Node<'a> {
    pub object: Object<'a>,
    /// Worked out once, as a great many measurements may lie inside one object.
    statements: OnceCell<Vec<Statement>>,
    found: OnceCell<String>,
    hash: OnceCell<String>,
}

impl<'a> Node<'a> {
    pub fn new(object: Object<'a>) -> Self {
        Self { object, ..Self::default() }
    }

    /// The objects inside it that describe it, nearest first, each with its key.
    fn descriptions(&self, names: &Names) -> Vec<(String, Object<'a>)> {
        let inside = |object: &Object<'a>| {
            let entries =
                object.entries().filter(|it| !object.is_collection() || DESCRIPTIONS.contains(&it.0));
            let objects = entries.filter_map(|(key, value)| Some((key.to_owned(), value.object()?)));
            Vec::from_iter(objects.filter(|(key, inner)| names.describes(key, inner)))
        };
        let levels = std::iter::successors(Some(inside(&self.object)), |level| {
            Some(level.iter().flat_map(|it| inside(&it.1)).collect())
        });
        levels.take(3).flatten().collect()
    }

    /// The id under which the source keeps whatever else in it may be a setting.
    pub fn found(&self, names: &Names, source: &mut Source) -> &str {
        self.found.get_or_init(|| {
            source.add_found(settings(&self.object, &|key, inner| names.describes(key, inner)))
        })
    }

    pub fn hash(&self) -> &str {
        self.hash.get_or_init(|| text::short_hash(self.object.text()))
    }

    /// Best first: those of `--column`, its own, and those of the objects that describe it.
    pub fn statements(&self, names: &Names) -> &[Statement] {
        self.statements.get_or_init(|| {
            let described = self.descriptions(names);
            let objects = || [&self.object].into_iter().chain(described.iter().map(|it| &it.1));
            let renamed = names.columns.renames().iter().filter_map(|rename| {
                let value = objects().map(|object| object.find(rename)).find(|value| !value.is_null())?;
                let (field, text) = (rename.field(), value.cell());
                let text = if field == Some(Field::Prompt) {
                    text::id(text.trim(), value.is_nested())
                } else {
                    Cow::from(&*text)
                };
                let reach = if field.is_some_and(Field::is_outcome) { Reach::Own } else { Reach::Shared };
                let is_entry = self.object.entries().any(|it| rename.takes(it.0));
                Some(Statement { column: rename.theirs.clone(), text: text.into(), field, reach, is_entry })
            });
            let mut all = Vec::from_iter(renamed);
            if let Some([users, rate]) = guidellm::load(&self.object) {
                all.push(Statement { field: Some(Field::Batch), ..tag("batch", &users, Reach::Shared) });
                all.push(tag("request_rate", &rate, Reach::Shared));
            }
            all.extend(in_object(&self.object, names).map(|it| Statement { is_entry: true, ..it }));
            for (key, object) in &described {
                let reach = if OWN_DETAILS.contains(&&**key) { Reach::Own } else { Reach::Shared };
                // A prompt in an object of any other name may be only an example.
                let holds = |it: &Statement| {
                    it.reach == reach && (it.field != Some(Field::Prompt) || DESCRIPTIONS.contains(&&**key))
                };
                all.extend(in_object(object, names).filter(|it| holds(it) && it.column != "id"));
            }
            let reason = FINISH_REASONS.iter().find_map(|path| self.object.get(path).label());
            all.extend(reason.map(|reason| tag("finish_reason", &reason, Reach::Shared)));
            all
        })
    }
}

/// A model goes without the folders that it was loaded from.
pub(super) fn tag(key: &str, text: &str, reach: Reach) -> Statement {
    let text = if key.contains("model") || key.ends_with("path") { model_name(text) } else { text.into() };
    Statement { column: key.into(), text, field: None, reach, is_entry: false }
}

fn in_object(object: &Object, names: &Names) -> impl Iterator<Item = Statement> {
    let ranked = |(key, value): (&str, Json)| {
        let meaning = Some(names.meaning(key)).filter(|it| !it.is_renamed && !value.is_nested())?;
        Some(match (meaning.alias, meaning.setting) {
            // An id says more than a hash of the text does.
            (Some(alias), _) => {
                ((alias.is_loose, alias.name == "prompt", alias.rank), field(key, value, alias)?)
            }
            (_, Some(known)) if key == "model" && names_other_target(object) => (
                (true, true, known.rank),
                tag("draft_model", &value.label().filter(|it| !is_prose(it))?, Reach::Shared),
            ),
            (_, Some(known)) => ((true, true, known.rank), setting(key, value, known)?),
            _ if names.columns.is_named(key) => {
                ((true, true, usize::MAX), tag(key, &value.label()?, Reach::Shared))
            }
            _ if object.is_collection() => return None,
            _ => ((true, true, usize::MAX), word(key, value)?),
        })
    };
    let mut statements = Vec::from_iter(object.entries().filter_map(ranked));
    statements.sort_by_key(|it| it.0);
    statements.into_iter().map(|it| it.1)
}

/// Then its `model` is the drafter.
fn names_other_target(object: &Object) -> bool {
    let target = object.get("target").or(|| object.get("target_model")).label();
    // It may also be an address or a device.
    let is_model = |name: &Cow<str>| !name.contains(':') && name.contains(|c: char| c.is_ascii_digit());
    target.as_ref().is_some_and(is_model) && target != object.get("model").label()
}

fn field(key: &str, value: Json, alias: Alias) -> Option<Statement> {
    let (field, text) = (alias.field, value.label()?);
    let (column, text) = match field {
        // Beside a reply's counts, `prompt` is never an id.
        Field::Prompt if alias.name == "prompt" => ("prompt", text::short_hash(text.trim())),
        Field::Prompt if alias.name == "custom_id" => ("prompt", text::id(text.trim(), false).into()),
        Field::Prompt => (key, text::id(text.trim(), false).into()),
        Field::Request => return None,
        _ if is_prose(&text) || (field.kind() != Kind::Text && value.number().is_none()) => return None,
        // It names the config only if it varies, or else each file would have the same.
        Field::Config | Field::Drafter => return Some(tag(ARM, &text, Reach::Shared)),
        Field::Date => {
            ("date", day(&text)? + &time_of_day(&text).map_or(String::new(), |time| format!(" {time}")))
        }
        // Under a loose name it would become a tag too.
        Field::Workload | Field::Batch if alias.is_loose => (field.name(), text.into()),
        _ if field.is_shared() || field.is_length_or_time() => (key, text.into()),
        _ => return None,
    };
    let reach = if field.is_shared() && column != "id" { Reach::Shared } else { Reach::Own };
    Some(Statement { column: column.into(), text, field: Some(field), reach, is_entry: false })
}

fn setting(key: &str, value: Json, setting: Setting) -> Option<Statement> {
    let text = value.label().filter(|text| !is_prose(text))?;
    Some(match setting.role {
        Role::Figure => tag(key, &value.number()?.to_string(), Reach::OwnRun),
        // A document may be named by its text.
        Role::Cluster => tag(setting.name, &text::id(text.trim(), false), Reach::Shared),
        Role::Repeat => Statement { field: Some(Field::Run), ..tag("run", &text, Reach::Shared) },
        _ => tag(setting.name, &text, Reach::Shared),
    })
}

fn word(key: &str, value: Json) -> Option<Statement> {
    let is_word = |text: &Cow<str>| text.len() <= 60 && !text.contains(' ') && value.number().is_none();
    let text =
        value.label().filter(is_word).filter(|_| !key.split('_').any(names_text) && !names_text(key))?;
    Some(tag(key, &text, Reach::Word))
}
