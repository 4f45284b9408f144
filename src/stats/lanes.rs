//! Many resamples side by side, which the compiler turns into vector instructions.
//!
//! Each resample's own arithmetic keeps its order, so the width of the processor's vectors changes no digit.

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

/// Whether a product and a sum take one instruction. Where the processor has none, a library imitates it at ten times
/// the cost, so two are used. That changes only the last digit.
#[derive(Clone, Copy)]
pub(super) struct Fused(pub bool);

impl Fused {
    /// a · b + c.
    #[inline(always)]
    pub fn mul_add(self, a: f64, b: f64, c: f64) -> f64 {
        if self.0 { a.mul_add(b, c) } else { a * b + c }
    }

    #[inline(always)]
    pub fn add_multiple(self, sums: &mut Lanes<f64>, factor: f64, values: &Lanes<f64>) {
        for lane in 0..LANES {
            sums[lane] = self.mul_add(factor, values[lane], sums[lane]);
        }
    }
}
