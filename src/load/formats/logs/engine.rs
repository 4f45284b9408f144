//! What the logs of all engines share: finding their lines, and reading them in order.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::ops::ControlFlow;

use super::starts::Starts;
use crate::dataset::Kind;
use crate::dataset::{Readings, Skip, Source};
use crate::load::format::{Confidence, Evidence, Format, Signs, Unreadable, read_each};
use crate::load::json::is_data;
use crate::load::schema::columns::Columns;
use crate::load::source::file::InputFile;
use crate::load::source::skim::{self, Skimmer};

/// Reads one engine's lines, in order.
pub(in crate::load) trait Engine: Default {
    const FORMAT: &'static str;
    /// Why a log may have no measurement.
    const SILENT: &'static str;

    /// Every line for which `wrote` holds has one of these.
    const SIGNS: &'static [&'static str];
    /// Every line that `read` has a use for has one of these.
    const MARKS: &'static [&'static str];

    fn wrote(line: &str) -> bool;

    /// Where servers share a log: which one wrote the line, and whether it says that the server starts.
    fn server(_line: &str) -> Option<(u32, bool)> {
        None
    }

    fn read(&mut self, number: u32, line: &str, starts: &mut Starts) -> Result<(), Skip>;

    /// Adds what only the end of the log settles, or says why the whole log is of no use.
    fn finish(self, starts: &mut Starts, source: &mut Source) -> Result<(), String>;
}

pub(in crate::load) struct Log<E>(pub(super) PhantomData<fn() -> E>);

impl<E: Engine> Format for Log<E> {
    fn name(&self) -> &'static str {
        E::FORMAT
    }

    fn kind(&self) -> Kind {
        Kind::Log
    }

    fn confidence(&self, file: &InputFile, _: &Columns) -> Confidence {
        let found =
            |_, line: &str| if E::wrote(line) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        Evidence::LogLine
            .when(!is_data(&file.head) && Skimmer::new(E::SIGNS).skim(&file.head, found).is_break())
    }

    fn signs(&self) -> Option<Signs> {
        Some(Signs { marks: E::SIGNS, wrote: E::wrote })
    }

    fn read(&self, files: &[InputFile], _: &Columns, readings: &mut Readings) -> Vec<Unreadable> {
        read_each(files, |file| {
            let mut servers = BTreeMap::<Option<u32>, (E, Starts)>::new();
            let source = readings.source_mut(file.source);
            let read = skim::file(file, E::MARKS, u64::MAX, |number, line| {
                let own =
                    E::server(line).filter(|&(id, is_start)| is_start || servers.contains_key(&Some(id)));
                let (engine, starts) = servers.entry(own.map(|it| it.0)).or_default();
                if let Err(skip) = engine.read(number, line, starts) {
                    skip.count_against(source, number);
                }
                ControlFlow::<()>::Continue(())
            });
            read.map_err(|cause| cause.to_string())?;
            let mut starts = Starts::default();
            for (engine, mut own) in servers.into_values() {
                engine.finish(&mut own, source)?;
                starts = starts.followed_by(own);
            }
            if starts.rows.is_empty() && source.skipped.is_empty() {
                source.leave_out(0, E::SILENT);
            }
            starts.add_to(readings, file.source);
            Ok(())
        })
    }
}
