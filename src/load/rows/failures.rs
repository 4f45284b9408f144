//! Which rows are requests that failed.

use super::mapping::Mapping;
use super::raw::RawRow;
use super::values::Values;
use crate::dataset::Observation;
use crate::load::schema::columns::{Rename, TAG_PREFIX};
use crate::load::schema::fields::Field;
use crate::load::schema::text::{says_broken, says_failed};

/// A request that wrote something must say that it broke off: its `success` may be that of the task.
pub(super) fn says_it_failed(raw: &RawRow, mapping: &Mapping, values: &Values, row: &Observation) -> bool {
    let stated = [values.given.tokens_per_round, values.given.tokens_per_s];
    let has_output = row.accepted.get().max(row.output_tokens.get()) > Some(0)
        || stated.into_iter().flatten().any(|figure| figure > 0.0);
    let says = if has_output { says_broken } else { says_failed };
    let may_say = |column: usize| !has_output || mapping.columns[column].may_say_broken;
    (0..mapping.columns.len()).any(may_say)
        && raw.cells().any(|cell| may_say(cell.column) && says(outcome_name(mapping, cell.column), cell.text))
}

fn outcome_name<'m>(mapping: &'m Mapping, column: usize) -> &'m str {
    let name = mapping.columns[column].name.trim_start_matches(TAG_PREFIX);
    mapping.renames.rename(name).and_then(Rename::tag).unwrap_or(name)
}

/// A harness writes the row of a request that died with its prompt and nothing else.
pub(super) fn is_empty_request(values: &Values, row: &Observation) -> bool {
    let measured = row.rounds.get().or(row.drafted.get()).or(row.output_tokens.get()).is_some()
        || row.decode_s.is_some();
    values.has(Field::Prompt) && !measured
}
