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
mod throughput;
mod torn;

use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc;

pub(crate) use client::{Client, Failure};
pub(crate) use counts::CountsFrom;
pub(crate) use journal::{Totals, request_id};
pub(crate) use server::{Cancelled, listed_model};
pub(crate) use settings::{Requests, Settings, name};

use self::journal::Journal;
use self::prompts::Prompt;
use self::server::{Measured, Server};
use crate::dataset::Readings;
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
    /// With this, nothing else was sent.
    pub failed_warm_up: Option<Failure>,
}

/// One config at one load, and the file that takes its requests.
pub(crate) struct Recording<'a> {
    pub client: &'a Client,
    pub settings: &'a Settings,
    /// All that the file may hold.
    pub prompts: &'a [Prompt],
    /// How many of them to send, from the first.
    pub wanted: usize,
    pub path: &'a Path,
    pub is_cancelled: Cancelled<'a>,
}

pub(crate) fn record(recording: &Recording, mut tell: impl FnMut(Event)) -> Result<Outcome, Error> {
    let &Recording { client, settings, prompts, wanted, path, is_cancelled } = recording;
    let mut journal = Journal::open(path, settings, prompts)?;
    let prompts = &prompts[..wanted];
    // Repeat by repeat, so that an unfinished recording holds as many prompts as it can.
    let all = (1..=settings.repeats).flat_map(|repeat| prompts.iter().map(move |prompt| (prompt, repeat)));
    let jobs: Vec<_> = all.filter(|&(prompt, repeat)| !journal.has(prompt, repeat)).collect();
    let of = prompts.len() * settings.repeats as usize;
    tell(Event::Started { done: of - jobs.len(), of });

    let (server, mut outcome, mut sources) =
        (Server::new(client, settings, is_cancelled), Outcome::default(), vec![]);
    let mut probe = |measured: &Measured, journal: &Journal, tell: &mut dyn FnMut(Event)| {
        let is_first = sources.is_empty();
        if is_first && !settings.is_own_server {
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
    for _ in (0..settings.requests.warmup).filter(|_| !jobs.is_empty()) {
        let (measured, retries) = server.measure(&Prompt::of_text(WARM_UP.0), WARM_UP.1, 1);
        outcome.retries += retries;
        match measured {
            Ok(measured) => probe(&measured, &journal, &mut tell)?,
            Err(failure) => return Ok(Outcome { failed_warm_up: Some(failure), ..outcome }),
        }
    }

    let (next, in_a_row, is_stopped) = (AtomicUsize::new(0), AtomicUsize::new(0), AtomicBool::new(false));
    let (sender, results) = mpsc::sync_channel(0);
    std::thread::scope(|scope| {
        for sender in vec![sender; jobs.len().min(settings.concurrency as usize)] {
            let (jobs, server, next, in_a_row, is_stopped) = (&jobs, &server, &next, &in_a_row, &is_stopped);
            scope.spawn(move || {
                while let Some(&(prompt, repeat)) = jobs.get(next.fetch_add(1, Ordering::Relaxed))
                    && !is_stopped.load(Ordering::Relaxed)
                    && !is_cancelled()
                {
                    let (measured, retries) = server.measure(prompt, settings.requests.max_tokens, repeat);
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
                // It was cut short, and is sent again on resuming.
                Err(_) if is_cancelled() => {}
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
    if settings.concurrency > 1 {
        journal.add_throughput()?;
    }
    Ok(Outcome { totals: journal.totals, ..outcome })
}

/// What a recording holds, if these settings and prompts could add to it.
pub(crate) fn stored(path: &Path, prompts: &[Prompt], settings: &Settings) -> Result<Readings, Error> {
    Ok(std::mem::take(&mut Journal::open(path, settings, prompts)?.stored))
}

/// How long a server finds a prompt.
pub(crate) fn prompt_tokens(client: &Client, settings: &Settings, prompt: &Prompt) -> Result<u32, Failure> {
    let measured = Server::new(client, settings, &|| false).measure(prompt, 2, 1).0?;
    measured.rows[0]
        .prompt_tokens
        .get()
        .ok_or(Failure::Unusable("the reply does not count the prompt's tokens".into()))
}

/// A line of a server's log, cut where it starts to quote a prompt, a document or a reply.
pub(crate) fn without_texts(line: &str, prompts: &[Prompt], documents: &str) -> String {
    let line = prompts.iter().fold(text::unquoted(line, documents), |line, prompt| prompt.unquoted(line));
    let texts = ["\"content\":", "\"reasoning_content\":", "\"text\":", "'text':", " text=", "output: '"];
    let start = texts.iter().filter_map(|mark| line.find(mark)).min();
    start.map_or(line.clone(), |start| format!("{}[text left out]", &line[..start]))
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
