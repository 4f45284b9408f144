//! Brings rounds that were worked out from each request's length into line with the server's count for its run.

use crate::dataset::{Covers, Observation};
use crate::sorting::ShortList;

pub(super) const SETTLED: &str = "`rounds` is `output_tokens` − 1 − `accepted`, less one in as many requests as \
    makes it add up to the run's stated rounds; those requests are marked estimated";

/// A request's last step may leave no room for a draft, so it can have one round fewer than steps. Changes
/// nothing, and says so, unless that explains the whole gap in each of `totals`, which come in the requests' order.
pub(super) fn settle(requests: &mut [Observation], totals: &[Observation]) -> bool {
    let Some(indices) = one_round_too_many(requests, totals).filter(|it| !it.is_empty()) else {
        return false;
    };
    for index in indices {
        let request = &mut requests[index];
        request.rounds = request.rounds.get().map(|rounds| rounds - 1).into();
        request.estimated = true;
    }
    true
}

fn one_round_too_many(requests: &[Observation], totals: &[Observation]) -> Option<Vec<usize>> {
    let mut drafting = requests.iter().enumerate().filter(|(_, request)| request.drafted.get() > Some(0));
    let mut indices = Vec::new();
    for total in totals.iter().filter(|total| total.drafted.get() > Some(0)) {
        let (mut steps, mut drafted, mut accepted, mut candidates) = (0, 0, 0, Vec::new());
        while drafted < total.drafted.get()? {
            let (index, request) = drafting.next()?;
            let (own_steps, own_drafted) = (request.rounds.get()?, request.drafted.get()?);
            (steps, drafted, accepted) =
                (steps + own_steps, drafted + own_drafted, accepted + request.accepted.get()?);
            let length = own_drafted as f64 / own_steps as f64;
            let fits = request
                .depth
                .get()
                .is_none_or(|depth| own_drafted as f64 <= f64::from(depth) * (own_steps as f64 - 1.0));
            candidates.extend((own_steps > 1 && fits).then_some((length, index)));
        }
        let is_theirs = total.covers == Covers::Run
            && (total.drafted.get(), total.accepted.get()) == (Some(drafted), Some(accepted));
        let excess = steps.checked_sub(total.rounds.get()?).filter(|_| is_theirs)?;
        // A step without a draft shortens the mean draft.
        candidates.order_by(|a, b| a.0.total_cmp(&b.0));
        indices.extend(candidates.get(..usize::try_from(excess).ok()?)?.iter().map(|it| it.1));
    }
    Some(indices)
}
