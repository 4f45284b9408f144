//! Whether the outputs changed, beside how often the reference repeats its own.

use crate::dataset::words::counted;
use crate::model::ConfigResult;
use crate::model::outputs::SameOutput;
use crate::report::cell::count;
use crate::report::document::{Answer, Block, Tone};
use crate::report::layout::{Page, SectionKind, table};
use crate::report::numbers::Unit;

pub(super) const SECTION: SectionKind = SectionKind::new("outputs", "Outputs", blocks);

fn all<'a>(page: &Page<'a>) -> impl Iterator<Item = (&'a ConfigResult, &'a SameOutput)> + use<'a> {
    page.analysis.configs.iter().filter_map(|config| Some((config, config.same_output.as_ref()?)))
}

fn is_reference((config, same): &(&ConfigResult, &SameOutput)) -> bool {
    config.levels.name == same.reference
}

fn of_prompts(same: &SameOutput) -> String {
    format!("{} of {}", same.same, counted(same.prompts, "prompt"))
}

/// Of the config that changes most, beyond what its reference does by itself.
pub(in crate::report) fn answer(page: &Page) -> Option<Answer> {
    let control = |config: &ConfigResult, same: &SameOutput| {
        page.config(&config.group, &same.reference)?.same_output.as_ref()
    };
    let excess = |&(config, same): &(&ConfigResult, &SameOutput)| {
        (same.same < same.prompts, control(config, same).map_or(1.0, SameOutput::share) - same.share())
    };
    let others = Vec::from_iter(all(page).filter(|it| !is_reference(it)));
    let &(config, same) =
        others.iter().reduce(|most, it| if excess(it) > excess(most) { it } else { most })?;
    let (reference, control) = (page.names.config(&same.reference), control(config, same));
    let (tone, claim) = match control {
        _ if same.same == same.prompts => (Tone::Result, "The outputs did not change"),
        Some(control) if control.share() <= same.share() => {
            (Tone::Result, "The outputs vary with or without this change")
        }
        Some(_) => (Tone::Caution, "Some outputs changed"),
        None => (Tone::CannotTell, "Some outputs differ"),
    };
    let own = match (same.same == same.prompts, others.len()) {
        (true, 2..) => format!("every config gives the reply of {reference} on every prompt that both ran"),
        _ => format!(
            "{}{} gives the reply of {reference} on {}",
            page.names.config(&config.levels.name),
            page.names.in_group(&config.group),
            of_prompts(same)
        ),
    };
    let beside = match control {
        Some(control) => format!(", and {reference} repeats its own on {}.", of_prompts(control)),
        None if same.same == same.prompts => ".".into(),
        None => format!(". Rounding alone can do that, and {reference} was not run twice to show how often."),
    };
    Some(Answer { tone, claim: claim.into(), detail: own + &beside, remedy: None, section: SECTION.id })
}

fn blocks(page: &Page) -> Vec<Block> {
    let row = |it: (&ConfigResult, &SameOutput)| {
        let (config, same) = it;
        [
            ("Group", page.names.group_cell(config.group.as_deref())),
            ("Config", page.names.config_cell(Some(&config.levels.name))),
            (
                "Compared with",
                page.names
                    .config_cell(Some(&same.reference))
                    .remark(is_reference(&it).then_some("another run")),
            ),
            ("Same output", Unit::Share.plain_cell(Some(same.share()))),
            ("Prompts", count(Some(same.prompts))),
        ]
    };
    Vec::from_iter(
        answer(page).map(|_| table(3, all(page).map(row)).titled("How often the whole output is the same")),
    )
}
