//! How far loading has come, for whoever wants to show it.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

/// Every stored byte is read twice, for its rows and for its hash.
const PASSES: u64 = 2;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Stage {
    pub name: &'static str,
    /// Of the files that are being read.
    pub bytes: Option<u64>,
}

/// Its clones are one and the same.
#[derive(Clone, Debug, Default)]
pub(crate) struct Progress {
    stage: Arc<Mutex<Stage>>,
    passed: Arc<AtomicU64>,
}

impl Progress {
    pub fn begin(&self, name: &'static str, bytes: Option<u64>) {
        self.passed.store(0, Relaxed);
        *self.stage.lock().unwrap_or_else(PoisonError::into_inner) = Stage { name, bytes };
    }

    pub fn stage(&self) -> Stage {
        *self.stage.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn bytes_done(&self) -> u64 {
        self.passed.load(Relaxed) / PASSES
    }

    pub(super) fn pass(&self) -> Pass {
        Pass { reached: AtomicU64::new(0), passed: self.passed.clone() }
    }
}

/// How far a file was read for one purpose. Bytes that are read again count once.
#[derive(Default)]
pub(super) struct Pass {
    reached: AtomicU64,
    passed: Arc<AtomicU64>,
}

impl Pass {
    pub fn reach(&self, offset: u64) {
        self.passed.fetch_add(offset.saturating_sub(self.reached.fetch_max(offset, Relaxed)), Relaxed);
    }
}
