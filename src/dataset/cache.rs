//! What each server instance says of its prefix cache.

#[derive(Clone, Debug)]
pub(crate) struct CacheSnapshot {
    pub instance: String,
    /// Queries and hits, or why they are unknown.
    pub counts: Result<(u64, u64), String>,
}
