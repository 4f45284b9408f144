//! Small numeric routines.

pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), x| (sum + x, count + 1.0));
    sum / count
}

/// The sum of the squared distances from the mean.
pub(crate) fn squares(values: &[f64]) -> f64 {
    let centre = mean(values.iter().copied());
    values.iter().map(|value| (value - centre).powi(2)).sum()
}

/// The least and the greatest, unless there are none.
pub(crate) fn range(values: impl IntoIterator<Item = f64>) -> Option<(f64, f64)> {
    let mut values = values.into_iter();
    let first = values.next()?;
    Some(values.fold((first, first), |(low, high), x| (x.min(low), x.max(high))))
}

/// Where a function with one valley is least, by golden sections.
pub(crate) fn least(function: impl Fn(f64) -> f64, (mut low, mut high): (f64, f64)) -> f64 {
    const GOLDEN: f64 = 0.618_033_988_749_895;
    let mut inner = low + GOLDEN * (high - low);
    let mut value = function(inner);
    for _ in 0..20 {
        let other = low + high - inner;
        let other_value = function(other);
        let dropped = if other_value < value { std::mem::replace(&mut inner, other) } else { other };
        value = value.min(other_value);
        if dropped < inner { low = dropped } else { high = dropped }
    }
    inner
}
