//! Lists of named values that many rows share, each held once: tags, and the totals of a run.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hash};
use std::marker::PhantomData;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::symbol::{Symbol, span, spread};

/// An index of so many lists still fits in the processor's cache.
const MOST_SEARCHED: usize = 1 << 15;

/// The columns that draftfit has no field for.
pub(crate) type Tags = Lists<Symbol>;
pub(crate) type TagSet = ListId<Symbol>;
/// Numbers that were measured over a whole run, such as its duration.
pub(crate) type Totals = Lists<Number>;
pub(crate) type TotalSet = ListId<Number>;

/// A float that can be hashed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Number(u64);

impl From<f64> for Number {
    fn from(value: f64) -> Self {
        Self(value.to_bits())
    }
}

impl Number {
    pub fn get(self) -> f64 {
        f64::from_bits(self.0)
    }
}

/// One list in [`Lists`]. The default is the empty one. In a large file, equal lists may differ in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct ListId<V>(u32, PhantomData<V>);

impl<V> Default for ListId<V> {
    fn default() -> Self {
        Self(0, PhantomData)
    }
}

impl<V> ListId<V> {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Lists<V> {
    /// Those of all lists, one after the other.
    pairs: Vec<(Symbol, V)>,
    ends: Vec<usize>,
    /// Each with its hash, so that growing the table needs no look at the pairs.
    known: HashTable<(ListId<V>, u32)>,
    hasher: RandomState,
    keys: BTreeSet<Symbol>,
}

impl<V> Default for Lists<V> {
    fn default() -> Self {
        let (pairs, ends, known, hasher, keys) = Default::default();
        Self { pairs, ends, known, hasher, keys }
    }
}

impl<V: Copy + Eq + Hash> Lists<V> {
    pub fn intern(&mut self, pairs: &[(Symbol, V)]) -> ListId<V> {
        if pairs.is_empty() {
            return ListId::default();
        }
        let hash = self.hasher.hash_one(pairs) as u32;
        if let Some(&(id, _)) =
            self.known.find(spread(hash), |&(id, own)| own == hash && self.pairs(id) == pairs)
        {
            return id;
        }
        let id = self.append(pairs.iter().copied());
        self.known.insert_unique(spread(hash), (id, hash), |it| spread(it.1));
        id
    }

    /// As [`Self::intern`], until there are so many lists that a search would mostly wait for memory. Later ones are
    /// held in the order of their rows, which makes a pass over those quicker too.
    pub fn intern_while_few(&mut self, pairs: &[(Symbol, V)]) -> ListId<V> {
        if self.len() < MOST_SEARCHED || pairs.is_empty() {
            self.intern(pairs)
        } else {
            self.append(pairs.iter().copied())
        }
    }

    fn append(&mut self, pairs: impl Iterator<Item = (Symbol, V)>) -> ListId<V> {
        let before = ListId(self.ends.len() as u32, PhantomData);
        self.pairs.extend(pairs);
        self.ends.push(self.pairs.len());
        let id = ListId(self.ends.len() as u32, PhantomData);
        let keys = |id| self.pairs(id).iter().map(|pair| pair.0);
        if !keys(id).eq(keys(before)) {
            self.keys.extend(Vec::from_iter(keys(id)));
        }
        id
    }

    /// The pairs of each list but the empty one.
    fn lists(&self) -> impl Iterator<Item = &[(Symbol, V)]> {
        (0..self.ends.len()).map(|index| &self.pairs[span(&self.ends, index)])
    }

    /// As [`Self::intern_all`], without a search for equal lists: in a gateway's log, nearly every row's tags are new.
    pub fn append_all(&mut self, other: &Self, changed: impl Fn(Symbol, V) -> (Symbol, V)) -> Vec<ListId<V>> {
        let ids =
            other.lists().map(|pairs| self.append(pairs.iter().map(|&(key, value)| changed(key, value))));
        [ListId::default()].into_iter().chain(ids).collect()
    }

    /// Frees what only serves to find equal lists.
    pub(super) fn drop_index(&mut self) {
        self.known = HashTable::new();
    }

    /// The number of lists, with the empty one.
    pub fn len(&self) -> usize {
        self.ends.len() + 1
    }

    /// Our list for each of `other`'s as `changed` gives it, by [`ListId::index`].
    pub fn intern_all(
        &mut self,
        other: &Self,
        mut changed: impl FnMut(Symbol, V) -> Option<(Symbol, V)>,
    ) -> Vec<ListId<V>> {
        let (mut ids, mut own) = (vec![ListId::default()], Vec::new());
        for pairs in other.lists() {
            own.clear();
            own.extend(pairs.iter().filter_map(|&(key, value)| changed(key, value)));
            ids.push(self.intern(&own));
        }
        ids
    }

    pub fn pairs(&self, id: ListId<V>) -> &[(Symbol, V)] {
        id.index().checked_sub(1).map_or(&[], |index| &self.pairs[span(&self.ends, index)])
    }

    pub fn value(&self, id: ListId<V>, key: Symbol) -> Option<V> {
        self.pairs(id).iter().find(|pair| pair.0 == key).map(|pair| pair.1)
    }

    /// Every key in use, each once.
    pub fn keys(&self) -> Vec<Symbol> {
        self.keys.iter().copied().collect()
    }
}

impl Tags {
    /// Every pair that some list has. Nearly all come once, since a value seldom stands under two keys.
    pub fn all(&self) -> impl Iterator<Item = (Symbol, Symbol)> {
        let mut last_key = Vec::new();
        self.pairs.iter().copied().filter(move |&(key, value)| {
            last_key.resize(last_key.len().max(value.index() + 1), None);
            last_key[value.index()].replace(key) != Some(key)
        })
    }
}
