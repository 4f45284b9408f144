//! Levels by date, run, batch size and the like, and what moved between periods.

pub(crate) mod breakdown;
pub(crate) mod change;
pub(crate) mod prompts;
pub(crate) mod shift;
pub(crate) mod timeline;
pub(crate) mod track;

pub(crate) use breakdown::{Breakdown, By, Slice};
pub(crate) use prompts::ByPrompt;
use rayon::prelude::*;
pub(crate) use shift::{Cause, Shift};
pub(crate) use timeline::Timeline;
pub(crate) use track::Subject;

use self::track::Track;
use crate::model::measure::claim::Claim;
use crate::model::measure::study::Study;

#[derive(Clone, Debug)]
pub(crate) struct Breakdowns {
    pub levels: Vec<Breakdown>,
    pub by_prompt: Vec<ByPrompt>,
    pub shifts: Vec<Shift>,
    pub timelines: Vec<Timeline>,
}

pub(crate) fn breakdowns<'a>(study: &Study<'a>) -> Breakdowns {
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
    shift::judge(&mut shifts, &study.budget);
    let by_prompt = tracks.par_iter().filter_map(|track| ByPrompt::of(study, track)).collect();
    Breakdowns { levels: levels.concat(), by_prompt, shifts, timelines: timeline::timelines(study, &series) }
}

impl Breakdowns {
    pub fn claims_mut(&mut self) -> impl Iterator<Item = &mut Claim> {
        let shifts = self.shifts.iter_mut().flat_map(|it| [&mut it.moved, &mut it.like_for_like_moved]);
        shifts
            .chain(self.timelines.iter_mut().map(|it| &mut it.off))
            .chain(self.levels.iter_mut().map(|it| &mut it.speed_moves))
    }
}
