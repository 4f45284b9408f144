//! Sends one prompt, with retries, and learns on the way what the server offers.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::client::{Client, Failure};
use super::counts::{self, Counts, CountsFrom};
use super::prompts::Prompt;
use super::rounds;
use super::settings::Settings;
use super::stream::{self, Stream};
use crate::dataset::{Observation, flag};
use crate::error::Error;
use crate::load::{Engine, ServerState};

const QUICK: Duration = Duration::from_secs(10);
const FIRST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// Counters may move a moment after the reply ends, so they are read again up to this often.
const METRICS_POLLS: u32 = 10;
/// A chat template's own start is cached for any prompt, and is less than this share of it.
const CACHED_SHARE: f64 = 0.75;

/// A finished request.
pub(crate) struct Measured {
    pub from: CountsFrom,
    /// One row, or reasoning and answer; without labels.
    pub rows: Vec<Observation>,
    pub flags: Vec<&'static str>,
    pub finish_reason: Option<String>,
}

#[derive(Clone, Copy, Default)]
struct Learnt {
    /// An index into `extensions()`, once a request has got through.
    dialect: Option<usize>,
    /// The same, into `cache_bypasses()`.
    bypass: Option<usize>,
    from: Option<CountsFrom>,
    depth: Option<f32>,
    has_drafted: bool,
}

/// Whether to send no more.
pub(crate) type Cancelled<'a> = &'a (dyn Fn() -> bool + Sync);

pub(super) struct Server<'a> {
    client: &'a Client,
    settings: &'a Settings,
    is_cancelled: Cancelled<'a>,
    learnt: Mutex<Learnt>,
}

/// Fields that ask for counts, most first: a strict server refuses those that it does not know.
fn extensions() -> [Value; 4] {
    let usage = json!({"include_usage": true, "continuous_usage_stats": true});
    [
        json!({"stream_options": usage, "timings_per_token": true, "return_spec_tokens_details": true}),
        json!({"stream_options": usage}),
        json!({"stream_options": {"include_usage": true}}),
        json!({}),
    ]
}

/// Fields that keep a prompt from being served out of the prefix cache, most first. The salt is for vLLM, SGLang and
/// TensorRT-LLM, and `cache_prompt` for llama.cpp.
fn cache_bypasses() -> [Value; 3] {
    static SENT: AtomicU64 = AtomicU64::new(0);
    let salt =
        format!("{}-{}", jiff::Timestamp::now().as_microsecond(), SENT.fetch_add(1, Ordering::Relaxed));
    [json!({"cache_salt": salt, "cache_prompt": false}), json!({"cache_salt": salt}), json!({})]
}

/// The model that a server lists first. A proxy may hide the route, but a server that is down is an error.
pub(crate) fn listed_model(client: &Client) -> Result<Option<String>, Error> {
    match client.get("/v1/models", QUICK) {
        Ok(text) => Ok(serde_json::from_str::<Value>(&text).unwrap_or_default()["data"][0]["id"]
            .as_str()
            .filter(|id| !id.contains(char::is_control))
            .map(str::to_owned)),
        Err(Failure::Transport(cause)) => {
            Err(Error::Input(format!("cannot reach the server: {cause}; check --url")))
        }
        Err(_) => Ok(None),
    }
}

impl<'a> Server<'a> {
    pub fn new(client: &'a Client, settings: &'a Settings, is_cancelled: Cancelled<'a>) -> Self {
        Self {
            client,
            settings,
            is_cancelled,
            learnt: Mutex::new(Learnt { depth: settings.depth.map(|it| it as f32), ..Learnt::default() }),
        }
    }

