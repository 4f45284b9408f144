//! The answer files of Spec-Bench and EAGLE: JSON Lines, one question to a line.

mod answer;
mod reruns;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;

use self::answer::{Answer, FAILED, NO_TOKENS};
use crate::dataset::words::{counted, thousands};
use crate::dataset::{Observation, Readings, Skip, flag};
use crate::load::format::{Confidence, Evidence, Format, Unreadable, read_each};
use crate::load::json::{NOT_JSON, Object, any_leading, for_each_object};
use crate::load::rows::picking::Picked;
use crate::load::schema::columns::Columns;
use crate::load::schema::date::day;
use crate::load::source::file::InputFile;
use crate::sorting::ShortList;

/// Ten questions each, from id 81.
const MT_BENCH: [&str; 8] =
    ["writing", "roleplay", "reasoning", "math", "coding", "extraction", "stem", "humanities"];
const COPY: Skip = Skip::Rule("a copy of an earlier line (the same `answer_id` and counts)");

pub(in crate::load) struct SpecBench;

impl Format for SpecBench {
    fn name(&self) -> &'static str {
        "spec-bench"
    }

    fn confidence(&self, file: &InputFile, _: &Columns) -> Confidence {
        // A very long first answer may leave the counts beyond the head.
        let one_cut_line = !file.head.contains('\n');
        Evidence::Signature.when(any_leading(&file.head, |record| {
            record.has("choices.0.accept_lengths")
                || record.has("choices.0.idxs")
                || (one_cut_line
                    && record.has("answer_id")
                    && record.has("model_id")
                    && !record.has("choices"))
        }))
    }

    fn read(&self, files: &[InputFile], columns: &Columns, readings: &mut Readings) -> Vec<Unreadable> {
        read_each(files, |file| read_file(file, columns, readings))
    }
}

struct Question {
    row: Observation,
    answer: Answer,
    picked: Picked,
}

fn read_file(file: &InputFile, columns: &Columns, readings: &mut Readings) -> Result<(), String> {
    let (mut questions, mut skips, mut seen) = (Vec::new(), Vec::new(), HashSet::default());
    for_each_object(file, |line, object| {
        let row = Observation { source: file.source, line, batch: Some(1).into(), ..Observation::default() };
        let question = object.and_then(|record| {
            let question = read_question(record, row, columns, readings)?;
            let Question { row, answer, .. } = &question;
            let content = (row.config, row.prompt, answer.rounds, answer.wall_s.map(f64::to_bits));
            let is_copy =
                record.get("answer_id").label().is_some_and(|id| !seen.insert((id.into_owned(), content)));
            if is_copy { Err(COPY) } else { Ok(question) }
        });
        match question {
            Ok(question) => questions.push(question),
            Err(skip) => skips.push((line, skip)),
        }
    })?;

    let speculating: BTreeSet<_> =
        questions.iter().filter(|it| it.answer.tokens > it.answer.rounds).map(|it| it.row.config).collect();
    questions.retain(|Question { row, answer, .. }| {
        let uncounted = answer.tokens == 0 && speculating.contains(&row.config);
        skips.extend(uncounted.then_some((row.line, NO_TOKENS)));
        !uncounted
    });
    refuse_if_unsound(questions.len(), &skips)?;
    skips.iter().for_each(|(line, skip)| skip.count_against(readings.source_mut(file.source), *line));

    let is_mt_bench = questions
        .iter()
        .all(|it| it.row.workload.is_none() && mt_bench_block(readings.text(it.row.prompt)).is_some());
    let mut rows = Vec::new();
    for Question { mut row, answer, picked } in questions {
        if let Some(block) = mt_bench_block(readings.text(row.prompt)).filter(|_| is_mt_bench) {
            (row.workload, row.tags) = (readings.label(block), readings.tag_set(&[("category", block)]));
            readings
                .source_mut(file.source)
                .note("ids 81 to 160 are MT-Bench, so each block of ten is a workload");
        }
        let speculates = speculating.contains(&row.config);
        set_counts(answer, speculates, &mut row, readings);
        match columns.apply(&picked, &mut row, readings) {
            Ok(()) => rows.push(row),
            Err(skip) => skip.count_against(readings.source_mut(file.source), row.line),
        }
    }
    reruns::tell_apart(&mut rows, readings);
    rows.into_iter().for_each(|row| readings.push(row));
    Ok(())
}

