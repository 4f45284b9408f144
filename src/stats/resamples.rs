//! The random draws of the bootstraps. Every estimate starts the stream afresh, so those of one size all draw the same ones.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;

use super::lanes::{LANES, Lanes};
use super::resampling::Resampling;

/// With more units, a resample hardly ever comes twice.
const MOST_RECURRING: usize = 10;

/// What is kept for later estimates, in drawn units.
const MOST_KEPT: usize = 8 << 20;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Draw {
    /// How often each unit came, of as many draws as there are units.
    Times,
    /// One of six weights for each unit.
    Weight,
}

/// All that the draws depend on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Wanted {
    kind: Draw,
    units: usize,
    resamples: usize,
    seed: u64,
}

pub(super) struct Block {
    /// For each unit.
    pub drawn: Vec<Lanes<u16>>,
    /// How many of the resamples were this one. Five units have only 126, and the last block may have lanes to spare.
    copies: [usize; LANES],
}

impl Block {
    /// The result of each resample that has one.
    pub fn each(&self, results: [Option<f64>; LANES]) -> impl Iterator<Item = f64> + use<> {
        let counted = results.into_iter().zip(self.copies);
        counted.flat_map(|(result, copies)| std::iter::repeat_n(result, copies).flatten())
    }
}

pub(super) fn of(kind: Draw, units: usize, resampling: &Resampling) -> Arc<[Block]> {
    type Drawn = Arc<OnceLock<Arc<[Block]>>>;
    static KEPT: Mutex<BTreeMap<Wanted, Drawn>> = Mutex::new(BTreeMap::new());
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    let key = Wanted { kind, units, resamples: resampling.resamples, seed: resampling.seed };
    if !kept.contains_key(&key) && kept.keys().map(|it| it.units * it.resamples).sum::<usize>() > MOST_KEPT {
        kept.clear();
    }
    let drawn = kept.entry(key).or_default().clone();
    // Only the threads that want these very draws wait for them.
    drop(kept);
    drawn.get_or_init(|| draw(kind, units, resampling)).clone()
}

/// At least so many standard normal draws. They start the stream, so the first are the same however many there are.
pub(super) fn normals(count: usize, resampling: &Resampling) -> Arc<[f64]> {
    static KEPT: Mutex<Option<(u64, Arc<[f64]>)>> = Mutex::new(None);
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    kept.take_if(|(seed, draws)| *seed != resampling.seed || draws.len() < count);
    let mut random = resampling.stream();
    kept.get_or_insert_with(|| (resampling.seed, (0..count).map(|_| random.normal()).collect())).1.clone()
}

fn draw(kind: Draw, units: usize, resampling: &Resampling) -> Arc<[Block]> {
    let mut random = resampling.stream();
    let (mut blocks, mut distinct, mut places) = (Vec::<Block>::new(), 0usize, HashMap::default());
    let mut drawn = vec![0; units];
    for _ in 0..resampling.resamples {
        match kind {
            Draw::Times => random.resample(&mut drawn),
            Draw::Weight => drawn.fill_with(|| random.below(6) as u16),
        }
        let place =
            if units <= MOST_RECURRING { *places.entry(drawn.clone()).or_insert(distinct) } else { distinct };
        distinct = distinct.max(place + 1);
        blocks.resize_with(distinct.div_ceil(LANES), || Block {
            drawn: vec![Lanes::default(); units],
            copies: [0; LANES],
        });
        let (block, lane) = (&mut blocks[place / LANES], place % LANES);
        block.drawn.iter_mut().zip(&drawn).for_each(|(lanes, &own)| lanes[lane] = own);
        block.copies[lane] += 1;
    }
    blocks.into()
}
