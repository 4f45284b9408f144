//! What several formats hold: a server's counters, its draft counts, and the requests that they cover.

pub(super) mod counters;
pub(super) mod drafts;
pub(super) mod repeats;
pub(super) mod streams;
