//! The real bench: starts each config's server, and records it.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use super::bench::{BASELINE, Bench, Cell, Grid, Halt, Pass, Progress, Sample};
use super::command::Command;
use super::folder::{self, Folder};
use super::prompts::{Questions, Request};
use super::search::Size;
use super::server::{POLL, Server};
use crate::dataset::words::{counted, quoted};
use crate::dataset::{Observation, requests};
use crate::error::Error;

use crate::record::prompts::Prompt;
use crate::record::{self, Client, Failure, Recording, Requests, Settings};

/// A line of a log is cut to so many characters.
const LOG_WIDTH: usize = 300;
/// A search is not taken up again on a machine whose speed has changed by more than this.
const MOST_DRIFT: f64 = 0.05;

/// What the user asked for.
pub(crate) struct Job {
    pub grid: Grid,
    /// For each config.
    pub commands: Vec<Command>,
    pub questions: Questions,
    pub requests: Requests,

    pub timeout: Duration,
    pub start_timeout: Duration,
    pub deadline: Option<Instant>,
}

pub(crate) enum Event<'a> {
    Starting(Cell),
    Sending(Cell),
    Recording(record::Event<'a>),
    Measured(Progress),
    /// A resumed run does a pass again.
    SetAside(Pass),
    /// `report` is the cause and the end of the log, which `file` holds too.
    Failed {
        config: usize,
        report: &'a str,
        file: PathBuf,
        is_from_before: bool,
    },
}

pub(crate) struct Live<'a> {
    job: &'a Job,
    folder: &'a mut Folder,
    is_interrupted: &'a AtomicBool,
    tell: &'a mut dyn FnMut(Event),
    requests: Vec<Request>,
    running: Option<Running>,
    longest_start: Duration,
    /// The passes for which this run has sent something.
    taken_up: BTreeSet<Pass>,
}

struct Running {
    /// The first that it was started for.
    cell: Cell,
    server: Server,
    client: Client,
    is_warm: bool,
}

impl<'a> Live<'a> {
    pub fn new(
        job: &'a Job,
        folder: &'a mut Folder,
        is_interrupted: &'a AtomicBool,
        tell: &'a mut dyn FnMut(Event),
    ) -> Result<Self, Halt> {
        let mut live = Self {
            job,
            folder,
            is_interrupted,
            tell,
            requests: Vec::new(),
            running: None,
            longest_start: Duration::ZERO,
            taken_up: BTreeSet::new(),
        };
        if !job.questions.lengths.is_empty() && live.folder.state.bytes_per_token.is_none() {
            live.folder.state.bytes_per_token = Some(live.bytes_per_token()?);
            live.folder.save()?;
        }
        let most =
            job.grid.users.iter().map(|&users| Size::WHOLE.requests(&job.grid, users)).max().unwrap_or(0);
        live.requests =
            job.questions.requests(most, live.folder.state.bytes_per_token.unwrap_or_default())?;
        Ok(live)
    }

    /// Asks the baseline how many tokens a sample of the documents adds to a prompt.
    fn bytes_per_token(&mut self) -> Result<f64, Halt> {
        let (job, sample) = (self.job, self.job.questions.sample());
        let running =
            self.take_server(Cell { pass: Pass::Search, config: BASELINE, users: job.grid.users[0] })?;
        let settings = self.settings(running.cell);
        let count = |text: &str| record::prompt_tokens(&running.client, &settings, &Prompt::of_text(text));
        let added = count(".").and_then(|bare| Ok(count(sample)?.saturating_sub(bare).max(1)));
        match added {
            Ok(tokens) => {
                self.running = Some(running);
                Ok(sample.len() as f64 / f64::from(tokens))
            }
            Err(failure) => Err(self.fail(BASELINE, &format!("a request failed: {failure}"), running.server)),
        }
    }

    fn halt(&self) -> Option<Halt> {
        halt(self.job, self.is_interrupted)
    }

    fn path(&self, cell: Cell) -> PathBuf {
        self.folder.path.join(self.recording(cell))
    }

    fn settings(&self, cell: Cell) -> Settings {
        let config = &self.job.grid.configs[cell.config];
        let model = self.job.requests.model.clone().or(self.folder.state.model.clone());
        Settings {
            config: config.name.clone(),
            drafter: config.drafter.clone(),
            depth: config.depth,
            repeats: 1,
            concurrency: cell.users,
            requests: Requests { model, ..self.job.requests.clone() },
            is_own_server: true,
        }
    }

