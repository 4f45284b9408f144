//! A server's command: its words, what is filled into them, and the keys among them.

use crate::dataset::words::{has_word, quoted, word_spans};
use crate::load::schema::labels::is_key;
use crate::quoting::command_line;

const PORT: &str = "{port}";
/// SGLang counts the target's own token among the draft tokens.
const DEPTHS: [(&str, u32); 2] = [("{depth}", 0), ("{depth+1}", 1)];
const SHELL_WORDS: [&str; 9] = ["&", "&&", "|", "||", ";", ">", ">>", "<", "2>&1"];
const HIDDEN: &str = "YOUR_KEY";
/// A shorter key, such as `test`, may be part of a path by chance. It is hidden only in the word that states it.
const TELLING_LENGTH: usize = 8;

/// A value, the name that it stands under, and the place of its word in the command.
struct Named {
    name: String,
    value: String,
    word: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Command {
    words: Vec<String>,
    /// A key from the environment, which is hidden like those among the words.
    other_key: Option<String>,
}

impl Command {
    /// Splits as a shell would, and expands nothing but a leading `~/`. No message repeats the text, which may hold a key.
    pub fn parse(text: &str) -> Result<Self, String> {
        let words = shlex::split(text).ok_or("a quote in it is not closed")?;
        if let Some(word) = words.iter().find(|word| SHELL_WORDS.contains(&word.as_str())) {
            return Err(format!(
                "it runs without a shell, so {} has no meaning; put such steps in a script",
                quoted(word)
            ));
        }
        let is_mark = |inside: &&str| {
            inside.starts_with(|c: char| c.is_ascii_lowercase())
                && inside.chars().all(|c| c.is_ascii_alphanumeric() || "+-".contains(c))
        };
        let marks = words
            .iter()
            .flat_map(|word| word.split('{').skip(1))
            .filter_map(|rest| Some(rest.split_once('}')?.0))
            .filter(is_mark);
        if let Some(mark) = marks
            .map(|it| format!("{{{it}}}"))
            .find(|mark| mark != PORT && DEPTHS.iter().all(|(known, _)| known != mark))
        {
            return Err(format!("{mark} is unknown; only {{port}}, {{depth}} and {{depth+1}} are filled in"));
        }
        let at_home =
            |word: &str| Some(std::env::home_dir()?.join(word.strip_prefix("~/")?).to_str()?.to_owned());
        Ok(Self {
            words: words.into_iter().map(|word| at_home(&word).unwrap_or(word)).collect(),
            other_key: None,
        })
    }

    pub fn hiding(self, other_key: Option<String>) -> Self {
        Self { other_key, ..self }
    }

    pub fn has_port(&self) -> bool {
        self.words.iter().any(|word| word.contains(PORT))
    }

    pub fn has_depth(&self) -> bool {
        self.words.iter().any(|word| DEPTHS.iter().any(|(mark, _)| word.contains(mark)))
    }

    /// With a drafter's arguments. Any variables that those start with go to the front, where they override ours.
    pub fn with(&self, more: &Self, depth: Option<u32>) -> Self {
        let (variables, arguments) = more.parts();
        let fill = |word: &String| {
            let filled = depth.iter().flat_map(|depth| DEPTHS.map(|(mark, extra)| (mark, depth + extra)));
            filled.fold(word.clone(), |word, (mark, number)| word.replace(mark, &number.to_string()))
        };
        let (own_variables, own) = self.parts();
        Self {
            words: [own_variables, variables, own, arguments].concat().iter().map(fill).collect(),
            ..self.clone()
        }
    }

    pub fn on_port(&self, port: u16) -> Self {
        Self {
            words: self.words.iter().map(|word| word.replace(PORT, &port.to_string())).collect(),
            ..self.clone()
        }
    }

    /// The `NAME=VALUE` words that it starts with, and the program with its arguments.
    pub fn parts(&self) -> (&[String], &[String]) {
        let is_name =
            |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let variables =
            self.words.iter().take_while(|word| word.split_once('=').is_some_and(|(name, _)| is_name(name)));
        self.words.split_at(variables.count())
    }

    fn named_values(&self) -> Vec<Named> {
        let mut found = Vec::new();
        for (word, pairs) in named_values(&self.words).into_iter().enumerate() {
            found.extend(
                pairs.into_iter().filter(|(_, value)| !value.is_empty()).map(|(name, value)| Named {
                    name,
                    value,
                    word,
                }),
            );
        }
        found
    }

    /// What the server asks of its clients.
    pub fn api_key(&self) -> Option<String> {
        let is_its = |name: &str| ["--api-key", "--api_key", "VLLM_API_KEY", "LLAMA_API_KEY"].contains(&name);
        let stated = self.named_values().into_iter().find(|it| is_its(&it.name));
        stated.and_then(|it| Some(it.value.split(',').next()?.to_owned())).or(self.other_key.clone())
    }

