//! How much room text takes, without a font to ask.

use unicode_width::UnicodeWidthChar;

use crate::dataset::words::printable;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Font {
    pub size: f64,
    pub bold: bool,
}

impl Font {
    pub const SMALL: Self = Self { size: 12.0, bold: false };
    pub const BODY: Self = Self { size: 13.0, bold: false };
    pub const BOLD: Self = Self { size: 13.0, bold: true };
    pub const TITLE: Self = Self { size: 16.0, bold: true };

    pub fn leading(self) -> f64 {
        (self.size * 1.45).ceil()
    }

    pub fn height(self, lines: &[String]) -> f64 {
        self.leading() * lines.len() as f64
    }

    /// Errs on the wide side: the figures suit DejaVu Sans, the widest of the usual fallbacks.
    pub fn width(self, text: &str) -> f64 {
        text.chars().map(|c| self.advance(c)).sum()
    }

    pub fn widest<'a>(self, texts: impl IntoIterator<Item = &'a String>) -> f64 {
        texts.into_iter().map(|text| self.width(text)).fold(0.0, f64::max)
    }

    fn advance(self, c: char) -> f64 {
        let ems = match printable(c) {
            ' ' | 'i' | 'j' | 'l' | 'I' | '.' | ',' | ':' | ';' | '\'' | '|' | '/' => 0.33,
            'f' | 'r' | 't' | '(' | ')' | '[' | ']' | '-' | '!' => 0.41,
            'm' | 'w' | 'M' | 'W' | '@' | '%' => 1.0,
            'A'..='Z' | '&' => 0.78,
            '+' | '<' | '>' | '=' | '#' | '~' | '^' | '×' => 0.84,
            c if c.is_ascii() => 0.64,
            c => match c.width() {
                Some(0) => 0.0,
                Some(2) if !c.is_alphabetic() => 1.3,
                _ => 1.03,
            },
        };
        ems * self.size * if self.bold { 1.12 } else { 1.0 }
    }

    /// Breaks after spaces and separators where it can. Text beyond `most` lines loses its middle,
    /// since names tend to differ at their ends.
    pub fn wrap(self, text: &str, room: f64, most: usize) -> Vec<String> {
        let chars: Vec<char> = text.trim().chars().map(printable).collect();
        let mut rest = chars.as_slice();
        let mut lines = Vec::new();
        while !rest.is_empty() {
            let fitting = self.fitting(rest.iter(), room).max(1);
            if fitting < rest.len() && lines.len() + 1 >= most {
                let half = (room - self.advance('…')) / 2.0;
                let head = &rest[..self.fitting(rest.iter(), half)];
                let tail = &rest[rest.len() - self.fitting(rest.iter().rev(), half)..];
                lines.push(head.iter().chain(&['…']).chain(tail).collect());
                break;
            }
            let last_break = |after: fn(char) -> bool, from: usize| {
                (from.max(1)..=fitting).rev().find(|&end| after(rest[end - 1]) || rest.get(end) == Some(&' '))
            };
            let end = if fitting == rest.len() {
                fitting
            } else {
                last_break(|c| c == ' ', fitting / 2)
                    .or_else(|| last_break(|c| " -_/,=".contains(c), fitting / 3))
                    .unwrap_or(fitting)
            };
            lines.push(rest[..end].iter().collect::<String>().trim_end().to_owned());
            rest = &rest[end..];
            rest = &rest[rest.iter().take_while(|&&c| c == ' ').count()..];
        }
        lines
    }

    fn fitting<'a>(self, chars: impl Iterator<Item = &'a char>, room: f64) -> usize {
        let mut used = 0.0;
        chars
            .take_while(|&&c| {
                used += self.advance(c);
                used <= room + 1e-6
            })
            .count()
    }
}
