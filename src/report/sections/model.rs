//! The model: its coefficients, what they leave unexplained, and fitted against observed.

use std::collections::BTreeMap;

use crate::dataset::words::{counted, listed, quoted};
use crate::model::whole::{Coefficient, Factor, Model};
use crate::model::{Over, Term, range};
use crate::report::cell::text;
use crate::report::chart::{Chart, Ink, Plot, Scale, Series};
use crate::report::document::Block;
use crate::report::layout::{Page, SectionKind, axis, figure, fold, table};
use crate::report::names::Names;
use crate::report::numbers::{Unit, length, short};

/// More configs than this share one colour.
const MOST_COLOURS: usize = 6;

pub(super) const SECTION: SectionKind = SectionKind::new("model", "The model", blocks);

fn blocks(page: &Page) -> Vec<Block> {
    let Some(model) = &page.analysis.model else { return vec![] };
    let poor_fit = page.findings.iter().find(|it| it.code == "poor_fit");
    let caution = poor_fit.map(|it| Block::Caution(it.message.clone()));
    // The figure is a check, which needs a look only where the fit is poor.
    let check = match caution {
        Some(_) => plot(page, model),
        None => fold("Observed against fitted", vec![plot(page, model)]),
    };
    [Block::Paragraph(summary(model))]
        .into_iter()
        .chain(caution)
        .chain([coefficients(&page.names, model), check])
        .collect()
}

fn summary(model: &Model) -> String {
    let unit = if model.coefficients[0].estimate.over == Over::Clusters { "cluster" } else { "prompt" };
    let [low, high] = [model.usual_range.0, model.usual_range.1].map(|it| Unit::Tokens.plain(it));
    let within = match model.spread_within_prompts {
        Some(spread) => format!("One {unit}'s own measurements spread by {spread:.2} logits."),
        None => format!("That includes chance within a request, since hardly any {unit} was measured twice."),
    };
    let between = match model.spread_between_prompts {
        spread if spread < 0.005 => "differ no more than their own measurements do".into(),
        spread => format!(
            "spread by {spread:.2} logits: two in three lie between {low} and {high} tokens per round"
        ),
    };
    format!(
        "These terms explain {:.0}% of the differences between {}{}. Beyond them, {unit}s {between}. {within}",
        100.0 * model.explained,
        if model.sampled { "a sample of " } else { "" },
        counted(model.cases, "measurement"),
    )
}

fn noun(factor: Factor) -> &'static str {
    match factor {
        Factor::Intercept => "A typical prompt",
        Factor::Slope(Term::PromptTokens) => "Twice the prompt length",
        Factor::Slope(Term::Segment) => "Answer, against reasoning",
        Factor::Slope(Term::Depth) => "One more token of depth",
        Factor::Workload => "Workload",
        Factor::Drafter => "Drafter",
        Factor::Config => "Config",
    }
}

fn coefficients(naming: &Names, model: &Model) -> Block {
    let row = |it: &Coefficient| {
        let term = match (it.term, &it.level) {
            (Factor::Workload | Factor::Drafter | Factor::Config, Some(level)) => {
                let name = match it.term {
                    Factor::Config => naming.config(level),
                    Factor::Drafter => naming.drafter(level),
                    _ => quoted(level),
                };
                format!("{} {name}{}", noun(it.term), naming.in_group(&it.group))
            }
            _ => noun(it.term).into(),
        };
        let (unit, tokens) =
            it.added_tokens.map_or((Unit::Tokens, it.tokens_per_round), |it| (Unit::AddedTokens, it));
        [
            ("Term", text(term)),
            ("Tokens per round", unit.cell(Some(&tokens))),
            ("Logit α", Unit::Logit.cell(Some(&it.estimate))),
        ]
    };
    let mut table = table(1, model.coefficients.iter().map(row));
    let at = [
        model.at_prompt_tokens.map(|tokens| format!("{} prompt tokens", length(tokens))),
        model.at_depth.map(|depth| format!("drafts of {} tokens", short(depth))),
    ];
    let at = Some(listed(at.into_iter().flatten(), 2)).filter(|it| !it.is_empty());
    table.notes.push(format!(
        "The typical prompt has every term at its mean{}. Each other row says what it adds to that, with the draft's length held fixed: the row for depth leaves out what a longer draft yields. \
         α is the chance that a draft token is kept; logits add up, and tokens per round only roughly.",
        at.map_or(String::new(), |it| format!(", with {it}"))
    ));
    table.notes.extend(
        model.unlisted.iter().map(|&it| format!("{}s are held fixed, and too many to list.", noun(it))),
    );
    table.titled("Coefficients")
}

fn plot(page: &Page, model: &Model) -> Block {
    let mut configs = BTreeMap::<_, Vec<_>>::new();
    for point in &model.points {
        let [fitted, observed] = [point.fitted, point.observed].map(|it| Unit::Tokens.plain(it));
        let dot = (point.fitted, point.observed, format!("fitted {fitted}, observed {observed}"));
        configs.entry(&point.config).or_default().push(dot);
    }
    let is_named = (2..=MOST_COLOURS).contains(&configs.len());
    let is_coloured = configs.len() <= MOST_COLOURS;
    let dots = configs.into_iter().map(|(name, dots)| Series {
        name: is_named.then(|| name.clone()),
        ink: if is_coloured { page.ink(name) } else { Ink::Neutral },
        dots,
        ..Series::default()
    });
    let (low, high) = range(model.points.iter().map(|it| it.fitted)).unwrap_or_default();
    let diagonal = Series { dashed_line: vec![(low, low), (high, high)], ..Series::default() };
    let [x, y] =
        ["Fitted tokens per round", "Observed tokens per round"].map(|title| axis(title, Scale::Linear, &[]));
    let shown = match model.points.len() < model.cases {
        true => format!(" An even sample of {} is drawn.", model.points.len()),
        false => String::new(),
    };
    figure(
        "observed-by-fitted",
        format!("The model explains {:.0}% of the differences in acceptance", 100.0 * model.explained),
        [format!(
            "A dot is one prompt under one config, in one segment where those are known. On the dashed line the model would be exact.{shown}"
        )],
        Chart::Plot(Plot::new(x, y, dots.chain([diagonal]).collect())),
    )
}
