//! over_time

use crate::report::document::Section;
use crate::report::layout::Page;

pub(in crate::report) fn section(_page: &Page) -> Option<Section> {
    None
}

pub(in crate::report) fn answer(_page: &Page) -> Option<crate::report::document::Answer> {
    None
}
