//! `report.json`. Its keys are promised, so each is written out here, and the model is free to change beneath them.

/// Lists the keys of a type's object. A bare key is the field of that name, and `..` takes in the keys of another view.
macro_rules! view {
    ($type:ty, $it:ident: $($keys:tt)*) => {
        impl super::View for $type {
            fn write<M: serde::ser::SerializeMap>(&self, object: &mut M) -> Result<(), M::Error> {
                let $it = self;
                keys!(object, $it, $($keys)*);
                Ok(())
            }
        }

        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
                let mut object = out.serialize_map(None)?;
                super::View::write(self, &mut object)?;
                serde::ser::SerializeMap::end(object)
            }
        }
    };
}

macro_rules! keys {
    ($object:ident, $it:ident,) => {};
    ($object:ident, $it:ident, ..$inner:expr $(, $($rest:tt)*)?) => {
        super::View::write(&$inner, $object)?;
        keys!($object, $it, $($($rest)*)?);
    };
    ($object:ident, $it:ident, $key:ident = $value:expr $(, $($rest:tt)*)?) => {
        $object.serialize_entry(stringify!($key), &$value)?;
        keys!($object, $it, $($($rest)*)?);
    };
    ($object:ident, $it:ident, $key:ident $(, $($rest:tt)*)?) => {
        keys!($object, $it, $key = $it.$key $(, $($rest)*)?);
    };
}

mod along;
mod breakdowns;
mod comparisons;
mod configs;
mod fits;
mod limits;
mod whole;

pub(crate) use whole::Published;

trait View {
    fn write<M: serde::ser::SerializeMap>(&self, object: &mut M) -> Result<(), M::Error>;
}

/// A place on an axis. A whole one has no decimal point, and JSON has no infinity.
struct Number(f64);

impl serde::Serialize for Number {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            f64::INFINITY => out.serialize_str("inf"),
            value if value == value as u64 as f64 => out.serialize_u64(value as u64),
            value => out.serialize_f64(value),
        }
    }
}
