//! Tables as JSON objects: one to a line, or in an array.

use std::fmt;
use std::io::BufRead;

use foldhash::HashMap;
use serde::de::{DeserializeSeed, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::record::{Record, Sink, numbered_lines, trimmed};

const USUAL_KEYS: usize = 24;

/// What starts a comment or a Markdown fence.
pub(super) const REMARKS: [char; 3] = ['#', '/', '`'];

/// A damaged line costs only itself.
pub(super) fn read_lines(
    text: &str,
    above: u32,
    header: &mut Vec<String>,
    sink: &mut impl Sink,
) -> Result<(), String> {
    let mut objects = Objects::new(header);
    for (text, line) in numbered_lines(text, above) {
        let object = trimmed(text).trim_start_matches('\u{feff}').trim_end_matches(',');
        if object.starts_with(REMARKS) {
            sink.skip(line, "the line is a comment", false);
        } else if !object.is_empty() {
            objects.take(line, object, sink)?;
        }
    }
    Ok(())
}

/// Objects over any number of lines, in an array or one after another.
pub(super) fn read_stream(mut text: impl BufRead, sink: &mut impl Sink) -> Result<(), String> {
    let mut header = Vec::new();
    let (mut objects, mut object, mut strings) = (Objects::new(&mut header), Vec::new(), InString::default());
    let (mut line, mut first_line, mut depth, mut in_array) = (1u32, 1, 0usize, false);
    let mut in_remark = false;
    loop {
        let block = text.fill_buf().map_err(|cause| cause.to_string())?;
        if block.is_empty() {
            break;
        }
        for &byte in block {
            line = line.saturating_add(u32::from(byte == b'\n'));
            match (depth, byte) {
                (0, _) if in_remark || REMARKS.contains(&char::from(byte)) => {
                    in_remark = byte != b'\n';
                    continue;
                }
                (0, b'{') => first_line = line,
                (0, b'[' | b']' | b',' | b' ' | b'\t' | b'\n') => {
                    in_array = byte == b'[' || (in_array && byte != b']');
                    continue;
                }
                (0, _) => {
                    return Err(format!("line {line} holds something other than a JSON object for each row"));
                }
                _ => {}
            }
            object.push(byte);
            if !strings.step(byte) {
                depth = depth + usize::from(byte == b'{') - usize::from(byte == b'}');
            }
            if depth == 0 {
                objects.take(first_line, &String::from_utf8_lossy(&object), sink)?;
                object.clear();
            }
        }
        if object.len() as u64 > crate::limits::ROW_BYTES {
            return Err(format!("the object on line {first_line} is over the limit of 256 MiB"));
        }
        let length = block.len();
        text.consume(length);
    }
    if depth > 0 || in_array {
        let line = if depth > 0 { first_line } else { line };
        sink.skip(line, "the JSON is not closed from here on; the file may be cut short", true);
    }
    Ok(())
}

/// Tracks whether JSON text is inside a string.
#[derive(Default)]
struct InString {
    inside: bool,
    escaped: bool,
}

impl InString {
    fn step(&mut self, byte: u8) -> bool {
        self.inside ^= byte == b'"' && !self.escaped;
        self.escaped = self.inside && byte == b'\\' && !self.escaped;
        self.inside
    }
}

/// Quotes Python's bare `NaN` and `Infinity`, and drops a comma before a closing bracket.
fn repaired(object: &str) -> String {
    let (mut text, mut strings, mut rest) = (String::new(), InString::default(), object);
    while let Some(next) = rest.chars().next() {
        let outside = !strings.step(if next.is_ascii() { next as u8 } else { b' ' });
        let bare =
            ["NaN", "Infinity", "-Infinity"].into_iter().find(|word| outside && rest.starts_with(word));
        rest = &rest[bare.map_or(next.len_utf8(), str::len)..];
        match bare {
            Some("NaN") => text.push_str("null"),
            Some(word) => text.push_str(&format!("\"{word}\"")),
            None if outside && next == ',' && rest.trim_start().starts_with(['}', ']']) => {}
            None => text.push(next),
        }
    }
    text
}

struct Objects<'h> {
    header: &'h mut Vec<String>,
    columns: HashMap<String, usize>,
    /// The column after the last key, which is nearly always the next key's.
    expected: usize,
}

impl<'h> Objects<'h> {
    fn new(header: &'h mut Vec<String>) -> Self {
        Self { columns: header.iter().cloned().zip(0..).collect(), header, expected: 0 }
    }

    fn take(&mut self, line: u32, object: &str, sink: &mut impl Sink) -> Result<(), String> {
        let mended;
        let mut parsed = self.parse(line, object);
        if parsed.is_err() {
            mended = repaired(object);
            parsed = self.parse(line, &mended);
        }
        // Objects that are keyed by an id would otherwise grow the header without end.
        if self.header.len() > crate::limits::COLUMNS {
            return Err(
                "its objects have over 10,000 different keys; a table has the same keys in each".into()
            );
        }
        match parsed {
            Ok(record) => return sink.row(self.header, &record),
            Err(cause) if cause.is_eof() => sink.skip(line, "the JSON object is cut short", true),
            Err(_) => sink.skip(line, "the row is not one valid JSON object", true),
        }
        Ok(())
    }

    fn parse<'t>(&mut self, line: u32, object: &'t str) -> serde_json::Result<Record<'t>> {
        self.expected = 0;
        let mut json = serde_json::Deserializer::from_str(object);
        let mut record = json.deserialize_map(&mut *self)?;
        record.line = line;
        json.end().map(|()| record)
    }
}

impl<'de> Visitor<'de> for &mut Objects<'_> {
    type Value = Record<'de>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Record<'de>, A::Error> {
        let mut record = Record::new(0, self.header.len().min(USUAL_KEYS));
        while let Some(column) = map.next_key_seed(Key(self))? {
            let value = map.next_value::<&RawValue>()?.get();
            match value.as_bytes() {
                b"null" => {}
                [b'"', inner @ .., _] if !inner.contains(&b'\\') => {
                    record.push(column, &value[1..=inner.len()], false);
                }
                // Half a surrogate pair, from text cut in mid-character, stays in its escaped form.
                [b'"', ..] => {
                    record
                        .push_copy(column, serde_json::from_str::<String>(value).as_deref().unwrap_or(value));
                }
                _ => record.push(column, value, value.starts_with(['[', '{'])),
            }
        }
        Ok(record)
    }
}

/// Reads a key as its column, without allocating.
struct Key<'a, 'h>(&'a mut Objects<'h>);

impl<'de> DeserializeSeed<'de> for Key<'_, '_> {
    type Value = usize;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<usize, D::Error> {
        json.deserialize_str(self)
    }
}

impl Visitor<'_> for Key<'_, '_> {
    type Value = usize;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a key")
    }

    fn visit_str<E>(self, key: &str) -> Result<usize, E> {
        let Objects { header, columns, expected, .. } = self.0;
        let as_expected = header.get(*expected).is_some_and(|name| name == key).then_some(*expected);
        let column = as_expected.or_else(|| columns.get(key).copied()).unwrap_or_else(|| {
            columns.insert(key.into(), header.len());
            header.push(key.into());
            header.len() - 1
        });
        *expected = column + 1;
        Ok(column)
    }
}
