//! The load curves of one condition, and the words for their loads.

use crate::model::Claim;
use crate::model::load::{Load, LoadAxis, LoadCurve, LoadPoint, Turn};
use crate::report::layout::Page;
use crate::report::names::Names;
use crate::report::names::{requests_a_second, users};
use crate::report::sections::shared::condition_name;
use crate::sorting::ShortList;

pub(super) struct Condition<'a> {
    /// `None` where the input has only one.
    pub name: Option<String>,
    pub curves: &'a [LoadCurve],
    /// The best drafter at each load, by rising load.
    pub best: Vec<(&'a LoadCurve, &'a LoadPoint)>,
    pub turn: Turn,
}

/// The condition that loses at the lowest load comes first, since it limits the advice.
pub(super) fn all<'a>(page: &Page<'a>) -> Vec<Condition<'a>> {
    let conditions = page.analysis.load_curves.chunk_by(|a, b| a.condition == b.condition);
    let mut all = Vec::from_iter(conditions.map(Condition::of));
    let limit = |it: &Condition| it.turn.loses_from.map_or(f64::INFINITY, |load| load.0.min(f64::MAX));
    all.order_by(|a, b| limit(a).total_cmp(&limit(b)));
    all
}

impl<'a> Condition<'a> {
    fn of(curves: &'a [LoadCurve]) -> Self {
        let mut best =
            Vec::from_iter(curves.iter().flat_map(|it| it.points.iter().map(move |point| (it, point))));
        best.order_by(|(_, a), (_, b)| {
            a.load.0.total_cmp(&b.load.0).then(b.peak.gain.ratio.value.total_cmp(&a.peak.gain.ratio.value))
        });
        best.dedup_by_key(|it| it.1.load);
        let turn = Turn::of(best.iter().map(|it| it.1));
        Self { name: condition_name(&curves[0].condition), curves, best, turn }
    }

    /// ` on `chat``, or nothing.
    pub fn on(&self, naming: &Names) -> String {
        self.name.as_ref().map_or(String::new(), |name| format!(" on {}", naming.group(name)))
    }

    /// That it pays or loses somewhere.
    pub fn claim(&self) -> Claim {
        Claim::any(self.best.iter().map(|(_, point)| point.peak.gain.claim))
    }

    /// Whether its sentence may go without "may": it is a fact, or is marked as provisional.
    pub fn is_stated(&self) -> bool {
        self.claim().is_fact() || self.claim().is_provisional()
    }

    pub fn axis_title(&self) -> &'static str {
        if self.curves[0].axis == LoadAxis::Concurrency { "Users at once" } else { "Requests a second" }
    }

    pub fn load(&self, load: Load) -> String {
        in_words(self.curves[0].axis, load)
    }
}

/// `8 users`, `0.5 requests a second`.
pub(in crate::report) fn in_words(axis: LoadAxis, Load(load): Load) -> String {
    match axis {
        LoadAxis::Concurrency => users(load),
        LoadAxis::RequestRate => requests_a_second(load),
    }
}

pub(super) fn point_at(curve: &LoadCurve, load: Option<Load>) -> Option<&LoadPoint> {
    curve.points.iter().find(|point| Some(point.load) == load)
}
