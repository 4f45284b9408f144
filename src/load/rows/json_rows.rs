//! Tables as JSON objects, whose keys are the columns.

use std::io::BufRead;

use crate::load::json;
use crate::load::rows::raw::{Header, RawRow, Sink};

/// Reads the rows that follow `above` other lines. `names` holds the keys met in those, and takes in new ones.
pub(super) fn read(
    text: impl BufRead,
    above: u32,
    names: &mut Vec<String>,
    sink: &mut impl Sink,
) -> Result<(), String> {
    let (mut header, mut raw) = (Header::of(std::mem::take(names)), RawRow::default());
    let outcome = json::split(text, above, |line, object| match object {
        Ok(object) => {
            raw.restart(line);
            for (place, (key, value)) in object.entries().enumerate() {
                // Rows mostly have their keys in one order.
                let is_in_place = header.names.get(place).is_some_and(|name| name == key);
                raw.push_json(if is_in_place { place } else { header.column(key)? }, value);
            }
            sink.row(&header.names, &raw)
        }
        Err(skip) => {
            sink.skip(line, &skip);
            Ok(())
        }
    });
    *names = header.names;
    outcome
}
