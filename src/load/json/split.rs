//! Splits a text into its top-level objects: one to a line, side by side, over many lines, or in a list.

use std::io::BufRead;

use super::mend::{InString, mended};
use super::value::{Json, Object};
use crate::dataset::Skip;
use crate::limits;
use crate::load::source::file::InputFile;
use crate::load::source::pasted::is_remark;

pub(crate) const NOT_JSON: Skip = Skip::bad("it is not a whole JSON object; it may have been cut short");

/// Calls `each` with every object of a file and its line. A damaged one costs only itself, unless none is whole.
pub(crate) fn for_each_object(
    file: &InputFile,
    mut each: impl FnMut(u32, Result<&Object, Skip>),
) -> Result<(), String> {
    let (mut has_whole, mut has_damaged) = (false, false);
    split(file.text().map_err(|cause| cause.to_string())?, 0, |line, object| {
        *if object.is_ok() { &mut has_whole } else { &mut has_damaged } = true;
        each(line, object);
        Ok(())
    })?;
    if has_damaged && !has_whole {
        // The parser can say where the fault is.
        Json::document(&mended(&file.whole().map_err(|cause| cause.to_string())?))?;
    }
    Ok(())
}

/// The same for a text that follows `above` other lines. An error from `each` ends the reading.
pub(crate) fn split(
    mut text: impl BufRead,
    above: u32,
    each: impl FnMut(u32, Result<&Object, Skip>) -> Result<(), String>,
) -> Result<(), String> {
    let mut splitter = Splitter { each, open: None, lists: 0 };
    let (mut line, mut number) = (String::new(), above);
    while text.read_line(&mut line).map_err(|cause| cause.to_string())? > 0 {
        number = number.saturating_add(1);
        splitter.take_line(number, line.trim_start_matches('\u{feff}'))?;
        line.clear();
    }
    match splitter.open.take() {
        Some(open) => splitter.salvage(&open),
        None if splitter.lists > 0 => (splitter.each)(number, Err(NOT_JSON)),
        None => Ok(()),
    }
}

struct Splitter<F> {
    each: F,
    open: Option<Open>,
    /// How many lists are open around the objects.
    lists: usize,
}

/// An object whose end has not come yet.
#[derive(Default)]
struct Open {
    line: u32,
    text: String,
    depth: usize,
    string: InString,
}

impl Open {
    fn may_hold_an_object_next(&self) -> bool {
        !self.string.inside && self.text.trim_end().ends_with(['[', ',', ':'])
    }

    /// Takes text up to the object's end, and returns what follows that.
    fn take<'t>(&mut self, text: &'t str) -> Option<&'t str> {
        let end = text.bytes().position(|byte| {
            if !self.string.step(byte) {
                self.depth = self.depth + usize::from(byte == b'{') - usize::from(byte == b'}');
            }
            self.depth == 0
        });
        self.text.push_str(&text[..end.map_or(text.len(), |end| end + 1)]);
        Some(&text[end? + 1..])
    }
}

impl<F: FnMut(u32, Result<&Object, Skip>) -> Result<(), String>> Splitter<F> {
    fn take_line(&mut self, number: u32, line: &str) -> Result<(), String> {
        limits::check_json(line)?;
        let mut rest = if is_remark(line) { "\n" } else { line };
        if let Some(cut) = self.open.take_if(|open| line.starts_with('{') && !open.may_hold_an_object_next())
        {
            self.salvage(&cut)?;
        }
        if self.open.is_none()
            && let Some(object) = Object::parse(rest.trim().trim_end_matches(','))
        {
            return (self.each)(number, Ok(&object));
        }
        let mut has_other_values = false;
        loop {
            let Some(mut open) = self.open.take() else {
                let Some(start) = self.next_object(rest, &mut has_other_values) else { break };
                (self.open, rest) = (Some(Open { line: number, ..Open::default() }), start);
                continue;
            };
            let Some(after) = open.take(rest) else {
                if open.text.len() as u64 > limits::DOCUMENT_BYTES {
                    let what = format!("the object on line {}", open.line);
                    return Err(limits::exceeded(&what, limits::DOCUMENT_BYTES, "split it").to_string());
                }
                self.open = Some(open);
                break;
            };
            self.hand_over(open.line, &open.text)?;
            rest = after;
        }
        if has_other_values { (self.each)(number, Err(NOT_JSON)) } else { Ok(()) }
    }

