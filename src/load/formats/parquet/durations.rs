//! Parquet has no type for a duration. Arrow's writers store a whole number, and its unit in a schema of their own.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use parquet::file::metadata::FileMetaData;
use polars_arrow_format::ipc::planus::ReadAsRoot;
use polars_arrow_format::ipc::{FieldRef, MessageHeaderRef, MessageRef, TimeUnit, TypeRef};

/// So many bytes of framing come before the schema.
const FRAME: usize = 8;

/// How many units make a second, for each column of durations by its dotted path.
pub(super) fn of(file: &FileMetaData) -> BTreeMap<String, f64> {
    let mut found = BTreeMap::new();
    let mut read = || {
        let stored = file.key_value_metadata()?.iter().find(|it| it.key == "ARROW:schema")?.value.as_ref()?;
        let bytes = BASE64_STANDARD.decode(stored).ok()?;
        let MessageHeaderRef::Schema(schema) =
            MessageRef::read_as_root(bytes.get(FRAME..)?).ok()?.header().ok()??
        else {
            return None;
        };
        schema.fields().ok()??.iter().flatten().for_each(|field| _ = add(field, &[], &mut found));
        Some(())
    };
    read();
    found
}

fn add(field: FieldRef, above: &[&str], found: &mut BTreeMap<String, f64>) -> Option<()> {
    let path = [above, &[field.name().ok()??]].concat();
    if let TypeRef::Duration(duration) = field.type_().ok()?? {
        let per_second = match duration.unit().ok()? {
            TimeUnit::Second => 1.0,
            TimeUnit::Millisecond => 1e3,
            TimeUnit::Microsecond => 1e6,
            TimeUnit::Nanosecond => 1e9,
        };
        found.insert(path.join("."), per_second);
    }
    // Deeper structs hold no times of ours, and a damaged schema may refer to itself.
    (path.len() < 4).then_some(())?;
    field.children().ok()??.iter().flatten().for_each(|child| _ = add(child, &path, found));
    Some(())
}
