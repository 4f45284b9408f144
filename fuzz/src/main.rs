//! One libFuzzer binary for every parser; `FUZZ_TARGET` picks which. See README.md.
#![no_main]

mod files;
mod findings;
mod loading;
mod mutation;
#[path = "../../tests/cli/properties/soundness.rs"]
mod soundness;
mod targets;

use std::sync::LazyLock;

static TARGET: LazyLock<fn(&[u8])> = LazyLock::new(|| {
    // On one thread, an input always takes the same path.
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    match std::env::var("FUZZ_TARGET").as_deref() {
        Ok(
            "delimited" | "json" | "windows" | "benchmarks" | "totals" | "metrics" | "logs" | "responses"
            | "own",
        ) => loading::any_format,
        Ok("pieces") => targets::pieces,
        Ok("text") => targets::text,
        Ok("arguments") => targets::arguments,
        Ok("campaign") => targets::campaign,
        Ok("simulate") => targets::simulate,
        Ok("prose") => targets::prose,
        Ok("prompts") => targets::prompts,
        Ok("stream") => targets::stream,
        Ok("journal") => targets::journal,
        _ => panic!("set FUZZ_TARGET to a target from README.md"),
    }
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| findings::keep_any(*TARGET, input));

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    match mutation::of_tokens(&data[..size], seed).filter(|it| it.len() <= max_size.min(data.len())) {
        Some(mutated) => {
            data[..mutated.len()].copy_from_slice(&mutated);
            mutated.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(data, size, max_size),
    }
});
