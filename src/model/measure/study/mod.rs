//! The dataset as configs of rows, in an order that depends on their content alone.

mod census;
mod clusters;
mod config;
mod confounders;
mod mix;
mod order;

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use self::census::{Census, Entry, Presence};
pub(crate) use self::clusters::Clusters;
use self::config::picks_its_length;
pub(crate) use self::config::{Config, ConfigName, shared_setting};
use self::mix::FixedMix;
use self::order::Ranks;
use super::claim::budget::Budget;
use super::metric::Metric;
use super::row::{FEWEST_UNITS, Row, by_unit, split_by};
use crate::dataset::groups::JOINT;
use crate::dataset::requests::Joined;
use crate::dataset::settings::makes_groups;
use crate::dataset::{
    Covers, Dataset, Drafts, Key, Observation, Owner, Symbol, baseline_among, flag, natural_order,
};
use crate::sorting::ShortList;
use crate::stats::{MOST_RESAMPLED, Member, Resampling};

/// Two runs that each vary by 2% differ by less than this 19 times in 20.
pub(crate) const RUN_NOISE: f64 = 0.06;

/// With more units than this to resample over all configs, the bootstrap would take many seconds.
const MOST_RESAMPLED_IN_ALL: usize = 40_000;

pub(crate) struct Study<'a> {
    pub dataset: &'a Dataset,
    pub resampling: Resampling,
    /// How far apart two runs of one config may be in speed, as a share.
    pub run_noise: f64,
    pub budget: Budget,
    /// What `compare` judges; the first leads. Empty for a report.
    pub asked: Vec<Metric>,
    /// The config that `--base` names.
    pub base: Option<String>,
    /// By group; in a group baselines come first, then each drafter by depth.
    pub configs: Vec<Config<'a>>,
    /// The columns and tags that some row has, of those that may hold a setting.
    pub keys: Vec<Key>,
    pub has: Presence,
    pub group_count: usize,
    /// Distinct prompt ids over all configs.
    pub prompts: usize,
    ranks: Ranks,
    /// In natural order, with unknown first.
    pub workloads: Vec<Option<Symbol>>,
    pub clusters: Option<Clusters>,
    /// A usual column joins prompts, but nobody asked for it and it would leave no interval.
    pub too_few_clusters: Option<Clusters>,
    /// The tags that go with prompt length.
    pub confounders: Vec<Symbol>,
    /// Where there are such tags: each workload with their values, by rank.
    kinds: Vec<Vec<u32>>,
    mix: Option<FixedMix>,
}

