//! The campaign file: inputs, prose and presentation for one report.

pub(crate) mod drafts;
mod images;
mod inputs;
mod keys;
mod sources;
pub(crate) mod writing;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;

use self::keys::{Contents, KEYS, Name, OneOrMore, SOURCE_KEYS, SourceKeys};
use crate::dataset::Dataset;
use crate::dataset::groups;
use crate::dataset::words::{drafter_name, quoted, suggestion};
use crate::error::Error;
use crate::load::{Description, LoadOptions};
use crate::options::AnalysisOptions;
use crate::report::{Customisation, section_ids};

pub(crate) struct CampaignFile {
    path: PathBuf,
    text: String,
    contents: Contents,
    sources: Vec<Description>,
    /// Where each key stands.
    keys: BTreeMap<String, usize>,
}

impl CampaignFile {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let bytes = crate::limits::read_settings(path).map_err(Error::io("read", path))?;
        let text = crate::load::decoded(Box::new(&bytes[..])).and_then(std::io::read_to_string);
        Self::parse(path, text.map_err(Error::io("read", path))?)
    }

    /// `path` is where the text lies, or would lie.
    fn parse(path: &Path, text: String) -> Result<Self, Error> {
        let (contents, sources, keys) = Default::default();
        let mut campaign = Self { path: path.into(), text, contents, sources, keys };
        let malformed = |cause: toml::de::Error| {
            campaign.fault(cause.span().map_or(0, |span| span.start), cause.message())
        };
        let keys: BTreeMap<Name, IgnoredAny> = toml::from_str(&campaign.text).map_err(malformed)?;
        let mistyped = keys.keys().filter(|key| !KEYS.contains(&key.get_ref().as_str()));
        if let Some(key) = mistyped.min_by_key(|key| key.span().start) {
            return Err(campaign.unknown(key, "key", &KEYS));
        }
        let blocks: SourceKeys = toml::from_str(&campaign.text).map_err(malformed)?;
        if let Some(key) = blocks
            .source
            .iter()
            .flat_map(BTreeMap::keys)
            .find(|key| !SOURCE_KEYS.contains(&key.get_ref().as_str()))
        {
            let is_misplaced = KEYS.contains(&key.get_ref().as_str());
            let misplaced = || {
                campaign.fault(
                    key.span().start,
                    &format!("{} belongs above the first `[[source]]`", quoted(key.get_ref())),
                )
            };
            return Err(if is_misplaced { misplaced() } else { campaign.unknown(key, "key", &SOURCE_KEYS) });
        }
        campaign.contents = toml::from_str(&campaign.text).map_err(malformed)?;
        campaign.keys = keys.into_keys().map(|key| (key.to_string(), key.span().start)).collect();
        campaign.sources = campaign
            .contents
            .source
            .iter()
            .map(|block| campaign.description(block))
            .collect::<Result<_, _>>()?;
        if let Err((key, cause)) = campaign.analysis_options().check() {
            return Err(
                campaign.fault(campaign.keys.get(key).copied().unwrap_or(0), &format!("{key} {cause}"))
            );
        }
        Ok(campaign)
    }

    fn place(&self, offset: usize) -> String {
        let line = 1 + self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        format!("{} line {line}", self.path.display())
    }

    fn fault(&self, offset: usize, cause: &str) -> Error {
        Error::Usage(format!("{}: {}", self.place(offset), cause.trim_end()))
    }

    fn unknown(&self, name: &Name, kind: &str, known: &[&str]) -> Error {
        let (text, at) = (name.get_ref(), name.span().start);
        self.fault(at, &format!("there is no {kind} {}; {}", quoted(text), suggestion(text, kind, known)))
    }

    pub fn file_name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    fn folder(&self) -> &Path {
        self.path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }

    /// The file's options, where the flags have none.
    pub fn load_options(&self, flags: LoadOptions) -> LoadOptions {
        let own = &self.contents;
        let from_file = [
            ("by", flags.by.is_empty()),
            ("group", flags.group.is_empty()),
            ("where", flags.conditions.is_empty()),
            ("columns", flags.columns.is_empty()),
            ("path", flags.path.is_none()),
            ("cluster", flags.cluster.is_none()),
            ("along", flags.along.is_none()),
        ];
        let place = |(key, is_ours): (&'static str, bool)| {
            Some((key, self.place(*self.keys.get(key).filter(|_| is_ours)?)))
        };
        let or = |flag: Vec<String>, key: &OneOrMore| {
            if flag.is_empty() { key.0.iter().map(Name::to_string).collect() } else { flag }
        };
        let keys = |list: Vec<String>| {
            list.iter().flat_map(|it| it.split(',')).map(|key| key.trim().to_owned()).collect()
        };
        let columns = own
            .columns
            .clone()
            .into_iter()
            .filter(|column| flags.columns.iter().all(|flag| flag.0 != column.0));
        LoadOptions {
            columns: columns.chain(flags.columns.clone()).collect(),
            by: keys(or(flags.by, &own.by)),
            group: keys(or(flags.group, &own.group)),
            conditions: or(flags.conditions, &own.conditions),
            path: flags.path.or(own.path.clone()),
            along: flags.along.or(own.along.clone()),
            cluster: flags.cluster.or(own.cluster.clone()),
            traffic: flags.traffic.or(own.traffic.as_ref().map(|text| {
                let file = self.folder().join(text).to_string_lossy().into_owned();
                if crate::load::traffic::is_point(&file) && text.contains('=') { text.clone() } else { file }
            })),
            has_base: flags.has_base || own.base.is_some(),
            base: flags.base.or(own.base.as_ref().map(Name::to_string)),
            strict: flags.strict || own.strict,
            sources: self.sources.clone(),
            places: from_file.into_iter().filter_map(place).collect(),
            used_elsewhere: flags.used_elsewhere,
            figures: flags.figures,
            progress: flags.progress,
        }
    }

    pub fn analysis_options(&self) -> AnalysisOptions {
        let (own, usual) = (&self.contents, AnalysisOptions::default());
        AnalysisOptions {
            confidence: own.confidence.unwrap_or(usual.confidence),
            resamples: own.resamples.unwrap_or(usual.resamples),
            seed: own.seed.unwrap_or(usual.seed),
            run_noise: own.run_noise.unwrap_or(usual.run_noise),
            base: own.base.as_ref().map(|base| base.get_ref().clone()),
            slo: Some(Vec::from_iter(own.slo.0.iter().map(Name::to_string)).join(","))
                .filter(|it| !it.is_empty()),
        }
    }

    pub fn templates(&self) -> Option<PathBuf> {
        self.contents.templates.as_ref().map(|path| self.folder().join(path))
    }

    /// Gives the dataset its labels and order. Flags may have removed a config, and then its name is a warning.
    pub fn name_configs(&self, dataset: &mut Dataset, are_flags_given: bool) -> Result<Vec<Error>, Error> {
        let mut warnings = Vec::new();
        let members: foldhash::HashSet<_> =
            dataset.observations.iter().map(|row| (row.config, row.group)).collect();
        let configs: BTreeSet<&str> = members.iter().map(|member| dataset.text(member.0)).collect();
        let groups: BTreeSet<&str> =
            members.iter().filter_map(|member| member.1).map(|group| dataset.strings.get(group)).collect();

        let others = drafters_and_conditions(dataset, &configs);
        let others = BTreeSet::from_iter(others.iter().map(String::as_str));
        let own = &self.contents;
        // A group may be quoted by the parts of its name, in any order.
        let is_known = |name: &str| configs.contains(name) || others.contains(name);
        let meant = |name: &Name| {
            let text = name.get_ref().as_str();
            dataset.design().groups.called(text).filter(|_| !is_known(text)).unwrap_or(text).to_owned()
        };
        let labels = BTreeMap::from_iter(
            own.labels.iter().map(|(name, label)| (meant(name), label.get_ref().trim().to_owned())),
        );
        let of_configs = own.base.iter().chain(&own.order).map(|name| (name, configs.clone()));
        for (name, known) in of_configs.chain(
            own.labels
                .keys()
                .chain(&own.figure_groups.0)
                .filter(|name| !groups.contains(&*meant(name)))
                .map(|name| (name, &(&configs | &groups) | &others)),
        ) {
            if !known.contains(name.get_ref().as_str()) {
                warnings.push(self.unknown(name, "config", &Vec::from_iter(known)));
            }
        }
        if !warnings.is_empty() && !are_flags_given {
            return Err(warnings.remove(0));
        }
        // Configs of different groups may share a label. Any other two names with one label would be pooled.
        let groups_of = |name: &str| {
            BTreeSet::from_iter(members.iter().filter(|it| dataset.text(it.0) == name).map(|it| it.1))
        };
        let shown = |name: &'_ str| labels.get(name).cloned().unwrap_or_else(|| name.to_owned());
        let are_apart = |a: &str, b: &str| {
            configs.contains(a) && configs.contains(b) && groups_of(a).is_disjoint(&groups_of(b))
        };
        for (name, label) in &own.labels {
            let name = meant(name);
            let mut all = configs.iter().chain(&groups).copied().chain(labels.keys().map(String::as_str));
            if shown(&name).is_empty()
                || all.any(|other| other != name && shown(other) == shown(&name) && !are_apart(&name, other))
            {
                return Err(self.fault(
                    label.span().start,
                    &format!("the label {} is empty or already in use", quoted(label.get_ref())),
                ));
            }
        }
        dataset.figure_groups = own.figure_groups.0.iter().map(|name| shown(&meant(name))).collect();
        dataset.labels = labels;
        dataset.commands = own
            .commands
            .iter()
            .map(|(name, command)| (dataset.labelled(name).to_owned(), command.clone()))
            .collect();
        dataset.order = own.order.iter().map(|name| name.get_ref().clone()).collect();
        Ok(warnings)
    }

    /// The error for a `figure` that is none of the report's.
    pub fn unknown_figure(&self, known: &[String]) -> Option<Error> {
        Some(self.unknown(
            self.contents.figure.as_ref()?,
            "figure",
            &Vec::from_iter(known.iter().map(String::as_str)),
        ))
    }

    /// With a warning for each image that cannot be shown.
    pub fn customisation(&self) -> Result<(Customisation, Vec<String>), Error> {
        let id = |name: &Name| {
            let section = section_ids().into_iter().find(|&id| id == name.get_ref().replace('_', "-"));
            section.ok_or_else(|| self.unknown(name, "section", &section_ids()))
        };
        let own = &self.contents;
        let sections: Option<Vec<_>> =
            own.sections.as_ref().map(|names| names.iter().map(id).collect()).transpose()?;
        for name in own.notes.keys() {
            if sections.as_ref().is_some_and(|shown| id(name).is_ok_and(|id| !shown.contains(&id))) {
                return Err(self.fault(
                    name.span().start,
                    &format!("`sections` hides {}, so this note would not be shown", quoted(name.get_ref())),
                ));
            }
        }
        let images =
            images::within(self.folder(), own.intro.iter().chain(&own.summary).chain(own.notes.values()));
        let warnings = images.iter().filter_map(|it| it.as_ref().err().cloned()).collect();
        let customisation = Customisation {
            images: images.into_iter().flatten().collect(),
            title: own.title.clone(),
            intro: own.intro.clone(),
            summary: own.summary.clone(),
            figure: own.figure.as_ref().map(Name::to_string),
            sections,
            notes: own
                .notes
                .iter()
                .map(|(name, note)| Ok((id(name)?, note.clone())))
                .collect::<Result<_, Error>>()?,
        };
        Ok((customisation, warnings))
    }
}

/// What else can take a label. A drafter may be known only by the names of its configs, as `mtp` by `mtp-k4`.
fn drafters_and_conditions(dataset: &Dataset, configs: &BTreeSet<&str>) -> Vec<String> {
    let members = dataset.distinct(|row| (row.drafter, row.group));
    let stated = members.iter().filter_map(|it| Some(dataset.strings.get(it.0?).to_owned()));
    let parts = members.iter().filter_map(|it| it.1).flat_map(|group| {
        let parts = dataset.group_parts(group);
        // A group's load comes last in its name, so its condition is some start of that.
        Vec::from_iter((0..parts.len()).flat_map(|at| [groups::name(&parts[..=at]), parts[at].shown.clone()]))
    });
    let patterns = configs.iter().flat_map(|name| {
        let numbers = name.split(|c: char| !c.is_ascii_digit()).filter(|it| !it.is_empty());
        numbers
            .flat_map(|it| name.match_indices(it))
            .map(|(at, number)| format!("{}*{}", &name[..at], &name[at + number.len()..]))
    });
    stated.chain(parts).chain(patterns.map(|it| drafter_name(&it))).filter(|it| !it.is_empty()).collect()
}