fn read_question(
    record: &Object,
    mut row: Observation,
    columns: &Columns,
    readings: &mut Readings,
) -> Result<Question, Skip> {
    let choices = record.get("choices").items().unwrap_or_default();
    let choice = choices.first().and_then(|it| it.object()).ok_or(Skip::bad("the line has no `choices`"))?;
    let answer = Answer::read(&choice)?;
    if choices.len() > 1 {
        readings.source_mut(row.source).note("only the first of each question's `choices` is read");
    }
    let id = record.get("question_id").or(|| record.get("article_idx")).label().unwrap_or_default();
    let category = record.get("category").label().unwrap_or_default();
    let is_mt_bench = MT_BENCH.contains(&&*category) && mt_bench_block(&id).is_some();
    row.config = record.get("model_id").label().and_then(|it| readings.label(&it));
    row.prompt = readings.label(&id);
    row.workload = readings.label(if is_mt_bench { "mt_bench" } else { &category });
    row.tags = readings.tag_set(&[("category", &category)]);
    row.date = record.get("tstamp").label().and_then(|it| day(&it)).and_then(|it| readings.label(&it));
    let picked = columns.pick(&[record, &choice], readings.source_mut(row.source));
    Ok(Question { row, answer, picked })
}

fn mt_bench_block(id: &str) -> Option<&'static str> {
    MT_BENCH.get(id.parse::<usize>().ok()?.checked_sub(81)? / 10).copied()
}

fn set_counts(answer: Answer, speculates: bool, row: &mut Observation, readings: &mut Readings) {
    let source = readings.source_mut(row.source);
    for _ in 0..answer.failed_turns {
        source
            .reject(row.line, "one turn failed (`ERROR` or no counts); the question's other turns are kept");
    }
    if answer.tokens == 0 {
        source.note("`new_tokens` is 0, so each round counts as one token");
    }
    let tokens = answer.tokens.max(answer.rounds);
    row.rounds = Some(answer.rounds).into();
    row.accepted = Some(tokens - answer.rounds).into();
    row.output_tokens = Some(tokens).into();
    row.decode_s = answer.wall_s.into();
    let flags = if speculates {
        source.note("how much was drafted is not recorded, and drafts may be trees");
        row.details_mut().per_position = answer.per_position;
        format!("{};{}", flag::WALL_TIME, flag::TREE)
    } else {
        source.note("every round yields one token, so this is a speed baseline");
        row.drafted = Some(0).into();
        flag::WALL_TIME.to_owned()
    };
    row.details_mut().flags = readings.label(&flags);
}

/// When most lines contradict themselves the script is at fault, and the rest add up only by chance.
fn refuse_if_unsound(sound: usize, skips: &[(u32, Skip)]) -> Result<(), String> {
    let contradictions = skips.iter().filter(|(_, skip)| ![FAILED, NOT_JSON, COPY].contains(skip)).count();
    if sound > 0 && contradictions <= sound {
        return Ok(());
    }
    let mut reasons: BTreeMap<&str, (u64, u32)> = BTreeMap::new();
    skips.iter().for_each(|(line, skip)| reasons.entry(skip.reason()).or_insert((0, *line)).0 += 1);
    let mut reasons: Vec<_> = reasons.into_iter().collect();
    reasons.order_by_key(|&(_, (count, _))| Reverse(count));
    let reasons: Vec<_> = reasons
        .into_iter()
        .map(|(reason, (count, line))| format!("{reason} ({}, first at line {line})", counted(count, "row")))
        .collect();
    let verdict = match contradictions {
        0 => "it has no usable row".to_owned(),
        _ => format!(
            "it contradicts itself in {} of {}, so none can be trusted",
            thousands(contradictions as u64),
            counted(sound + skips.len(), "row")
        ),
    };
    Err(format!("{verdict}: {}. Check the script that wrote it, and run it again", reasons.join("; ")))
}
