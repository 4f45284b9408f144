//! What a run leaves on disk, and takes up again.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::bench::{Cell, Config, Pass};
use crate::dataset::words::quoted;
use crate::error::Error;
use crate::load::schema::text::short_hash;
use crate::own_files;

/// Hidden, so that a report on the whole folder does not take it for results.
const STATE: &str = ".tune.json";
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
}

/// From the folder.
pub(crate) fn recording(cell: Cell, config: &Config) -> String {
    let pass = if cell.pass == Pass::Search { "search" } else { "final" };
    format!("{pass}/{}/users-{}.jsonl", config.name, cell.users)
}

impl Folder {
    /// Each config comes with its command as it is shown.
    pub fn open<'c>(
        path: &Path,
        configs: impl IntoIterator<Item = (&'c Config, String)>,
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
        for (config, command) in configs {
            let hash = short_hash(&command);
            if folder
                .state
                .commands
                .insert(config.name.clone(), hash.clone())
                .is_none_or(|known| known == hash)
            {
                continue;
            }
            let has_files = |pass: &str| {
                fs::read_dir(path.join(pass).join(&config.name)).is_ok_and(|mut it| it.next().is_some())
            };
            if let Some(pass) = ["search", "final"].into_iter().find(|pass| has_files(pass)) {
                return Err(Error::Usage(format!(
                    "cannot resume: {} was recorded with another command. Use the same one, another folder with -o, or delete {}",
                    quoted(&config.name),
                    path.join(pass).join(&config.name).display()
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
