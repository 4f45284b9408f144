//! The first screen's warnings about the data.

use crate::dataset::UNCLEAR_RIVALS;
use crate::dataset::words::{counted, listed, thousands};
use crate::report::document::{Answer, Tone};
use crate::report::layout::Page;
use crate::report::numbers::{Unit, lower};
use crate::report::sections::data;

pub(super) fn saturation(page: &Page) -> Option<Answer> {
    let finding = page.findings.iter().find(|it| it.code == "saturated" && it.serious)?;
    let worst = page.config(&finding.group, finding.config.as_ref()?)?;
    let saturated = worst.saturated.as_ref()?;
    let whose = if page.analysis.configs.len() > 1 {
        format!(" of {}", worst.called(&page.names))
    } else {
        String::new()
    };
    let requests = format!(
        "{} of {}",
        thousands(saturated.requests as u64),
        counted(worst.levels.observations, "request")
    );
    let without =
        saturated.tokens_per_round_without.zip(worst.levels.tokens_per_round).map(|(without, with)| {
            format!(
                "tokens per round is {} with them and {} without, so ",
                Unit::Tokens.value(&with),
                Unit::Tokens.full(&without)
            )
        });
    Some(Answer {
        tone: Tone::Caution,
        claim: format!("{requests}{whose} kept over 90% of the draft tokens"),
        detail: format!("{}check those outputs for loops.", without.unwrap_or_default()),
        remedy: None,
        section: "data",
    })
}

pub(super) fn stopped(page: &Page) -> Option<Answer> {
    let finding = page.findings.iter().find(|it| it.code == "stopped_drafting")?;
    Some(Answer {
        tone: Tone::Caution,
        claim: "Drafting stopped".into(),
        detail: finding.message.clone(),
        remedy: None,
        section: "data",
    })
}

pub(super) fn queueing(page: &Page) -> Option<Answer> {
    let finding = page.findings.iter().find(|it| it.code == "queueing")?;
    let (claim, detail) = ("Speed and throughput disagree".into(), finding.message.clone());
    Some(Answer { tone: Tone::Caution, claim, detail, remedy: finding.remedy.clone(), section: "data" })
}

/// Whether no speed-up is settled, and mostly because runs of one config differ so much.
pub(super) fn is_too_noisy(page: &Page) -> bool {
    let gains = Vec::from_iter(page.drafting().filter_map(|config| config.pace.gain()));
    !gains.iter().any(|gain| gain.claim.is_fact())
        && 2 * gains.iter().filter(|gain| gain.is_too_noisy()).count() > gains.len()
}

pub(super) fn noise(page: &Page) -> Option<Answer> {
    let finding = page.findings.iter().find(|it| it.code == "noisy_runs")?;
    let claim = "Too noisy to tell whether speculation pays".into();
    Some(Answer {
        tone: Tone::CannotTell,
        claim,
        detail: lower(&finding.message),
        remedy: finding.remedy.clone(),
        section: "data",
    })
}

/// One line for everything else that a reader should know before trusting the figures.
pub(in crate::report) fn doubts(page: &Page) -> Option<Answer> {
    let analysis = page.analysis;
    let bad = || data::bad_rows(&analysis.sources);
    let findings: Vec<_> = page
        .findings
        .iter()
        .filter(|it| {
            it.serious && !["saturated", "queueing", "stopped_drafting", UNCLEAR_RIVALS].contains(&it.code)
        })
        .filter(|it| it.code != "noisy_runs" || !is_too_noisy(page))
        .collect();
    let first = findings
        .first()
        .map(|it| it.message.clone())
        .or_else(|| bad().next().map(|(source, it)| data::skipped_line(source, it)))?;
    let rows: u64 = bad().map(|it| it.1.count).sum();
    let tally = [
        (rows > 0).then(|| format!("{} left out", counted(rows, "bad row"))),
        (findings.len() > 1).then(|| counted(findings.len(), "finding")),
    ];
    let (claim, more) = match listed(tally.into_iter().flatten(), 2) {
        _ if findings.len() + bad().count() == 1 => ("Check the data".into(), ""),
        tally => (format!("Check the data ({tally})"), "for one, "),
    };
    Some(Answer {
        tone: Tone::Caution,
        claim,
        detail: format!("{more}{}", lower(&first)),
        remedy: findings.first().and_then(|it| it.remedy.clone()),
        section: "data",
    })
}

/// Why no winner is named, where another reading of the files may well give another.
pub(super) fn unclear(page: &Page) -> Option<Answer> {
    let rivals = page.findings.iter().find(|it| it.code == UNCLEAR_RIVALS).map(|finding| Answer {
        tone: Tone::CannotTell,
        claim: "No winner is named, since the folder seems to hold several experiments".into(),
        detail: finding.message.clone(),
        remedy: finding.remedy.clone(),
        section: "data",
    });
    half_read(page).or(rivals)
}

/// Over a tenth of the rows could not be read.
fn half_read(page: &Page) -> Option<Answer> {
    let sources = &page.analysis.sources;
    // A request that failed was read, and has its own finding.
    let failed: u64 = sources.iter().map(|it| it.failed_requests).sum();
    let bad = data::bad_rows(sources).map(|(_, skipped)| skipped.count).sum::<u64>().saturating_sub(failed);
    let all = bad + sources.iter().map(|it| it.observations).sum::<u64>();
    let (source, most) = data::bad_rows(sources).max_by_key(|(_, skipped)| skipped.count)?;
    (10 * bad > all && page.analysis.configs.len() > 1).then(|| Answer {
        tone: Tone::CannotTell,
        claim: format!(
            "No winner is named, since {} of {} could not be read",
            thousands(bad),
            counted(all, "row")
        ),
        detail: lower(&data::skipped_line(source, most)),
        remedy: None,
        section: "data",
    })
}
