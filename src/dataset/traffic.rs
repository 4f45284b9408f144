//! The requests that a server is expected to meet, as shares of its output.

use super::observation::Segment;

#[derive(Clone, Debug, Default)]
pub(crate) struct Traffic {
    /// The file or the point, as a report shows it.
    pub name: String,
    /// `None` for a point.
    pub requests: Option<u64>,
    /// The shortest and the longest prompt of a file.
    pub lengths: Option<(u32, u32)>,
    /// Weights are output tokens; otherwise they are requests.
    pub is_in_tokens: bool,
    /// Either all or none of them have a length, and so with segments.
    pub slices: Vec<Slice>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Slice {
    /// The logarithm to base 2 of the prompt's tokens.
    pub doublings: Option<f64>,
    pub workload: Option<String>,
    pub segment: Option<Segment>,
    pub weight: f64,
}

impl Slice {
    pub fn split(&self, reasoning_share: f64) -> Vec<Self> {
        let shares = [(Segment::Reasoning, reasoning_share), (Segment::Answer, 1.0 - reasoning_share)];
        shares
            .map(|(segment, share)| Self {
                segment: Some(segment),
                weight: share * self.weight,
                ..self.clone()
            })
            .into()
    }
}

impl Traffic {
    /// Where only some slices have a segment, the rest divide as those do.
    pub fn split_alike(mut self) -> Self {
        let known = self.weight(|it| it.segment.is_some());
        let share = self.weight(|it| it.segment == Some(Segment::Reasoning)) / known;
        let split = |slice: Slice| {
            if slice.segment.is_none() && known > 0.0 { slice.split(share) } else { vec![slice] }
        };
        self.slices = self.slices.into_iter().flat_map(split).collect();
        self
    }

    pub fn weight(&self, holds: impl Fn(&Slice) -> bool) -> f64 {
        self.slices.iter().filter(|slice| holds(slice)).fold(0.0, |sum, slice| sum + slice.weight)
    }
}
