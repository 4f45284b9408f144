//! A judged statement. Every verdict, star and headline quotes one, and only the [`Budget`](budget::Budget) makes one.

pub(crate) mod budget;

use std::cmp::Ordering;

use serde::Serialize;

/// Ratios within this share of 1 are the same for any purpose.
pub(crate) const SAME_WITHIN: f64 = 0.02;
/// A change in tokens per round below this, over a term's whole range, does not matter.
pub(crate) const FLAT_WITHIN: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Standing {
    /// A difference that holds within its share of the page's risk.
    Fact,
    /// A difference that only its own interval shows.
    Hint,
    /// Any difference is too small to matter.
    Same,
    /// The data does not settle it.
    Open,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Claim {
    standing: Standing,
    /// Which way it goes. An open claim has a side where a timing without an interval is beyond the noise between runs.
    side: Option<Ordering>,
    /// How often chance alone gives as much, in any of the places where we looked.
    chance: f64,
    /// It is the verdict that `compare` was asked for.
    is_asked: bool,
}

/// How a candidate stands to its base.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// The whole interval lies above 1.
    Better,
    /// The whole interval lies below 1.
    Worse,
    /// Any difference is too small to matter.
    Same,
    /// The data does not settle it, or the two cannot be compared on this metric.
    CannotTell,
}

impl Claim {
    pub const OPEN: Self = Self { standing: Standing::Open, side: None, chance: 1.0, is_asked: false };

    pub fn standing(self) -> Standing {
        self.standing
    }

    pub fn is_fact(self) -> bool {
        self.standing == Standing::Fact
    }

    pub fn is_hint(self) -> bool {
        self.standing == Standing::Hint
    }

    /// Whether it is a fact or a hint.
    pub fn differs(self) -> bool {
        self.standing <= Standing::Hint
    }

    /// Whether it has a side, and no interval to back that.
    pub fn is_provisional(self) -> bool {
        self.standing == Standing::Open && self.side.is_some()
    }

    pub fn is_up(self) -> bool {
        self.side == Some(Ordering::Greater)
    }

    pub fn is_down(self) -> bool {
        self.side == Some(Ordering::Less)
    }

    /// What its own interval shows.
    pub fn verdict(self) -> Verdict {
        match self.standing {
            Standing::Fact | Standing::Hint if self.is_up() => Verdict::Better,
            Standing::Fact | Standing::Hint if self.is_down() => Verdict::Worse,
            Standing::Same => Verdict::Same,
            _ => Verdict::CannotTell,
        }
    }

    pub fn inverted(self) -> Self {
        Self { side: self.side.map(Ordering::reverse), ..self }
    }

    /// For a test that was made in so many places.
    pub fn among(self, places: usize) -> Self {
        Self { chance: self.chance * places.max(1) as f64, ..self }
    }

    pub fn asked(self) -> Self {
        Self { is_asked: true, ..self }
    }

    /// That one of these holds: the strongest that has a difference or a side.
    pub fn any(claims: impl IntoIterator<Item = Self>) -> Self {
        let found = claims.into_iter().filter(|claim| claim.differs() || claim.is_provisional());
        found.min_by(Self::by_strength).unwrap_or(Self::OPEN)
    }

    /// That all of these hold: the weakest.
    pub fn all(claims: impl IntoIterator<Item = Self>) -> Self {
        let weakest = claims.into_iter().max_by(Self::by_strength);
        weakest.filter(|claim| claim.standing != Standing::Same).unwrap_or(Self::OPEN)
    }

    /// The strongest first.
    fn by_strength(a: &Self, b: &Self) -> Ordering {
        a.standing
            .cmp(&b.standing)
            .then(a.chance.total_cmp(&b.chance))
            .then(b.side.is_some().cmp(&a.side.is_some()))
    }
}
