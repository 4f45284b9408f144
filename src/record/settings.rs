//! What a recording is made with. These are flags of `draftfit record`.

use clap::{Args, value_parser};
use serde_json::{Map, Value};

/// Fields of the request that flags set, and that the recording relies on.
const OWN_FIELDS: [&str; 8] =
    ["model", "messages", "stream", "n", "max_tokens", "max_completion_tokens", "temperature", "seed"];

#[derive(Args)]
#[cfg_attr(fuzzing, derive(Default))]
pub(crate) struct Settings {
    /// From `--config`, or else from the name of the recording.
    #[arg(skip)]
    pub config: String,
    /// The drafter's name, to join configs into a depth sweep
    #[arg(long, value_name = "NAME", value_parser = name)]
    pub drafter: Option<String>,
    /// The server's draft depth, where its replies do not show it
    #[arg(long, value_name = "K", value_parser = value_parser!(u32).range(1..=1024))]
    pub depth: Option<u32>,
    /// Times to send each prompt
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..=10_000))]
    pub repeats: u32,
    /// Users, each of whom sends a request as soon as the last is answered
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..=1024))]
    pub concurrency: u32,
    #[command(flatten)]
    pub requests: Requests,
    /// draftfit started the server, and so knows its config, and sends it the same prompts at each load.
    #[arg(skip)]
    pub is_own_server: bool,
}

// What `record` and `tune` both take.
#[derive(Args, Clone)]
#[cfg_attr(fuzzing, derive(Default))]
pub(crate) struct Requests {
    /// The model to ask for [default: the first that the server lists]
    #[arg(long, value_name = "NAME", value_parser = name)]
    pub model: Option<String>,
    /// The budget of each request
    #[arg(long, value_name = "N", default_value_t = 1024, value_parser = value_parser!(u32).range(1..))]
    pub max_tokens: u32,
    /// 0 is greedy, which makes comparisons exact
    #[arg(long, value_name = "T", default_value_t = 0.0, value_parser = temperature)]
    pub temperature: f64,
    /// The sampling seed of the first repeat; each later one adds 1
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Short requests to send first, which are not recorded
    #[arg(long, alias = "warm-up", value_name = "N", default_value_t = 1)]
    pub warmup: u32,
    /// Further tries after a 429, a 5xx, a time-out or a dropped connection
    #[arg(long, value_name = "N", default_value_t = 4)]
    pub retries: u32,
    /// A JSON object to add to each request's body
    #[arg(long, alias = "extra-body", value_name = "JSON", value_parser = extra)]
    #[arg(default_value = "{}", hide_default_value = true)]
    pub extra: Map<String, Value>,
}

pub(crate) fn name(text: &str) -> Result<String, &'static str> {
    let is_fit = !text.trim().is_empty() && !text.contains(char::is_control);
    is_fit.then(|| text.to_owned()).ok_or("it must be a name on one line")
}

fn temperature(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|it| (0.0..=100.0).contains(it)).ok_or("it must be from 0 to 100")
}

fn extra(text: &str) -> Result<Map<String, Value>, String> {
    let fields: Map<_, _> =
        serde_json::from_str(text).map_err(|cause| format!("expected a JSON object: {cause}"))?;
    match OWN_FIELDS.into_iter().find(|&field| fields.contains_key(field)) {
        Some(field) => Err(format!("`{field}` is set by draftfit; use its flag where there is one")),
        None => Ok(fields),
    }
}
