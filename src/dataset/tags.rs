//! The columns that draftfit has no name for, kept for `--by`, `--group` and `--where`.

use foldhash::HashMap;

use super::symbol::Symbol;

/// A list of key and value pairs held in [`Tags`]. The default is the empty list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct TagSet(u32);

impl TagSet {
    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

type Pairs = Box<[(Symbol, Symbol)]>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Tags {
    sets: Vec<Pairs>,
    known: HashMap<Pairs, TagSet>,
}

impl Tags {
    pub fn intern(&mut self, pairs: &[(Symbol, Symbol)]) -> TagSet {
        if pairs.is_empty() {
            return TagSet::default();
        }
        if let Some(&set) = self.known.get(pairs) {
            return set;
        }
        self.sets.push(pairs.into());
        let set = TagSet(self.sets.len() as u32);
        self.known.insert(pairs.into(), set);
        set
    }

    /// Our set for each of `other`'s, by [`TagSet::index`]. `symbols` are ours for its own.
    pub(super) fn intern_all(&mut self, other: &Self, symbols: &[Symbol]) -> Vec<TagSet> {
        let (mut sets, mut own) = (vec![TagSet::default()], Vec::new());
        for pairs in &other.sets {
            own.clear();
            own.extend(pairs.iter().map(|(key, value)| (symbols[key.index()], symbols[value.index()])));
            sets.push(self.intern(&own));
        }
        sets
    }

    pub fn pairs(&self, set: TagSet) -> &[(Symbol, Symbol)] {
        set.0.checked_sub(1).map_or(&[], |index| &self.sets[index as usize])
    }

    pub fn value(&self, set: TagSet, key: Symbol) -> Option<Symbol> {
        self.pairs(set).iter().find(|pair| pair.0 == key).map(|pair| pair.1)
    }

    /// Every key in use, each once.
    pub fn keys(&self) -> Vec<Symbol> {
        let keys: foldhash::HashSet<_> = self.sets.iter().flatten().map(|pair| pair.0).collect();
        keys.into_iter().collect()
    }
}
