//! The serving benchmarks of vLLM and SGLang, whose results are saved as JSON, printed, or both.

use super::runs::{Benchmark, RunReader};
use super::{sglang, terminal, vllm};
use crate::dataset::Kind;
use crate::dataset::Readings;
use crate::load::format::{Confidence, Evidence, Format, Unreadable};
use crate::load::schema::columns::Columns;
use crate::load::source::file::InputFile;

pub(in crate::load) const VLLM_BENCH: Serving = Serving {
    json: Benchmark {
        name: "vllm-bench",
        marks: &[&["model_id", "completed", "output_throughput"]],
        read_run: vllm::read_run,
    },
    printed: terminal::is_vllm,
};

pub(in crate::load) const SGLANG_BENCH: Serving = Serving {
    json: Benchmark {
        name: "sglang",
        // Each rank's settings may push the results past the head.
        marks: &[
            &["completed", "total_output_tokens_retokenized"],
            &["tag", "backend", "dataset_name", "request_rate", "max_concurrency"],
        ],
        read_run: sglang::read_run,
    },
    printed: terminal::is_sglang,
};

pub(in crate::load) struct Serving {
    json: Benchmark,
    /// Whether a head is what the benchmark prints.
    printed: fn(&str) -> bool,
}

impl Format for Serving {
    fn name(&self) -> &'static str {
        self.json.name
    }

    fn kind(&self) -> Kind {
        Kind::Benchmark
    }

    fn confidence(&self, file: &InputFile, _: &Columns) -> Confidence {
        match self.json.wrote(&file.head) {
            true => Confidence::Shown(Evidence::Signature),
            false => Evidence::Printout.when((self.printed)(&file.head)),
        }
    }

    fn read(&self, files: &[InputFile], columns: &Columns, readings: &mut Readings) -> Vec<Unreadable> {
        let is_json = |file: &&InputFile| file.read_head().is_ok_and(|head| self.json.wrote(&head));
        let (saved, printed): (Vec<_>, Vec<_>) = files.iter().partition(is_json);
        let mut reader = RunReader::new(columns, readings);
        // The JSON comes first, as it is the more exact when a run was saved both ways.
        let mut unreadable =
            reader.each(saved, |file, columns, source| self.json.results(file, columns, source));
        unreadable.extend(reader.each(printed, terminal::results));
        reader.finish(files);
        unreadable
    }
}
