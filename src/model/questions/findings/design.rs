//! What in the choice of prompts may pass for an effect: clusters, other kinds of prompt, and failures.

use super::kind::{Finding, Kind};
use crate::dataset::FEWEST_UNITS;
use crate::model::measure::claim::Claim;
use crate::model::measure::doubts::{Doubts, Failed, MANY_FAILED};
use crate::model::measure::measured::Measured;
use crate::model::measure::study::Study;

pub(super) fn findings(study: &Study, configs: &[&Measured], doubts: &Doubts, length: Claim) -> Vec<Finding> {
    let failed = doubts.failed.map(|failed| failures(failed, configs));
    let sets = doubts.sets.clone().map(|sets| Finding::new(Kind::PossibleClusters(sets.clone()), sets.count));
    [failed, sets, confounded(study, length), clusters(study)].into_iter().flatten().collect()
}

fn clusters(study: &Study) -> Option<Finding> {
    let Some(clusters) = &study.clusters else {
        let key = study.dataset.plan().cluster.as_ref().filter(|key| key.value != "none")?.value.clone();
        return Some(Finding { serious: false, ..Finding::new(Kind::NoClusters { key }, 0) });
    };
    let finding = Finding::new(Kind::Clusters { key: clusters.key.clone() }, clusters.count);
    Some(Finding { serious: clusters.count < FEWEST_UNITS, ..finding })
}

fn confounded(study: &Study, length: Claim) -> Option<Finding> {
    let tags = Vec::from_iter(study.confounders.iter().map(|&key| study.dataset.strings.get(key).to_owned()));
    let (count, length_stands) = (tags.len(), length.is_up() || length.is_down());
    (count > 0).then(|| Finding {
        serious: !length_stands,
        ..Finding::new(Kind::Confounded { tags, length_stands }, count)
    })
}

fn failures(failed: Failed, configs: &[&Measured]) -> Finding {
    let has_many = |it: &&&Measured| {
        configs.len() > 1 && it.failures.failed >= FEWEST_UNITS as u64 && it.failures.share() >= MANY_FAILED
    };
    let worst =
        configs.iter().filter(has_many).max_by(|a, b| a.failures.share().total_cmp(&b.failures.share()));
    let kind = Kind::FailedRequests { failed, worst: worst.map(|it| it.full_name()) };
    Finding {
        serious: failed.are_many || failed.length.is_some() || worst.is_some(),
        ..Finding::new(kind, failed.count as usize)
    }
}
