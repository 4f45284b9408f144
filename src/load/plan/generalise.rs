//! Makes a pattern of a path, by putting names where its settings stand.

use std::ops::Range;

use super::file_names::Repeats;
use super::pattern::Pattern;
use crate::dataset::words::word_spans;
use crate::load::schema::marks::is_separator;
use crate::load::schema::words::{CONCURRENCY, DEPTH, RATE};

/// How much of a path a pattern leaves open.
#[derive(Clone, Copy)]
pub(crate) struct Breadth {
    any_drafter: bool,
    /// Numbers that are no setting, such as time stamps.
    pub any_numbers: bool,
}

/// The broadest first.
pub(crate) const BREADTHS: [Breadth; 4] = [
    Breadth { any_drafter: true, any_numbers: true },
    Breadth { any_drafter: true, any_numbers: false },
    Breadth { any_drafter: false, any_numbers: true },
    Breadth { any_drafter: false, any_numbers: false },
];

impl Pattern {
    /// The pattern's text, and the settings that the path does not spell. `path` has `/` between its parts.
    pub fn generalise(
        path: &str,
        settings: &[(String, String)],
        is_repeat: bool,
        breadth: Breadth,
    ) -> (String, Vec<(String, String)>) {
        let stem_end = path.rfind('.').filter(|&dot| !path[dot..].contains('/')).unwrap_or(path.len());
        let (mut places, mut rest) = (Vec::<(Range<usize>, &str)>::new(), Vec::new());
        let (config, others): (Vec<_>, Vec<_>) = settings.iter().partition(|(name, _)| name == "config");
        for setting @ (name, value) in others {
            let is_free = |span: &Range<usize>| {
                places.iter().all(|(other, _)| span.end < other.start || other.end < span.start)
            };
            match spans_of(&path[..stem_end], name, value).into_iter().rfind(is_free) {
                Some(span)
                    if !name.contains(['{', '}', '/']) && (breadth.any_drafter || name != "drafter") =>
                {
                    places.push((span, name))
                }
                _ => rest.push(setting.clone()),
            }
        }
        // As `{run}`, the repeats would get other names than the plan gave them.
        let repeat = Repeats::last_number(&path[..stem_end]).filter(|_| is_repeat);
        match config[..] {
            // Beside other places, the config goes on being named by the whole path.
            _ if !places.is_empty() => places.extend(repeat.map(|span| (span, ""))),
            [setting @ (_, value)] => match spans_of(&path[..stem_end], "config", value).pop() {
                Some(span) => {
                    places.extend(
                        repeat
                            .filter(|number| span.end < number.start || number.end < span.start)
                            .map(|number| (number, "")),
                    );
                    places.push((span, "config"));
                }
                None => rest.push(setting.clone()),
            },
            _ => {}
        }
        let numbers = word_spans(&path[..stem_end]).into_iter().filter(|word| {
            let is_free = places.iter().all(|(other, _)| word.end < other.start || other.end < word.start);
            breadth.any_numbers && is_free && path[word.clone()].bytes().all(|byte| byte.is_ascii_digit())
        });
        let mut places = Vec::from_iter(numbers.map(|span| (span, "*".to_owned())).chain(places.iter().map(
            |(span, name)| (span.clone(), if name.is_empty() { "*".into() } else { format!("{{{name}}}") }),
        )));
        places.sort_by_key(|(span, _)| std::cmp::Reverse(span.start));
        let mut text = path.to_owned();
        places.into_iter().for_each(|(span, place)| text.replace_range(span, &place));
        (text, rest)
    }
}

/// Where a setting's value stands: as whole words, or as the number of a mark.
fn spans_of(path: &str, name: &str, value: &str) -> Vec<Range<usize>> {
    let letters: &[&str] = match name {
        "depth" => &DEPTH,
        "batch" => &CONCURRENCY,
        "request_rate" => &RATE,
        "prompt" => &["p", "q", "prompt"],
        _ => &[],
    };
    if letters.is_empty() {
        let is_edge = |c: Option<char>| c.is_none_or(|c| c == '/' || is_separator(c));
        let spans = path.match_indices(value).map(|(start, _)| start..start + value.len());
        return spans
            .filter(|span| {
                is_edge(path[..span.start].chars().next_back()) && is_edge(path[span.end..].chars().next())
            })
            .collect();
    }
    let words = word_spans(path);
    let is_mark = |word: &Range<usize>| {
        letters.iter().chain([&name]).any(|it| it.eq_ignore_ascii_case(&path[word.clone()]))
    };
    let is_value = |word: &Range<usize>| {
        path[word.clone()].parse::<f64>().is_ok_and(|number| value.parse() == Ok(number))
    };
    let number = |pair: &[Range<usize>]| match pair {
        [word, number] | [number, word]
            if is_mark(word)
                && is_value(number)
                && (word.start < number.start || number.end == word.start) =>
        {
            Some(number.clone())
        }
        _ => None,
    };
    words.windows(2).filter_map(number).collect()
}

#[test]
fn settings_take_their_places_in_a_path() {
    let generalise = |path, settings: &[(&str, &str)]| {
        Pattern::generalise(
            path,
            &Vec::from_iter(settings.iter().map(|&(name, value)| (name.into(), value.into()))),
            true,
            BREADTHS[0],
        )
    };
    let sweep =
        [("config", "head_k3_c03"), ("drafter", "head"), ("depth", "3"), ("batch", "3"), ("gpu", "h100")];
    assert_eq!(
        generalise("runs/head_k3_c03_r2.json", &sweep),
        ("runs/{drafter}_k{depth}_c{batch}_r*.json".into(), vec![("gpu".into(), "h100".into())])
    );
    assert_eq!(generalise("runs/eagle-3_r1.csv", &[("config", "eagle-3")]).0, "runs/{config}_r*.csv");
}
