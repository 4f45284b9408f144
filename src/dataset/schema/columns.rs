//! What the names in an input mean once `--column` has had its say, and what to say when they are not enough.

use super::fields::{self, Alias, FIELDS, Field};
use crate::dataset::words::{folded, listed, quoted, suggestion};

/// Marks a column as a tag, whatever its name or values.
pub(crate) const TAG_PREFIX: &str = "tag:";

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
pub(crate) struct Columns(Vec<Rename>);

impl Columns {
    /// Takes pairs of our name and the input's.
    pub fn new(pairs: &[(String, String)]) -> Result<Self, String> {
        let mut renames: Vec<Rename> = Vec::new();
        for (ours, theirs) in pairs {
            let alias = Alias::find(ours).filter(|_| !ours.starts_with(TAG_PREFIX));
            let rename = Rename { ours: ours.clone(), theirs: theirs.clone(), alias };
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
            if renames.iter().any(|other| other.theirs == *theirs && other.ours != *ours) {
                return Err(format!(
                    "{}: {} is already mapped to another column",
                    rename.flag(),
                    quoted(theirs)
                ));
            }
            renames.push(rename);
        }
        Ok(Self(renames))
    }

    pub fn renames(&self) -> &[Rename] {
        &self.0
    }

    pub fn rename(&self, name: &str) -> Option<&Rename> {
        self.0.iter().find(|rename| rename.takes(name))
    }

    pub fn meaning(&self, name: &str) -> Option<Alias> {
        match self.rename(name) {
            Some(rename) => rename.alias,
            None => Alias::find(name).filter(|_| !name.starts_with(TAG_PREFIX)),
        }
    }

    pub fn fields(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<Field> {
        names.into_iter().filter_map(|name| Some(self.meaning(name.as_ref())?.field)).collect()
    }

    /// Whether rows under this header could be measurements.
    pub fn suffice(&self, header: &[String]) -> bool {
        fields::suffice(&self.fields(header))
    }

    /// For a header that does not suffice: lists it, and suggests a mapping.
    pub fn complaint(&self, header: &[String]) -> String {
        let fields = self.fields(header);
        let mut missing = Vec::new();
        let mut remedy = Vec::new();
        let guess = |hints: &[&str], not: &str| {
            let unknown = header.iter().filter(|name| self.meaning(name).is_none());
            let mut hinted = unknown.filter(|name| {
                let name = folded(name);
                hints.iter().any(|hint| name.contains(hint)) && (not.is_empty() || !name.contains(not))
            });
            hinted.next().map(|name| if name.contains(' ') { format!("'{name}'") } else { name.clone() })
        };
        if !fields.contains(&Field::Accepted) {
            missing.push("`accepted`");
            remedy.push(("accepted", guess(&["acc", "kept", "correct"], "")));
        }
        if !fields.contains(&Field::Rounds) && !fields.contains(&Field::Drafted) {
            missing.push("`rounds` or `drafted`");
            remedy.push(
                match (guess(&["round", "step", "verif", "iter"], "acc"), guess(&["draft", "propos"], "acc"))
                {
                    (None, Some(name)) => ("drafted", Some(name)),
                    (name, _) => ("rounds", name),
                },
            );
        }
        let flags = remedy
            .into_iter()
            .map(|(ours, theirs)| format!("--column {ours}={}", theirs.as_deref().unwrap_or("NAME")));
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
