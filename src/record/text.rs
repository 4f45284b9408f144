//! What must be learnt from an output's text before it is dropped: where reasoning ends, whether it loops, and its hash.

use serde_json::Value;

use crate::load::schema::text::hash;

const OPENS: &str = "<think>";
const CLOSES: &str = "</think>";
/// Loops are sought in the last so many bytes: a short one that began late, and a paragraph that repeats.
const TAILS: [usize; 2] = [240, 4000];
const WINDOW: usize = 20;
/// Text loops when under this share of its windows are new. Prose and code are above 0.8.
const FRESH: f64 = 0.3;

/// So many characters in common make a quotation.
const QUOTATION: usize = 16;

/// Cuts a server's message where it starts to quote `text`, as errors of validation and parsing do.
pub(super) fn unquoted(message: &str, text: &str) -> String {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let length = text.chars().count().min(QUOTATION);
    let edges: Vec<_> = message.char_indices().map(|it| it.0).chain([message.len()]).collect();
    // A letter or two turn up in any message.
    match edges.windows(length + 1).find(|it| length > 3 && text.contains(&message[it[0]..it[length]])) {
        Some(quotation) => format!("{}[text left out]", &message[..quotation[0]]),
        None => message.to_owned(),
    }
}

#[derive(Default)]
pub(super) struct Output {
    text: String,
    /// Where each chunk starts in the text.
    starts: Vec<usize>,
    /// The chunks up to the last that came in the reasoning field.
    in_field: usize,
    /// The names and arguments of the tools that it calls. Their ids are new each time.
    calls: String,
}

impl Output {
    pub fn push(&mut self, reasoning: &str, content: &str) {
        self.starts.push(self.text.len());
        self.text.extend([reasoning, content]);
        if !reasoning.is_empty() {
            self.in_field = self.starts.len();
        }
    }

    pub fn push_calls(&mut self, calls: &Value) {
        let functions = calls.as_array().into_iter().flatten().map(|call| &call["function"]);
        self.calls.extend(functions.flat_map(|it| [&it["name"], &it["arguments"]]).filter_map(Value::as_str));
    }

    pub fn hash(&self) -> u64 {
        hash(&[&*self.text, &self.calls].concat())
    }

    pub fn unquoted(&self, message: &str) -> String {
        unquoted(message, &self.text)
    }

    /// A chunk that spans the boundary goes with its first token. A template may have opened the tag already.
    pub fn reasoning_chunks(&self) -> usize {
        let end = match self.text.find(CLOSES) {
            _ if self.in_field > 0 => return self.in_field,
            Some(at) => at + CLOSES.len(),
            None if self.text.trim_start().starts_with(OPENS) => usize::MAX,
            None => 0,
        };
        self.starts.partition_point(|&start| start < end)
    }

    pub fn is_looping(&self) -> bool {
        let bytes = self.text.as_bytes();
        let repeats = |tail: usize| {
            let windows = bytes[bytes.len().saturating_sub(tail)..].windows(WINDOW);
            (windows.clone().collect::<foldhash::HashSet<_>>().len() as f64) < FRESH * windows.len() as f64
        };
        bytes.len() >= TAILS[0] / 2 && TAILS.into_iter().any(repeats)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn output(chunks: &[&str]) -> Output {
        let mut output = Output::default();
        chunks.iter().for_each(|chunk| output.push("", chunk));
        output
    }

    #[test]
    fn tags_may_be_split_missing_or_unclosed() {
        assert_eq!(output(&["<th", "ink>a", "b</", "think", ">c", "d"]).reasoning_chunks(), 5);
        assert_eq!(output(&["a", "</think>", "b"]).reasoning_chunks(), 2);
        assert_eq!(output(&["\n<think>", "a"]).reasoning_chunks(), 2);
        assert_eq!(output(&["use a ", "<think>", " tag"]).reasoning_chunks(), 0);
    }

    #[test]
    fn loops_are_told_from_lists() {
        let list: String =
            (1..80).map(|item| format!("{item}. The value of row {item} is {}.\n", item * item)).collect();
        assert!(!output(&[&list]).is_looping());
        assert!(output(&[&list, &"ha ".repeat(100)]).is_looping());
        assert!(output(&[&list[..600].repeat(6)]).is_looping());
    }
}
