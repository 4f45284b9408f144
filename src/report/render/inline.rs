//! A document's text, with its names in backticks, made inert for each format.

use crate::dataset::words::printable;
use crate::report::chart::escaped;

struct Span {
    text: String,
    is_name: bool,
}

/// Neighbours of one kind are joined, since two code spans cannot touch in Markdown.
fn push(spans: &mut Vec<Span>, text: &str, is_name: bool) {
    match spans.last_mut() {
        _ if text.is_empty() => {}
        Some(last) if last.is_name == is_name => last.text += text,
        _ => spans.push(Span { text: text.to_owned(), is_name }),
    }
}

fn spans(text: &str) -> Vec<Span> {
    let text: String = text.chars().map(printable).collect();
    let mut spans = Vec::new();
    let mut rest = text.trim();
    while let Some((before, after)) = rest.split_once('`')
        && let Some((name, after)) = after.split_once('`')
    {
        push(&mut spans, before, false);
        push(&mut spans, if name.is_empty() { " " } else { name }, true);
        rest = after;
    }
    // A backtick without a partner gets the same look-alike as one inside a name.
    push(&mut spans, &rest.replace('`', "\u{2cb}"), false);
    spans
}

/// As [`spans`], but a word that GitHub would turn into a link or a notification counts as a name.
fn github_spans(text: &str) -> Vec<Span> {
    let mut inert = Vec::new();
    for span in spans(text) {
        for piece in span.text.split_inclusive(' ') {
            let word = piece.trim_end_matches(' ');
            push(&mut inert, word, span.is_name || is_live(word));
            push(&mut inert, &piece[word.len()..], span.is_name);
        }
    }
    inert
}

fn is_live(word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    let precedes =
        |sign: &str, next: fn(char) -> bool| word.split(sign).skip(1).any(|rest| rest.starts_with(next));
    word.contains("://")
        || word.contains("www.")
        || precedes("@", |_| true)
        || precedes("#", |c| c.is_ascii_digit())
        || word.match_indices("gh-").any(|(at, _)| {
            !word[..at].ends_with(char::is_alphanumeric)
                && word[at + 3..].starts_with(|c: char| c.is_ascii_digit())
        })
}

/// Without the backticks.
pub(super) fn plain(text: &str) -> String {
    spans(text).into_iter().map(|span| span.text).collect()
}

/// A command, which keeps its backticks and its lines.
pub(super) fn typed(text: &str) -> String {
    text.trim_end().chars().map(|c| if c == '\n' { c } else { printable(c) }).collect()
}

pub(super) fn html(text: &str) -> String {
    tagged(spans(text))
}

/// For `<summary>`, where GitHub reads HTML and no Markdown.
pub(super) fn markdown_summary(text: &str) -> String {
    tagged(github_spans(text))
}

fn tagged(spans: Vec<Span>) -> String {
    let tag = |span: Span| {
        if span.is_name { format!("<code>{}</code>", escaped(&span.text)) } else { escaped(&span.text) }
    };
    spans.into_iter().map(tag).collect()
}

/// Safe at the start of a line, in a heading, and inside emphasis or a link.
pub(super) fn markdown(text: &str) -> String {
    let mut line = markdown_inline(text);
    let digits = line.bytes().take_while(u8::is_ascii_digit).count();
    let rest = &line[digits..];
    let stands_alone = rest.chars().nth(1).is_none_or(|next| next == ' ');
    let opens_a_block = match digits {
        0 => {
            rest.starts_with(['>', '='])
                || rest.starts_with("--")
                || (rest.starts_with(['-', '+']) && stands_alone)
        }
        _ => rest.starts_with(['.', ')']) && stands_alone,
    };
    if opens_a_block {
        line.insert(digits, '\\');
    }
    line
}

/// A table is split at its bars before code spans are read, so bars are escaped in those too.
pub(super) fn markdown_cell(text: &str) -> String {
    markdown_inline(text).replace('|', "\\|")
}

/// A code block, with a fence longer than any run of backticks in it.
pub(super) fn markdown_fence(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{text}\n{fence}")
}

fn markdown_inline(text: &str) -> String {
    let mut line = String::new();
    for span in github_spans(text) {
        if span.is_name {
            // Markdown strips one space from each end of a code span that has both.
            let padded =
                span.text.starts_with(' ') && span.text.ends_with(' ') && !span.text.trim().is_empty();
            line += &format!("`{0}{1}{0}`", if padded { " " } else { "" }, span.text);
            continue;
        }
        let chars: Vec<char> = span.text.chars().collect();
        for (index, &c) in chars.iter().enumerate() {
            let (before, after) =
                (index.checked_sub(1).map(|index| chars[index]), chars.get(index + 1).copied());
            let special = match c {
                '\\' | '*' | '[' | ']' | '~' | '$' => true,
                '_' => {
                    !(before.is_some_and(char::is_alphanumeric) && after.is_some_and(char::is_alphanumeric))
                }
                '<' | '&' => after != Some(' '),
                '#' => before.is_none_or(|before| before == ' '),
                _ => false,
            };
            if special {
                line.push('\\');
            }
            line.push(c);
        }
    }
    line
}
