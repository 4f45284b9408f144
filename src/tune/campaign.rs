//! The campaign file of a finished search, from which its report is made.

use std::path::PathBuf;

use super::bench::{BASELINE, Cell, Pass};
use super::folder::{Folder, recording};
use super::live::Job;
use super::search::{Ending, Fate, Found};
use crate::dataset::flag;
use crate::dataset::words::{counted, listed, quoted};
use crate::error::Error;
use crate::load::export::{self, Syntax};
use crate::quoting::toml_string;
use crate::{load, own_files};

/// Why the search stopped, and how far its figures can be trusted.
pub(crate) fn ending(job: &Job, found: &Found) -> String {
    let losing = job.grid.configs.iter().zip(&found.fates).filter(|(_, fate)| **fate == Fate::LostRequests);
    let losing = Some(listed(losing.map(|(config, _)| quoted(&config.name)), 4)).filter(|it| !it.is_empty());
    why_it_stopped(found)
        + &losing.map_or(String::new(), |names| {
            format!(" Left out, for failing requests that the baseline served: {names}.")
        })
}

fn why_it_stopped(found: &Found) -> String {
    let noise = format!("{:.0}%", 100.0 * found.run_noise);
    match found.ending {
        Ending::Decided => format!("The search is decided. The finalists and the baseline were started again in the other order, and the figures come from that pass alone. They allow {noise} for noise between starts."),
        Ending::WholeGrid => format!("The whole grid was run, with the baseline first and last. The figures allow {noise} for noise between starts."),
        Ending::Budget { is_confirmed: true } => "The budget ended the search early. The finalists and the baseline were started again, and the figures come from that pass. Run the same command again to go on.".into(),
        Ending::Budget { is_confirmed: false } => "The budget ended before anything was measured twice, so the figures are provisional and may flatter the leader. Run the same command again to go on.".into(),
        Ending::TooNoisy => format!("The machine is too noisy to decide: two starts of one config may differ by {noise}. Stop other work on it, fix its clock speeds, and tune again into another folder."),
    }
}

/// A Markdown table of every config. Their names need no escaping.
fn search_table(job: &Job, found: &Found) -> String {
    let loads = &job.grid.users;
    let titles =
        String::from_iter(loads.iter().map(|&users| format!(" Speed-up with {} |", counted(users, "user"))));
    let mut table =
        format!("| Config | What became of it |{titles}\n| --- | --- |{}\n", " --: |".repeat(loads.len()));
    for (place, (config, fate)) in job.grid.configs.iter().zip(&found.fates).enumerate().skip(BASELINE + 1) {
        let fate = match fate {
            Fate::Reported => "in this report",
            Fate::Dropped => "dropped, as behind the leader",
            Fate::Skipped => "skipped, as it could not win",
            Fate::NotReached => "not reached within the budget",
            Fate::BeyondFailures => "skipped, as shallower depths failed",
            Fate::LostRequests => "dropped, as it failed requests that the baseline served",
            Fate::Failed => "its server failed",
        };
        let speedup = |&users: &u32| {
            found.speedups.get(&(place, users)).map_or(" – |".into(), |it| format!(" {it:.2}× |"))
        };
        table += &format!("| `{}` | {fate} |{}\n", config.name, String::from_iter(loads.iter().map(speedup)));
    }
    format!(
        "These speed-ups are from the search, on a few prompts. They chose the finalists, and enter no other figure.\n\n{table}"
    )
}

/// The baseline's requests in the search, without their times. They show how often it repeats its own outputs.
fn write_outputs(job: &Job, folder: &Folder, users: u32) -> Result<String, Error> {
    let cell = Cell { pass: Pass::Search, config: BASELINE, users };
    let mut readings =
        load::read_as_stated(folder.path.join(recording(cell, &job.grid.configs[BASELINE])).into())?;
    readings.failed.clear();
    let only = readings.label(flag::OUTPUT_ONLY);
    for row in &mut readings.observations {
        (row.decode_s, row.ttft_s, row.e2e_s, row.totals) = Default::default();
        let details = row.details_mut();
        details.round_ms = None;
        details.flags = only;
    }
    let name = format!("final/baseline/users-{users}-earlier-outputs.jsonl");
    let path = folder.path.join(&name);
    let write = |out: &mut dyn std::io::Write| export::append(&readings, Syntax::JsonLines, true, out);
    own_files::replace(&path, write).map_err(Error::io("write", &path)).map(|()| name)
}

pub(crate) fn write(job: &Job, found: &Found, folder: &mut Folder) -> Result<PathBuf, Error> {
    let configs = &job.grid.configs;
    let mut paths = Vec::from_iter(found.reported.iter().map(|&cell| recording(cell, &configs[cell.config])));
    let is_final_alone = found.reported.iter().all(|cell| cell.pass == Pass::Final);
    for &users in job.grid.users.iter().filter(|_| is_final_alone && job.requests.temperature == 0.0) {
        paths.push(write_outputs(job, folder, users)?);
    }
    let paths = String::from_iter(paths.iter().map(|path| format!("  {},\n", toml_string(path))));
    let reported = (0..configs.len()).filter(|&config| found.fates[config] == Fate::Reported);
    let commands = String::from_iter(reported.map(|config| {
        format!("{} = {}\n", toml_string(&configs[config].name), toml_string(&job.commands[config].shown()))
    }));
    let has_others = found.fates.iter().any(|&fate| fate != Fate::Reported) || is_final_alone;
    let note =
        ending(job, found) + "\n\n" + &if has_others { search_table(job, found) } else { String::new() };
    folder.write_campaign(&format!(
        "# Written by `draftfit tune`. To make the report again: draftfit report --campaign campaign.toml\n\
         run_noise = {:.3}\npaths = [\n{paths}]\n\n\
         # These are shown in the report, and never run.\n[commands]\n{commands}\n\
         [notes]\nrecommendation = \"\"\"\n{}\n\"\"\"\n",
        found.run_noise,
        note.trim_end(),
    ))
}
