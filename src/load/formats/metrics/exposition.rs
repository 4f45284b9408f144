//! Prometheus's text format.

use super::scrape::{Scrape, engine_name, is_wanted};
use crate::load::source::pasted::plain_text;

impl Scrape {
    /// Reads the text of `/metrics`. Other text may surround it, but a series that is needed must be sound.
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut scrape = Self::default();
        text.lines().zip(1..).try_for_each(|(line, number)| scrape.read_line(number, line))?;
        // A server ends every line, and a number that has its decimal point has lost no digit that counts.
        let last = text.rsplit('\n').next().unwrap_or_default();
        let value = last.rsplit(' ').next().unwrap_or_default();
        scrape.may_be_cut =
            is_wanted(name(last)) && !value.is_empty() && value.bytes().all(|it| it.is_ascii_digit());
        Ok(scrape)
    }

    fn read_line(&mut self, number: u64, line: &str) -> Result<(), String> {
        let line = plain_text(line);
        let name = name(&line);
        match sample(&line) {
            Some((series, value)) => {
                self.insert(series, value).map_err(|cause| format!("line {number}: {cause}"))
            }
            None if is_wanted(name) => Err(format!(
                "line {number}: `{name}` has no readable value; if the text was cut short, scrape it again"
            )),
            None => Ok(()),
        }
    }
}

/// A scrape, with what shows whether other requests shared the server.
pub(crate) struct ServerState {
    pub scrape: Scrape,
    /// Output tokens since the server started.
    pub generated: Option<f64>,
    pub running: Option<f64>,
}

impl ServerState {
    pub fn of(text: &str) -> Result<Self, String> {
        let sum = |names: &[&str]| {
            let wanted = text.lines().filter(|line| names.contains(&name(line)));
            wanted.filter_map(|line| Some(sample(line)?.1)).reduce(|a, b| a + b)
        };
        Ok(Self {
            scrape: Scrape::parse(text)?,
            generated: sum(&[
                "vllm:generation_tokens_total",
                "sglang:generation_tokens_total",
                "llamacpp:tokens_predicted_total",
            ]),
            running: sum(&["vllm:num_requests_running", "llamacpp:requests_processing"]),
        })
    }
}

/// Whether the text has a series that is read, or begins as a scrape does and has one of an engine.
pub(super) fn is_exposition(head: &str) -> bool {
    if !["vllm", "sglang", "llamacpp", "trtllm"].iter().any(|engine| head.contains(engine)) {
        return false;
    }
    let lines = || head.lines().filter(|line| !line.trim().is_empty()).map(plain_text);
    let is_pure = lines().take(20).all(|line| line.starts_with('#') || sample(&line).is_some());
    let tells = |name| is_wanted(name) || is_pure && engine_name(name).is_some();
    let lines: Vec<_> = lines().collect();
    lines.iter().any(|line| tells(name(line)) && sample(line).is_some())
}

fn name(line: &str) -> &str {
    let line = line.trim_start();
    &line[..line.find(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != ':').unwrap_or(line.len())]
}

/// The series with its labels, and its value. A timestamp or an exemplar may follow.
fn sample(line: &str) -> Option<(&str, f64)> {
    let line = line.trim();
    let mut end = Some(name(line).len()).filter(|&length| length > 0)?;
    if line[end..].trim_start().starts_with('{') {
        let (mut quoted, mut escaped) = (false, false);
        end = 1 + line.find(|c| {
            quoted ^= c == '"' && !escaped;
            escaped = c == '\\' && !escaped;
            c == '}' && !quoted
        })?;
    }
    let mut words = line[end..].split_whitespace().take_while(|word| !word.starts_with('#'));
    let value = words.next()?.parse().ok()?;
    let is_stamp = words.next().is_none_or(|stamp| stamp.parse::<f64>().is_ok());
    (is_stamp && words.next().is_none()).then_some((&line[..end], value))
}
