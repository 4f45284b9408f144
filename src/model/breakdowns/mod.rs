//! Levels by date, run, batch size and the like, and what moved between periods.

mod breakdown;
mod change;
mod prompts;
mod shift;
mod track;

pub(crate) use breakdown::{Breakdown, By, Slice};
pub(crate) use prompts::ByPrompt;
use rayon::prelude::*;
use serde::Serialize;
pub(crate) use shift::{Cause, Shift, moves};
pub(crate) use track::Subject;

use super::study::Study;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Breakdowns {
    #[serde(rename = "breakdowns")]
    pub levels: Vec<Breakdown>,
    pub by_prompt: Vec<ByPrompt>,
    pub shifts: Vec<Shift>,
}

pub(super) fn breakdowns(study: &Study) -> Breakdowns {
    let tracks = track::tracks(study);
    let of_track = |track| {
        let splits: Vec<_> = By::ALL.into_par_iter().filter_map(|by| by.split(study, track)).collect();
        let periods = splits.iter().find(|split| split.by.is_time());
        let shifts = periods.map(|periods| shift::shifts(study, track, periods)).unwrap_or_default();
        (splits.par_iter().map(|split| Breakdown::of(study, track, split)).collect::<Vec<_>>(), shifts)
    };
    let (levels, shifts): (Vec<_>, Vec<_>) = tracks.par_iter().map(of_track).unzip();
    let mut shifts = shifts.concat();
    shift::judge(&mut shifts, &study.resampling);
    let by_prompt = tracks.par_iter().filter_map(|track| ByPrompt::of(study, track)).collect();
    Breakdowns { levels: levels.concat(), by_prompt, shifts }
}
