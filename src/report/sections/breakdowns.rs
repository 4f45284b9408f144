//! breakdowns

use crate::report::document::Section;
use crate::report::layout::Page;

pub(in crate::report) fn section(_page: &Page) -> Option<Section> {
    None
}
