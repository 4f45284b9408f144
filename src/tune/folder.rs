//! What a run leaves on disk, and takes up again.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::bench::{Cell, Config, Pass};
use crate::dataset::words::{listed, quoted};
use crate::error::Error;
use crate::load::schema::text::short_hash;
use crate::own_files;

/// Hidden, so that a report on the whole folder does not take it for results.
const STATE: &str = ".tune.json";
/// Recordings that later ones have replaced. Hidden for the same reason.
const EARLIER: &str = ".earlier";
const CAMPAIGN: &str = "campaign.toml";

pub(crate) struct Folder {
    pub path: PathBuf,
    pub state: State,
    _lock: File,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct State {
    /// A hash of each config's command, without its keys.
    commands: BTreeMap<String, String>,
    /// A hash of the campaign file as it was written.
    campaign: String,
    /// The one that the baseline lists.
    pub model: Option<String>,
    /// In the documents. It is kept, so that a resumed run cuts the same excerpts.
    pub bytes_per_token: Option<f64>,
    /// How many requests were sent for each recording that is complete but for some that failed.
    pub sent: BTreeMap<String, usize>,
    /// The sum of the two time-outs, in seconds.
    patience_s: f64,
}

/// From the folder.
pub(crate) fn recording(cell: Cell, config: &Config) -> String {
    format!("{}/{}/users-{}.jsonl", of_pass(cell.pass), config.name, cell.users)
}

pub(crate) fn of_pass(pass: Pass) -> &'static str {
    match pass {
        Pass::Search => "search",
        Pass::Final => "final",
        Pass::Check => ".check",
    }
}

/// The campaign file of a folder that `tune` wrote. It picks the recordings that a report may use.
pub(crate) fn campaign_of(folder: &Path) -> Option<PathBuf> {
    Some(folder.join(CAMPAIGN)).filter(|campaign| campaign.exists() && folder.join(STATE).exists())
}

impl Folder {
    /// Each config comes with its command as it is shown. With more `patience` than before, those that failed are tried again.
    pub fn open<'c>(
        path: &Path,
        configs: impl IntoIterator<Item = (&'c Config, String)>,
        patience: Duration,
    ) -> Result<Self, Error> {
        let lock =
            fs::create_dir_all(path).and_then(|()| File::open(path)).map_err(Error::io("write", path))?;
        if matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock)) {
            return Err(Error::Usage(format!("another draftfit is tuning in {}", path.display())));
        }
        let stored = path.join(STATE);
        let read = || Ok::<_, std::io::Error>(serde_json::from_slice(&fs::read(&stored)?)?);
        let state =
            if stored.exists() { read().map_err(Error::io("read", &stored))? } else { State::default() };
        let mut folder = Self { path: path.into(), state, _lock: lock };
        let is_more_patient =
            patience.as_secs_f64() > std::mem::replace(&mut folder.state.patience_s, patience.as_secs_f64());
        for (config, command) in configs {
            if is_more_patient {
                let _ = fs::remove_file(folder.failure(config));
            }
            let hash = short_hash(&command);
            if folder
                .state
                .commands
                .insert(config.name.clone(), hash.clone())
                .is_none_or(|known| known == hash)
            {
                continue;
            }
            let own = [Pass::Search, Pass::Final].map(|pass| path.join(of_pass(pass)).join(&config.name));
            let with_files =
                own.iter().filter(|own| fs::read_dir(own).is_ok_and(|mut it| it.next().is_some()));
            let recorded = listed(with_files.map(|own| own.display().to_string()), 2);
            if !recorded.is_empty() {
                return Err(Error::Usage(format!(
                    "cannot resume: {} was recorded with another command. Use the same one, another folder with -o, or delete {recorded}",
                    quoted(&config.name),
                )));
            }
            // The new command may work where the old one failed.
            let _ = fs::remove_file(folder.failure(config));
        }
        folder.save().map(|()| folder)
    }

    pub fn save(&self) -> Result<(), Error> {
        self.write(&self.path.join(STATE), &serde_json::json!(self.state).to_string())
    }

    pub fn write(&self, path: &Path, text: &str) -> Result<(), Error> {
        own_files::replace(path, |out| out.write_all(text.as_bytes())).map_err(Error::io("write", path))
    }

    /// Moves a recording or a whole pass out of the way, and keeps it. False if there is none.
    pub fn set_aside(&mut self, name: &str) -> Result<bool, Error> {
        let Some(from) = Some(self.path.join(name)).filter(|it| it.exists()) else { return Ok(false) };
        let mut places = (1..).map(|number| self.path.join(EARLIER).join(number.to_string()).join(name));
        let to = places.find(|place| !place.exists()).unwrap_or_default();
        to.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::rename(&from, &to))
            .map_err(Error::io("move", &from))?;
        // Until this run ends, the campaign file still gives the earlier report.
        let campaign = fs::read_to_string(self.path.join(CAMPAIGN))
            .ok()
            .filter(|text| short_hash(text) == self.state.campaign);
        if let Some((text, moved)) = campaign.zip(to.strip_prefix(&self.path).ok()) {
            self.write_campaign(&text.replace(&format!("  \"{name}"), &format!("  \"{}", moved.display())))?;
        }
        self.state.sent.retain(|recording, _| !recording.starts_with(name));
        self.save().map(|()| true)
    }

    /// Where the cause of a config's failure is kept, with the end of its log.
    pub fn failure(&self, config: &Config) -> PathBuf {
        self.path.join("failed").join(format!("{}.txt", config.name))
    }

    /// A campaign file that someone has edited stays, and the new one goes beside it.
    pub fn write_campaign(&mut self, text: &str) -> Result<PathBuf, Error> {
        let path = self.path.join(CAMPAIGN);
        if fs::read(&path)
            .is_ok_and(|stored| short_hash(&String::from_utf8_lossy(&stored)) != self.state.campaign)
        {
            let beside = self.path.join("campaign.new.toml");
            return self.write(&beside, text).map(|()| beside);
        }
        self.write(&path, text)?;
        self.state.campaign = short_hash(text);
        self.save().map(|()| path)
    }
}
