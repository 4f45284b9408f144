//! The flags of `draftfit tune`, and the job that they describe.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::{Args, value_parser};

use crate::Error;
use crate::cli::api_key;
use crate::cli::arguments::seconds;
use crate::dataset::words::quoted;
use crate::record::{self, Requests};
use crate::tune::bench::{Config, Grid};
use crate::tune::command::Command;
use crate::tune::live::Job;
use crate::tune::prompts::Questions;

const BASELINE: &str = "baseline";

// The commands are checked by hand, since clap would repeat a faulty one, keys and all.
#[derive(Args)]
pub(super) struct Flags {
    /// The server's command without speculation, with {port} where its port goes. It runs without a shell
    #[arg(long, value_name = "COMMAND", allow_hyphen_values = true)]
    serve: String,
    /// A drafter, and what it adds to that command, with {depth} or {depth+1} where the depth goes; may be repeated
    #[arg(long = "drafter", value_name = "NAME=ARGUMENTS", required = true, allow_hyphen_values = true)]
    drafters: Vec<String>,
    /// The depths to choose from
    #[arg(long, value_name = "K,K", value_delimiter = ',', default_value = "1,2,3,4,6,8", value_parser = value_parser!(u32).range(1..=1024))]
    depths: Vec<u32>,
    /// The loads to test, as numbers of requests kept in flight
    #[arg(long, value_name = "N,N", value_delimiter = ',', default_value = "1", value_parser = value_parser!(u32).range(1..=1024))]
    users: Vec<u32>,
    /// The most time to take, as in 20m or 1h30m [default: no limit]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    budget: Option<Duration>,
    /// JSON Lines with `prompt`, `messages` or `turns`, and optionally `id` and `workload` [default: 50 built-in prompts]
    #[arg(long, value_name = "FILE")]
    prompts: Option<PathBuf>,
    /// Ask each question at these prompt lengths, as in 1k,8k,32k
    #[arg(long, value_name = "N,N", value_delimiter = ',', requires = "documents", value_parser = length)]
    lengths: Vec<u32>,
    /// A text file, or a folder of them, from which to fill the prompts to --lengths
    #[arg(long, value_name = "PATH", requires = "lengths")]
    documents: Option<PathBuf>,
    #[command(flatten)]
    requests: Requests,
    /// Seconds that one request may take
    #[arg(long, value_name = "SECONDS", default_value = "300", value_parser = seconds)]
    timeout: Duration,
    /// Seconds that a server may take to start
    #[arg(long, value_name = "SECONDS", default_value = "1200", value_parser = seconds)]
    start_timeout: Duration,
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let time =
        text.parse::<jiff::SignedDuration>().ok().filter(|it| it.is_positive() && it.as_hours() < 100_000);
    time.map(|it| it.unsigned_abs()).ok_or("expected a time with its unit, as in 90s, 20m or 1h30m")
}

fn length(text: &str) -> Result<u32, &'static str> {
    let text = text.trim();
    let (digits, unit) = text.strip_suffix(['k', 'K']).map_or((text, 1.0), |digits| (digits, 1024.0));
    let tokens = digits.parse::<f64>().ok().map(|number| number * unit).filter(|it| (1.0..=1e8).contains(it));
    tokens.map(|it| it as u32).ok_or("expected a number of tokens, as in 500 or 8k")
}

fn rising(mut numbers: Vec<u32>) -> Vec<u32> {
    numbers.sort_unstable();
    numbers.dedup();
    numbers
}

impl Flags {
    pub fn job(self) -> Result<Job, Error> {
        let (configs, commands) = self.configs().map_err(Error::Usage)?.into_iter().unzip();
        let prompts = record::prompts::read(self.prompts.as_deref(), 1)?;
        let questions = Questions::new(prompts, rising(self.lengths), self.documents.as_deref())?;
        let grid = Grid {
            configs,
            users: rising(self.users),
            questions: questions.all.len(),
            block: questions.block,
            forms: questions.forms(),
        };
        Ok(Job {
            grid,
            commands,
            questions,
            requests: self.requests,

            timeout: self.timeout,
            start_timeout: self.start_timeout,
            deadline: self.budget.map(|budget| Instant::now() + budget),
        })
    }

    fn configs(&self) -> Result<Vec<(Config, Command)>, String> {
        let serve = Command::parse(&self.serve).map_err(|cause| format!("--serve: {cause}"))?;
        let serve = serve.hiding(api_key::first_set(&[api_key::VARIABLE]).map(|(_, key)| key));
        if !serve.has_port() || serve.parts().1.is_empty() {
            return Err(
                "--serve needs a program and {port}, as in 'llama-server -m target.gguf --port {port}'"
                    .into(),
            );
        }
        if serve.has_depth() {
            return Err("--serve is the baseline, so {depth} belongs in --drafter".into());
        }
        let mut configs = vec![(Config { name: BASELINE.into(), drafter: None, depth: None }, serve.clone())];
        for text in &self.drafters {
            // A name becomes a folder's, and a cell of a Markdown table.
            let is_name = |name: &str| {
                name.len() <= 60
                    && name.starts_with(char::is_alphanumeric)
                    && name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
            };
            let (name, arguments) = text.split_once('=').filter(|(name, arguments)| is_name(name) && !arguments.trim().is_empty()).ok_or(
                "--drafter takes NAME=ARGUMENTS, with a name of letters, digits, - and _, as in 'small=-md small.gguf --spec-draft-n-max {depth}'",
            )?;
            let arguments =
                Command::parse(arguments).map_err(|cause| format!("--drafter {}: {cause}", quoted(name)))?;
            let depths = if arguments.has_depth() {
                rising(self.depths.clone()).into_iter().map(Some).collect()
            } else {
                vec![None]
            };
            let is_taken = configs.iter().any(|(config, _)| config.drafter.as_deref() == Some(name));
            for depth in depths {
                let own = depth.map_or(name.to_owned(), |depth| format!("{name}-k{depth}"));
                if is_taken || configs.iter().any(|(config, _)| config.name.eq_ignore_ascii_case(&own)) {
                    return Err(format!("the name {} is in use; give each --drafter its own", quoted(name)));
                }
                configs.push((
                    Config { name: own, drafter: Some(name.into()), depth },
                    serve.with(&arguments, depth),
                ));
            }
        }
        Ok(configs)
    }
}