impl<'a> Study<'a> {
    pub(crate) fn new(
        dataset: &'a Dataset,
        joined: &'a [Joined],
        resampling: Resampling,
        run_noise: f64,
    ) -> Self {
        let (ranks, Census { has, prompts, workloads, configs }) =
            rayon::join(|| Ranks::of(dataset), || Census::of(dataset, joined));
        let absent = [("drafter", !has.drafter), ("batch", !has.batch), ("max_tokens", !has.max_tokens)];
        let may_be_set = |column: &str| makes_groups(column) || ["drafter", "max_tokens"].contains(&column);
        let keys = dataset.keys(|column| may_be_set(column) && !absent.contains(&(column, true)));
        let mut study = Self {
            dataset,
            resampling,
            run_noise,
            budget: Budget::new(resampling),
            asked: vec![],
            base: None,
            configs: Vec::new(),
            keys,
            has,
            group_count: 0,
            prompts,
            ranks,
            workloads: vec![],
            clusters: None,
            too_few_clusters: None,
            confounders: vec![],
            kinds: vec![],
            mix: None,
        };
        let mut workloads = Vec::from_iter(workloads.into_iter().map(Some).chain([None]));
        workloads.sort_unstable_by_key(|&workload| study.rank(workload));
        study.workloads = workloads;
        let ranked = |(Owner { group, config }, entries)| ((study.rank(group), study.rank(config)), entries);
        let entries: BTreeMap<_, Vec<Entry>> = configs.into_iter().map(ranked).collect();
        let has_groups = entries.keys().next().map(|key| key.0) != entries.keys().last().map(|key| key.0);

        // Units without a prompt are numbered after all prompts, each config in a range of its own.
        let mut next_unit = prompts as u32 + 1;
        let mut number = |entries: Vec<Entry<'a>>| {
            let first_unit = next_unit;
            next_unit += entries.len() as u32;
            (entries, first_unit)
        };
        let numbered: Vec<_> = entries.into_values().map(&mut number).collect();
        let mut configs: Vec<_> = numbered
            .into_par_iter()
            .map(|(entries, first)| study.config(entries, joined, first, has_groups))
            .collect();
        for group in configs.chunk_by_mut(|a, b| a.group == b.group) {
            group.order_by(|a, b| {
                let depths = a.setting.unwrap_or(0.0).total_cmp(&b.setting.unwrap_or(0.0));
                b.is_baseline
                    .cmp(&a.is_baseline)
                    .then_with(|| natural_order(&a.drafter, &b.drafter))
                    .then(depths)
            });
        }
        // The user's labels are applied last, since sweeps are recognised by the configs' original names.
        for config in &mut configs {
            config.drafter = dataset.labelled(&config.drafter).to_owned();
            (config.name, config.group) =
                (dataset.labelled(config.name), config.group.map(|it| dataset.labelled(it)));
        }
        // A config's units are resampled by workload, unless even those parts are too large for it.
        let most = MOST_RESAMPLED * (study.workloads.len() - 1).max(1);
        let units = configs.iter().map(|config| by_unit(&config.requests).take(most + 1).count());
        if units.filter(|&count| count <= most).sum::<usize>() > MOST_RESAMPLED_IN_ALL {
            study.resampling = resampling.sparing();
        }
        let planned = dataset.design().clusters.as_ref();
        study.clusters = planned.map(|planned| Clusters::of(dataset, planned, &configs, next_unit));
        study.too_few_clusters =
            study.clusters.take_if(|_| planned.is_some_and(|planned| planned.are_too_few));
        study.confounders = confounders::find(dataset, &configs, study.clusters.as_ref().map(|it| &*it.key));
        if study.workloads.len() > 2 {
            study.mix = FixedMix::of(&configs, &study.ranks, next_unit);
        }
        study.configs = configs;
        study.group_count = study.groups().count();
        if !study.confounders.is_empty() {
            study.kinds =
                Vec::from_iter(BTreeSet::from_iter(study.requests().map(|row| study.kind_ranks(row))));
        }
        study
    }

    /// A label's place in natural order; unknown comes first.
    pub fn rank(&self, label: Option<Symbol>) -> u32 {
        self.ranks.rank(label)
    }

    /// A label's text, where it is known.
    pub fn text(&self, label: Option<Symbol>) -> Option<String> {
        label.map(|symbol| self.dataset.strings.get(symbol).to_owned())
    }

    /// The requests of all configs.
    pub fn requests(&self) -> impl Iterator<Item = &Row<'a>> {
        self.configs.iter().flat_map(|config| &config.requests)
    }

    /// The labels that tell a row's kind of prompt: its workload, and its tags that go with length.
    fn kind_labels(&self, row: &Observation) -> impl Iterator<Item = Option<Symbol>> {
        let tags = self.confounders.iter().map(|&key| self.dataset.tags.value(row.tags, key));
        [row.workload].into_iter().chain(tags)
    }

    fn kind_ranks(&self, row: &Observation) -> Vec<u32> {
        self.kind_labels(row).map(|label| self.rank(label)).collect()
    }

    /// A small number for each kind of prompt, in natural order.
    pub fn kind(&self, row: &Observation) -> u32 {
        let (rank, ranks) = (self.rank(row.workload), || self.kind_ranks(row));
        match self.kinds.is_empty() {
            true => self.workloads.partition_point(|&other| self.rank(other) < rank) as u32,
            false => self.kinds.binary_search(&ranks()).unwrap_or_default() as u32,
        }
    }

    pub fn kind_name(&self, kind: u32) -> String {
        let labels = match self.kinds.is_empty() {
            true => vec![self.workloads[kind as usize]],
            false => self
                .requests()
                .find(|row| self.kind(row) == kind)
                .map_or(vec![], |row| self.kind_labels(row).collect()),
        };
        let mut labels = Vec::from_iter(labels.into_iter().filter_map(|label| self.text(label)));
        labels.dedup();
        if labels.is_empty() { "unknown".into() } else { labels.join(JOINT) }
    }

    /// The workloads of these units, where the benchmark fixed their mix.
    pub fn strata(&self, units: &[u32]) -> Option<Vec<u32>> {
        self.mix.as_ref()?.strata(units)
    }

    /// The number of what is resampled in a unit's place: its cluster, else itself.
    pub fn cluster(&self, unit: u32) -> u32 {
        self.clusters.as_ref().map_or(unit, |clusters| clusters.of_unit[unit as usize])
    }

    /// The sums of units, added up by cluster. `None` where there are no clusters.
    pub fn by_cluster<const N: usize>(
        &self,
        units: impl Iterator<Item = u32>,
        sums: &[[f64; N]],
    ) -> Option<Member<N>> {
        Some(self.clusters.as_ref()?.add_up(units, sums))
    }

    /// The rows under each value of a label, in natural order. Rows without it are left out.
    pub fn split_by_label(
        &self,
        rows: &[Row<'a>],
        label: impl Fn(&Row) -> Option<Symbol>,
    ) -> Vec<(&'a str, Vec<Row<'a>>)> {
        let mut parts = split_by(rows, label);
        parts.order_by_key(|part| self.rank(Some(part.0)));
        parts.into_iter().map(|(symbol, rows)| (self.dataset.strings.get(symbol), rows)).collect()
    }

    /// A figure that a source states for a row's whole run.
    pub fn stated(&self, row: &Observation, name: &str) -> Option<f64> {
        self.dataset.total(row, name)
    }

    /// The output tokens of a row that came from prefill, and so are outside its decode time.
    fn first_tokens(&self, row: &Observation) -> u32 {
        match row.covers {
            _ if self.has.flags
                && [flag::WALL_TIME, flag::CONTINUED].iter().any(|it| self.dataset.has_flag(row, it)) =>
            {
                0
            }
            Covers::Request => 1,
            Covers::Batch => row.batch.get().unwrap_or(1),
            Covers::Interval | Covers::Run => {
                self.stated(row, "requests").map_or(1, |requests| requests as u32)
            }
        }
    }

    /// The allowance for noise between runs. `--run-noise` is that at the usual level.
    pub fn noise_at(&self, level: &Resampling) -> f64 {
        self.run_noise * level.student(f64::INFINITY) / Resampling::default().student(f64::INFINITY)
    }

    /// The rows, or none if no row of the dataset has details, which saves a pass over them.
    pub fn if_detailed<'r>(&self, rows: &'r [Row<'a>]) -> &'r [Row<'a>] {
        if self.has.details { rows } else { &[] }
    }

    pub fn has_flag(&self, config: &Config, flag: &str) -> bool {
        self.has.flags && config.requests.iter().any(|row| self.dataset.has_flag(row, flag))
    }

    pub fn groups(&self) -> impl Iterator<Item = &[Config<'a>]> {
        self.configs.chunk_by(|a, b| a.group == b.group)
    }

    /// The place in a group of the baseline that every speed-up divides by: the one named, else the only one.
    pub fn baseline(&self, group: &[Config]) -> Option<usize> {
        let baselines = group.iter().enumerate().filter(|(_, config)| config.is_baseline);
        baseline_among(baselines.map(|(place, config)| (place, config.name)), self.base.as_deref())
    }

    /// Whether a group has baselines and none stands out, so that its configs may be of several conditions.
    pub fn has_many_baselines(&self, group: &[Config]) -> bool {
        group.iter().any(|config| config.is_baseline) && self.baseline(group).is_none()
    }

    fn config(
        &self,
        mut entries: Vec<Entry<'a>>,
        joined: &[Joined],
        first_unit: u32,
        has_groups: bool,
    ) -> Config<'a> {
        let dataset = self.dataset;
        let arm = &dataset.design().arms[&Owner::of(entries[0].observation)];
        self.ranks.sort(dataset, &mut entries);
        let mut unit_of = self.ranks.units(&entries, first_unit, self.has.totals);

        let (mut idle, mut uncounted) = (0, 0);
        let count = |Entry { observation: row, .. }: &&Entry| {
            idle += usize::from(row.drafted_nothing());
            uncounted += usize::from(row.covers == Covers::Request && !row.shows_acceptance());
        };
        let row = |(index, entry): (usize, &Entry<'a>)| Row {
            observation: entry.observation,
            unit: unit_of(index, entry),
            setting: arm.depth.of(entry.observation),
            first_tokens: self.first_tokens(entry.observation),
        };
        let mut requests: Vec<Row> = entries.iter().inspect(count).enumerate().map(row).collect();

        let is_marked = |row: &Row| self.has.flags && dataset.has_flag(row, flag::OUTPUT_ONLY);
        let has_others = !requests.iter().all(is_marked);
        let is_output_only = |row: &Row| has_others && is_marked(row);
        let (mut segments, mut finest) = (Vec::new(), Vec::new());
        let has_split = entries.iter().any(|entry| entry.joined.is_some());
        for (&request, entry) in
            requests.iter().zip(&entries).take_while(|_| self.has.segment).filter(|it| !is_output_only(it.0))
        {
            let joined = entry.joined.map(|place| &joined[place as usize]);
            let before = segments.len();
            match joined.map(|it| it.parts.map(|index| &dataset.observations[index])) {
                Some([reasoning, answer]) => segments.extend([
                    Row { observation: reasoning, ..request },
                    Row { observation: answer, first_tokens: 0, ..request },
                ]),
                None => segments.extend(request.segment.map(|_| request)),
            }
            match joined {
                Some(_) => finest.extend(&segments[before..]),
                None => finest.extend(has_split.then_some(request)),
            }
        }
        let bases = split_by(&segments, |row| Some(row.basis));
        let best =
            bases.into_iter().min_by_key(|(basis, rows)| (by_unit(rows).count() < FEWEST_UNITS, *basis));
        let chosen = best.map(|it| it.1).unwrap_or_default();
        let other_basis = segments.len() - chosen.len();

        let outputs_only = requests.extract_if(.., |row| is_output_only(row)).collect();
        let first = entries[0].observation;
        let is_baseline = arm.drafts == Drafts::No;
        Config {
            name: dataset.text(first.config),
            group: has_groups.then(|| dataset.text(first.group)),
            drafter: arm.drafter.clone(),
            is_drafter_assumed: arm.is_drafter_assumed,
            is_baseline,
            setting: if is_baseline { Some(0.0) } else { arm.setting.map(f64::from) },
            picks_its_length: picks_its_length(&requests),
            failures: arm.failures,
            idle,
            uncounted,
            requests,
            outputs_only,
            segments: chosen,
            other_basis,
            finest,
        }
    }
}
