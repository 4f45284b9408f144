//! `draftfit history`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::arguments::seconds;
use super::console::tell;
use super::progress;
use super::{api_key, destination};
use crate::Error;
use crate::history::range::{Range, duration, moment};
use crate::history::selector::{Selector, label_name};
use crate::history::{self, History, Query};
use crate::model::moments::written;
use crate::record::Client;

const EXAMPLES: &str = "\
Environment:
  DRAFTFIT_API_KEY   a bearer token for the server, or with --user the password

Examples:
  draftfit history --url http://prometheus:9090 --from 7d -o week.csv && draftfit report week.csv
  draftfit history --url http://prometheus:9090 --from 1d --by pod --match env=prod -o pods.csv
  draftfit history --url http://prometheus:9090 --from 12h --by track -o canary.csv
  draftfit compare canary.csv --base stable --gate 2%";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// A server with Prometheus's API, such as Prometheus, Thanos, Mimir or VictoriaMetrics
    #[arg(long)]
    url: String,
    /// The start: 2026-03-01T14:00:00Z, a day in UTC, Unix seconds, or how long ago, as in 7d
    #[arg(long, value_name = "TIME", value_parser = moment)]
    from: i64,
    /// The end, in the same forms
    #[arg(long, value_name = "TIME", value_parser = moment, default_value = "now")]
    to: i64,
    /// The time that one row covers; it should hold four scrapes or more
    #[arg(long, value_name = "LENGTH", value_parser = duration, default_value = "10m")]
    step: i64,
    /// The labels that name the configs [default: one config of all series]
    #[arg(long, value_name = "LABEL,…", value_delimiter = ',', value_parser = label_name)]
    by: Vec<String>,
    /// Only the series with these labels, as in 'namespace="prod",pod=~"llm-.*"'
    #[arg(long = "match", value_name = "SELECTOR", value_parser = Selector::parse)]
    selector: Option<Selector>,
    /// The file to write: JSON Lines if it ends in .jsonl, else CSV [default: CSV on standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The name for basic authentication; the password is DRAFTFIT_API_KEY
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// The tenant of Mimir or Cortex, sent as X-Scope-OrgID
    #[arg(long, value_name = "ID")]
    tenant: Option<String>,
    /// Seconds that one query may take
    #[arg(long, value_name = "SECONDS", default_value = "120", value_parser = seconds)]
    timeout: Duration,
    /// A PEM file with the authority that signed the server's certificate
    #[arg(long, value_name = "FILE")]
    ca_cert: Option<PathBuf>,
}

pub(super) fn run(arguments: Arguments) -> Result<(), Error> {
    let Arguments { url, from, to, step, by, selector, output, user, tenant, timeout, ca_cert } = arguments;
    let query = Query {
        range: Range::new(from, to, step).map_err(Error::Usage)?,
        by,
        selector: selector.unwrap_or_default(),
    };
    let (variable, key) = api_key::first_set(&[api_key::VARIABLE]).unzip();
    let root = url.trim_end_matches('/').trim_end_matches("/api/v1");
    let mut client = Client::new(root, key, timeout, ca_cert.as_deref())?;
    if user.is_some() && variable.is_none() {
        return Err(Error::Usage("--user needs its password in DRAFTFIT_API_KEY".into()));
    }
    (client.user, client.tenant) = (user, tenant);
    if let Some(name) = variable {
        tell(&format!("Sending the token in {name}."));
    }
    let Range { from: first, to: last, .. } = query.range;
    if 50 * (last - first) < 49 * (to - from) {
        let [first, last] = [first, last].map(written);
        tell(&format!(
            "warning: only whole steps are read, from {first} to {last} UTC; a shorter --step leaves out less"
        ));
    }
    progress::stage("Waiting for the server");
    let History { readings, warnings } = history::fetch(&client, &query)?;
    warnings.iter().for_each(|warning| tell(&format!("warning: {warning}")));
    destination::write_table(&readings, output.as_deref())
}
