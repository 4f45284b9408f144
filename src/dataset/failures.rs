//! What is known of a request that failed, and so gives no row.

use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub(crate) struct Failure {
    pub setup: FailedSetup,
    pub prompt_tokens: Option<u32>,
    /// The lines of its file's finished rows that have its setup. Those rows tell its config and group, however
    /// they are named later.
    pub beside: Arc<[u32]>,
}

/// What a failed request states of how it ran.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct FailedSetup {
    pub config: Option<String>,
    pub drafter: Option<String>,
    pub group: Option<String>,
    pub batch: Option<u32>,
    pub depth: Option<u32>,
}
