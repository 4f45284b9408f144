//! Any JSON, table or document, read as a `[[source]]` block describes it.
//!
//! `walk` finds the rows in JSON and `grid` those in a table. `cells` makes each a row under our names, and the rest is
//! as for any table.

mod cells;
mod grid;
mod outline;
mod walk;

use self::cells::Rows;
pub(crate) use self::outline::{Outline, outline};
use crate::dataset::{Kind, Readings};
use crate::load::description::Description;
use crate::load::format::{Confidence, Format, Unreadable, read_each};
use crate::load::json;
use crate::load::schema::columns::Columns;
use crate::load::source::file::InputFile;

pub(in crate::load) struct Described<'d>(pub &'d Description);

impl Format for Described<'_> {
    fn name(&self) -> &'static str {
        "described"
    }

    fn kind(&self) -> Kind {
        Kind::Table
    }

    /// Only a block leads here.
    fn confidence(&self, _: &InputFile, _: &Columns) -> Confidence {
        Confidence::No
    }

    fn read(&self, files: &[InputFile], columns: &Columns, readings: &mut Readings) -> Vec<Unreadable> {
        read_each(files, |file| {
            let mut rows = Rows::new(self.0, columns)?;
            if json::is_data(&file.read_head().map_err(|cause| cause.to_string())?) {
                walk::read(file, self.0, &mut rows)?;
            } else {
                grid::read(file, self.0, columns, &mut rows)?;
            }
            rows.finish(file.source, readings)
        })
    }
}
