//! The prompts to send: JSON Lines with `prompt` or `messages`, and optionally `id` and `workload`.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

use crate::error::Error;
use crate::limits;
use crate::load::schema::text::short_hash;

pub(crate) struct Prompt {
    /// The user's id, else the hash.
    pub id: String,
    /// Of the messages.
    pub hash: String,
    pub workload: Option<String>,
    pub messages: Value,
}

impl Prompt {
    pub(super) fn of_text(text: &str) -> Self {
        Self::new(json!([{"role": "user", "content": text}]), None, None)
    }

    fn new(messages: Value, id: Option<String>, workload: Option<String>) -> Self {
        let hash = short_hash(&messages.to_string());
        Self { id: id.unwrap_or_else(|| hash.clone()), hash, workload, messages }
    }

    /// A server's message, without what it quotes of this prompt.
    pub(super) fn unquoted(&self, message: String) -> String {
        let contents = self.messages.as_array().into_iter().flatten().map(|it| &it["content"]);
        let parts = contents.clone().filter_map(Value::as_array).flatten().map(|part| &part["text"]);
        contents
            .chain(parts)
            .filter_map(Value::as_str)
            .fold(message, |it, text| super::text::unquoted(&it, text))
    }

    fn parse(line: &str) -> Result<Self, String> {
        let record: Value = serde_json::from_str(line)
            .map_err(|_| r#"not JSON; write one object to a line, as in {"prompt": "..."}"#)?;
        let label = |key: &str| match &record[key] {
            Value::Null => Ok(None),
            Value::Number(number) => Ok(Some(number.to_string())),
            Value::String(text)
                if (1..=160).contains(&text.trim().len()) && !text.contains(char::is_control) =>
            {
                Ok(Some(text.trim().to_owned()))
            }
            _ => Err(format!("`{key}` must be a number or a short name")),
        };
        let messages = match (&record["prompt"], &record["messages"]) {
            (Value::String(text), Value::Null) if !text.is_empty() => Self::of_text(text).messages,
            (Value::Null, Value::Array(list))
                if !list.is_empty() && list.iter().all(|it| it["role"].is_string()) =>
            {
                list.clone().into()
            }
            _ => {
                return Err(
                    "expected either `prompt` (text) or `messages` (a list with a `role` in each)".into()
                );
            }
        };
        Ok(Self::new(messages, label("id")?, label("workload")?))
    }
}

/// Any bad line is an error: it is cheaper to mend before a recording than after.
pub(crate) fn read(path: &Path, repeats: u32) -> Result<Vec<Prompt>, Error> {
    let text = crate::load::text_of(path).map_err(Error::io("read", path))?;
    let (mut prompts, mut lines) = (Vec::new(), BTreeMap::new());
    for (line, number) in text.lines().zip(1..).filter(|it| !it.0.trim().is_empty()) {
        let fault = |cause| Error::Input(format!("{} line {number}: {cause}", path.display()));
        let prompt = Prompt::parse(line).map_err(fault)?;
        if let Some(first) = lines.insert(prompt.id.clone(), number) {
            return Err(fault(format!(
                "it repeats the id or the prompt of line {first}; to send a prompt again, use --repeats"
            )));
        }
        prompts.push(prompt);
        if prompts.len() as u64 * u64::from(repeats) > limits::REQUESTS {
            return Err(fault(
                "that is over the limit of 10 million requests; use fewer prompts or --repeats".into(),
            ));
        }
    }
    if prompts.is_empty() {
        Err(Error::Input(format!("{} holds no prompts", path.display())))
    } else {
        Ok(prompts)
    }
}
