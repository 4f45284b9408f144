//! One line of a Spec-Bench or EAGLE file: a question's counts, checked against each other.

use crate::dataset::{MAX_DEPTH, Skip};
use crate::load::json::{Json, Object, count, total};

pub(super) const FAILED: Skip = Skip::FAILED_TURNS;
pub(super) const NO_TOKENS: Skip = Skip::bad("`new_tokens` is below the number of rounds");

/// Sums over the turns that did not fail.
pub(super) struct Answer {
    pub rounds: u64,
    /// With the bonus tokens. Zero in EAGLE's baseline script, which does not count them.
    pub tokens: u64,
    pub wall_s: Option<f64>,
    pub per_position: Vec<u64>,
    pub failed_turns: usize,
}

struct Turn {
    failed: bool,
    tokens: Option<u64>,
    rounds: Option<u64>,
    wall_s: Option<f64>,
}

impl Answer {
    pub fn read(choice: &Object) -> Result<Self, Skip> {
        let turns = turns(choice)?;
        let sound = || turns.iter().filter(|turn| !turn.failed);
        if sound().next().is_none() {
            return Err(FAILED);
        }
        let tokens = total(sound().map(|turn| turn.tokens));
        let lengths: Option<Vec<u64>> = counts(choice, "accept_lengths")?.into_iter().collect();
        let lengths = lengths.ok_or(Skip::bad("`accept_lengths` holds something other than a number"))?;
        let lengths = of_sound_turns(lengths, &turns)?;

        let (rounds, tokens) = if lengths.is_empty() {
            let counts = total(sound().map(|turn| turn.rounds)).filter(|&rounds| rounds > 0).zip(tokens);
            counts
                .ok_or(Skip::bad("no rounds are recorded in `accept_lengths`, `decoding_steps` or `idxs`"))?
        } else if lengths.contains(&0) {
            return Err(Skip::bad("`accept_lengths` holds a length of 0, though every round yields a token"));
        } else if lengths.iter().any(|&length| length > MAX_DEPTH as u64) {
            return Err(Skip::bad("`accept_lengths` holds a length over 1,024"));
        } else if tokens.is_some_and(|tokens| tokens != lengths.iter().sum::<u64>()) {
            return Err(Skip::bad("`accept_lengths` does not add up to `new_tokens`"));
        } else {
            (lengths.len() as u64, lengths.iter().sum())
        };
        if tokens < rounds && !(tokens == 0 && choice.has("idxs")) {
            return Err(NO_TOKENS);
        }
        Ok(Self {
            rounds,
            tokens,
            wall_s: sound().map(|turn| turn.wall_s).sum(),
            per_position: per_position(&lengths),
            failed_turns: turns.len() - sound().count(),
        })
    }
}

/// Some scripts write a plain value where there is only one turn.
fn per_turn<'a>(choice: &Object<'a>, key: &str) -> Vec<Json<'a>> {
    let value = choice.get(key);
    value.items().unwrap_or_else(|| if value.is_null() { Vec::new() } else { vec![value] })
}

fn counts(choice: &Object, key: &str) -> Result<Vec<Option<u64>>, Skip> {
    per_turn(choice, key).into_iter().map(|it| it.number().map(|it| count(it, key)).transpose()).collect()
}

fn turns(choice: &Object) -> Result<Vec<Turn>, Skip> {
    let (texts, times) = (per_turn(choice, "turns"), per_turn(choice, "wall_time"));
    let tokens = counts(choice, "new_tokens")?;
    let rounds = if choice.has("idxs") {
        // The index of the last round, from 0.
        counts(choice, "idxs")?.into_iter().map(|index| Some(index? + 1)).collect()
    } else {
        counts(choice, "decoding_steps")?
    };
    let turn = |index: usize| Turn {
        failed: texts.get(index).is_some_and(|text| text.is_text("ERROR") || text.is_null())
            || tokens.get(index) == Some(&None),
        tokens: tokens.get(index).copied().flatten(),
        rounds: rounds.get(index).copied().flatten(),
        wall_s: times.get(index).and_then(|time| time.positive()),
    };
    Ok((0..tokens.len().max(rounds.len()).max(texts.len()).max(1)).map(turn).collect())
}

/// A failed turn repeats the lengths of the turn before it, or adds none.
fn of_sound_turns(lengths: Vec<u64>, turns: &[Turn]) -> Result<Vec<u64>, Skip> {
    let sound_tokens = total(turns.iter().filter(|turn| !turn.failed).map(|turn| turn.tokens));
    if lengths.is_empty()
        || turns.iter().all(|turn| !turn.failed)
        || sound_tokens == total(lengths.iter().copied().map(Some))
    {
        return Ok(lengths);
    }
    if total(turns.iter().map(|turn| turn.rounds)) != Some(lengths.len() as u64) {
        return Err(Skip::bad(
            "a turn failed (`ERROR`), and `decoding_steps` does not say which rounds belong to it",
        ));
    }
    let failed = turns.iter().flat_map(|turn| (0..turn.rounds.unwrap_or(0)).map(|_| turn.failed));
    Ok(lengths.into_iter().zip(failed).filter_map(|(length, failed)| (!failed).then_some(length)).collect())
}

/// A round of length n accepted the draft tokens at positions 0 to n - 2.
fn per_position(lengths: &[u64]) -> Vec<u64> {
    let mut reached = vec![0; lengths.iter().max().map_or(0, |&longest| longest as usize - 1)];
    for &length in lengths {
        reached[..length as usize - 1].iter_mut().for_each(|rounds| *rounds += 1);
    }
    reached
}
