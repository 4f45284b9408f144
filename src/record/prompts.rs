//! The prompts to send: our own, or JSON Lines with `prompt`, `messages` or `turns`, and optionally an id and a workload.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::error::Error;
use crate::limits;
use crate::load::schema::text::short_hash;

/// SPEED-Bench is published without the prompts that it may not pass on.
const PLACEHOLDER: &str = "FULL BENCHMARK DATA SHOULD BE FETCHED FROM THE SOURCE";
const BUILT_IN: &str = include_str!("prompts.jsonl");

#[derive(Clone)]
pub(crate) struct Prompt {
    /// The user's id, else the hash.
    pub id: String,
    /// The id, with a mark where one question is sent in several forms.
    pub request: String,
    /// Of the messages.
    pub hash: String,
    pub workload: Option<String>,
    pub messages: Arc<Value>,
}

impl Prompt {
    pub fn of_text(text: &str) -> Self {
        Self::new(json!([{"role": "user", "content": text}]), None, None)
    }

    pub fn new(messages: Value, id: Option<String>, workload: Option<String>) -> Self {
        let hash = short_hash(&messages.to_string());
        let id = id.unwrap_or_else(|| hash.clone());
        Self { request: id.clone(), id, hash, workload, messages: messages.into() }
    }

    /// A server's message, without what it quotes of this prompt.
    pub fn unquoted(&self, message: String) -> String {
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
        // Spec-Bench's later turns follow the model's own answer, which differs from config to config.
        let text = Some(&record["prompt"]).filter(|it| !it.is_null()).unwrap_or(&record["turns"][0]);
        let messages = match (text, &record["messages"]) {
            (Value::String(text), _) if text.contains(PLACEHOLDER) => {
                return Err("it holds SPEED-Bench's placeholder in place of a prompt; run that data set's preparation script first".into());
            }
            (Value::String(text), Value::Null) if !text.is_empty() => {
                json!([{"role": "user", "content": text}])
            }
            (Value::Null, Value::Array(list))
                if !list.is_empty() && list.iter().all(|it| it["role"].is_string()) =>
            {
                list.clone().into()
            }
            _ => {
                return Err(
                    "expected either `prompt` (text), `turns` (a list of texts) or `messages` (a list with a `role` in each)".into()
                );
            }
        };
        Ok(Self::new(
            messages,
            label("id")?.or(label("question_id")?),
            label("workload")?.or(label("category")?),
        ))
    }
}

/// Any bad line is an error: it is cheaper to mend before a recording than after.
pub(crate) fn read(path: Option<&Path>, repeats: u32) -> Result<Vec<Prompt>, Error> {
    let text =
        path.map_or(Ok(BUILT_IN.into()), |path| crate::load::text_of(path).map_err(Error::io("read", path)))?;
    let path = path.unwrap_or(Path::new("the built-in prompts"));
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
