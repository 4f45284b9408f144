//! The ladder: a JSON array of requests, each with the change in the server's counters.

use crate::dataset::words::{counted, quoted};
use crate::dataset::{Finding, Observation, Readings, Skip, Speculation};
use crate::load::format::{Confidence, Evidence, Format, Unreadable, read_each};
use crate::load::formats::common::counters::Counters;
use crate::load::formats::common::drafts;
use crate::load::json::{Object, for_each_object};
use crate::load::schema::columns::Columns;
use crate::load::source::file::InputFile;

const TAGS: [&str; 3] = ["case", "repetition", "finish_reason"];

pub(in crate::load) struct Ladder;

impl Format for Ladder {
    fn name(&self) -> &'static str {
        "ladder"
    }

    fn confidence(&self, file: &InputFile, _: &Columns) -> Confidence {
        let head = file.head.trim_start();
        Evidence::Signature
            .when(head.starts_with('[') && head.contains("\"metrics_delta\"") && head.contains("\"vllm:"))
    }

    fn read(&self, files: &[InputFile], columns: &Columns, readings: &mut Readings) -> Vec<Unreadable> {
        let unreadable = read_each(files, |file| read_file(file, columns, readings));
        drafts::add_findings(files, readings);
        unreadable
    }
}

fn read_file(file: &InputFile, columns: &Columns, readings: &mut Readings) -> Result<(), String> {
    // vLLM exports the draft counters only when it speculates.
    let mut speculates = false;
    for_each_object(file, |_, request| {
        speculates |= request.ok().and_then(counters).is_some_and(|it| it.mentions_speculation());
    })?;
    if !speculates {
        readings.source_mut(file.source).note("no request has draft counters");
    }
    let mut preempted = 0;
    for_each_object(file, |line, request| {
        let mut row =
            Observation { source: file.source, line, batch: Some(1).into(), ..Observation::default() };
        match request.and_then(|request| read_request(request, speculates, columns, &mut row, readings)) {
            Ok(was_preempted) => {
                preempted += u64::from(was_preempted && row.check().is_ok());
                readings.push(row);
            }
            Err(skip) => skip.count_against(readings.source_mut(file.source), line),
        }
    })?;
    if preempted > 0 {
        let message = format!(
            "The server preempted {} in {}. The counts hold, but the times include the wait.",
            counted(preempted, "request"),
            quoted(&readings.source_mut(file.source).path)
        );
        readings.findings.push(Finding::new("preempted", preempted, message));
    }
    Ok(())
}

fn counters(request: &Object) -> Option<Counters> {
    Some(Counters::from_record(&request.get("metrics_delta").object()?))
}

/// Fills in `row`, and says whether the request was preempted.
fn read_request(
    record: &Object,
    speculates: bool,
    columns: &Columns,
    row: &mut Observation,
    readings: &mut Readings,
) -> Result<bool, Skip> {
    if record.get("engine_metric_isolated").is_false() {
        return Err(Skip::Rule("other traffic shared the counters (`engine_metric_isolated` is false)"));
    }
    let change =
        counters(record).ok_or(Skip::bad("the request has no `metrics_delta`"))?.checked_as_change()?;
    if speculates {
        change.drafts()?.fill(row)?;
    } else {
        row.speculation = Speculation::Silent;
    }

    row.prompt = record.get("prompt_sha256").label().and_then(|it| readings.label(&it));
    row.workload = record.get("kind").label().and_then(|it| readings.label(&it));
    let tags = TAGS.map(|key| record.get(key).label().unwrap_or_default());
    row.tags = readings.tag_set(&TAGS.into_iter().zip(tags.iter().map(AsRef::as_ref)).collect::<Vec<_>>());
    row.prompt_tokens = record.count(&["prompt_tokens", "usage.prompt_tokens"])?.into();
    row.output_tokens = record.count(&["output_tokens", "usage.completion_tokens"])?.into();
    row.details_mut().max_tokens = record.count_if_known(&["max_tokens"])?;
    if row.details().max_tokens.is_none() && change.sum("vllm:request_params_max_tokens_count") == Some(1.0) {
        row.details_mut().max_tokens = change.count("vllm:request_params_max_tokens_sum")?;
    }
    row.decode_s =
        record.get("engine_decode_s").positive().or_else(|| record.get("api_tail_s").positive()).into();
    row.ttft_s = record.get("api_ttft_s").number().into();
    row.e2e_s = record.get("api_e2e_s").number().into();
    let details = row.details_mut();
    details.cached_tokens = change.count("vllm:prefix_cache_hits_total")?;
    details.reasoning_tokens =
        record.count_if_known(&["usage.completion_tokens_details.reasoning_tokens"])?;

    let picked = columns.pick(&[record], readings.source_mut(row.source));
    columns.apply(&picked, row, readings)?;
    Ok(change.sum("vllm:num_preemptions_total").is_some_and(|count| count > 0.0))
}