    /// The text from the next object on. Outside a list, anything else ends the search.
    fn next_object<'t>(&mut self, text: &'t str, has_other_values: &mut bool) -> Option<&'t str> {
        let mut string = InString::default();
        for (at, byte) in text.bytes().enumerate() {
            match (string.step(byte), byte) {
                (false, b'{') => return Some(&text[at..]),
                (false, b'[') => self.lists += 1,
                (false, b']') => self.lists = self.lists.saturating_sub(1),
                (false, b',' | b' ' | b'\t' | b'\n') => {}
                _ if self.lists > 0 => *has_other_values = true,
                _ => {
                    *has_other_values |= !is_remark(text.get(at..).unwrap_or_default());
                    break;
                }
            }
        }
        None
    }

    fn hand_over(&mut self, line: u32, text: &str) -> Result<(), String> {
        limits::check_json(text)?;
        match Object::parse(text) {
            Some(object) => (self.each)(line, Ok(&object)),
            None => (self.each)(line, Object::parse(&mended(text)).as_ref().ok_or(NOT_JSON)),
        }
    }

    /// An object that was cut short may have swallowed the next ones, each of which starts a line. The items of a
    /// list inside it are not salvaged, since they would lose what it says of them.
    fn salvage(&mut self, cut: &Open) -> Result<(), String> {
        let starts = cut.text.match_indices("\n{").map(|it| it.0 + 1);
        let holds_list = cut.text.contains("},\n{");
        let (mut start, mut line) = (0, cut.line);
        for end in starts.filter(|_| !holds_list).chain([cut.text.len()]) {
            let part = &cut.text[start..end];
            self.hand_over(line, part)?;
            (start, line) = (end, line.saturating_add(part.matches('\n').count() as u32));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each object's line and its `n`, which is 0 for one that is damaged.
    fn found(text: &str) -> Vec<(u32, u32)> {
        let mut found = Vec::new();
        let each = |line, object: Result<&Object, Skip>| {
            found.push((line, object.map_or(0.0, |it| it.get("n").number().unwrap()) as u32));
            Ok(())
        };
        split(text.as_bytes(), 0, each).unwrap();
        found
    }

    #[test]
    fn objects_are_found_however_they_are_laid_out() {
        assert_eq!(found("{\"n\":1}\n\n{\"n\":2,\"x\":NaN}{\"n\":3,},\n"), [(1, 1), (3, 2), (3, 3)]);
        assert_eq!(
            found("```json\n[\n {\"n\":1,\n # \"\n \"x\":\"}\"},\n [{\"n\":2}]\n]\n```"),
            [(3, 1), (6, 2)]
        );
        assert_eq!(found("{\"n\":1,\"rows\":[\n{\"n\":7},\n{\"n\":8}\n]}"), [(1, 1)]);
    }

    #[test]
    fn a_line_that_is_cut_anywhere_costs_only_itself() {
        let line = r#"{"n":9,"a":[1,{"b":"x\"y"}],"c":{"d":2}}"#;
        for end in 1..line.len() {
            let text = format!("{0}\n{{\"n\":1}}\n{0}\n{0}\n{{\"n\":2}}", &line[..end]);
            assert_eq!(found(&text), [(1, 0), (2, 1), (3, 0), (4, 0), (5, 2)], "{text}");
        }
    }

    #[test]
    fn what_is_no_object_is_counted() {
        assert_eq!(
            found("oops {\"n\":7}\n[3, \"{\", {\"n\":1}]\n[{\"n\":2},\n"),
            [(1, 0), (2, 1), (2, 0), (3, 2), (3, 0)]
        );
        assert_eq!(found("{\"rows\":[\n{\"n\":7},\n{\"n\":8},\n"), [(1, 0)]);
    }
}
