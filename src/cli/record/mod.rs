//! `draftfit record`.

mod progress;

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use self::progress::Progress;
use super::api_key;
use super::arguments::seconds;
use super::console::tell;
use crate::Error;
use crate::record::{self, Client, Settings};

const KEY_VARIABLES: [&str; 2] = [api_key::VARIABLE, "OPENAI_API_KEY"];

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
    #[command(flatten)]
    settings: Settings,
    /// Seconds that one request may take
    #[arg(long, value_name = "SECONDS", default_value = "600", value_parser = seconds)]
    timeout: Duration,
    /// A PEM file with the authority that signed the server's certificate
    #[arg(long, value_name = "FILE")]
    ca_cert: Option<PathBuf>,
}

pub(super) fn run(arguments: Arguments) -> Result<(), Error> {
    let Arguments { output, mut settings, .. } = arguments;
    let temperature = settings.temperature;
    if !(0.0..=100.0).contains(&temperature) {
        return Err(Error::Usage(format!("--temperature must be from 0 to 100; it was {temperature}")));
    }
    let stem = output.file_stem().unwrap_or_default().to_string_lossy();
    settings.config = arguments.config.unwrap_or(stem.into_owned());
    let Settings { config, drafter, model, .. } = &settings;
    let names = [("--config", Some(config)), ("--drafter", drafter.as_ref()), ("--model", model.as_ref())];
    for (flag, name) in names {
        if name.is_some_and(|name| name.trim().is_empty() || name.contains(char::is_control)) {
            return Err(Error::Usage(format!("{flag} must be a name on one line")));
        }
    }
    super::destination::refuse_inputs([&output], [&arguments.prompts])?;
    let prompts = record::prompts::read(&arguments.prompts, settings.repeats)?;
    // An empty DRAFTFIT_API_KEY keeps a key that is meant for OpenAI from being sent.
    let (variable, key) = api_key::first_set(&KEY_VARIABLES).unzip();
    let client = Client::new(&arguments.url, key, arguments.timeout, arguments.ca_cert.as_deref())?;
    if let Some(name) = variable {
        tell(&format!("Sending the API key in {name}."));
    }
    if settings.model.is_none() {
        settings.model = record::listed_model(&client)?;
    }
    let mut progress = Progress::new(&settings);
    let outcome = record::record(&client, &settings, &prompts, &output, |event| progress.show(event));
    progress.finish(outcome, &output)
}
