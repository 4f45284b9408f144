//! One pass over the rows, which sorts them into configs and notes the columns in use.

use foldhash::HashMap;

use crate::dataset::requests::Joined;
use crate::dataset::{Covers, Dataset, Observation, Owner, Symbol};

/// One request, or one total, before it is given its unit.
pub(super) struct Entry<'a> {
    pub observation: &'a Observation,
    pub prompt: Option<Symbol>,
    /// Its place among the joined requests, if it came split.
    pub joined: Option<u32>,
}

#[derive(Default)]
pub(super) struct Census<'a> {
    pub configs: Vec<(Owner, Vec<Entry<'a>>)>,
    pub has: Presence,
    pub prompts: usize,
    pub workloads: Vec<Symbol>,
}

impl<'a> Census<'a> {
    pub fn of(dataset: &'a Dataset, joined: &'a [Joined]) -> Self {
        let mut census = Self::default();
        let mut is_part = vec![false; dataset.observations.len()];
        joined.iter().flat_map(|it| it.parts).for_each(|index| is_part[index] = true);
        let (mut is_prompt, mut is_workload) =
            (vec![false; dataset.strings.len()], vec![None; dataset.strings.len()]);
        let (mut places, mut place) = (HashMap::default(), 0);
        let rows = dataset.observations.iter().zip(is_part).map(|(row, is_part)| (row, is_part, None));
        for (row, is_part, joined) in
            rows.chain(joined.iter().zip(0..).map(|(it, at)| (&it.whole, false, Some(at))))
        {
            census.has.add(row);
            row.workload.inspect(|workload| is_workload[workload.index()] = Some(*workload));
            row.prompt.inspect(|prompt| is_prompt[prompt.index()] = true);
            if !is_part {
                let entry = Entry { observation: row, prompt: row.prompt, joined };
                let owner = Owner::of(row);
                // Rows mostly come config by config.
                if census.configs.get(place).is_none_or(|config| config.0 != owner) {
                    place = *places.entry(owner).or_insert_with(|| {
                        census.configs.push((owner, Vec::new()));
                        census.configs.len() - 1
                    });
                }
                census.configs[place].1.push(entry);
            }
        }
        Self {
            prompts: is_prompt.into_iter().filter(|&it| it).count(),
            workloads: is_workload.into_iter().flatten().collect(),
            ..census
        }
    }
}

/// Which of the optional columns any row has. A question about an absent one can skip its pass over the rows.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Presence {
    pub batch: bool,
    pub date: bool,
    /// Any of the rarer fields.
    pub details: bool,
    pub drafter: bool,
    pub flags: bool,
    pub max_tokens: bool,
    pub request_id: bool,
    /// Some row is one request or one batch of them.
    pub requests: bool,
    pub run: bool,
    pub segment: bool,
    pub simulated: bool,
    /// Some row is a log interval or a run's total.
    pub totals: bool,
    /// Some row lacks a prompt id.
    pub unnamed: bool,
}

impl Presence {
    fn add(&mut self, row: &Observation) {
        self.batch |= row.batch.is_some();
        self.date |= row.date.is_some();
        self.details |= row.details.is_some();
        self.drafter |= row.drafter.is_some();
        self.flags |= row.details().flags.is_some();
        self.max_tokens |= row.details().max_tokens.is_some();
        self.request_id |= row.request.is_some();
        self.requests |= row.covers <= Covers::Batch;
        self.run |= row.run.is_some();
        self.segment |= row.segment.is_some();
        self.simulated |= row.simulated;
        self.totals |= row.covers > Covers::Batch;
        self.unnamed |= row.prompt.is_none();
    }
}
