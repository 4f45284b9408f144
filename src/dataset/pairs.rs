//! Lists of named values that many rows share, each held once: tags, and the totals of a run.

use std::hash::Hash;
use std::marker::PhantomData;

use foldhash::{HashMap, HashSet};

use super::symbol::Symbol;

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

/// One list in [`Lists`]. The default is the empty one.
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

type Pairs<V> = Box<[(Symbol, V)]>;

#[derive(Clone, Debug)]
pub(crate) struct Lists<V> {
    lists: Vec<Pairs<V>>,
    known: HashMap<Pairs<V>, ListId<V>>,
}

impl<V> Default for Lists<V> {
    fn default() -> Self {
        Self { lists: Vec::new(), known: HashMap::default() }
    }
}

impl<V: Copy + Eq + Hash> Lists<V> {
    pub fn intern(&mut self, pairs: &[(Symbol, V)]) -> ListId<V> {
        if pairs.is_empty() {
            return ListId::default();
        }
        if let Some(&id) = self.known.get(pairs) {
            return id;
        }
        self.lists.push(pairs.into());
        let id = ListId(self.lists.len() as u32, PhantomData);
        self.known.insert(pairs.into(), id);
        id
    }

    /// Our list for each of `other`'s as `changed` gives it, by [`ListId::index`].
    pub fn intern_all(
        &mut self,
        other: &Self,
        mut changed: impl FnMut(Symbol, V) -> Option<(Symbol, V)>,
    ) -> Vec<ListId<V>> {
        let (mut ids, mut own) = (vec![ListId::default()], Vec::new());
        for pairs in &other.lists {
            own.clear();
            own.extend(pairs.iter().filter_map(|&(key, value)| changed(key, value)));
            ids.push(self.intern(&own));
        }
        ids
    }

    pub fn pairs(&self, id: ListId<V>) -> &[(Symbol, V)] {
        id.index().checked_sub(1).map_or(&[], |index| &self.lists[index])
    }

    pub fn value(&self, id: ListId<V>, key: Symbol) -> Option<V> {
        self.pairs(id).iter().find(|pair| pair.0 == key).map(|pair| pair.1)
    }

    /// The pairs of every list.
    pub fn all(&self) -> impl Iterator<Item = (Symbol, V)> {
        self.lists.iter().flatten().copied()
    }

    /// Every key in use, each once.
    pub fn keys(&self) -> Vec<Symbol> {
        HashSet::from_iter(self.all().map(|pair| pair.0)).into_iter().collect()
    }
}
