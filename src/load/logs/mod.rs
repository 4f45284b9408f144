//! Server logs, whole or quoted inside other text.

mod line;
mod llama_cpp;
mod rounds;
mod sglang;
mod skim;
mod starts;
mod vllm;

use std::io;
use std::ops::ControlFlow;

pub(super) use self::line::plain_text;
use self::skim::Skimmer;
use self::starts::Starts;
use super::file::InputFile;
use super::format::{Format, Unreadable, read_each};
use super::record::Skip;
use super::table::Table;
use crate::dataset::{Dataset, Source};
use crate::limits;

pub(super) const VLLM: Log<vllm::Vllm> = Log(std::marker::PhantomData);
pub(super) const SGLANG: Log<sglang::Sglang> = Log(std::marker::PhantomData);
pub(super) const LLAMA_CPP: Log<llama_cpp::LlamaCpp> = Log(std::marker::PhantomData);

/// Reads one engine's lines, in order.
pub(super) trait Engine: Default {
    const FORMAT: &'static str;
    /// Why a log may have no measurement.
    const SILENT: &'static str;

    /// Every line for which `wrote` holds has one of these.
    const SIGNS: &'static [&'static str];
    /// Every line that `read` has a use for has one of these.
    const MARKS: &'static [&'static str];

    fn wrote(line: &str) -> bool;

    fn read(&mut self, number: u32, line: &str, starts: &mut Starts) -> Result<(), Skip>;

    /// Adds what only the end of the log settles, or says why the whole log is of no use.
    fn finish(self, starts: &mut Starts, source: &mut Source) -> Result<(), String>;
}

pub(super) struct Log<E>(std::marker::PhantomData<fn() -> E>);

impl<E: Engine> Format for Log<E> {
    fn name(&self) -> &'static str {
        E::FORMAT
    }

    fn recognises(&self, file: &InputFile) -> bool {
        let found =
            |_, line: &str| if E::wrote(line) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        if is_json_data(&file.head) || Skimmer::new(E::SIGNS).skim(&file.head, found).is_continue() {
            return false;
        }
        // A table may quote a log line below its header, but a log line can itself pass for a header.
        let is_header = |line: &str| line.to_lowercase().contains("accept") && !E::wrote(&plain_text(line));
        let may_be_table = file.head.trim_start().lines().next().is_some_and(is_header);
        !(may_be_table && Table.recognises(file) && Table.objection(file, &[]).is_none())
    }

    fn most_piped(&self) -> u64 {
        limits::LOG_PIPE_BYTES
    }

    fn column_names(&self, _: &InputFile, _: &[(String, String)]) -> Vec<String> {
        Vec::new()
    }

    fn read(
        &self,
        files: &[InputFile],
        columns: &[(String, String)],
        dataset: &mut Dataset,
    ) -> Vec<Unreadable> {
        read_each(files, |file| {
            let (mut engine, mut starts) = (E::default(), Starts::default());
            let source = dataset.source_mut(file.source);
            note_unused_columns(columns, source);
            let read = skim::file(file, E::MARKS, u64::MAX, |number, line| {
                if let Err(skip) = engine.read(number, line, &mut starts) {
                    skip.count_against(source, number);
                }
                ControlFlow::<()>::Continue(())
            });
            read.map_err(|cause| cause.to_string())?;
            engine.finish(&mut starts, source)?;
            if starts.rows.is_empty() && source.skipped.is_empty() {
                source.leave_out(0, E::SILENT);
            }
            starts.add_to(dataset, file.source);
            Ok(())
        })
    }
}

/// The format of a log whose head shows nothing of it, as after a long start-up.
pub(super) fn beyond_head(file: &InputFile) -> io::Result<Option<&'static str>> {
    fn of<E: Engine>(line: &str) -> Option<&'static str> {
        E::wrote(line).then_some(E::FORMAT)
    }
    if file.head_is_whole() || is_json_data(&file.head) {
        return Ok(None);
    }
    let signs = [vllm::Vllm::SIGNS, sglang::Sglang::SIGNS, llama_cpp::LlamaCpp::SIGNS].concat();
    skim::file(file, &signs, limits::LOG_SEARCH_BYTES, |_, line| {
        let format =
            of::<vllm::Vllm>(line).or(of::<sglang::Sglang>(line)).or(of::<llama_cpp::LlamaCpp>(line));
        format.map_or(ControlFlow::Continue(()), ControlFlow::Break)
    })
}

/// JSON, other than a log that a container or a logger wrapped line by line.
fn is_json_data(head: &str) -> bool {
    let inner = head.trim_start().trim_start_matches(|c: char| c == '[' || c.is_whitespace());
    let Some(inner) = inner.strip_prefix('{') else { return false };
    let first = inner.lines().next().unwrap_or_default();
    let is_wrapped = ["\"log\"", "\"message\"", "\"MESSAGE\""].iter().any(|key| first.contains(key));
    inner.trim_start().starts_with('"') && !(is_wrapped && head.trim().contains("}\n{"))
}

pub(super) fn note_unused_columns(columns: &[(String, String)], source: &mut Source) {
    if !columns.is_empty() {
        source.note("`--column` does not apply, as this format has no columns");
    }
}