    /// The cell's server, which is started unless it runs already.
    fn take_server(&mut self, cell: Cell) -> Result<Running, Halt> {
        let is_its = |running: &Running| (running.cell.pass, running.cell.config) == (cell.pass, cell.config);
        if let Some(running) = self.running.take().filter(is_its) {
            return Ok(running);
        }
        self.halt().map_or(Ok(()), Err)?;
        (self.tell)(Event::Starting(cell));
        let (job, began) = (self.job, Instant::now());
        let free = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|it| it.local_addr());
        let address = free.map_err(Error::io("find", "a free port"))?;
        let command = job.commands[cell.config].on_port(address.port());
        let client = Client::new(&address.to_string(), command.api_key(), job.timeout, None)?;
        let mut server = Server::start(&command).map_err(Error::io("start", "the server"))?;
        while !client.is_ready() {
            self.halt().map_or(Ok(()), Err)?;
            if let Some(status) = server.exit_status() {
                return Err(self.fail(
                    cell.config,
                    &format!("the server ended while it started ({status})"),
                    server,
                ));
            }
            if began.elapsed() > job.start_timeout {
                let cause = format!(
                    "the server did not answer within {} s; raise --start-timeout if it is only slow",
                    job.start_timeout.as_secs_f64()
                );
                return Err(self.fail(cell.config, &cause, server));
            }
            thread::sleep(POLL.max(began.elapsed() / 100));
        }
        self.longest_start = self.longest_start.max(began.elapsed());
        if cell.config == BASELINE {
            self.folder.state.model = record::listed_model(&client).ok().flatten();
            self.folder.save()?;
        }
        Ok(Running { cell, server, client, is_warm: false })
    }

    /// Stops the server, and keeps the cause with the end of its log.
    fn fail(&mut self, config: usize, cause: &str, server: Server) -> Halt {
        let (command, questions) = (&self.job.commands[config], &self.job.questions);
        let safe = |line: &str| {
            let line = command.without_keys(line);

            record::without_texts(
                &String::from_iter(line.chars().take(LOG_WIDTH)),
                &questions.all,
                &questions.documents,
            )
        };
        let log = String::from_iter(server.into_log().iter().map(|line| format!("    {}\n", safe(line))));
        let ending =
            if log.is_empty() { ". Its log is empty.\n".into() } else { format!(". Its log ends:\n{log}") };
        let report = command.without_keys(cause) + &ending;
        if config == BASELINE {
            return Halt::Error(Error::Input(format!(
                "the baseline (--serve) failed: {}",
                report.trim_end()
            )));
        }
        let file = self.folder.failure(&self.job.grid.configs[config]);
        let written = self.folder.write(&file, &report);
        (self.tell)(Event::Failed { config, report: &report, file, is_from_before: false });
        written.map_or_else(Halt::Error, |()| Halt::ConfigFailed)
    }

    /// The requests of a cell that are on disk, of the first so many.
    fn stored(&self, cell: Cell, wanted: usize) -> Result<Vec<Sample>, Error> {
        let Some(path) = Some(self.path(cell)).filter(|path| path.exists()) else { return Ok(Vec::new()) };
        let prompts = Vec::from_iter(self.requests.iter().map(|it| it.prompt.clone()));
        let readings = record::stored(&path, &prompts, &self.settings(cell))?;
        let places = BTreeMap::from_iter(
            self.requests[..wanted]
                .iter()
                .enumerate()
                .map(|(place, it)| (record::request_id(&it.prompt, 1), place)),
        );
        let mut rows: BTreeMap<usize, Observation> = BTreeMap::new();
        for row in &readings.observations {
            if let Some(&place) = places.get(readings.text(row.request)) {
                rows.entry(place)
                    .and_modify(|reasoning| *reasoning = requests::whole(reasoning, row))
                    .or_insert(row.clone());
            }
        }
        let sample = |(place, row): (usize, Observation)| {
            let (tokens, whole_s) =
                (row.output_tokens.get().unwrap_or(0) as f64, row.e2e_s.get().unwrap_or(0.0));
            let decoding = row.decode_s.get().map_or((0.0, 0.0), |seconds| (tokens - 1.0, seconds));
            let (tokens, seconds) = if cell.users == 1 { decoding } else { (tokens, whole_s) };
            let (accepted, rounds) = row.accepted_and_rounds().unwrap_or_default();
            let Request { question, workload, .. } = self.requests[place];
            Sample {
                place,
                question,
                workload,
                tokens,
                seconds,
                whole_s,
                accepted: accepted as f64,
                rounds: rounds as f64,
            }
        };
        Ok(rows.into_iter().map(sample).collect())
    }

    /// Sends what is missing.
    fn send(&mut self, cell: Cell, wanted: usize, running: &mut Running) -> Result<Sent, Error> {
        let (job, is_interrupted, mut settings) = (self.job, self.is_interrupted, self.settings(cell));
        if running.is_warm {
            settings.requests.warmup = 0;
        }
        let prompts = Vec::from_iter(self.requests.iter().map(|it| it.prompt.clone()));
        let (is_over, mut sent) = (AtomicBool::new(false), Sent::default());
        let is_cancelled = || is_over.load(Ordering::Relaxed) || halt(job, is_interrupted).is_some();
        let recording = Recording {
            client: &running.client,
            settings: &settings,
            prompts: &prompts,
            wanted,
            path: &self.path(cell),
            is_cancelled: &is_cancelled,
        };
        (self.tell)(Event::Sending(cell));
        let server = &mut running.server;
        let is_done = AtomicBool::new(false);
        let outcome = thread::scope(|scope| {
            // Only the server's end makes a request in flight return at once.
            scope.spawn(|| {
                while !is_done.load(Ordering::Relaxed) {
                    if is_cancelled() {
                        return server.stop();
                    }
                    thread::sleep(POLL);
                }
            });
            let outcome = record::record(&recording, |event| {
                if let record::Event::Failed { prompt, failure } = event {
                    if matches!(failure, Failure::Status { .. }) && !failure.is_passing() {
                        sent.refusal = Some(format!("it refused prompt {}: {failure}", quoted(prompt)));
                    }
                    sent.has_stopped_answering |= matches!(failure, Failure::Transport(_));
                    is_over.fetch_or(sent.has_stopped_answering, Ordering::Relaxed);
                    sent.failure = Some(failure.clone());
                }
                (self.tell)(Event::Recording(event));
            });
            is_done.store(true, Ordering::Relaxed);
            outcome
        })?;
        running.is_warm = true;
        sent.has_stopped_answering |= outcome.stopped_by.is_some() || outcome.failed_warm_up.is_some();
        Ok(Sent { failure: outcome.failed_warm_up.or(sent.failure), ..sent })
    }

    /// Before a resumed run adds to a pass. Times are compared only where the machine was the same for both: a final pass
    /// is made in one go, and a search goes on only if the baseline is as fast as it was.
    fn take_up(&mut self, pass: Pass) -> Result<(), Halt> {
        let is_stale = pass == Pass::Final || pass == Pass::Search && self.has_drifted()?;
        if !is_stale || !self.folder.set_aside(folder::of_pass(pass))? {
            return Ok(());
        }
        (self.tell)(Event::SetAside(pass));
        Err(Halt::SetAside)
    }

    fn has_drifted(&mut self) -> Result<bool, Halt> {
        for &users in &self.job.grid.users {
            let (earlier, requests) = (
                Cell { pass: Pass::Search, config: BASELINE, users },
                Size::SEARCH.requests(&self.job.grid, users),
            );
            let before = self.stored(earlier, requests)?;
            if before.is_empty() {
                continue;
            }
            self.folder.set_aside(folder::of_pass(Pass::Check))?;
            let now = self.measure(Cell { pass: Pass::Check, ..earlier }, requests)?;
            let now = Vec::from_iter(
                now.into_iter().filter(|it| before.iter().any(|other| other.place == it.place)),
            );
            let speed = |samples: &[Sample]| {
                samples.iter().map(|it| it.tokens).sum::<f64>()
                    / samples.iter().map(|it| it.seconds).sum::<f64>()
            };
            return Ok((speed(&now) / speed(&before)).ln().abs() > MOST_DRIFT);
        }
        // Without a baseline in common nothing shows that it has not.
        Ok(true)
    }

    fn recording(&self, cell: Cell) -> String {
        folder::recording(cell, &self.job.grid.configs[cell.config])
    }

    /// Why some requests are no measurement of their config.
    fn fault(&self, cell: Cell, samples: &[Sample]) -> Option<&'static str> {
        let has_drafted = samples.iter().any(|sample| sample.rounds > 0.0);
        match (cell.config == BASELINE, has_drafted) {
            _ if samples.iter().all(|sample| sample.seconds == 0.0) => {
                Some("no reply was long enough to time; raise --max-tokens")
            }
            (true, true) => Some("it drafts; move the flags for speculation from --serve to --drafter"),
            (false, false) => Some("it drafted nothing; check its arguments (llama.cpp needs --spec-type)"),
            _ => None,
        }
    }
}

