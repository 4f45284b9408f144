//! The resamples of the wild cluster bootstrap, which weighs each cluster's residuals at random.

use std::f64::consts::FRAC_1_SQRT_2;

use multiversion::multiversion;
use multiversion::target::target_cfg_f;
use nalgebra::DVector;

use super::lanes::{Fused, LANES, Lanes};
use super::resamples::{self, Draw};
use super::resampling::{NO_SPREAD, Resampling};

/// With weight w, a cluster moves the coefficients by w·`shift`. Where all together move them by δ, leaving it out
/// moves the contrast by w·`own` − `pull`·δ.
pub(super) struct Cluster {
    pub shift: DVector<f64>,
    pub own: f64,
    pub pull: DVector<f64>,
}

pub(super) fn quantile(clusters: &[Cluster], contrast: &DVector<f64>, resampling: &Resampling) -> f64 {
    let blocks = resamples::of(Draw::Weight, clusters.len(), resampling);
    let draws =
        blocks.iter().flat_map(|block| block.each(studentised(clusters, &block.drawn, contrast.as_slice())));
    resampling.quantile(draws.collect())
}

/// |t| of each resample in a block.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl+fma", "x86_64+avx2+fma"))]
fn studentised(clusters: &[Cluster], picks: &[Lanes<u16>], contrast: &[f64]) -> [Option<f64>; LANES] {
    let fused = Fused(target_cfg_f!(any(target_feature = "fma", target_arch = "aarch64")));
    let (mut moved, mut weights) = (vec![Lanes::default(); contrast.len()], Lanes::default());
    for (cluster, picks) in clusters.iter().zip(picks) {
        set_weights(&mut weights, 1.0, picks);
        for (moved, &shift) in moved.iter_mut().zip(cluster.shift.as_slice()) {
            fused.add_multiple(moved, shift, &weights);
        }
    }
    let [mut without, mut squares, mut values] = [Lanes::default(); 3];
    for (cluster, picks) in clusters.iter().zip(picks) {
        set_weights(&mut without, cluster.own, picks);
        for (moved, &pull) in moved.iter().zip(cluster.pull.as_slice()) {
            fused.add_multiple(&mut without, -pull, moved);
        }
        for lane in 0..LANES {
            squares[lane] = fused.mul_add(without[lane], without[lane], squares[lane]);
        }
    }
    for (&x, moved) in contrast.iter().zip(&moved) {
        fused.add_multiple(&mut values, x, moved);
    }
    std::array::from_fn(|lane| {
        let error = squares[lane].sqrt();
        (error > NO_SPREAD).then(|| values[lane].abs() / error)
    })
}

/// Webb's six weights, times a factor: two would allow too few resamples of a few clusters.
#[inline(always)]
fn set_weights(weights: &mut Lanes<f64>, factor: f64, picks: &Lanes<u16>) {
    for (weight, pick) in weights.iter_mut().zip(picks.iter()) {
        let size = if *pick < 2 {
            FRAC_1_SQRT_2
        } else if *pick < 4 {
            1.0
        } else {
            1.5f64.sqrt()
        };
        *weight = size * if pick % 2 == 0 { factor } else { -factor };
    }
}
