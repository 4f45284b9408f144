//! `draftfit scrape`.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::console::tell;
use crate::Error;
use crate::dataset::words::{counted, quoted};
use crate::load::{NO_ANSWER, ServerState};
use crate::record::{Client, Failure};

const MOST_INSTANCES: usize = 4096;

const EXAMPLES: &str = "\
Examples:
  draftfit scrape node1:8000 node2:8000 -o fleet && draftfit report fleet
  draftfit scrape localhost:8000 -o run/before     # then run the benchmark
  draftfit scrape localhost:8000 -o run/after      # then report on run/";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// The instances; no API key is sent to them
    #[arg(required = true, value_name = "URL", num_args = 1..=MOST_INSTANCES)]
    urls: Vec<String>,
    /// The folder for one .prom file from each
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Seconds to wait for an instance
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = super::arguments::seconds)]
    timeout: Duration,
    /// A PEM file with the authority that signed the instances' certificates
    #[arg(long, value_name = "FILE")]
    ca_cert: Option<PathBuf>,
}

pub(super) fn run(Arguments { urls, output, timeout, ca_cert }: Arguments) -> Result<(), Error> {
    let clients = urls
        .iter()
        .map(|url| Client::new(url, None, timeout, ca_cert.as_deref()))
        .collect::<Result<Vec<_>, _>>()?;
    let path = |client: &Client| output.join(format!("{}.prom", client.instance()));
    let mut names = BTreeSet::new();
    for client in &clients {
        if !names.insert(client.instance()) {
            return Err(Error::Usage(format!("{} is given twice", quoted(&client.instance()))));
        }
        // A snapshot cannot be taken again, so none is replaced. The note of a missing one may be.
        let is_note =
            |path| crate::limits::read_settings(path).is_ok_and(|it| it.starts_with(NO_ANSWER.as_bytes()));
        let target = path(client);
        if target.is_file() && !is_note(&target) {
            return Err(Error::Usage(format!(
                "{} holds an earlier snapshot; choose another folder with -o",
                target.display()
            )));
        }
    }
    let fetch = |client: &Client| {
        let text = client.metrics(timeout).map_err(|failure| match failure {
            // The remedies for a chat request do not apply.
            Failure::Status { code, .. } => Failure::Unusable(format!("/metrics answered HTTP {code}")),
            other => other,
        })?;
        match ServerState::of(&text).is_ok_and(|it| it.scrape.from_engine) {
            // Every line of a whole reply ends.
            true if !text.ends_with('\n') => Err(Failure::Unusable("the reply was cut short".into())),
            true => Ok(text),
            false => Err(Failure::Unusable("the reply holds no series of a known engine".into())),
        }
    };
    super::progress::stage("Waiting for the instances");
    // A thread each, so that the snapshots are of one moment.
    let answers: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = clients.iter().map(|client| scope.spawn(|| fetch(client))).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    for (client, answer) in clients.iter().zip(&answers) {
        let text = answer.clone().unwrap_or_else(|failure| {
            tell(&format!("warning: {} is recorded as missing: {failure}", quoted(&client.instance())));
            format!("{NO_ANSWER} {failure}\n")
        });
        crate::own_files::replace(&path(client), |out| out.write_all(text.as_bytes()))
            .map_err(Error::io("write", path(client)))?;
    }
    let saved = answers.iter().flatten().count();
    if saved == 0 {
        return Err(Error::Input("no instance answered".into()));
    }
    tell(&format!("Saved {saved} of {} in {}.", counted(clients.len(), "instance"), output.display()));
    Ok(())
}
