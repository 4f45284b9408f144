//! Repairs that need a config's rows side by side. Each leaves a finding.

use foldhash::{HashMap, HashSet};

use super::observation::{Covers, Observation};
use super::source::Finding;
use super::store::Dataset;
use super::words::{counted, quoted};

impl Dataset {
    /// A run's total beside its own requests would count them twice, so the rows that each cover least are kept.
    pub(super) fn keep_finest_rows(&mut self) {
        let extent = |row: &Observation| row.covers.max(Covers::Batch);
        if !self.any(|row| extent(row) != extent(&self.observations[0])) {
            return;
        }
        let rows = &mut self.observations;
        // Coarse rows with counts beat fine ones without.
        let merit = |row: &Observation| (row.accepted.is_none(), extent(row));
        let mut finest = HashMap::default();
        for row in rows.iter() {
            let best = finest.entry((row.group, row.config)).or_insert(merit(row));
            *best = merit(row).min(*best);
        }
        let before = rows.len();
        rows.retain(|row| extent(row) == finest[&(row.group, row.config)].1);
        let removed = before - rows.len();
        if removed > 0 {
            let message = format!(
                "Left out {} whose config also has finer rows, which may be the same requests. To keep both, give them different config names.",
                counted(removed, "total")
            );
            self.findings.push(Finding::new("mixed_grain", removed as u64, message));
        }
    }

    /// Where ids start again in each workload, one id is several prompts: it gets the workload in front.
    pub(super) fn separate_reused_ids(&mut self) {
        let mut first = vec![None; self.strings.len()];
        let mut reused = HashSet::default();
        for row in &self.observations {
            let (Some(prompt), Some(workload)) = (row.prompt, row.workload) else { continue };
            let seen = first[prompt.index()].get_or_insert((workload, row.prompt_tokens));
            if seen.0 != workload && seen.1 != row.prompt_tokens {
                reused.insert(prompt);
            }
        }
        let mut example = None;
        for index in (0..self.observations.len()).filter(|_| !reused.is_empty()) {
            let row = &self.observations[index];
            if row.workload.is_some() && row.prompt.is_some_and(|prompt| reused.contains(&prompt)) {
                let id = format!("{}/{}", self.text(row.workload), self.text(row.prompt));
                self.observations[index].prompt = self.label(&id);
                example = example.into_iter().chain([id]).min();
            }
        }
        self.findings.extend(example.map(|example| {
            let message = format!(
                "{} recurred in several workloads with different lengths, and each use was taken for a prompt of its own, such as {}.",
                counted(reused.len(), "prompt id"),
                quoted(&example)
            );
            Finding::new("reused_ids", reused.len() as u64, message)
        }));
    }
}
