//! What `fuzz/` needs beyond the public interface. It is compiled only with `--cfg fuzzing`.

use std::path::Path;

pub use crate::cli::fuzzing::command;
use crate::dataset::Dataset;
use crate::load::export::{self, Syntax};
pub use crate::load::fuzzing::{decode, in_pieces};
use crate::options::AnalysisOptions;
pub use crate::record::fuzzing::{prompts, reply, resume};
use crate::report::{self, Customisation};
use crate::results::report::Report;
use crate::simulate::Truth;

/// The table that `export` would write to this path.
pub fn export(dataset: &Dataset, path: &Path) -> Vec<u8> {
    let mut bytes = Vec::new();
    export::write(dataset, Syntax::of(path), &mut bytes).unwrap();
    bytes
}

/// What `inspect` prints, and the warnings of any command.
pub fn inspect(dataset: &Dataset) -> String {
    report::inventory(dataset) + &report::warnings(dataset).concat()
}

/// `None` for flags that are refused, or that ask for more than a fuzzer can wait for.
pub fn simulate(flags: &str) -> Option<Dataset> {
    let truth = Truth::from_flags(flags).ok().filter(|truth| truth.check().is_ok())?;
    let requests = u64::from(truth.prompts) * u64::from(truth.repeats) * truth.depths.len() as u64;
    let tokens = u64::from(truth.reasoning_tokens.1) + u64::from(truth.answer_tokens.1);
    (requests <= 200 && requests * tokens <= 100_000).then(|| crate::load::of_named_rows(truth.simulate()))
}

/// A report with this text as its title, its introduction and the name of the config `a`.
pub fn dressed(dataset: &Dataset, text: &str, options: &AnalysisOptions) -> Report {
    let mut dataset = dataset.clone();
    dataset.labels = [("a".into(), text.into())].into();
    let mut report = crate::api::compare(&dataset, options, &Default::default()).unwrap();
    let customisation =
        Customisation { title: Some(text.into()), intro: Some(text.into()), ..Customisation::default() };
    // A refused customisation is a result like any other, and what it left must still render.
    _ = customisation.apply(&mut report.document);
    report
}
