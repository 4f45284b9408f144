//! What the names in an input mean once `--column` has had its say, and what to say when they are not enough.

use super::fields::{self, Alias, FIELDS, Field};
use super::labels::reads_as_label;
use super::rounds;
use crate::dataset::settings::{Setting, is_total};
use crate::dataset::words::has_word;
use crate::dataset::words::{folded, listed, quoted, suggestion};

/// Marks a column as a tag, whatever its name or values.
pub(crate) const TAG_PREFIX: &str = "tag:";

/// Words of an index, a time or a ratio. Read as a count, it would give a wrong figure and no error.
const NO_COUNT: &str = "idx index id ms s sec seconds time per rate ratio pct percent mean avg acceptance";

/// One `--column OURS=THEIRS`.
#[derive(Clone, Debug)]
pub(crate) struct Rename {
    pub ours: String,
    pub theirs: String,
    /// `None` for a tag.
    pub alias: Option<Alias>,
}

impl Rename {
    pub fn flag(&self) -> String {
        quoted(&format!("--column {}={}", self.ours, self.theirs))
    }

    pub fn takes(&self, name: &str) -> bool {
        self.theirs == name || (!folded(name).is_empty() && folded(&self.theirs) == folded(name))
    }

    pub fn field(&self) -> Option<Field> {
        self.alias.map(|alias| alias.field)
    }

    pub fn tag(&self) -> Option<&str> {
        self.ours.strip_prefix(TAG_PREFIX).map(str::trim).filter(|name| !name.is_empty())
    }
}

/// Every `--column`. With none, each name has its usual meaning.
#[derive(Clone, Debug, Default)]
pub(crate) struct Columns {
    renames: Vec<Rename>,
    /// The keys that `--by` and its like name, which are kept as tags whatever they look like.
    pub named: Vec<String>,
    /// The names that `--slo` sets limits on.
    pub figures: Vec<String>,
    /// Rows only say what a server is asked for, and need no draft counts.
    pub is_for_traffic: bool,
}

impl Columns {
    /// Takes pairs of our name and the input's.
    pub fn new(pairs: &[(String, String)]) -> Result<Self, String> {
        let mut renames: Vec<Rename> = Vec::new();
        for (ours, theirs) in pairs {
            let alias = Alias::find(ours).filter(|_| !ours.starts_with(TAG_PREFIX));
            let is_setting = alias.is_none() && (Setting::find(ours).is_some() || is_total(ours));
            let prefix = if is_setting { TAG_PREFIX } else { "" };
            let rename = Rename { ours: format!("{prefix}{ours}"), theirs: theirs.clone(), alias };
            if alias.is_none() && rename.tag().is_none() {
                let hint = match Alias::find(theirs) {
                    Some(_) => {
                        format!(
                            "draftfit's name comes first: try {}",
                            quoted(&format!("--column {theirs}={ours}"))
                        )
                    }
                    None => suggestion(ours, "column", &FIELDS.map(Field::name)),
                };
                return Err(format!("{}: draftfit has no column {}; {hint}", rename.flag(), quoted(ours)));
            }
            if renames.iter().any(|other| other.theirs == *theirs && other.ours != rename.ours) {
                return Err(format!(
                    "{}: {} is already mapped to another column",
                    rename.flag(),
                    quoted(theirs)
                ));
            }
            renames.push(rename);
        }
        Ok(Self { renames, ..Self::default() })
    }

    pub fn renames(&self) -> &[Rename] {
        &self.renames
    }

    pub fn rename(&self, name: &str) -> Option<&Rename> {
        self.renames.iter().find(|rename| rename.takes(name))
    }

    pub fn is_figure(&self, name: &str) -> bool {
        self.figures.iter().any(|figure| figure.eq_ignore_ascii_case(name))
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.named.iter().any(|key| folded(key) == folded(name))
    }

    pub fn meaning(&self, name: &str) -> Option<Alias> {
        match self.rename(name) {
            Some(rename) => rename.alias,
            None => Alias::find(name).filter(|_| !name.starts_with(TAG_PREFIX)),
        }
    }

