//! `draftfit record`.

pub(super) mod progress;

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use self::progress::Progress;
use super::api_key;
use super::arguments::seconds;
use super::console::tell;
use crate::Error;
use crate::record::{self, Client, Recording, Settings};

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
    /// JSON Lines with `prompt`, `messages` or `turns`, and optionally `id` and `workload` [default: 50 built-in prompts]
    #[arg(long, value_name = "FILE")]
    prompts: Option<PathBuf>,
    /// The recording: JSON Lines if it ends in .jsonl, else CSV
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The config's name [default: the output's stem]
    #[arg(long, value_name = "NAME", value_parser = record::name)]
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
    let stem = output.file_stem().unwrap_or_default().to_string_lossy();
    settings.config = arguments.config.unwrap_or(stem.into_owned());
    record::name(&settings.config)
        .map_err(|cause| Error::Usage(format!("the file's stem names the config, so {cause}")))?;
    super::destination::refuse_inputs([&output], &arguments.prompts)?;
    let prompts = record::prompts::read(arguments.prompts.as_deref(), settings.repeats)?;
    // An empty DRAFTFIT_API_KEY keeps a key that is meant for OpenAI from being sent.
    let (variable, key) = api_key::first_set(&KEY_VARIABLES).unzip();
    let client = Client::new(&arguments.url, key, arguments.timeout, arguments.ca_cert.as_deref())?;
    if let Some(name) = variable {
        tell(&format!("Sending the API key in {name}."));
    }
    if settings.requests.model.is_none() {
        settings.requests.model = record::listed_model(&client)?;
    }
    let mut progress = Progress::new(&settings);
    let recording = Recording {
        client: &client,
        settings: &settings,
        prompts: &prompts,
        wanted: prompts.len(),
        path: &output,
        is_cancelled: &|| false,
    };
    let outcome = record::record(&recording, |event| progress.show(event));
    progress.finish(outcome, &output)
}
