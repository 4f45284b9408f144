//! JSON as people save it, for every format that is written in it.

mod head;
mod mend;
mod settings;
mod split;
mod value;

pub(super) use head::{any_leading, closed, is_data, outline, starts_with_object};
pub(super) use mend::mended;
pub(super) use settings::settings;
pub(super) use split::{NOT_JSON, for_each_object, split};
pub(super) use value::{Json, Lines, Object, count, total};
