//! Server logs, whole or quoted inside other text.

mod line;
mod llama_cpp;
mod rounds;
mod sglang;
mod starts;
mod vllm;

pub(super) use self::line::plain_text;
use self::starts::Starts;
use super::file::InputFile;
use super::format::{Format, Unreadable, read_each};
use super::record::Skip;
use super::table::Table;
use crate::dataset::{Dataset, Source};

pub(super) const VLLM: Log<vllm::Vllm> = Log(std::marker::PhantomData);
pub(super) const SGLANG: Log<sglang::Sglang> = Log(std::marker::PhantomData);
pub(super) const LLAMA_CPP: Log<llama_cpp::LlamaCpp> = Log(std::marker::PhantomData);

/// Reads one engine's lines, in order.
pub(super) trait Engine: Default {
    const FORMAT: &'static str;
    /// Why a log may have no measurement.
    const SILENT: &'static str;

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
        let wrote = |line: &str| E::wrote(&plain_text(line));
        let in_head = file.head.lines().any(wrote);
        if is_json_data(&file.head) || !in_head && file.head_is_whole() {
            return false;
        }
        // A table may quote a log line below its header, but a log line can itself pass for a header.
        let is_header = |line: &str| line.to_lowercase().contains("accept") && !wrote(line);
        let may_be_table = !in_head || file.head.trim_start().lines().next().is_some_and(is_header);
        if may_be_table && Table.recognises(file) && Table.objection(file, &[]).is_none() {
            return false;
        }
        let lines = |text| std::io::BufRead::lines(text).map_while(Result::ok);
        in_head || file.open().is_ok_and(|text| lines(text).any(|line| wrote(&line)))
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
            let read = file.for_each_line(|number, line| {
                if let Err(skip) = engine.read(number, &plain_text(line), &mut starts) {
                    skip.count_against(source, number);
                }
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
