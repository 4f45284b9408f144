//! `draftfit record`.

mod progress;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::{Args, value_parser};
use serde_json::{Map, Value};

use self::progress::Progress;
use super::arguments::seconds;
use super::tell;
use crate::Error;
use crate::record::{self, Client, Settings};

const KEY_VARIABLES: [&str; 2] = ["DRAFTFIT_API_KEY", "OPENAI_API_KEY"];
/// Fields of the request that flags set, and that the recording relies on.
const OWN_FIELDS: [&str; 8] =
    ["model", "messages", "stream", "n", "max_tokens", "max_completion_tokens", "temperature", "seed"];

const EXAMPLES: &str = "\
Environment:
  DRAFTFIT_API_KEY   the API key; set it empty to send none
  OPENAI_API_KEY     the API key, when that is not set

Examples:
  # Run the same command again to resume.
  draftfit record --url http://localhost:8000 --prompts prompts.jsonl -o k4.jsonl
  draftfit record --url https://llm.example/v1 --prompts prompts.jsonl -o thinking.jsonl \\
      --max-tokens 4096 --extra '{\"chat_template_kwargs\": {\"enable_thinking\": true}}'";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// An OpenAI-compatible server, with /v1 or without
    #[arg(long)]
    url: String,
    /// JSON Lines with `prompt` or `messages`, and optionally `id` and `workload`
    #[arg(long, value_name = "FILE")]
    prompts: PathBuf,
    /// The recording: JSON Lines if it ends in .jsonl, else CSV
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The config's name [default: the output's stem]
    #[arg(long, value_name = "NAME")]
    config: Option<String>,
    /// The drafter's name, to join configs into a depth sweep
    #[arg(long, value_name = "NAME")]
    drafter: Option<String>,
    /// The server's draft depth, where its replies do not show it
    #[arg(long, value_name = "K", value_parser = value_parser!(u32).range(1..=1024))]
    depth: Option<u32>,
    /// The model to ask for [default: the first that the server lists]
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// The budget of each request
    #[arg(long, value_name = "N", default_value_t = 1024, value_parser = value_parser!(u32).range(1..))]
    max_tokens: u32,
    /// 0 is greedy, which makes comparisons exact
    #[arg(long, value_name = "T", default_value_t = 0.0)]
    temperature: f64,
    /// The sampling seed of the first repeat; each later one adds 1
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Times to send each prompt
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..=10_000))]
    repeats: u32,
    /// Short requests to send first, which are not recorded
    #[arg(long, alias = "warm-up", value_name = "N", default_value_t = 1)]
    warmup: u32,
    /// Requests in flight together
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..=1024))]
    concurrency: u32,
    /// Further tries after a 429, a 5xx, a time-out or a dropped connection
    #[arg(long, value_name = "N", default_value_t = 4)]
    retries: u32,
    /// A JSON object to add to each request's body
    #[arg(long, alias = "extra-body", value_name = "JSON", value_parser = extra)]
    extra: Option<Map<String, Value>>,
    /// Seconds that one request may take
    #[arg(long, value_name = "SECONDS", default_value = "600", value_parser = seconds)]
    timeout: Duration,
    /// A PEM file with the authority that signed the server's certificate
    #[arg(long, value_name = "FILE")]
    ca_cert: Option<PathBuf>,
}

fn extra(text: &str) -> Result<Map<String, Value>, String> {
    let fields: Map<_, _> =
        serde_json::from_str(text).map_err(|cause| format!("expected a JSON object: {cause}"))?;
    match OWN_FIELDS.into_iter().find(|&field| fields.contains_key(field)) {
        Some(field) => Err(format!("`{field}` is set by draftfit; use its flag where there is one")),
        None => Ok(fields),
    }
}

pub(super) fn run(arguments: Arguments) -> Result<ExitCode, Error> {
    let Arguments {
        output,
        drafter,
        depth,
        max_tokens,
        temperature,
        seed,
        repeats,
        warmup,
        concurrency,
        retries,
        ..
    } = arguments;
    if !(0.0..=100.0).contains(&temperature) {
        return Err(Error::Usage(format!("--temperature must be from 0 to 100; it was {temperature}")));
    }
    let config = arguments
        .config
        .or(output.file_stem().map(|stem| stem.to_string_lossy().into_owned()))
        .unwrap_or_default();
    let names =
        [("--config", Some(&config)), ("--drafter", drafter.as_ref()), ("--model", arguments.model.as_ref())];
    for (flag, name) in names {
        if name.is_some_and(|name| name.trim().is_empty() || name.contains(char::is_control)) {
            return Err(Error::Usage(format!("{flag} must be a name on one line")));
        }
    }
    super::destination::refuse_inputs([&output], [&arguments.prompts])?;
    let prompts = record::prompts::read(&arguments.prompts, repeats)?;
    // An empty DRAFTFIT_API_KEY keeps a key that is meant for OpenAI from being sent.
    let key = KEY_VARIABLES
        .into_iter()
        .find_map(|name| Some((name, std::env::var(name).ok()?)))
        .filter(|(_, key)| !key.trim().is_empty());
    let client = Client::new(
        &arguments.url,
        key.as_ref().map(|it| it.1.trim().to_owned()),
        arguments.timeout,
        arguments.ca_cert.as_deref(),
    )?;
    if let Some((name, _)) = key {
        tell(&format!("Sending the API key in {name}."));
    }
    let model = arguments.model.map_or_else(|| record::listed_model(&client), |model| Ok(Some(model)))?;
    let extra = arguments.extra.unwrap_or_default();
    let settings = Settings {
        config,
        drafter,
        depth,
        model,
        max_tokens,
        temperature,
        seed,
        extra,
        repeats,
        warmup,
        concurrency,
        retries,
    };

    let mut progress = Progress::new(&settings);
    let outcome = record::record(&client, &settings, &prompts, &output, |event| progress.show(event));
    progress.finish(outcome, &output)?;
    Ok(ExitCode::SUCCESS)
}
