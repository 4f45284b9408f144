//! What a file's path says, below the folder that holds all the inputs. Where they are kept changes nothing.

use std::collections::BTreeSet;
use std::ops::Range;

use super::file_names::{Repeats, stem_path};
use super::pattern::Pattern;
use super::run::{CONFIG, DRAFTER, Key};
use super::snapshots;
use crate::dataset::settings::{Role, role};
use crate::dataset::{Kind, Readings};
use crate::error::Error;
use crate::load::options::LoadOptions;
use crate::load::schema::fields::Field;
use crate::load::schema::marks::{is_separator, without};
use crate::load::schema::words::says_baseline;
use crate::load::source::discover::Found;
use crate::load::source::file::InputFile;
use crate::load::source::hints::Measurement;
use crate::load::source::paths::components;

pub(in crate::load) struct File {
    pub found: Found,
    /// The name of its reader.
    pub reader: &'static str,
    pub measurement: Option<Measurement>,
    /// Its folders and its stem, from the folder that holds all the inputs.
    pub(super) stem: Vec<String>,
    /// The parts of that which may hold marks and words: those below that folder, less what a pattern has explained.
    pub(super) own: Vec<String>,
    /// What a pattern says of it. `None` if none with names fits.
    pub(super) fitted: Option<Fitted>,
    pub(super) repeats: Repeats,
}

pub(super) struct Fitted {
    pub settings: Vec<(String, String)>,
    /// The stem without the parts that distinguish no config from another, if it has any.
    pub config_stem: Option<Vec<String>>,
}

impl File {
    /// Each file with the name of its reader, and its place in a pair of snapshots.
    pub fn all(
        read: Vec<(Found, &'static str, Option<Measurement>)>,
        readings: &Readings,
        options: &LoadOptions,
    ) -> Result<Vec<Self>, Error> {
        let shared = shared_folders(read.iter().map(|(found, ..)| found));
        let below = |found: &Found, stem: &[String], kept: usize| {
            stem[if found.path.is_absolute() { shared.saturating_sub(kept) } else { 0 }..].to_vec()
        };
        let own = Vec::from_iter(read.iter().map(|(found, ..)| below(found, &stem_path(&found.path), 0)));
        let repeats = Repeats::among(own.iter().flatten())
            .with_stated(&Vec::from_iter(own.iter().zip(stated_repeats(readings))));
        let pattern = |text: &String| Pattern::new(text).map_err(|cause| options.fault("path", text, cause));
        let everywhere = options.path.as_ref().map(pattern).transpose()?;
        let file = |((found, reader, measurement), own): ((Found, _, _), Vec<String>)| {
            let listed = found.listing.as_ref().and_then(|listing| Pattern::new(&listing.pattern).ok());
            let path = components(&found.path).join("/");
            let places = listed.iter().chain(&everywhere).find_map(|pattern| pattern.fit(&path));
            let stem = stem_path(&found.path);
            let (own, fitted) = match places {
                Some(places) => {
                    let parts = Parts { path: &path, stem: &stem, places: &places };
                    let config_stem = parts.config_stem().map(|stem| not_empty(below(&found, &stem, 1)));
                    let own = parts.unexplained().map_or(vec![], |stem| not_empty(below(&found, &stem, 0)));
                    (
                        [own, parts.value_of(&CONFIG)].concat(),
                        Some(Fitted { settings: parts.settings(), config_stem }),
                    )
                }
                None => (own, None),
            };
            Self { stem: below(&found, &stem, 1), found, reader, measurement, own, fitted, repeats }
        };
        Ok(read.into_iter().zip(own).map(file).collect())
    }

    /// The user named this very file on the command line, so it is taken as it is.
    pub(super) fn is_named_alone(&self) -> bool {
        self.found.is_explicit() && self.found.listing.is_none()
    }

    /// Whether its name, or its folder's, says that it holds a run without speculation.
    pub(super) fn is_named_as_baseline(&self) -> bool {
        ends_as_baseline(&self.own)
    }

    pub(super) fn without_repeats(&self, parts: &[String]) -> Vec<String> {
        parts.iter().map(|name| self.repeats.without(name)).collect()
    }
}

/// For each source, the number of the repeat that all its rows state.
fn stated_repeats(readings: &Readings) -> Vec<Option<u64>> {
    let key =
        readings.tags.keys().into_iter().find(|&key| role(readings.strings.get(key)) == Some(Role::Repeat));
    let mut stated = vec![BTreeSet::new(); readings.sources.len()];
    if readings.sources.len() > 1 {
        for (source, repeat) in readings
            .distinct(|row| (row.source, key.and_then(|key| readings.tags.value(row.tags, key)).or(row.run)))
        {
            stated[source.0 as usize].insert(repeat);
        }
    }
    let only =
        |repeats: BTreeSet<_>| readings.text(*repeats.first().filter(|_| repeats.len() == 1)?).parse().ok();
    stated.into_iter().map(only).collect()
}

fn not_empty(mut parts: Vec<String>) -> Vec<String> {
    parts.retain(|part| !part.is_empty());
    parts
}

fn ends_as_baseline(parts: &[String]) -> bool {
    parts.iter().rev().take(3).any(|name| says_baseline(name))
}

/// How many folders all the stored files have in common.
fn shared_folders<'f>(files: impl Iterator<Item = &'f Found>) -> usize {
    let paths =
        Vec::from_iter(files.filter(|file| file.path.is_absolute()).map(|file| stem_path(&file.path)));
    let shared = |path: &Vec<String>| {
        let folders = &path[..path.len().saturating_sub(1)];
        folders.iter().zip(&paths[0]).take_while(|(own, first)| own == first).count()
    };
    paths.iter().map(shared).min().unwrap_or(0)
}

