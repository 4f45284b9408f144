//! The requests that every config is sent, in one order.

use std::path::Path;

use serde_json::{Value, json};

use crate::dataset::FEWEST_UNITS;
use crate::dataset::words::thousands;
use crate::error::Error;
use crate::model::measure::axis::split;
use crate::record::prompts::Prompt;

/// Added to each of a file's texts, so that one does not run into the next.
const BETWEEN: &str = "\n\n";

pub(crate) struct Questions {
    /// The workloads take turns, so that any first few have the mix of the whole.
    pub all: Vec<Prompt>,
    /// For each question, the number of its workload.
    workloads: Vec<u32>,
    pub block: usize,
    /// In tokens, rising. Empty where the questions are asked as they are.
    pub lengths: Vec<u32>,
    pub documents: String,
}

pub(super) struct Request {
    pub prompt: Prompt,
    pub question: u32,
    pub workload: u32,
}

impl Questions {
    pub fn new(prompts: Vec<Prompt>, lengths: Vec<u32>, documents: Option<&Path>) -> Result<Self, Error> {
        let by_workload = split(prompts, |prompt| prompt.workload.clone());
        let block = by_workload.len() * FEWEST_UNITS.div_ceil(by_workload.len());
        let mut placed = Vec::new();
        for ((_, own), workload) in by_workload.into_iter().zip(0..) {
            let count = own.len() as f64;
            placed.extend(
                own.into_iter().zip(0..).map(|(prompt, at)| (f64::from(at) / count, workload, prompt)),
            );
        }
        placed.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (workloads, all) = placed.into_iter().map(|(_, workload, prompt)| (workload, prompt)).unzip();
        Ok(Self {
            all,
            workloads,
            block,
            lengths,
            documents: documents.map(read).transpose()?.unwrap_or_default(),
        })
    }

    pub fn forms(&self) -> usize {
        self.lengths.len().max(1)
    }

    /// The start of the documents, by which to learn how many bytes make a token.
    pub(super) fn sample(&self) -> &str {
        let most = 2 * self.lengths.last().map_or(0, |&longest| longest as usize);
        &self.documents[..self.boundary(most.min(8000))]
    }

    /// The first place at or after this one where a character starts.
    fn boundary(&self, at: usize) -> usize {
        (at..self.documents.len())
            .find(|&at| self.documents.is_char_boundary(at))
            .unwrap_or(self.documents.len())
    }

    /// At least so many. Where the questions run out, they are asked again.
    pub(super) fn requests(&self, count: usize, bytes_per_token: f64) -> Result<Vec<Request>, Error> {
        let mut once = Vec::new();
        for ((prompt, &workload), question) in self.all.iter().zip(&self.workloads).zip(0..) {
            let forms = match &self.lengths[..] {
                [] => vec![prompt.clone()],
                lengths => lengths
                    .iter()
                    .map(|&it| self.at_length(prompt, question, it, bytes_per_token))
                    .collect::<Result<_, _>>()?,
            };
            once.extend(forms.into_iter().map(|prompt| Request { prompt, question, workload }));
        }
        let again = (once.len()..count).map(|place| {
            let (first, round) = (&once[place % once.len()], place / once.len() + 1);
            let prompt =
                Prompt { request: format!("{}+{round}", first.prompt.request), ..first.prompt.clone() };
            Request { prompt, ..*first }
        });
        let again = Vec::from_iter(again);
        Ok(once.into_iter().chain(again).collect())
    }

    /// The question, after as much of the documents as brings it to so many tokens. Each question has its own excerpt.
    fn at_length(
        &self,
        prompt: &Prompt,
        question: u32,
        tokens: u32,
        bytes_per_token: f64,
    ) -> Result<Prompt, Error> {
        let mut messages = Value::clone(&prompt.messages);
        let bytes =
            ((f64::from(tokens) * bytes_per_token) as usize).saturating_sub(messages.to_string().len());
        let Some(spare) = self.documents.len().checked_sub(bytes) else {
            let has = thousands((self.documents.len() as f64 / bytes_per_token) as u64);
            return Err(Error::Input(format!(
                "--documents holds about {has} tokens, and --lengths asks for {}; add more text",
                thousands(tokens.into())
            )));
        };
        let start = spare * question as usize / self.all.len();
        let excerpt =
            format!("{}{BETWEEN}", &self.documents[self.boundary(start)..self.boundary(start + bytes)]);
        let asking = messages.as_array_mut().and_then(|all| all.iter_mut().find(|it| it["role"] == "user"));
        match asking.map(|message| &mut message["content"]) {
            Some(Value::String(text)) => text.insert_str(0, &excerpt),
            Some(Value::Array(parts)) => parts.insert(0, json!({"type": "text", "text": excerpt})),
            _ => {
                return Err(Error::Input(format!(
                    "prompt `{}` has no user's message for --documents to go before",
                    prompt.id
                )));
            }
        }
        let own = Prompt::new(messages, Some(prompt.id.clone()), prompt.workload.clone());
        Ok(Prompt { request: format!("{}@{tokens}", prompt.id), ..own })
    }
}

/// A text file, or all those in a folder.
fn read(path: &Path) -> Result<String, Error> {
    let is_shown = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
    };
    let mut all = String::new();
    for entry in walkdir::WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_shown) {
        let entry = entry.map_err(|cause| Error::io("read", path)(cause.into()))?;
        if entry.path().is_file() {
            let text = crate::load::text_of(entry.path()).map_err(Error::io("read", entry.path()))?;
            if text.contains('\0') {
                return Err(Error::Input(format!(
                    "{} is not text; give --documents only text files",
                    entry.path().display()
                )));
            }
            all.extend([text.trim(), BETWEEN]);
        }
    }
    match all.trim().is_empty() {
        true => Err(Error::Input(format!("{} holds no text for --documents", path.display()))),
        false => Ok(all),
    }
}
