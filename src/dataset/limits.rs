//! Refuses a dataset that no report could show, whose sums would not be exact, or that lacks what a comparison needs.

use foldhash::HashSet;

use super::frozen::Dataset;
use super::observation::Observation;
use super::symbol::{Symbol, natural_order};
use super::words::{listed, quoted, thousands};
use crate::limits;
use crate::sorting::ShortList;

impl Dataset {
    /// Says why a config cannot be the base.
    pub(crate) fn check_base(&self, base: Option<&str>) -> Result<(), String> {
        let members = self.distinct(|row| (row.config, row.group));
        let mut names: Vec<_> = members.iter().map(|member| self.text(member.0)).collect();
        names.order_by(|a, b| natural_order(a, b));
        names.dedup();
        let known = listed(names.iter().map(|name| quoted(name)), 20);
        let symbol = base.and_then(|base| self.strings.find(base));
        match base {
            _ if names.is_empty() => {
                Err("the input holds only cache counters, and no config to compare".into())
            }
            _ if names.len() < 2 => Err(format!(
                "a comparison needs two configs, and the input holds only {known}; add another input, or split it with --by"
            )),
            None => Err(format!(
                "say which config is the base, with --base NAME; the input holds {known}. \
                 To set each config of a sweep against its own baseline, use `draftfit report`"
            )),
            Some(base) if !names.contains(&base) => {
                Err(format!("--base: no config is named {}; the input holds {known}", quoted(base)))
            }
            Some(base)
                if !members
                    .iter()
                    .any(|&(config, group)| config != symbol && members.contains(&(symbol, group))) =>
            {
                Err(format!(
                    "no other config shares a group with {}; `--group none` compares them all the same",
                    quoted(base)
                ))
            }
            Some(_) => Ok(()),
        }
    }

    pub(crate) fn check_limits(&self) -> Result<(), String> {
        let largest = |row: &Observation| {
            row.rounds.get().max(row.drafted.get()).max(row.accepted.get()).max(row.output_tokens.get())
        };
        let share = Some(limits::TOTAL_COUNT / self.observations.len().max(1) as u64);
        let labels = self.distinct(|row| (row.group, row.config, row.workload, largest(row) > share));
        let configs = HashSet::from_iter(labels.iter().map(|it| (it.0, it.1)));
        let workloads = HashSet::from_iter(labels.iter().filter_map(|it| it.2));
        // The total cannot pass the limit unless some row passes its share of it.
        let rows = if labels.iter().any(|it| it.3) { &self.observations[..] } else { &[] };
        let total = rows.iter().filter_map(largest).fold(0, u64::saturating_add);
        let groups = HashSet::from_iter(configs.iter().filter_map(|it| it.0));
        let too_many = |count: usize, noun: &str, limit: usize, names: &HashSet<Symbol>, remedy: &str| {
            if count <= limit {
                return Ok(());
            }
            let example = quoted(self.text(names.iter().copied().min_by_key(|&it| self.strings.get(it))));
            let [count, limit] = [count, limit].map(|it| thousands(it as u64));
            Err(format!(
                "the input has {count} {noun}, such as {example}, and the limit is {limit}; {remedy}"
            ))
        };
        let split = match &self.plan().group.value[..] {
            [] => String::new(),
            keys => format!("it is split by {}, so ", quoted(&format!("--group {}", keys.join(",")))),
        };
        let fewer_groups =
            &format!("{split}give `--group` a key with fewer values or `none`, or keep some with `--where`");
        too_many(groups.len(), "groups", limits::GROUPS, &groups, fewer_groups)?;
        let names = HashSet::from_iter(configs.iter().filter_map(|it| it.1));
        let noun = if groups.len() > 1 { "configs over all its groups" } else { "configs" };
        let fewer_configs = "give `--by` a key with fewer values, make one config of a folder with \
                             `NAME=FOLDER`, or keep some with `--where`";
        let remedy = if groups.len() > names.len() { fewer_groups } else { fewer_configs };
        too_many(configs.len(), noun, limits::CONFIGS, &names, remedy)?;
        let fewer_workloads =
            "name a column with fewer values in `--column workload=KEY`, or keep some with `--where`";
        too_many(workloads.len(), "workloads", limits::WORKLOADS, &workloads, fewer_workloads)?;
        if configs.len() * workloads.len() > limits::CONFIG_WORKLOADS {
            let cells = HashSet::from_iter(labels.iter().map(|it| (it.0, it.1, it.2)));
            let noun = "workloads over all its configs";
            too_many(cells.len(), noun, limits::CONFIG_WORKLOADS, &workloads, fewer_workloads)?;
        }
        if total > limits::TOTAL_COUNT {
            let remedy = "check that each row holds its own counts, and no running total";
            return Err(format!("the counts add up to more than the limit of 10^15; {remedy}"));
        }
        Ok(())
    }
}
