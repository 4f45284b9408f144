//! Puts a config's requests in an order that depends on their content alone, and gives each its unit.

use super::census::Entry;
use crate::dataset::{Covers, Dataset, Key, Observation, Symbol};

/// So few rows sort as quickly without a first, cheaper sort.
const FEW: usize = 64;

/// More requests than this, none with a prompt id, stay in the order of their files, unless they fall into fewer clusters.
/// Nothing resamples so many units, and every later pass then runs through memory in order.
const MOST_SORTED: usize = 20_000;

pub(super) struct Ranks {
    /// Each symbol's place in natural order, by its index.
    places: Vec<u32>,
    /// By that place, the number of prompts up to it. So a prompt's unit does not depend on the other labels.
    prompts_up_to: Vec<u32>,
}

impl Ranks {
    /// The ids of requests, and of very many clusters, are left unranked: nothing lists them, and there may be a million.
    pub fn of(dataset: &Dataset) -> Self {
        let (mut is_ranked, mut is_prompt) =
            (vec![false; dataset.strings.len()], vec![false; dataset.strings.len()]);
        for row in &dataset.observations {
            row.labels().for_each(|label| is_ranked[label.index()] = true);
            row.prompt.inspect(|prompt| is_prompt[prompt.index()] = true);
        }
        let many = dataset.design().clusters.as_ref().filter(|clusters| clusters.count > MOST_SORTED);
        let names_many =
            |key| many.is_some_and(|clusters| matches!(clusters.key, Key::Tag(own) if own == key));
        for (_, value) in dataset.tags.all().filter(|&(key, _)| !names_many(key)) {
            is_ranked[value.index()] = true;
        }
        let places = dataset.strings.ranks(&is_ranked);
        let mut prompts_up_to = vec![0; is_ranked.iter().filter(|&&it| it).count()];
        places
            .iter()
            .zip(is_prompt)
            .filter(|it| it.1)
            .for_each(|(&place, _)| prompts_up_to[place as usize] = 1);
        for place in 1..prompts_up_to.len() {
            prompts_up_to[place] += prompts_up_to[place - 1];
        }
        Self { places, prompts_up_to }
    }

    /// Counts from 1, so that an unknown label comes first.
    pub fn rank(&self, label: Option<Symbol>) -> u32 {
        label.map_or(0, |symbol| self.places[symbol.index()] + 1)
    }

    /// By prompt, then by content; log lines stay in the order of their log.
    pub fn sort<'a>(&self, dataset: &Dataset, entries: &mut [Entry<'a>]) {
        let content = |row: &'a Observation| {
            let details = row.details();
            let place = (row.covers == Covers::Interval).then_some((details.sequence, row.source, row.line));
            let labels = [row.run, row.date, row.workload].map(|it| self.rank(it));
            let sizes =
                [row.prompt_tokens.get(), row.details().max_tokens, row.batch.get(), details.cached_tokens];
            let counts = [
                row.rounds.get(),
                row.accepted.get(),
                row.drafted.get(),
                row.output_tokens.get(),
                details.reasoning_tokens,
            ];
            let stated = [
                details.stated_tokens_per_round,
                details.stated_acceptance_rate,
                details.stated_tokens_per_s,
            ];
            let reals = [
                row.decode_s.get(),
                row.depth.get().map(f64::from),
                row.ttft_s.get(),
                row.e2e_s.get(),
                details.round_ms,
            ];
            let bits = |value: Option<f64>| value.map(f64::to_bits);
            (
                row.covers,
                labels[0],
                place,
                labels,
                sizes,
                counts,
                reals.map(bits),
                stated.map(bits),
                row.segment,
                &details.per_position,
            )
        };

        let clusters = dataset.design().clusters.as_ref().map_or(usize::MAX, |it| it.count);
        if entries.len().min(clusters) > MOST_SORTED
            && entries.iter().all(|it| it.prompt.is_none() && it.observation.covers == Covers::Request)
        {
            return;
        }
        let place = |entry: &Entry| self.rank(entry.prompt).wrapping_sub(1);
        if !entries.is_sorted_by_key(place) {
            entries.sort_by_cached_key(place);
        }
        for same_prompt in entries.chunk_by_mut(|a, b| a.prompt == b.prompt).filter(|rows| rows.len() > 1) {
            // Rows without ids are all one prompt's. The start of their content settles most, and is worked out once.
            let start = |entry: &Entry<'a>| {
                let (covers, run, place, labels, ..) = content(entry.observation);
                (covers, run, place, labels)
            };
            if same_prompt.len() > FEW {
                same_prompt.sort_by_cached_key(start);
            }
            same_prompt.sort_by_key(|entry| content(entry.observation));
        }
    }

    /// Gives the unit of each entry, when it is called for them in turn.
    pub fn units(
        &self,
        entries: &[Entry],
        first_unit: u32,
        has_totals: bool,
    ) -> impl FnMut(usize, &Entry) -> u32 {
        let lines =
            entries.iter().filter(|it| has_totals && it.observation.covers == Covers::Interval).count();
        // One request spans neighbouring log lines, so they are resampled in blocks.
        let blocks = (lines as f64).sqrt().round() as usize;
        let (mut unit, mut line, mut previous) = (first_unit, 0, None);
        move |index, &Entry { observation: row, prompt, .. }| {
            if let Some(prompt) = prompt {
                return self.prompts_up_to[self.places[prompt.index()] as usize];
            }
            let place = match row.covers {
                Covers::Interval => {
                    line += 1;
                    ((line - 1) * blocks / lines, None)
                }
                Covers::Run if row.run.is_some() => (0, row.run),
                _ => (index, None),
            };
            unit +=
                u32::from(previous.replace((row.covers, place)).is_some_and(|it| it != (row.covers, place)));
            unit
        }
    }
}
