//! The recording on disk: each request is appended as it finishes, and a later run takes up where this one stopped.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, OpenOptions};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use super::prompts::Prompt;
use super::server::Measured;
use super::settings::Settings;
use super::throughput;
use super::torn::{self, Fault, MARK};
use crate::dataset::words::quoted;
use crate::dataset::{Observation, Readings};
use crate::error::Error;
use crate::load::export::{self, Syntax};
use crate::load::schema::columns::TAG_PREFIX;
use crate::load::schema::date::day;
use crate::load::schema::text::short_hash;
use crate::load::{self};

pub(super) struct Journal<'a> {
    path: PathBuf,
    file: File,
    settings: &'a Settings,
    /// The header that an earlier run wrote, if it is CSV.
    header: String,
    /// The requests on disk.
    done: BTreeSet<String>,
    /// The depth that earlier runs recorded.
    depth: Option<f32>,
    pub totals: Totals,
    /// What earlier runs recorded.
    pub stored: Readings,
    /// Failed requests that wait for a first one to finish, without which the file would be no recording.
    unwritten: Readings,
}

/// Of the rows on disk.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Totals {
    pub rounds: u64,
    pub accepted: u64,
    pub drafting: usize,
    pub idle: usize,
}

impl Totals {
    fn add(&mut self, row: &Observation) {
        let (accepted, rounds) = row.accepted_and_rounds().unwrap_or_default();
        (self.accepted, self.rounds) = (self.accepted + accepted, self.rounds + rounds);
        *if row.drafted_nothing() { &mut self.idle } else { &mut self.drafting } += 1;
    }
}

pub(crate) fn request_id(prompt: &Prompt, repeat: u32) -> String {
    format!("{}-r{repeat}", prompt.request)
}

impl Settings {
    /// What must not change on resuming: the column, its flag and its value.
    fn columns(&self) -> [(&'static str, &'static str, String); 7] {
        let or = |value: Option<String>, absent: &str| value.unwrap_or_else(|| absent.into());
        let extra = (!self.requests.extra.is_empty())
            .then(|| short_hash(&serde_json::Value::from(self.requests.extra.clone()).to_string()));
        // A server may give the model's whole path, which would name the user in a report.
        let model = self.requests.model.as_deref().map(|it| {
            if Path::new(it).is_absolute() { it.rsplit(['/', '\\']).next().unwrap_or(it) } else { it }
        });
        [
            ("config", "--config", self.config.trim().to_owned()),
            ("max_tokens", "--max-tokens", self.requests.max_tokens.to_string()),
            ("batch", "--concurrency", self.concurrency.to_string()),
            ("model", "--model", or(model.filter(|it| !it.is_empty()).map(str::to_owned), "unstated")),
            ("temperature", "--temperature", self.requests.temperature.to_string()),
            ("seed", "--seed", or(self.requests.seed.map(|it| it.to_string()), "unset")),
            ("extra_hash", "--extra", or(extra, "unset")),
        ]
    }
}

