//! Observations from a live, OpenAI-compatible server.

mod client;
mod counts;
#[cfg(fuzzing)]
pub(crate) mod fuzzing;
mod journal;
mod lines;
pub(crate) mod prompts;
mod rounds;
mod server;
mod settings;
mod stream;
mod text;
mod torn;

use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc;

pub(crate) use client::{Client, Failure};
pub(crate) use counts::CountsFrom;
pub(crate) use journal::Totals;
pub(crate) use server::listed_model;
pub(crate) use settings::Settings;

use self::journal::Journal;
use self::prompts::Prompt;
use self::server::{Measured, Server};
use crate::error::Error;

/// After so many failures in a row the server is taken to be gone.
const MOST_IN_A_ROW: usize = 3;
/// None of the user's prompts, whose prefix would stay in the cache.
const WARM_UP: (&str, u32) =
    ("Count from one to forty in words, and then count from one to forty again.", 48);

pub(crate) enum Event<'a> {
    Started {
        done: usize,
        of: usize,
    },
    /// After the first reply, and whenever another source is used.
    CountsFrom(CountsFrom),
    /// After the first reply.
    DraftedNothing,
    Recorded {
        totals: Totals,
        flags: &'a [&'static str],
    },
    Failed {
        prompt: &'a str,
        failure: &'a Failure,
    },
}

#[derive(Default)]
pub(crate) struct Outcome {
    pub totals: Totals,
    pub recorded: usize,
    pub failed: usize,
    pub retries: u32,
    /// Why the remaining requests were not sent.
    pub stopped_by: Option<Failure>,
}

pub(crate) fn record(
    client: &Client,
    settings: &Settings,
    prompts: &[Prompt],
    path: &Path,
    mut tell: impl FnMut(Event),
) -> Result<Outcome, Error> {
    let mut journal = Journal::open(path, settings, prompts)?;
    // Repeat by repeat, so that an unfinished recording holds as many prompts as it can.
    let all = (1..=settings.repeats).flat_map(|repeat| prompts.iter().map(move |prompt| (prompt, repeat)));
    let jobs: Vec<_> = all.filter(|&(prompt, repeat)| !journal.has(prompt, repeat)).collect();
    let of = prompts.len() * settings.repeats as usize;
    tell(Event::Started { done: of - jobs.len(), of });

    let (server, mut outcome, mut sources) = (Server::new(client, settings), Outcome::default(), vec![]);
    let mut probe = |measured: &Measured, journal: &Journal, tell: &mut dyn FnMut(Event)| {
        let is_first = sources.is_empty();
        if is_first {
            journal.check_server(measured)?;
        }
        if !sources.contains(&measured.from) {
            sources.push(measured.from);
            tell(Event::CountsFrom(measured.from));
        }
        if is_first && measured.rows[0].drafted_nothing() {
            tell(Event::DraftedNothing);
        }
        Ok::<_, Error>(())
    };
    for _ in (0..settings.warmup).filter(|_| !jobs.is_empty()) {
        let (measured, retries) = server.measure(&Prompt::of_text(WARM_UP.0), WARM_UP.1, 1);
        outcome.retries += retries;
        probe(
            &measured.map_err(|failure| Error::Input(format!("the warm-up request failed: {failure}")))?,
            &journal,
            &mut tell,
        )?;
    }

    let (next, in_a_row, is_stopped) = (AtomicUsize::new(0), AtomicUsize::new(0), AtomicBool::new(false));
    let (sender, results) = mpsc::sync_channel(0);
    std::thread::scope(|scope| {
        for sender in vec![sender; jobs.len().min(settings.concurrency as usize)] {
            let (jobs, server, next, in_a_row, is_stopped) = (&jobs, &server, &next, &in_a_row, &is_stopped);
            scope.spawn(move || {
                while let Some(&(prompt, repeat)) = jobs.get(next.fetch_add(1, Ordering::Relaxed))
                    && !is_stopped.load(Ordering::Relaxed)
                {
                    let (measured, retries) = server.measure(prompt, settings.max_tokens, repeat);
                    // Decided here, so that no further request has been sent by then.
                    let stops = is_last_straw(&measured, in_a_row);
                    is_stopped.fetch_or(stops, Ordering::Relaxed);
                    if sender.send((prompt, repeat, measured, retries, stops)).is_err() {
                        break;
                    }
                }
            });
        }
        for (prompt, repeat, measured, retries, stops) in results {
            outcome.retries += retries;
            match measured {
                Ok(measured) => {
                    probe(&measured, &journal, &mut tell)?;
                    journal.append(prompt, repeat, &measured)?;
                    outcome.recorded += 1;
                    tell(Event::Recorded { totals: journal.totals, flags: &measured.flags });
                }
                Err(failure) => {
                    tell(Event::Failed { prompt: &prompt.id, failure: &failure });
                    journal.append_failed(prompt, repeat)?;
                    outcome.failed += 1;
                    if stops {
                        outcome.stopped_by = Some(failure);
                    }
                }
            }
        }
        Ok::<_, Error>(())
    })?;
    Ok(Outcome { totals: journal.totals, ..outcome })
}

/// Counts a result, and says whether the run should stop.
fn is_last_straw(result: &Result<Measured, Failure>, in_a_row: &AtomicUsize) -> bool {
    let Err(failure) = result else {
        in_a_row.store(0, Ordering::Relaxed);
        return false;
    };
    // A prompt that is too long fails by itself, and says nothing of the server.
    failure.is_final()
        || failure.is_passing() && in_a_row.fetch_add(1, Ordering::Relaxed) + 1 >= MOST_IN_A_ROW
}
