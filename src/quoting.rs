//! Text as a shell or a TOML file must have it, to read it back unchanged.

/// The words as a shell reads them back. All but plain characters are quoted, since bash also expands `{` and `!`.
pub(crate) fn command_line(words: impl IntoIterator<Item = String>) -> String {
    let quote = |word: String| {
        let is_plain =
            !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./=,:%+".contains(c));
        if is_plain { word } else { format!("'{}'", word.replace('\'', r"'\''")) }
    };
    words.into_iter().map(quote).collect::<Vec<_>>().join(" ")
}

/// A JSON string is a TOML string too.
pub(crate) fn toml_string(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\u{7f}', "\\u007f")
}
