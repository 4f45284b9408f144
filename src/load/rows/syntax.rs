//! Works out from the start of a text whether it is a table, in which syntax, and where its header is.

use std::cmp::Reverse;
use std::io::BufRead;

use super::json_rows;
use crate::load::json::starts_with_object;
use crate::load::rows::delimited::{self, Separator, is_markdown_rule, is_rule};
use crate::load::rows::raw::{Sample, Sink};
use crate::load::schema::columns::Columns;
use crate::load::source::pasted::after_remarks;

/// How far down a header is looked for. A table with a rule under its header is found anywhere in the head.
const TITLE_LINES: usize = 30;

/// This cannot occur inside a JSON value.
pub(crate) const JSON_BREAK: &str = "}\n{";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Syntax {
    /// Objects that end and start on lines of their own.
    JsonLines,
    JsonStream,
    /// `above` lines come before the header.
    Delimited {
        separator: Separator,
        above: u32,
    },
}

impl Syntax {
    pub fn of(head: &str, columns: &Columns) -> Option<Self> {
        let start = after_remarks(head);
        let is_header = |line: &str| {
            !line.starts_with('{')
                && b",;\t".iter().any(|&it| columns.suffice(&Separator::Byte(it).first_row(line)))
        };
        // The first line may be damaged. Below a header, a line of JSON is part of a quoted cell.
        let mut lines =
            start.lines().filter(|line| !line.is_empty()).take(3).take_while(|line| !is_header(line));
        let is_object =
            |line: &str| line.starts_with('{') && line.trim_end().trim_end_matches(',').ends_with('}');
        if !starts_with_object(head) && !lines.any(is_object) {
            return delimited(head, columns);
        }
        Some(if !start.starts_with('[') && start.contains(JSON_BREAK) {
            Self::JsonLines
        } else {
            Self::JsonStream
        })
    }

    /// The header line's cells. JSON has none: its columns are the keys of its rows.
    pub fn stated_header(self, head: &str) -> Option<Vec<String>> {
        let Self::Delimited { separator, above } = self else { return None };
        let start: usize = head.split_inclusive('\n').take(above as usize).map(str::len).sum();
        Some(separator.first_row(&head[start..]))
    }

    /// The rows in a file's head.
    pub fn sample(self, head: &str) -> Sample {
        let mut sample = Sample::default();
        sample.header = self.stated_header(head).unwrap_or_default();
        let whole = |lines: Lines, rest: &[u8], above, sample: &mut Sample| {
            lines.scan(&head[head.len() - rest.len()..], above, &mut Vec::new(), sample)
        };
        // A head may end in mid-row. Any real fault is met again when the whole file is read.
        let _ = self.scan(head.as_bytes(), &mut sample, whole);
        sample
    }

    /// Reads a text from its header on, in one go or as the pieces that `in_pieces` cuts.
    pub fn scan<S: Sink, T: BufRead>(
        self,
        mut text: T,
        sink: &mut S,
        in_pieces: impl FnOnce(Lines, T, u32, &mut S) -> Result<(), String>,
    ) -> Result<(), String> {
        let Self::Delimited { separator, above } = self else {
            return match self {
                Self::JsonLines => in_pieces(Lines::Json, text, 0, sink),
                _ => json_rows::read(text, 0, &mut Vec::new(), sink),
            };
        };
        for _ in 0..above {
            text.skip_until(b'\n').map_err(|cause| cause.to_string())?;
        }
        match separator {
            Separator::Byte(byte) => in_pieces(Lines::Separated(byte), text, above, sink),
            _ => delimited::read_aligned(separator, above, text, sink),
        }
    }
}

/// The syntaxes whose rows depend on nothing above them but the header, and so can be read in pieces.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Lines {
    Json,
    Separated(u8),
}

impl Lines {
    /// Reads the rows that follow so many lines. `header` holds the columns met in those, and takes in new ones.
    pub fn scan(
        self,
        text: &str,
        above: u32,
        header: &mut Vec<String>,
        sink: &mut impl Sink,
    ) -> Result<(), String> {
        match self {
            Self::Json => json_rows::read(text.as_bytes(), above, header, sink),
            Self::Separated(byte) => delimited::read_separated(byte, above, text, header, sink),
        }
    }
}

/// Prefers the first header that names what is needed, then the one with the most known names.
fn delimited(head: &str, columns: &Columns) -> Option<Syntax> {
    let mut offset = 0;
    let lines = head.split_inclusive('\n').zip(0..).map(|(line, above)| {
        offset += line.len();
        (above, line.trim(), &head[offset - line.len()..])
    });
    let lines: Vec<_> = lines.filter(|(_, line, _)| !line.is_empty()).collect();
    let mut candidates: Vec<((Option<_>, _, _, _, _), _)> = Vec::new();
    for (index, &(above, line, text)) in lines.iter().enumerate() {
        // No later line can beat a header that has all it needs.
        if candidates.iter().any(|(merit, _)| merit.0.is_some()) {
            break;
        }
        let below = &lines[index + 1..];
        let ruled = below.first().is_some_and(|next| is_rule(next.1));
        // The Markdown parser reads these, and whatever follows them.
        if line.contains('|') && below.first().is_some_and(|next| is_markdown_rule(next.1)) {
            candidates.retain(|&((_, is_enough, known, ..), _)| is_enough || known > 1);
            break;
        }
        for separator in Separator::ALL {
            let possible = match separator {
                Separator::Pipe => line.contains('|') && (ruled || index < TITLE_LINES),
                Separator::Byte(byte) => {
                    index < TITLE_LINES && (byte == b',' || line.contains(char::from(byte)))
                }
                Separator::Spaces => index < TITLE_LINES,
            };
            if !possible {
                continue;
            }
            let header = separator.first_row(text);
            let known = header.iter().filter(|name| columns.meaning(name).is_some()).count();
            let enough = columns.suffice(&header);
            let has_number =
                |cells: &[String]| cells.iter().any(|cell| cell.starts_with(|c: char| c.is_ascii_digit()));
            let is_row = |cells: Vec<String>| cells.len() == header.len() && has_number(&cells);
            let fits = below.iter().take(3).any(|next| is_row(separator.first_row(next.2)));
            // Spaces and colons are all over prose and logs.
            let plausible = match separator {
                Separator::Spaces | Separator::Byte(b':') => {
                    enough && fits && known > 1 && !has_number(&header)
                }
                _ => {
                    let wide = header.len() > 2
                        && below
                            .first()
                            .is_some_and(|next| separator.first_row(next.2).len() == header.len());
                    enough || known > 1 || ((fits || wide) && header.len() > 1 && !has_number(&header[..1]))
                }
            };
            if plausible {
                let rank = (enough && fits && known > 1).then_some(Reverse(above));
                let named = header.iter().filter(|name| !name.is_empty()).count();
                candidates.push((
                    (rank, enough, known, named > 1, Reverse(above)),
                    Syntax::Delimited { separator, above },
                ));
            }
        }
    }
    candidates.into_iter().min_by_key(|&(merit, _)| Reverse(merit)).map(|(_, syntax)| syntax)
}
