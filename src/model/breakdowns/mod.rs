//! Levels by date, run, batch size and the like, and what moved between periods.

mod breakdown;
mod change;
mod prompts;
mod shift;
mod timeline;
mod track;

pub(crate) use breakdown::{Breakdown, By, Slice};
pub(crate) use prompts::ByPrompt;
use rayon::prelude::*;
use serde::Serialize;
pub(crate) use shift::{Cause, Shift, moves};
pub(crate) use timeline::Timeline;
pub(crate) use track::Subject;

use self::track::Track;
use super::study::Study;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Breakdowns {
    #[serde(rename = "breakdowns")]
    pub levels: Vec<Breakdown>,
    pub by_prompt: Vec<ByPrompt>,
    pub shifts: Vec<Shift>,
    pub timelines: Vec<Timeline>,
}

pub(super) fn breakdowns<'a>(study: &Study<'a>) -> Breakdowns {
    let tracks = track::tracks(study);
    let mut series =
        Vec::from_iter(tracks.iter().filter_map(|it| Some((it, timeline::moments_of(study, it)?))));
    let sums = timeline::sums(&series);
    series.extend(sums.iter().filter_map(|it| Some((it, timeline::moments_of(study, it)?))));
    let of_track = |track: &Track<'_, 'a>| {
        let splits: Vec<_> = By::ALL.into_par_iter().filter_map(|by| by.split(study, track)).collect();
        let periods = splits.iter().find(|split| split.by.is_time());
        let shifts = match series.iter().find(|it| it.0.subject == track.subject) {
            Some(_) => vec![],
            None => periods.map(|periods| shift::shifts(study, track, periods)).unwrap_or_default(),
        };
        (splits.par_iter().map(|split| Breakdown::of(study, track, split)).collect::<Vec<_>>(), shifts)
    };
    let (levels, shifts): (Vec<_>, Vec<_>) = tracks.par_iter().map(of_track).unzip();
    let mut shifts = shifts.concat();
    shifts.par_extend(
        series.par_iter().flat_map_iter(|(track, moments)| timeline::shifts(study, track, moments)),
    );
    shift::judge(&mut shifts, &study.resampling);
    let by_prompt = tracks.par_iter().filter_map(|track| ByPrompt::of(study, track)).collect();
    Breakdowns { levels: levels.concat(), by_prompt, shifts, timelines: timeline::timelines(study, &series) }
}
