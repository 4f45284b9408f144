//! Interned strings, so that a million rows hold each label once.

use std::cmp::Ordering;
use std::hash::BuildHasher;
use std::num::NonZeroU32;
use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use rayon::prelude::*;

/// A string held in [`Strings`]. Its order is that of first sight, so sort by text for output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Symbol(NonZeroU32);

impl Symbol {
    fn at(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Strings {
    text: String,
    ends: Vec<usize>,
    /// Each with its hash, which spares a look at the text when the table grows or a hash is near.
    table: HashTable<(Symbol, u32)>,
    hasher: RandomState,
}

/// The table takes its place from a hash's low bits and its mark from the high ones.
pub(super) fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

#[inline]
pub(super) fn span(ends: &[usize], index: usize) -> Range<usize> {
    index.checked_sub(1).map_or(0, |before| ends[before])..ends[index]
}

impl Strings {
    pub fn intern(&mut self, value: &str) -> Symbol {
        self.intern_hashed(value, self.hasher.hash_one(value) as u32)
    }

    fn intern_hashed(&mut self, value: &str, hash: u32) -> Symbol {
        self.find_hashed(value, hash).unwrap_or_else(|| {
            let symbol = self.append(value);
            self.table.insert_unique(spread(hash), (symbol, hash), |it| spread(it.1));
            symbol
        })
    }

    /// Adds a string without a search, in a dataset that is only to be absorbed by another.
    pub fn append(&mut self, value: &str) -> Symbol {
        self.text.push_str(value);
        self.ends.push(self.text.len());
        Symbol::at(self.ends.len() - 1)
    }

    /// Our symbol for each string of `other`, by [`Symbol::index`].
    pub(super) fn intern_all(&mut self, other: &Self) -> Vec<Symbol> {
        // A search among a million strings mostly waits for memory. In short loops, the processor makes many at a time.
        let values = Vec::from_iter((0..other.len()).map(|index| other.get(Symbol::at(index))));
        let hashes = Vec::from_iter(values.iter().map(|value| self.hasher.hash_one(value) as u32));
        let alike = |&hash: &u32| self.table.find(spread(hash), |it| it.1 == hash).map(|it| it.0);
        let guesses = Vec::from_iter(hashes.iter().map(alike));
        let spans = Vec::from_iter(guesses.iter().map(|guess| guess.map(|it| span(&self.ends, it.index()))));
        let is_right = |(span, value): (Option<Range<usize>>, &&str)| {
            span.is_some_and(|span| self.text[span] == **value)
        };
        let are_right = Vec::from_iter(spans.into_iter().zip(&values).map(is_right));
        let own = |index: usize| {
            guesses[index]
                .filter(|_| are_right[index])
                .unwrap_or_else(|| self.intern_hashed(values[index], hashes[index]))
        };
        (0..other.len()).map(own).collect()
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn find(&self, value: &str) -> Option<Symbol> {
        self.find_hashed(value, self.hasher.hash_one(value) as u32)
    }

    #[inline]
    fn find_hashed(&self, value: &str, hash: u32) -> Option<Symbol> {
        self.table.find(spread(hash), |it| it.1 == hash && self.get(it.0) == value).map(|it| it.0)
    }

    #[inline]
    pub fn get(&self, symbol: Symbol) -> &str {
        &self.text[span(&self.ends, symbol.index())]
    }

    /// Frees the texts that are not kept, by [`Symbol::index`]. Their symbols stay distinct, and read as empty.
    pub(super) fn keep_only(&mut self, is_kept: &[bool]) {
        let (text, mut start) = (std::mem::take(&mut self.text), 0);
        self.table = HashTable::new();
        for (index, end) in self.ends.iter_mut().enumerate() {
            let value = &text[std::mem::replace(&mut start, *end)..*end];
            if is_kept[index] {
                let hash = self.hasher.hash_one(value) as u32;
                self.table.insert_unique(spread(hash), (Symbol::at(index), hash), |it| spread(it.1));
                self.text.push_str(value);
            }
            *end = self.text.len();
        }
    }

    /// Each symbol's place in natural order, by [`Symbol::index`].
    /// Those that are not ranked get 0.
    pub fn ranks(&self, is_ranked: &[bool]) -> Vec<u32> {
        let text = |index: u32| self.get(Symbol::at(index as usize));
        let mut order = Vec::from_iter((0..self.len() as u32).filter(|&index| is_ranked[index as usize]));
        order.par_sort_unstable_by(|&a, &b| natural_order(text(a), text(b)));
        let mut ranks = vec![0; self.len()];
        for (rank, &index) in order.iter().enumerate() {
            ranks[index as usize] = rank as u32;
        }
        ranks
    }
}

/// Orders runs of digits by value, so that `n2` comes before `n11`.
pub(crate) fn natural_order(left: &str, right: &str) -> Ordering {
    alphanumeric_sort::compare_str(left, right)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_string_is_held_once() {
        let mut strings = Strings::default();
        let [a, b, again] = ["code", "", "code"].map(|text| strings.intern(text));
        assert_eq!(a, again);
        assert_eq!((strings.get(a), strings.get(b)), ("code", ""));
    }

    #[test]
    fn ranks_follow_the_natural_order() {
        let mut strings = Strings::default();
        ["p10", "q1", "p9", "p"].iter().for_each(|text| _ = strings.intern(text));
        assert_eq!(strings.ranks(&[true; 4]), [2, 3, 1, 0]);
    }

    #[test]
    fn numbers_inside_names_sort_by_value() {
        let mut names = ["n11", "n2", "baseline", "n02", "n1"];
        names.sort_by(|a, b| natural_order(a, b));
        assert_eq!(names, ["baseline", "n1", "n2", "n02", "n11"]);
    }
}
