//! Things that differ only in one number, such as a load, a prompt length or a checkpoint, in order of it.

use crate::sorting::ShortList;

/// What is known at one value of the number.
pub(crate) struct At<T> {
    pub at: f64,
    pub item: T,
}

/// The items under each key, in the order in which the keys first appear.
pub(crate) fn split<T, K: PartialEq>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<(K, Vec<T>)> {
    let mut parts: Vec<(K, Vec<T>)> = Vec::new();
    for item in items {
        let key = key(&item);
        match parts.iter_mut().find(|part| part.0 == key) {
            Some(part) => part.1.push(item),
            None => parts.push((key, vec![item])),
        }
    }
    parts
}

/// The items that have a number, by rising number.
pub(crate) fn in_order<T>(items: impl IntoIterator<Item = T>, at: impl Fn(&T) -> Option<f64>) -> Vec<At<T>> {
    let mut line = Vec::from_iter(items.into_iter().filter_map(|item| Some(At { at: at(&item)?, item })));
    line.order_by(|a, b| a.at.total_cmp(&b.at));
    line
}

/// The items that agree in the `rest`, in order. A curve takes two places, and has one item at each.
pub(crate) fn curves<T, K: PartialEq>(
    items: impl IntoIterator<Item = T>,
    rest: impl Fn(&T) -> K,
    at: impl Fn(&T) -> Option<f64>,
) -> Vec<(K, Vec<At<T>>)> {
    let lines = split(items, rest).into_iter().map(|(shared, items)| (shared, in_order(items, &at)));
    lines.filter(|(_, line)| line.len() > 1 && line.is_sorted_by(|a, b| a.at < b.at)).collect()
}