    fn learnt(&self) -> std::sync::MutexGuard<'_, Learnt> {
        self.learnt.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
    }

    /// Also gives the number of retries.
    pub fn measure(&self, prompt: &Prompt, max_tokens: u32, repeat: u32) -> (Result<Measured, Failure>, u32) {
        let mut retries = 0;
        loop {
            match self.attempt(prompt, max_tokens, repeat) {
                Err(failure)
                    if failure.is_passing()
                        && retries < self.settings.requests.retries
                        && !(self.is_cancelled)() =>
                {
                    let asked =
                        if let Failure::Status { retry_after, .. } = failure { retry_after } else { None };
                    std::thread::sleep(asked.unwrap_or(FIRST_WAIT * (1 << retries.min(8))).min(LONGEST_WAIT));
                    retries += 1;
                }
                outcome => return (outcome, retries),
            }
        }
    }

    fn attempt(&self, prompt: &Prompt, max_tokens: u32, repeat: u32) -> Result<Measured, Failure> {
        let known = self.learnt().from;
        let wants_metrics =
            self.settings.concurrency == 1 && known.is_none_or(|from| from == CountsFrom::Metrics);
        let before = match wants_metrics.then(|| self.metrics()) {
            Some(Err(failure)) if known.is_some() => return Err(failure),
            reading => reading.and_then(Result::ok),
        };
        let is_resent = repeat > 1 || self.settings.is_own_server;
        let stream = self
            .send(prompt, max_tokens, repeat, is_resent)
            .map_err(|it| it.reworded(|words| prompt.unquoted(words)))?;
        let (own, in_chunks) =
            (counts::in_reply(&stream)?, || counts::in_chunks(&stream, self.settings.depth));
        let counts = match (own, before, known) {
            (Some(counts), ..) => counts,
            // These engines leave their counts out of a reply that drafted nothing.
            (None, _, Some(from @ (CountsFrom::Reply(_) | CountsFrom::Trace))) => {
                let counts = Some(in_chunks()?).filter(|it| it.row.drafted_nothing());
                let counts = counts.ok_or_else(|| {
                    Failure::Transport("the reply lacks the draft counts that earlier ones had".into())
                })?;
                Counts { from, row: Observation { estimated: false, ..counts.row }, ..counts }
            }
            (None, Some(before), _) => {
                match counts::in_metrics(&stream, &before, &self.settled(&before, &stream)?)? {
                    Some(counts) => counts,
                    None => in_chunks()?,
                }
            }
            (None, None, _) => in_chunks()?,
        };
        let mut measured = self.finish(counts, stream)?;
        let row = &measured.rows[0];
        let is_cached = row
            .details()
            .cached_tokens
            .zip(row.prompt_tokens.get())
            .is_some_and(|(cached, all)| f64::from(cached) > CACHED_SHARE * f64::from(all));
        measured.flags.extend((is_resent && is_cached).then_some(flag::CACHED_REPEAT));
        Ok(measured)
    }

    fn metrics(&self) -> Result<ServerState, Failure> {
        ServerState::of(&self.client.metrics(QUICK)?).map_err(Failure::Unusable)
    }

    fn settled(&self, before: &ServerState, stream: &Stream) -> Result<ServerState, Failure> {
        let wanted = before.generated.zip(stream.output_tokens).map(|(before, own)| before + own as f64);
        for _ in 1..METRICS_POLLS {
            let after = self.metrics()?;
            if after.generated >= wanted && after.running <= before.running {
                return Ok(after);
            }
            std::thread::sleep(Duration::from_millis(100));
        }
        self.metrics()
    }

    fn send(
        &self,
        prompt: &Prompt,
        max_tokens: u32,
        repeat: u32,
        bypasses_cache: bool,
    ) -> Result<Stream, Failure> {
        let (settings, learnt) = (self.settings, *self.learnt());
        let (extensions, bypasses) = (extensions(), cache_bypasses());
        let to_try = |known: Option<usize>, count: usize| known.map_or(0..count, |known| known..known + 1);
        let known_bypass = if bypasses_cache { learnt.bypass } else { Some(bypasses.len() - 1) };
        let forms = to_try(learnt.dialect, extensions.len())
            .flat_map(|dialect| to_try(known_bypass, bypasses.len()).map(move |bypass| (dialect, bypass)));
        let mut refusal = None;
        for (dialect, bypass) in forms {
            let mut body = extensions[dialect].clone();
            let seed = settings.requests.seed.map(|seed| seed.wrapping_add((repeat - 1).into()));
            let own = [
                ("model", json!(settings.requests.model)),
                ("messages", Value::clone(&prompt.messages)),
                ("stream", json!(true)),
                ("max_tokens", json!(max_tokens)),
                ("temperature", json!(settings.requests.temperature)),
                ("seed", json!(seed)),
            ];
            let extra = bypasses[bypass]
                .as_object()
                .into_iter()
                .flatten()
                .chain(&settings.requests.extra)
                .map(|(key, value)| (key.as_str(), value.clone()));
            own.into_iter()
                .filter(|it| !it.1.is_null())
                .chain(extra)
                .for_each(|(key, value)| body[key] = value);
            let (sent, start) = (Instant::now(), jiff::Timestamp::now());
            match self.client.chat(&body) {
                Err(failure @ Failure::Status { code: 400 | 422, .. }) => refusal = Some(failure),
                reply => {
                    let reply = reply?;
                    self.learnt().dialect = Some(dialect);
                    if bypasses_cache {
                        self.learnt().bypass = Some(bypass);
                    }
                    let start_unix_s = start.as_microsecond() as f64 / 1e6;
                    return Ok(Stream { start_unix_s, ..stream::read(reply, sent, self.client)? });
                }
            }
        }
        Err(refusal.unwrap_or(Failure::Unusable("no request was sent".into())))
    }

    pub(super) fn finish(
        &self,
        Counts { from, mut row, rounds, mut flags }: Counts,
        stream: Stream,
    ) -> Result<Measured, Failure> {
        let seen = rounds.as_deref().and_then(rounds::usual_depth).map(|depth| depth as f32);
        let longest = rounds.as_deref().and_then(rounds::longest_draft).map(|length| length as f32);
        if let Some((given, found)) = self.settings.depth.zip(row.depth.get().or(longest))
            && (found > given as f32 || row.depth.get().is_some_and(|stated| stated != given as f32))
        {
            return Err(Failure::Unusable(format!("--depth is {given}, but the server drafts {found}")));
        }
        let mut learnt = self.learnt();
        // Without a drafter TensorRT-LLM still states a mean, of one token a step.
        if (row.drafted.get(), row.accepted.get()) == (None, Some(0)) && !learnt.has_drafted {
            row.rounds = None.into();
            row.drafted = Some(0).into();
        }
        learnt.has_drafted |= !row.drafted_nothing();
        // A reply that drafted nothing may lack the counts that later ones will have.
        if !row.drafted_nothing() || from != CountsFrom::Chunks {
            learnt.from = Some(from);
        }
        learnt.depth = learnt.depth.or(seen).map(|depth| depth.max(longest.unwrap_or(depth)));
        row.depth = row.depth.get().or(learnt.depth).filter(|_| !row.drafted_nothing()).into();
        drop(learnt);
        if let Some(rounds) = &rounds {
            rounds::count(rounds, &mut row);
        }
        let small = |count: Option<u64>| count.and_then(|count| count.try_into().ok());
        let arrivals =
            stream.chunks.first().zip(stream.chunks.last()).map(|(first, last)| (first.at_s, last.at_s));
        let rounded = |seconds: f64| (seconds * 1e6).round() / 1e6;
        row.prompt_tokens = small(stream.prompt_tokens).or(row.prompt_tokens.get()).into();
        row.output_tokens = stream.output_tokens.or(row.output_tokens.get()).into();
        row.decode_s = row
            .decode_s
            .get()
            .or(arrivals.map(|(first, last)| last - first))
            .map(rounded)
            .filter(|&it| it > 0.0)
            .into();
        // llama.cpp sends a chunk for each token, which says nothing of rounds.
        let has_events =
            !matches!(from, CountsFrom::Trace | CountsFrom::Chunks | CountsFrom::Reply(Engine::LlamaCpp));
        row.ttft_s = arrivals.map(|it| rounded(it.0)).into();
        row.e2e_s = Some(rounded(stream.e2e_s)).into();
        let details = row.details_mut();
        details.cached_tokens = small(stream.cached_tokens).or(details.cached_tokens);
        details.start_unix_s = Some(stream.start_unix_s);
        details.output_hash = Some(stream.output_hash);
        details.events = has_events.then_some(stream.chunks.len() as u64);
        row.check().map_err(counts::impossible)?;
        flags.extend(stream.is_looping.then_some(flag::LOOPING));
        Ok(Measured {
            from,
            rows: rounds::by_segment(row, &stream, rounds.as_deref()),
            flags,
            finish_reason: stream.finish_reason,
        })
    }
}