#[cfg(test)]
mod tests {
    use crate::load::testing::*;

    #[test]
    fn each_isolated_request_is_one_observation() {
        let data = load(fixture("ladder.json"), &[]).unwrap();
        let [short, long] = &data.observations[..] else { panic!("{:?}", data.observations) };
        assert_eq!(totals([short]), [40, 120, 60]);
        assert_eq!(totals([long]), [30 + 20, 90 + 60, 30 + 20], "two engines");
        assert_eq!(
            [short.config, short.workload, short.prompt].map(|it| data.text(it)),
            ["ladder", "real", "a1"]
        );
        assert_eq!(
            ["case", "repetition", "finish_reason"].map(|key| tag(&data, short, key)),
            ["qa", "1", "stop"]
        );
        assert_eq!((short.line, short.depth.get(), short.details().max_tokens), (2, None, Some(256)));
        assert_eq!(
            (short.decode_s.get(), long.decode_s.get()),
            (Some(2.0), Some(2.6)),
            "the client's time stands in for NaN"
        );
        assert_eq!((short.ttft_s.get(), short.e2e_s.get()), (Some(0.05), Some(2.15)));
        assert_eq!((long.prompt_tokens.get(), long.details().cached_tokens), (Some(8000), Some(4096)));
        assert!(short.details().per_position.is_empty(), "a key without a position label");
        assert_eq!(long.details().per_position, [28, 15, 7]);
        assert_eq!([skipped(&data, "other traffic"), skipped(&data, "restarted")], [1, 1]);
        let codes: Vec<_> = data.findings.iter().map(|it| (it.code, it.count)).collect();
        assert_eq!(codes, [("preempted", 1), ("counter_reset", 1)]);
    }

    #[test]
    fn columns_take_labels_and_numbers_from_any_key() {
        let columns = [("config", "server.drafter"), ("depth", "server.k"), ("prompt", "case")];
        let data = load(fixture("ladder.json"), &columns).unwrap();
        let row = &data.observations[0];
        assert_eq!((data.text(row.config), row.depth.get(), data.text(row.prompt)), ("mtp", Some(3.0), "qa"));
        let error = load(fixture("ladder.json"), &[("depth", "case")]).unwrap_err().to_string();
        assert!(error.contains("`case` is not a number"), "{error}");
    }

    #[test]
    fn a_prompts_text_is_hashed() {
        let data = load(fixture("ladder.json"), &[("prompt", "text")]).unwrap();
        // printf 'Why is the sky blue?' | sha256sum
        assert_eq!(data.text(data.observations[0].prompt), "09ea26793343ba6c");
    }

    #[test]
    fn a_server_without_draft_counters_is_a_baseline() {
        let text =
            r#"[{"output_tokens":11,"api_tail_s":0.5,"metrics_delta":{"vllm:prompt_tokens_total":9}}]"#;
        let data = load_files(&[("off.json", text.into())], &[]).unwrap();
        assert!(data.observations[0].drafted_nothing());
        let cut = load_files(&[("off.json", text[..text.len() - 2].into())], &[]).unwrap_err().to_string();
        assert!(cut.contains("not valid JSON") && cut.contains("line 1"), "{cut}");
    }

    #[test]
    #[ignore = "needs the corpus"]
    fn the_real_ladder_gives_its_known_totals() {
        let data = load(corpus("ladder/context-ladder.json"), &[]).unwrap();
        assert_eq!((data.observations.len(), totals(&data.observations)), (10, [2183, 15_281, 5632]));
        let [rounds, _, accepted] =
            totals(data.observations.iter().filter(|it| data.text(it.workload) == "real"));
        assert_near(1.0 + accepted as f64 / rounds as f64, 3.09, 0.005);
        assert_eq!(data.findings, []);
    }
}