impl<'a> Journal<'a> {
    pub fn open(path: &Path, settings: &'a Settings, prompts: &[Prompt]) -> Result<Self, Error> {
        if fs::metadata(path).is_ok_and(|it| !it.is_file()) {
            return Err(Error::Usage(format!(
                "{} is not a regular file, which a recording needs; choose another with -o",
                path.display()
            )));
        }
        path.parent().map(fs::create_dir_all).transpose().map_err(Error::io("write", path))?;
        let file = OpenOptions::new()
            .read(true)
            .append(true)
            .create(true)
            .open(path)
            .map_err(Error::io("write", path))?;
        if matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock)) {
            return Err(Error::Usage(format!("another draftfit is recording to {}", path.display())));
        }
        let mut journal = Self {
            path: path.into(),
            file,
            settings,
            header: String::new(),
            done: BTreeSet::new(),
            depth: None,
            totals: Totals::default(),
            stored: Readings::default(),
            unwritten: Readings::default(),
        };
        if journal.drop_torn_end()? {
            journal.resume(prompts)?;
        }
        Ok(journal)
    }

    /// Cuts off a request that a kill or a full disk left half written. True if any request is left.
    fn drop_torn_end(&mut self) -> Result<bool, Error> {
        let mut bytes = Vec::new();
        self.file.read_to_end(&mut bytes).map_err(Error::io("read", &self.path))?;
        let torn::Whole { length, header } = torn::whole(&bytes).map_err(|fault| match fault {
            Fault::NoRecording => Error::Usage(format!(
                "{} exists and is not a recording; choose another file with -o",
                self.path.display()
            )),
            Fault::Edited => self.refusal("its last row has no `e2e_s`, so another program has changed it"),
        })?;
        self.header = header;
        self.file.set_len(length as u64).map_err(Error::io("write", &self.path))?;
        Ok(length > 0)
    }

    fn resume(&mut self, prompts: &[Prompt]) -> Result<(), Error> {
        let readings = load::read_as_stated(self.path.as_path().into())?;
        for (column, flag, wanted) in self.settings.columns() {
            let key = readings.key(column).map_err(Error::Input)?;
            let mut stored =
                readings.observations.iter().map(|row| readings.value_text(readings.value(row, key)));
            if let Some(stored) = stored.find(|stored| *stored != wanted) {
                return Err(self.refusal(&format!(
                    "{flag} was {} and is now {}",
                    quoted(&stored),
                    quoted(&wanted)
                )));
            }
        }
        let by_id: BTreeMap<&str, &Prompt> =
            prompts.iter().map(|prompt| (&*prompt.request, prompt)).collect();
        let drafter = self.settings.drafter.as_deref().unwrap_or_default().trim();
        let hash = readings.key("content_hash").map_err(Error::Input)?;
        for row in &readings.observations {
            let (id, request) = (readings.text(row.prompt), readings.text(row.request));
            let is_same = |prompt: &&Prompt| {
                prompt.hash == *readings.value_text(readings.value(row, hash))
                    && prompt.workload.as_deref().unwrap_or_default() == readings.text(row.workload)
            };
            if !request.rsplit_once("-r").and_then(|(name, _)| by_id.get(name)).is_some_and(is_same) {
                return Err(self.refusal(&format!(
                    "its prompt {} is not in --prompts, or has another text or workload there",
                    quoted(id)
                )));
            }
            if readings.text(row.drafter) != drafter {
                let [then, now] = [readings.text(row.drafter), drafter]
                    .map(|it| quoted(if it.is_empty() { "unset" } else { it }));
                return Err(self.refusal(&format!("--drafter was {then} and is now {now}")));
            }
            self.done.insert(request.to_owned());
            self.depth = self.depth.or(row.depth.get());
            self.totals.add(row);
        }
        self.stored = readings;
        Ok(())
    }

    fn is_empty(&self) -> bool {
        self.file.metadata().is_ok_and(|it| it.is_file() && it.len() == 0)
    }

    fn refusal(&self, cause: &str) -> Error {
        Error::Usage(format!(
            "cannot resume {}: {cause}. Use the same settings, or another file with -o",
            self.path.display()
        ))
    }

    pub fn has(&self, prompt: &Prompt, repeat: u32) -> bool {
        self.done.contains(&request_id(prompt, repeat))
    }

    /// A server restarted with another drafter is another config, whatever the flags say.
    pub fn check_server(&self, measured: &Measured) -> Result<(), Error> {
        let row = &measured.rows[0];
        match self.depth.zip(row.depth.get()).filter(|(then, now)| then != now) {
            Some((then, now)) => {
                Err(self.refusal(&format!("the server drafted at depth {then}, and now drafts at {now}")))
            }
            None if self.done.len() >= 3 && self.totals.drafting == 0 && row.depth.is_some() => {
                Err(self.refusal("the server drafted nothing, and now drafts"))
            }
            None if self.depth.is_some()
                && self.totals.idle == 0
                && row.drafted_nothing()
                && row.output_tokens.get() > Some(8) =>
            {
                Err(self.refusal("the server drafted, and now drafts nothing"))
            }
            None => Ok(()),
        }
    }

    /// The rows as the file takes them. In CSV each cell goes under the file's own header, which in a recording of an
    /// earlier version lacks the newer columns.
    fn lines(&self, rows: &Readings) -> Result<Vec<u8>, Error> {
        let unwritable = |cause: csv::Error| Error::io("write", &self.path)(cause.into());
        let mut table = Vec::new();
        export::append(rows, Syntax::of(&self.path), true, &mut table)
            .map_err(Error::io("write", &self.path))?;
        if self.header.is_empty() {
            return Ok(table);
        }
        let names = |text: &[u8]| {
            let header = csv::Reader::from_reader(text).headers().map_err(unwritable)?.clone();
            Ok::<_, Error>(Vec::from_iter(
                header.iter().map(|name| name.trim_start_matches(TAG_PREFIX).to_owned()),
            ))
        };
        let (ours, stored) = (names(&table)?, names(self.header.as_bytes())?);
        if stored.iter().any(|name| !ours.contains(name) && !throughput::COLUMNS.contains(&name.as_str())) {
            return Err(self.refusal("its columns are not those that this version of draftfit writes"));
        }
        let mut out = csv::Writer::from_writer(Vec::new());
        for row in csv::Reader::from_reader(&table[..]).records() {
            let row = row.map_err(unwritable)?;
            let cell = |name| ours.iter().position(|own| own == name).map_or("", |at| &row[at]);
            out.write_record(stored.iter().map(cell)).map_err(unwritable)?;
        }
        out.into_inner().map_err(|cause| Error::io("write", &self.path)(cause.into_error()))
    }

    /// Writes the file again, with each repeat's duration and throughput on its rows. They are known only at the end.
    pub fn add_throughput(&mut self) -> Result<(), Error> {
        if self.is_empty() {
            return Ok(());
        }
        let mut readings = load::read_as_stated(self.path.as_path().into())?;
        if !throughput::add(&mut readings) {
            return Ok(());
        }
        let write = |out: &mut dyn Write| export::append(&readings, Syntax::of(&self.path), true, out);
        crate::own_files::replace(&self.path, write).map_err(Error::io("write", &self.path))
    }

    pub fn append(&mut self, prompt: &Prompt, repeat: u32, measured: &Measured) -> Result<(), Error> {
        let mut readings = Readings::default();
        let finish_reason =
            measured.finish_reason.as_deref().filter(|it| !it.trim().is_empty()).unwrap_or("unstated");
        for counted in &measured.rows {
            let mut row =
                self.labelled(counted, prompt, repeat, [measured.from.name(), finish_reason], &mut readings);
            row.details_mut().flags = readings.label(&measured.flags.join(";"));
            self.totals.add(&row);
            readings.observations.push(row);
        }
        self.write(&readings)?;
        self.write_failed()
    }

    /// The request is sent again when the recording is resumed, and counts as finished if it then does.
    pub fn append_failed(&mut self, prompt: &Prompt, repeat: u32) -> Result<(), Error> {
        let mut unwritten = std::mem::take(&mut self.unwritten);
        let row =
            self.labelled(&Observation::default(), prompt, repeat, ["nothing", "error"], &mut unwritten);
        unwritten.failed.push(row);
        self.unwritten = unwritten;
        self.write_failed()
    }

    fn write_failed(&mut self) -> Result<(), Error> {
        if self.is_empty() || self.unwritten.failed.is_empty() {
            return Ok(());
        }
        let failed = std::mem::take(&mut self.unwritten);
        self.write(&failed)
    }

    /// `outcome` is where its counts came from, and why it ended.
    fn labelled(
        &self,
        counted: &Observation,
        prompt: &Prompt,
        repeat: u32,
        outcome: [&str; 2],
        readings: &mut Readings,
    ) -> Observation {
        let (settings, columns, repeat_text) = (self.settings, self.settings.columns(), repeat.to_string());
        let own = [
            ("repeat", &*repeat_text),
            ("content_hash", &prompt.hash),
            (MARK, outcome[0]),
            ("finish_reason", outcome[1]),
        ];
        let mut row = Observation {
            config: readings.label(&settings.config),
            drafter: settings.drafter.as_deref().and_then(|name| readings.label(name)),
            prompt: readings.label(&prompt.id),
            workload: prompt.workload.as_deref().and_then(|name| readings.label(name)),
            date: readings.label(&today()),

            batch: Some(settings.concurrency).into(),
            tags: readings.tag_set(&Vec::from_iter(columns[3..].iter().map(|it| (it.0, &*it.2)).chain(own))),
            ..counted.clone()
        };
        row.details_mut().max_tokens = Some(settings.requests.max_tokens);
        row.request = readings.label(&request_id(prompt, repeat));
        row
    }

    fn write(&mut self, readings: &Readings) -> Result<(), Error> {
        let (lines, is_first) = (self.lines(readings)?, self.is_empty());
        let written = self.file.write_all(&lines).and_then(|()| self.file.sync_data());
        written.map_err(Error::io("write", &self.path))?;
        if is_first && Syntax::of(&self.path) == Syntax::Csv {
            self.header = String::from_utf8_lossy(&lines).lines().next().unwrap_or_default().to_owned();
        }
        Ok(())
    }
}

impl Drop for Journal<'_> {
    /// An empty file would pass for a recording that failed to read.
    fn drop(&mut self) {
        if self.is_empty() {
            let _ = fs::remove_file(&self.path);
        }
    }
}

fn today() -> String {
    day(&jiff::Timestamp::now().to_string()).unwrap_or_default()
}