#[derive(Default)]
struct Sent {
    failure: Option<Failure>,
    has_stopped_answering: bool,
    /// Which request the server would not take, and why.
    refusal: Option<String>,
}

fn halt(job: &Job, is_interrupted: &AtomicBool) -> Option<Halt> {
    match is_interrupted.load(Ordering::Relaxed) {
        true => Some(Halt::Interrupted),
        false => job.deadline.filter(|&deadline| Instant::now() >= deadline).map(|_| Halt::OutOfTime),
    }
}

impl Bench for Live<'_> {
    fn measure(&mut self, cell: Cell, requests: usize) -> Result<Vec<Sample>, Halt> {
        let file = self.folder.failure(&self.job.grid.configs[cell.config]);
        if let Ok(report) = std::fs::read_to_string(&file) {
            (self.tell)(Event::Failed { config: cell.config, report: &report, file, is_from_before: true });
            return Err(Halt::ConfigFailed);
        }
        if self.missing(cell, requests) == 0 {
            return Ok(self.stored(cell, requests)?);
        }
        if self.taken_up.insert(cell.pass) {
            self.take_up(cell.pass)?;
        }
        // The rest of a run under load would be a short run of its own, in which the load never settles.
        if cell.users > 1 {
            self.folder.set_aside(&self.recording(cell))?;
        }
        let mut running = self.take_server(cell)?;
        let sent = self.send(cell, requests, &mut running)?;
        let samples = self.stored(cell, requests)?;
        if let Some(halt) = self.halt().filter(|_| samples.len() < requests) {
            return Err(halt);
        }
        let cause = match sent.failure {
Some(failure @ Failure::Transport(_)) => { Some(format!("the server stopped answering with {}: {failure}", counted(cell.users, "user"))) }
Some(failure) if sent.has_stopped_answering => Some(format!("its requests kept failing with {}: {failure}", counted(cell.users, "user"))),
// Every config would refuse it too.
_ if sent.refusal.is_some() && (cell.config, cell.pass) == (BASELINE, Pass::Search) => sent.refusal.map(|refusal| {
    format!("{refusal}. If the prompt is too long, give the server a longer context, or shorten --lengths or --prompts")
}),
            Some(failure) if 2 * samples.len() <= requests => {
                Some(format!("half of its requests or more failed: {failure}"))
            }
            _ => self.fault(cell, &samples).map(str::to_owned),
        };
        if let Some(cause) = cause {
            // Those requests are of a server that was set up wrongly, and must not be resumed.
            if self.fault(cell, &samples).is_some() {
                let _ = std::fs::remove_file(self.path(cell));
            }
            return Err(self.fail(cell.config, &cause, running.server));
        }
        self.running = Some(running);
        if samples.len() < requests {
            self.folder.state.sent.insert(self.recording(cell), requests);
            self.folder.save()?;
        }
        Ok(samples)
    }

    fn missing(&self, cell: Cell, requests: usize) -> usize {
        let were_sent = self.path(cell).exists()
            && self.folder.state.sent.get(&self.recording(cell)).is_some_and(|&sent| sent >= requests);
        if were_sent { 0 } else { requests - self.stored(cell, requests).map_or(0, |stored| stored.len()) }
    }

    fn seconds_left(&self) -> f64 {
        self.job
            .deadline
            .map_or(f64::INFINITY, |it| it.saturating_duration_since(Instant::now()).as_secs_f64())
    }

    fn start_s(&self) -> f64 {
        self.longest_start.as_secs_f64()
    }

    fn show(&mut self, progress: Progress) {
        (self.tell)(Event::Measured(progress));
    }
}
