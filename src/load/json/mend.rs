//! Makes valid JSON of what Python and people write.

use std::borrow::Cow;

use crate::load::source::pasted::is_remark;

/// Tracks whether JSON text is inside a string.
#[derive(Default)]
pub(super) struct InString {
    pub inside: bool,
    escaped: bool,
}

impl InString {
    pub fn step(&mut self, byte: u8) -> bool {
        self.inside ^= byte == b'"' && !self.escaped;
        self.escaped = self.inside && byte == b'\\' && !self.escaped;
        self.inside
    }
}

/// Makes `NaN` unknown, quotes `Infinity`, and drops comment lines and a comma before a closing bracket. Every
/// line keeps its number.
pub(crate) fn mended(text: &str) -> Cow<'_, str> {
    const BARE: [(&str, &str); 3] =
        [("NaN", "null"), ("Infinity", "\"Infinity\""), ("-Infinity", "\"-Infinity\"")];
    let (mut result, mut copied, mut string) = (String::new(), 0, InString::default());
    for (at, byte) in text.bytes().enumerate() {
        if at < copied || string.step(byte) || !b"NI-,#/`".contains(&byte) {
            continue;
        }
        let rest = &text[at..];
        let (wrong, right) = match BARE.into_iter().find(|word| rest.starts_with(word.0)) {
            Some(word) => word,
            None if byte == b',' && rest[1..].trim_start().starts_with(['}', ']']) => (",", ""),
            None if is_remark(rest) => (rest.lines().next().unwrap_or(rest), ""),
            None => continue,
        };
        result.extend([&text[copied..at], right]);
        copied = at + wrong.len();
    }
    if copied == 0 { text.into() } else { (result + &text[copied..]).into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_outside_strings_is_mended() {
        let text = "# \"\n{\"a\":NaN,\"b\":[-Infinity,-1,],\"c\":\"\\\"NaN,] # \\\\\"}\n```";
        assert_eq!(mended(text), "\n{\"a\":null,\"b\":[\"-Infinity\",-1],\"c\":\"\\\"NaN,] # \\\\\"}\n");
    }
}