/// A path that a pattern fits.
struct Parts<'a> {
    path: &'a str,
    stem: &'a [String],
    places: &'a [(&'a str, Range<usize>)],
}

impl Parts<'_> {
    fn settings(&self) -> Vec<(String, String)> {
        let named = self.places.iter().filter(|(name, _)| !name.is_empty());
        named.map(|(name, span)| ((*name).to_owned(), self.path[span.clone()].to_owned())).collect()
    }

    fn value_of(&self, key: &Key) -> Vec<String> {
        self.settings()
            .into_iter()
            .filter(|(name, _)| Key::named(name) == *key)
            .map(|(_, value)| value)
            .collect()
    }

    /// Without a name for the arm, a `*` holds it. Beside one, a `*` means nothing.
    fn names_arm(&self) -> bool {
        !(self.value_of(&CONFIG).is_empty() && self.value_of(&DRAFTER).is_empty())
    }

    fn config_stem(&self) -> Option<Vec<String>> {
        use Field::*;
        let tells_no_config = |name: &str| match name {
            "" => self.names_arm(),
            _ => matches!(
                Key::named(name),
                Key::Field(Run | Prompt | Request | Workload | Date | PromptTokens)
            ),
        };
        Some(self.without(tells_no_config)).filter(|stem| stem != self.stem)
    }

    fn unexplained(&self) -> Option<Vec<String>> {
        (!self.names_arm()).then(|| self.without(|name| !name.is_empty()))
    }

    /// The stem without some places, nor the letters that stand before them, as the `t` of `t{run}` does.
    fn without(&self, goes: impl Fn(&str) -> bool) -> Vec<String> {
        let mut start = 0;
        let part = |(whole, stem): (&str, &String)| {
            let own = start..start + stem.len();
            start += whole.len() + 1;
            let places =
                self.places.iter().rev().filter(|(name, span)| goes(name) && own.contains(&span.start));
            places.fold(stem.clone(), |rest, (_, span)| {
                let [from, to] = [span.start, span.end].map(|at| (at - own.start).min(rest.len()));
                let is_taken =
                    |at: usize| self.places.iter().any(|(_, other)| other.contains(&(own.start + at)));
                let Some(before) = rest.get(..from).filter(|_| rest.is_char_boundary(to)) else {
                    return rest;
                };
                let letters =
                    before.char_indices().rev().take_while(|&(at, c)| !is_separator(c) && !is_taken(at));
                without(&rest, letters.last().map_or(from, |(at, _)| at)..to)
            })
        };
        self.path.split('/').zip(self.stem).map(part).collect()
    }
}

/// Tells files what their readers need to know of their paths.
pub(in crate::load) struct Hinter {
    shared: usize,
}

impl Hinter {
    pub fn among(found: &[Found]) -> Self {
        Self { shared: shared_folders(found.iter()) }
    }

    /// Before it is recognised.
    pub fn hint(&self, found: &Found, file: &mut InputFile) {
        let stem = stem_path(&found.path);
        file.hints.is_baseline =
            ends_as_baseline(&stem[if found.path.is_absolute() { self.shared } else { 0 }..]);
        file.hints.is_member = found.archive.is_some();
        file.hints.is_asked_for = found.is_explicit() || found.listing.is_some();
    }

    /// Pairs the snapshots among files that are read together.
    pub fn pair(&self, kind: Kind, files: &mut [InputFile]) {
        if kind == Kind::Snapshot {
            let paths = Vec::from_iter(files.iter().map(|file| stem_path(&file.path)));
            for measurement in snapshots::measurements(&paths) {
                let place = measurement.file;
                files[place].hints.measurement = Some(measurement);
            }
        }
    }
}
