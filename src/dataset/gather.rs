//! Moves each config's rows next to each other in memory.

use foldhash::HashMap;

use super::{Observation, Owner};

/// An analysis passes over each config's rows many times, which takes half as long again where a gateway logged them
/// mixed with those of other configs. No figure changes, since a config's rows keep their order.
pub(super) fn gather(rows: &mut [Observation]) {
    let mut configs = HashMap::default();
    let mut place = |row: &Observation| {
        let next = configs.len() as u32;
        *configs.entry(Owner::of(row)).or_insert(next)
    };
    let stretches = rows.chunk_by(|a, b| Owner::of(a) == Owner::of(b));
    if !stretches.map(|rows| place(&rows[0])).is_sorted() {
        rows.sort_by_cached_key(place);
    }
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
