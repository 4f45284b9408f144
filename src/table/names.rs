//! What a header's names mean, with `--column`, and what to say when they are not enough.

use super::cell::TAG_PREFIX;
use super::field::{Alias, FIELDS, Field};
use crate::dataset::words::{folded, listed, quoted};

/// `--column`: pairs of our name and the file's.
pub(super) type Renames = [(String, String)];

pub(super) fn renamed(header: &str, renames: &Renames) -> Option<Alias> {
    let same =
        |theirs: &str| theirs == header || (!folded(theirs).is_empty() && folded(theirs) == folded(header));
    renames.iter().find(|(_, theirs)| same(theirs)).and_then(|(ours, _)| Alias::find(ours))
}

pub(super) fn meaning(header: &str, renames: &Renames) -> Option<Alias> {
    renamed(header, renames).or_else(|| Alias::find(header).filter(|_| !header.starts_with(TAG_PREFIX)))
}

fn fields(header: &[String], renames: &Renames) -> Vec<Field> {
    header.iter().filter_map(|name| meaning(name, renames)).map(|alias| alias.field).collect()
}

/// Whether rows under this header could be measurements.
pub(super) fn suffice(header: &[String], renames: &Renames) -> bool {
    use Field::*;
    let fields = fields(header, renames);
    let any = |wanted: &[Field]| wanted.iter().any(|field| fields.contains(field));
    any(&[TokensPerRound, AcceptanceRate])
        || (any(&[Accepted, PerPosition]) && any(&[Rounds, Drafted, Depth, OutputTokens, DecodeS]))
        || (any(&[Rounds]) && any(&[OutputTokens]))
        || (any(&[Drafted, Depth]) && any(&[DecodeS, TpotMs, DecodeTokensPerS]))
        || (any(&[Flags]) && any(&[Config]))
}

/// For a header that does not [`suffice`]: lists it, and suggests a mapping.
pub(super) fn complaint(header: &[String], renames: &Renames) -> String {
    let fields = fields(header, renames);
    let mut missing = Vec::new();
    let mut remedy = Vec::new();
    let guess = |hints: &[&str], not: &str| {
        let unknown = header.iter().filter(|name| meaning(name, renames).is_none());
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
            match (guess(&["round", "step", "verif", "iter"], "acc"), guess(&["draft", "propos"], "acc")) {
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

/// Checks our side of `--column`.
pub(crate) fn check_renames(renames: &Renames) -> Result<(), String> {
    for (index, (ours, theirs)) in renames.iter().enumerate() {
        let flag = quoted(&format!("--column {ours}={theirs}"));
        if Alias::find(ours).is_none() {
            let known = FIELDS.map(Field::name);
            let hint = match Alias::find(theirs) {
                Some(_) => format!(
                    "draftfit's name comes first: try {}",
                    quoted(&format!("--column {theirs}={ours}"))
                ),
                None => suggestion(ours, &known),
            };
            return Err(format!("{flag}: draftfit has no column {}; {hint}", quoted(ours)));
        }
        if renames[..index].iter().any(|(other, same)| same == theirs && other != ours) {
            return Err(format!("{flag}: {} is already mapped to another column", quoted(theirs)));
        }
    }
    Ok(())
}

pub(crate) fn suggestion(name: &str, known: &[&str]) -> String {
    crate::dataset::words::suggestion(name, "column", known)
}
