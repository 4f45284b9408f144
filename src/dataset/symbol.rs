//! Interned strings, so that a million rows hold each label once.

use std::cmp::Ordering;
use std::hash::BuildHasher;
use std::num::NonZeroU32;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

/// A string held in [`Strings`]. Its order is that of first sight, so sort by text for output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Symbol(NonZeroU32);

impl Symbol {
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Strings {
    text: String,
    ends: Vec<usize>,
    table: HashTable<Symbol>,
    hasher: RandomState,
}

fn slice<'a>(text: &'a str, ends: &[usize], index: usize) -> &'a str {
    let start = index.checked_sub(1).map_or(0, |before| ends[before]);
    &text[start..ends[index]]
}

impl Strings {
    pub fn intern(&mut self, value: &str) -> Symbol {
        if let Some(known) = self.find(value) {
            return known;
        }
        let Self { text, ends, table, hasher } = self;
        let symbol = Symbol(NonZeroU32::MIN.saturating_add(ends.len() as u32));
        text.push_str(value);
        ends.push(text.len());
        table.insert_unique(hasher.hash_one(value), symbol, |other| {
            hasher.hash_one(slice(text, ends, other.index()))
        });
        symbol
    }

    pub fn find(&self, value: &str) -> Option<Symbol> {
        let hash = self.hasher.hash_one(value);
        self.table.find(hash, |&symbol| self.get(symbol) == value).copied()
    }

    pub fn get(&self, symbol: Symbol) -> &str {
        slice(&self.text, &self.ends, symbol.index())
    }

    /// Each symbol's place in natural order, by [`Symbol::index`].
    pub fn ranks(&self) -> Vec<u32> {
        let text = |index: u32| slice(&self.text, &self.ends, index as usize);
        let mut order: Vec<u32> = (0..self.ends.len() as u32).collect();
        order.sort_by(|&a, &b| natural_order(text(a), text(b)));
        let mut ranks = vec![0; order.len()];
        for (rank, &index) in order.iter().enumerate() {
            ranks[index as usize] = rank as u32;
        }
        ranks
    }
}

/// Orders runs of digits by value, so that `n2` comes before `n11`.
pub(crate) fn natural_order(left: &str, right: &str) -> Ordering {
    fn number(text: &[u8]) -> (&[u8], &[u8]) {
        let length = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let zeros = text[..length].iter().take_while(|&&byte| byte == b'0').count();
        (&text[zeros..length], &text[length..])
    }
    let (mut a, mut b) = (left.as_bytes(), right.as_bytes());
    while let (Some(x), Some(y)) = (a.first(), b.first()) {
        let order = if x.is_ascii_digit() && y.is_ascii_digit() {
            let (m, n);
            ((m, a), (n, b)) = (number(a), number(b));
            m.len().cmp(&n.len()).then_with(|| m.cmp(n))
        } else {
            (a, b) = (&a[1..], &b[1..]);
            x.cmp(y)
        };
        if order.is_ne() {
            return order;
        }
    }
    a.len().cmp(&b.len()).then_with(|| left.cmp(right))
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
    fn numbers_inside_names_sort_by_value() {
        let mut names = ["n11", "n2", "baseline", "n02", "n1"];
        names.sort_by(|a, b| natural_order(a, b));
        assert_eq!(names, ["baseline", "n1", "n02", "n2", "n11"]);
    }
}
