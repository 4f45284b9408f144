//! Makes the rows of a large log quicker to analyse, and smaller. No figure changes.

use foldhash::HashMap;
use rayon::prelude::*;

use super::{BLOCK_ROWS, Observation, Owner, Readings};

pub(super) fn compact(readings: &mut Readings) {
    readings.tags.drop_index();
    forget_request_ids(readings);
    gather(&mut readings.observations);
}

/// An analysis asks only whether two ids are equal, and their texts take a fifth of a gateway log's memory.
fn forget_request_ids(readings: &mut Readings) {
    if !readings.any(|row| row.request.is_some()) {
        return;
    }
    // The same text may also be a label.
    let (mut is_id, mut is_label) =
        (vec![false; readings.strings.len()], vec![false; readings.strings.len()]);
    for row in readings.observations.iter().chain(&readings.failed) {
        row.request.inspect(|id| is_id[id.index()] = true);
        row.labels().chain(row.details().flags).for_each(|label| is_label[label.index()] = true);
    }
    let of_tags = readings.tags.all().flat_map(<[_; 2]>::from).chain(readings.totals.keys());
    of_tags.for_each(|label| is_label[label.index()] = true);
    let is_kept = Vec::from_iter(is_id.into_iter().zip(is_label).map(|(is_id, is_label)| is_label || !is_id));
    readings.strings.keep_only(&is_kept);
}

/// An analysis passes over each config's rows many times, which takes half as long again where a gateway logged them
/// mixed with those of other configs. Long stretches are enough, and quick to make in a block that fits the
/// processor's cache. A config's rows keep their order.
fn gather(rows: &mut [Observation]) {
    rows.par_chunks_mut(BLOCK_ROWS).for_each(|block| {
        let mut configs = HashMap::default();
        let mut place = |row: &Observation| {
            let next = configs.len() as u32;
            *configs.entry(Owner::of(row)).or_insert(next)
        };
        let stretches = block.chunk_by(|a, b| Owner::of(a) == Owner::of(b));
        if !stretches.map(|rows| place(&rows[0])).is_sorted() {
            block.sort_by_cached_key(place);
        }
    });
}

#[test]
fn configs_and_their_rows_keep_their_order() {
    let mut strings = super::symbol::Strings::default();
    let [a, b] = ["a", "b"].map(|name| Some(strings.intern(name)));
    let row = |(config, line)| Observation { config, line, ..Observation::default() };
    let mut rows = [(b, 1), (a, 2), (b, 3), (a, 4), (b, 5)].map(row);
    gather(&mut rows);
    assert_eq!(rows.map(|row| row.line), [1, 3, 5, 2, 4]);
}

#[test]
fn an_id_keeps_its_text_only_where_that_is_a_label_too() {
    let mut readings = Readings::default();
    let [first, second, prompt] = ["r1", "7", "7"].map(|text| readings.label(text));
    readings.observations =
        [first, second].map(|request| Observation { request, prompt, ..Observation::default() }).into();
    compact(&mut readings);
    assert_eq!([first, second].map(|id| readings.text(id)), ["", "7"]);
    assert_eq!(["r1", "7"].map(|text| readings.strings.find(text)), [None, prompt]);
}
