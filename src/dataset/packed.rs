//! Optional numbers at half the size of an `Option`. A pass over a million rows takes as long as reading their bytes.

use std::fmt;

/// An `Option<T>` in the room of a `T`. [`Self::get`] reads it, and `into` makes one.
#[derive(Clone, Copy)]
pub(crate) struct Packed<T>(T);

/// A number with a value to spare, which stands for `None`.
pub(crate) trait Packs: Copy {
    const SPARE: Self;

    fn is_spare(self) -> bool;

    /// Itself, or the nearest other value if it is the spare one. So an absurd figure in a file stays absurd, and
    /// never turns into a missing one.
    fn unspared(self) -> Self;
}

macro_rules! packs {
    ($whole:ty, $real:ty) => {
        impl Packs for $whole {
            const SPARE: Self = Self::MAX;

            #[inline]
            fn is_spare(self) -> bool {
                self == Self::SPARE
            }

            #[inline]
            fn unspared(self) -> Self {
                self.min(Self::SPARE - 1)
            }
        }

        impl Packs for $real {
            // One of the many bit patterns of NaN.
            const SPARE: Self = Self::from_bits(<$whole>::SPARE);

            #[inline]
            fn is_spare(self) -> bool {
                self.to_bits().is_spare()
            }

            #[inline]
            fn unspared(self) -> Self {
                Self::from_bits(self.to_bits().unspared())
            }
        }
    };
}

packs!(u32, f32);
packs!(u64, f64);

impl<T: Packs> Packed<T> {
    #[inline]
    pub fn get(self) -> Option<T> {
        self.is_some().then_some(self.0)
    }

    /// Takes a value where it has none.
    pub fn fill(&mut self, value: Option<T>) {
        *self = self.get().or(value).into();
    }

    #[inline]
    pub fn is_some(self) -> bool {
        !self.is_none()
    }

    #[inline]
    pub fn is_none(self) -> bool {
        self.0.is_spare()
    }
}

impl<T: Packs> From<Option<T>> for Packed<T> {
    #[inline]
    fn from(value: Option<T>) -> Self {
        value.map_or(Self(T::SPARE), |value| Self(value.unspared()))
    }
}

impl<T: Packs> Default for Packed<T> {
    fn default() -> Self {
        None.into()
    }
}

impl<T: Packs + PartialEq> PartialEq for Packed<T> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

impl<T: Packs + fmt::Debug> fmt::Debug for Packed<T> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.get().fmt(out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_come_back_as_they_went_in() {
        for count in [None, Some(0), Some(u64::MAX - 1)] {
            assert_eq!(Packed::from(count).get(), count);
        }
        for time in [None, Some(0.0), Some(-1.5), Some(f64::INFINITY)] {
            assert_eq!(Packed::from(time).get(), time);
        }
    }

    #[test]
    fn the_spare_value_is_not_taken_for_a_missing_one() {
        assert_eq!(Packed::from(Some(u32::MAX)).get(), Some(u32::MAX - 1));
        assert!(Packed::from(Some(f64::SPARE)).get().is_some_and(f64::is_nan));
    }
}
