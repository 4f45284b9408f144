//! Pairs as `report.json` has them: objects, whose parts have names and which can gain more.

use serde::{Serialize, Serializer};

pub(super) fn bounds<S: Serializer>(bounds: &Option<(f64, f64)>, out: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Bounds {
        low: f64,
        high: f64,
    }
    bounds.map(|(low, high)| Bounds { low, high }).serialize(out)
}

pub(super) fn before_and_after<S: Serializer, T: Copy + Serialize>(
    pair: &Option<[T; 2]>,
    out: S,
) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Change<T> {
        before: T,
        after: T,
    }
    pair.map(|[before, after]| Change { before, after }).serialize(out)
}