    /// What a name means where a row is one round.
    pub fn meaning_in_trace(&self, name: &str) -> Option<Alias> {
        let is_chosen = self.rename(name).is_some() || name.starts_with(TAG_PREFIX);
        if is_chosen { self.meaning(name) } else { rounds::meaning(name, self.meaning(name)) }
    }

    /// The fields under a header, with those that it would have as a trace.
    pub fn fields(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<Field> {
        let names = Vec::from_iter(names);
        let names = || names.iter().map(AsRef::as_ref);
        let mut fields = Vec::from_iter(names().filter_map(|name| Some(self.meaning(name)?.field)));
        if !self.is_for_traffic && (fields.contains(&Field::Covers) || names().any(rounds::is_index)) {
            fields.extend(names().filter_map(|name| Some(self.meaning_in_trace(name)?.field)));
            fields.extend(fields.contains(&Field::Accepted).then_some(Field::Rounds));
        }
        fields
    }

    /// Whether rows under this header could be measurements.
    pub fn suffice(&self, header: &[String]) -> bool {
        self.are_enough(&self.fields(header))
    }

    pub fn are_enough(&self, fields: &[Field]) -> bool {
        if self.is_for_traffic { fields::describe_traffic(fields) } else { fields::suffice(fields) }
    }

    /// For a header that does not suffice: lists it, and suggests a mapping if the rows `bear_out` its columns.
    pub fn complaint(&self, header: &[String], bear_out: impl Fn(&Self) -> bool) -> String {
        let fields = self.fields(header);
        let mut missing = Vec::new();
        let mut remedy = Vec::new();
        let guess = |hints: &[&str], not: &str| {
            let unknown = header.iter().filter(|name| self.meaning(name).is_none());
            let mut hinted = unknown.filter(|name| !has_word(name, NO_COUNT)).filter(|name| {
                let name = folded(name);
                hints.iter().any(|hint| name.contains(hint)) && (not.is_empty() || !name.contains(not))
            });
            hinted.next().cloned()
        };
        if self.is_for_traffic {
            missing.push("`prompt_tokens`");
            remedy.push(("prompt_tokens", guess(&["prompt", "input", "context", "len", "isl"], "out")));
        } else if !fields.contains(&Field::Accepted) {
            missing.push("`accepted`");
            remedy.push(("accepted", guess(&["acc", "kept", "correct"], "")));
        }
        if !self.is_for_traffic && !fields.contains(&Field::Rounds) && !fields.contains(&Field::Drafted) {
            missing.push("`rounds` or `drafted`");
            remedy.push(
                match (guess(&["round", "step", "verif", "iter"], "acc"), guess(&["draft", "propos"], "acc"))
                {
                    (None, Some(name)) => ("drafted", Some(name)),
                    (name, _) => ("rounds", name),
                },
            );
        }
        let stated = self.renames.iter().map(|it| Some((it.ours.clone(), it.theirs.clone())));
        let guessed = remedy.iter().map(|(ours, theirs)| Some((ours.to_string(), theirs.clone()?)));
        let trial =
            stated.chain(guessed).collect::<Option<Vec<_>>>().and_then(|pairs| Self::new(&pairs).ok());
        let holds = trial.is_some_and(|trial| bear_out(&Self { renames: trial.renames, ..self.clone() }));
        let flags = remedy.into_iter().map(|(ours, theirs)| match theirs.filter(|_| holds) {
            Some(name) if name.contains(' ') => format!("--column {ours}='{name}'"),
            name => format!("--column {ours}={}", name.as_deref().unwrap_or("NAME")),
        });
        // Without a header, the first row would be quoted in its place.
        if !header.iter().all(|name| reads_as_label(name) && !name.starts_with(|c: char| c.is_ascii_digit()))
        {
            return "its first line is no header; add one that names the columns".into();
        }
        let short = |name: &String| quoted(&name.chars().take(40).collect::<String>());
        let columns = listed(header.iter().filter(|name| !name.is_empty()).map(short), 30);
        let missing = if missing.is_empty() { "`rounds`".into() } else { missing.join(", and none for ") };
        let flags = flags.reduce(|a, b| format!("{a} {b}")).unwrap_or("--column rounds=NAME".into());
        format!(
            "it has no column for {missing}. Its columns are {columns}. Say which is which, as in {}",
            quoted(&flags)
        )
    }
}
