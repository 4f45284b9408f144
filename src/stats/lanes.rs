//! Many resamples side by side, which the compiler turns into vector instructions.
//!
//! Each resample's own arithmetic keeps its order, and only `mul_add` is fused. So every processor gives the same digits.

use std::ops::{Deref, DerefMut};

pub(super) const LANES: usize = 64;

/// A value for each of the resamples in a block. A vector that lay across two cache lines would take twice as long.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Lanes<T>([T; LANES]);

impl<T: Copy + Default> Default for Lanes<T> {
    #[inline(always)]
    fn default() -> Self {
        Self([T::default(); LANES])
    }
}

impl<T> Deref for Lanes<T> {
    type Target = [T; LANES];

    #[inline(always)]
    fn deref(&self) -> &[T; LANES] {
        &self.0
    }
}

impl<T> DerefMut for Lanes<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T; LANES] {
        &mut self.0
    }
}

impl Lanes<f64> {
    #[inline(always)]
    pub fn add_multiple(&mut self, factor: f64, values: &Self) {
        for lane in 0..LANES {
            self.0[lane] = factor.mul_add(values.0[lane], self.0[lane]);
        }
    }
}
