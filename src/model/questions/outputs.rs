//! Whether a config's outputs are those of the config that it is compared with.

use foldhash::HashMap;

use crate::model::measure::row::Row;
use crate::model::measure::study::{Config, Study};

#[derive(Clone, Debug)]
pub(crate) struct SameOutput {
    /// The baseline, or the base of a comparison. Its own figure is for prompts that it ran twice.
    pub reference: String,
    pub same: usize,
    pub prompts: usize,
}

impl SameOutput {
    pub fn share(&self) -> f64 {
        self.same as f64 / self.prompts as f64
    }
}

/// One question at another length is another prompt.
type Prompt = (u32, Option<u32>);

/// The hashes of each prompt's outputs, in order. `None` unless decoding was greedy, or nothing says otherwise.
fn outputs(study: &Study, config: &Config) -> Option<HashMap<Prompt, Vec<u64>>> {
    let mut hashed = config
        .requests
        .iter()
        .chain(&config.outputs_only)
        .filter_map(|row| Some((row, row.details().output_hash?, row.prompt?)))
        .peekable();
    hashed.peek()?;
    let is_sampled =
        |row: &Row| study.dataset.tag(row, "temperature").is_some_and(|it| it.parse() != Ok(0.0));
    let mut outputs: HashMap<_, Vec<_>> = HashMap::default();
    for (row, hash, _) in hashed {
        if is_sampled(row) {
            return None;
        }
        outputs.entry((row.unit, row.prompt_tokens.get())).or_default().push(hash);
    }
    Some(outputs)
}

/// One for each config of a group.
pub(crate) fn same_outputs(study: &Study, group: &[Config]) -> Vec<Option<SameOutput>> {
    let base = group.iter().position(|config| Some(config.name) == study.base.as_deref());
    let reference =
        base.or(study.baseline(group)).and_then(|place| Some((place, outputs(study, &group[place])?)));
    let of_config = |(place, config): (usize, &Config)| {
        let (reference, theirs) = reference.as_ref()?;
        // Each prompt counts once, so that more repeats do not make a difference more likely.
        let nth = usize::from(place == *reference);
        let own = outputs(study, config)?;
        let verdicts = Vec::from_iter(
            own.iter().filter_map(|(prompt, hashes)| Some(*hashes.get(nth)? == theirs.get(prompt)?[0])),
        );
        let same = verdicts.iter().filter(|&&is_same| is_same).count();
        (!verdicts.is_empty()).then(|| SameOutput {
            reference: group[*reference].name.to_owned(),
            same,
            prompts: verdicts.len(),
        })
    };
    group.iter().enumerate().map(of_config).collect()
}