    /// Each with the place of the word that states it; the longest first.
    fn keys(&self) -> Vec<(String, Option<usize>)> {
        let names_key = |name: &str| {
            let last = word_spans(name).pop().map_or("", |span| &name[span]);
            has_word(
                last,
                "key keys apikey secret password passwd pass token hft credential credentials auth authorization",
            ) && !has_word(name, "bos eos pad unk stop")
        };
        let mut keys = Vec::from_iter(self.other_key.iter().map(|key| (key.clone(), None)));
        for Named { name, value, word } in self.named_values() {
            let login =
                value.split_once("://").and_then(|(_, rest)| rest.split('/').next()?.rsplit_once('@'));
            let bearer =
                value.split_once("Bearer ").and_then(|(_, rest)| rest.split([' ', '"', '\'']).next());
            let is_secret = names_key(&name) || is_key(&value) && !value.contains(['/', '.']);
            let own = login
                .map(|(login, _)| login)
                .into_iter()
                .chain(bearer)
                .chain(value.split(',').filter(|_| is_secret));
            keys.extend(own.map(|key| (key.to_owned(), Some(word))));
        }
        keys.retain(|(key, _)| !key.is_empty());
        keys.sort_by_key(|(key, _)| std::cmp::Reverse(key.len()));
        keys
    }

    /// A text without the keys of this command.
    pub fn without_keys(&self, text: &str) -> String {
        self.keys().iter().fold(text.to_owned(), |text, (key, _)| text.replace(key, HIDDEN))
    }

    /// As it is pasted into a shell.
    pub fn shown(&self) -> String {
        let mut hidden = self.on_port(8000);
        for (key, stated_in) in self.keys() {
            for (place, word) in hidden.words.iter_mut().enumerate() {
                if stated_in == Some(place) || key.len() >= TELLING_LENGTH {
                    *word = word.replace(&key, HIDDEN);
                }
            }
        }
        let (variables, words) = hidden.parts();
        let variables = variables
            .iter()
            .filter_map(|it| it.split_once('='))
            .map(|(name, value)| format!("{name}={} ", command_line([value.to_owned()])));
        String::from_iter(variables) + &command_line(words.iter().cloned())
    }
}

/// For each word, its values with the names that they stand under: after a flag, after `=`, or in a JSON object.
fn named_values(words: &[String]) -> Vec<Vec<(String, String)>> {
    fn within(value: &serde_json::Value, name: &str, found: &mut Vec<(String, String)>) {
        match value {
            serde_json::Value::String(text) => found.push((name.into(), text.clone())),
            serde_json::Value::Array(items) => items.iter().for_each(|item| within(item, name, found)),
            serde_json::Value::Object(fields) => {
                fields.iter().for_each(|(name, value)| within(value, name, found))
            }
            _ => {}
        }
    }
    let mut flag = "";
    let mut all = Vec::new();
    for word in words {
        let mut value = word.as_str();
        if word.starts_with('-') {
            (flag, value) = word.split_once('=').unwrap_or((word, ""));
        }
        // A flag may take several values, as vLLM's `--api-key` does.
        let mut found = vec![(flag.to_owned(), value.to_owned())];
        let pairs = value.split(['&', '?', ' ']).filter_map(|pair| pair.split_once('='));
        found.extend(pairs.map(|(name, value)| (name.to_owned(), value.to_owned())));
        within(&serde_json::from_str(value).unwrap_or_default(), "", &mut found);
        // A word may be a whole command, as after `sh -c`.
        let inner = shlex::split(word).filter(|inner| inner.len() > 1);
        found.extend(inner.iter().flat_map(|inner| named_values(inner).concat()));
        all.push(found);
    }
    all
}

#[test]
fn only_keys_are_hidden_and_also_inside_a_quoted_command() {
    let shown = |text| Command::parse(text).unwrap().hiding(Some("from-the-environment".into())).shown();
    assert_eq!(
        shown("serve --api-key llama -m llama-3.gguf --eos-token EOS"),
        "serve --api-key YOUR_KEY -m llama-3.gguf --eos-token EOS"
    );
    assert_eq!(
        shown("sh -c 'serve --api-key one1 -x' from-the-environment"),
        "sh -c 'serve --api-key YOUR_KEY -x' YOUR_KEY"
    );
    assert!(Command::parse("-k {dept}").unwrap_err().starts_with("{dept} is unknown"));
}

#[test]
fn keys_are_hidden_wherever_they_stand_and_counts_of_tokens_are_not() {
    let text = r#"HF_TOKEN=one1 serve --api-key two2 three3 --hf-token=four4 --spec-tokens {depth} --steps {depth+1}
        --config '{"auth": {"password": "five5"}}' --url https://me:six6@hub.example/m?token=seven7 --port {port}"#;
    let command = Command::parse(text).unwrap().with(&Command::parse("GPU='0 1' -x").unwrap(), Some(3));
    assert_eq!(command.api_key().as_deref(), Some("two2"));
    assert_eq!(
        command.shown(),
        "HF_TOKEN=YOUR_KEY GPU='0 1' serve --api-key YOUR_KEY YOUR_KEY --hf-token=YOUR_KEY --spec-tokens 3 --steps 4 \
         --config '{\"auth\": {\"password\": \"YOUR_KEY\"}}' --url 'https://YOUR_KEY@hub.example/m?token=YOUR_KEY' --port 8000 -x"
    );
}
