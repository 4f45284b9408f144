//! Applies `--by`, `--group` and `--where` to what was read.

use foldhash::HashSet;
use rayon::prelude::*;

use super::filter::Condition;
use super::observation::{Covers, Observation, flag};
use super::requests::{self, Joined};
use super::schema::settings::CONDITION;
use super::source::Finding;
use super::store::Dataset;
use super::symbol::natural_order;
use super::words::{counted, listed, quoted, thousands};
use crate::sorting::ShortList;

#[derive(Clone, Debug, Default)]
pub(crate) struct Selection {
    pub by: Vec<String>,
    /// Empty to choose from the data; `none` alone to pool.
    pub group: Vec<String>,
    pub conditions: Vec<String>,
    pub cluster: Option<String>,
    /// The user has chosen the base, so the words of paths need not find one.
    pub has_base: bool,
}

impl Dataset {
    /// Groups are chosen before filtering, so that a filter never merges them. `config` in a key or
    /// a condition is the name that the files gave.
    pub(crate) fn select(&mut self, selection: &Selection) -> Result<(), String> {
        if selection.has_base {
            self.conditions.retain(|&key| self.strings.get(key) != CONDITION);
        }
        let is_untouched =
            selection.by.is_empty() && selection.group.is_empty() && selection.conditions.is_empty();
        let is_plain = |row: &Observation| {
            (row.covers, row.group, row.batch) == (Covers::Request, None, None) && row.config.is_some()
        };
        // Plain requests with no setting to tell them apart are one group as they stand.
        if !(is_untouched && self.tag_keys().is_empty()) || self.any(|row| !is_plain(row)) {
            self.rename_group_and_filter(selection, is_untouched)?;
            self.keep_finest_rows();
        }
        self.separate_reused_ids();
        self.cluster.clone_from(&selection.cluster);
        self.named_keys("--cluster", self.cluster.clone().filter(|key| key != "none").as_slice())?;
        Ok(())
    }

    fn rename_group_and_filter(&mut self, selection: &Selection, is_untouched: bool) -> Result<(), String> {
        let by = self.named_keys("--by", &selection.by)?;
        let configs = if by.is_empty() {
            let unnamed = self.strings.intern("unnamed");
            self.observations.par_iter().map(|row| row.config.unwrap_or(unnamed)).collect()
        } else {
            self.configs_by(&by)
        };
        let joined = if is_untouched { vec![] } else { requests::join(&self.observations) };
        self.assign_groups(&selection.group, &configs, &by)?;
        let kept = self.rows_meeting(&selection.conditions, &joined)?;
        for [reasoning, answer] in joined.iter().map(|request| request.parts) {
            let place = |index: usize| (kept[index], configs[index], self.observations[index].group);
            if place(reasoning) != place(answer) {
                self.add_flag(answer, flag::CONTINUED);
            }
        }
        self.observations.par_iter_mut().zip(configs).for_each(|(row, config)| row.config = Some(config));
        if kept.contains(&false) {
            let mut kept = kept.into_iter();
            self.observations.retain(|_| kept.next() == Some(true));
        }
        Ok(())
    }

    /// Arms of a comparison may differ in a setting, so groups that would part one from the base are undone.
    pub(crate) fn pool_unless_all_meet(&mut self) {
        let members = self.distinct(|row| (row.config, row.group));
        let base = self.base.as_ref().and_then(|base| self.strings.find(base));
        let meeting: HashSet<_> =
            members.iter().filter(|member| members.contains(&(base, member.1))).map(|it| it.0).collect();
        if !members.iter().all(|(config, _)| meeting.contains(config)) {
            self.pool_groups();
            self.arguments.extend(["--group", "none"].map(String::from));
        }
    }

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

    fn rows_meeting(&mut self, conditions: &[String], joined: &[Joined]) -> Result<Vec<bool>, String> {
        let mut kept = vec![true; self.observations.len()];
        for text in conditions {
            let fault = |cause| format!("--where {}: {cause}", quoted(text));
            let condition = Condition::parse(text, self).map_err(fault)?;
            let mut passes: Vec<_> =
                self.observations.iter().map(|row| condition.passes(row, self)).collect();
            // Only a condition on the segment may cut a request in two.
            for request in
                joined.iter().filter(|_| !["segment", "group"].contains(&self.key_name(condition.key)))
            {
                request.parts.iter().for_each(|&part| passes[part] = condition.passes(&request.whole, self));
            }
            kept.iter_mut().zip(passes).for_each(|(kept, passes)| *kept &= passes);
            if let Some(value) = condition.unmatched(self).filter(|_| kept.contains(&true)) {
                return Err(fault(format!("no row has {}; {}", quoted(value), condition.choices(self))));
            }
            if !kept.contains(&true) {
                return Err(fault(format!("no observation is left; {}", condition.choices(self))));
            }
        }
        let removed = kept.iter().filter(|&&kept| !kept).count();
        if removed > 0 {
            let flags = listed(conditions.iter().map(|text| quoted(&format!("--where {text}"))), usize::MAX);
            let message =
                format!("{flags} left out {} of {}.", counted(removed, "row"), thousands(kept.len() as u64));
            self.findings.push(Finding::new("filtered", removed as u64, message));
        }
        Ok(kept)
    }
}
