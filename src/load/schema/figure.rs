//! A figure as people type it in a cell: `~25 tok/s`, `60% (90/150)`, `2.6×`, `49 / 50 / 51`.

use super::fields::Kind;
use super::number::Marks;
use super::quantity::Unit;
use crate::dataset::words::has_word;

/// The longer of two that start alike comes first.
const UNITS: [(Unit, &str); 8] = [
    (Unit::TokensPerS, "tokens/second tokens/sec tokens/s token/s toks/s tok/sec tok/s tk/s t/s tps"),
    (Unit::MsPerToken, "ms/token ms/tok"),
    (Unit::SPerToken, "s/token s/tok"),
    (Unit::Ms, "ms"),
    (Unit::S, "seconds secs sec s"),
    (Unit::Percent, "%"),
    (Unit::Times, "x ×"),
    (Unit::Foreign, "gib mib gb mb kb w j req/s it/s us µs min"),
];

/// Whether a remark makes a figure a forecast, or that of one draft position.
pub(crate) fn is_unmeasured(cell: &str) -> bool {
    has_word(cell, "projected projection extrapolated theoretical hypothetical position")
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Figure {
    /// Several where the cell lists them.
    pub values: Vec<f64>,
    pub unit: Option<Unit>,
    /// It starts with `+` or `−`, as a change does.
    pub is_signed: bool,
    /// `90/150`, alone or after the figure.
    pub fraction: Option<[u64; 2]>,
    /// For a range such as `23-26`, whose lower end is its value.
    pub up_to: Option<f64>,
}

/// The digits at the start of a text, and the rest.
pub(crate) fn leading_number(text: &str) -> Option<(&str, &str)> {
    text.starts_with(|c: char| c != ' ').then_some(())?;
    let is_digit = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    let goes_on = |(at, c): (usize, char)| match c {
        '.' | ',' | '\u{a0}' | '\u{202f}' => is_digit(at + c.len_utf8()),
        // A space parts thousands only before three digits.
        ' ' => (1..=3).all(|next| is_digit(at + next)) && !is_digit(at + 4) && !text[..at].contains('.'),
        _ => c.is_ascii_digit(),
    };
    let end = text.char_indices().find(|&it| !goes_on(it)).map_or(text.len(), |(at, _)| at);
    (end > 0).then(|| text.split_at(end))
}

fn leading_unit(text: &str) -> (Option<Unit>, &str) {
    let text = text.trim_start();
    let fits = |word: &str| {
        let rest = text.get(word.len()..).filter(|rest| !rest.starts_with(char::is_alphanumeric))?;
        text[..word.len()].eq_ignore_ascii_case(word).then_some(rest)
    };
    let found = UNITS.iter().find_map(|(unit, words)| Some((Some(*unit), words.split(' ').find_map(fits)?)));
    found.unwrap_or((None, text))
}

fn fraction(text: &str) -> Option<[u64; 2]> {
    let (part, whole) = text.split_once('/').or(text.split_once(" of "))?;
    let count = |text: &str| text.trim().replace(',', "").parse().ok();
    Some([count(part)?, count(whole)?]).filter(|[part, whole]| part <= whole)
}

impl Figure {
    /// For a cell that is known to hold a speed, where `2.1k` is no label.
    pub fn read_speed(cell: &str, marks: Marks) -> Option<Self> {
        Self::read(cell, marks).or_else(|| {
            let (number, rest) =
                cell.split_once(['k', 'K']).filter(|(_, rest)| !rest.starts_with(char::is_alphanumeric))?;
            let figure = Self::read(&format!("{number}{rest}"), marks)
                .filter(|it| it.values.len() == 1 && it.up_to.is_none())?;
            Some(Self { values: vec![1e3 * figure.values[0]], ..figure })
        })
    }

    /// `None` for a cell that is a word or a label, such as `7B` or `OOM`.
    pub fn read(cell: &str, marks: Marks) -> Option<Self> {
        let plain = |values| Self { values, unit: None, is_signed: false, fraction: None, up_to: None };
        if cell.starts_with('[') {
            return serde_json::from_str(cell).ok().filter(|it: &Vec<f64>| !it.is_empty()).map(plain);
        }
        if let Ok((value, "")) = marks.parse(cell, Kind::Real) {
            return Some(Self { is_signed: cell.starts_with(['+', '-', '−']), ..plain(vec![value]) });
        }
        let is_ornament =
            |c: char| "~= ".contains(c) || (!c.is_ascii() && !"×−–".contains(c) && !c.is_numeric());
        let text = cell.trim_start_matches(is_ornament);
        let (is_times, is_negative) = (text.starts_with(['x', '×']), text.starts_with(['-', '−', '–']));
        let is_signed = is_negative || text.starts_with('+');
        let value = |text| {
            let (digits, rest) = leading_number(text)?;
            let (unit, rest) = leading_unit(rest);
            Some((marks.parse(&digits.replace(' ', ""), Kind::Real).ok()?.0, unit, rest))
        };
        let text =
            if is_times || is_signed { text.split_at(text.chars().next()?.len_utf8()).1 } else { text };
        let (first, mut unit, mut rest) = value(text.trim_start())?;
        let is_glued = unit.is_none() && !text[..text.len() - rest.len()].ends_with(' ');
        if is_glued && rest.starts_with(|c: char| c.is_alphabetic() || "_:".contains(c)) {
            return None;
        }
        if unit.is_none() && rest.starts_with(|c: char| c.is_ascii_digit()) || is_unmeasured(cell) {
            return None;
        }
        let mut figure = Self { is_signed, ..plain(vec![if is_negative { -first } else { first }]) };
        if let Some(upper) =
            rest.trim_start().strip_prefix(['-', '–', '~']).and_then(|it| value(it.trim_start()))
        {
            (figure.up_to, unit) = (Some(upper.0), unit.or(upper.1));
        }
        while let Some((next, own, after)) =
            rest.trim_start().strip_prefix(['/', ',', ';']).and_then(|it| value(it.trim_start()))
            && (unit.is_none() || own == unit)
            // In `50, 512 tokens` the second number counts something else.
            && (own.is_some() || !after.starts_with(char::is_alphabetic))
        {
            figure.values.push(next);
            (unit, rest) = (own, after);
        }
        // The spread may stand between a figure and its unit.
        let spread = rest.trim_start().strip_prefix('±').and_then(|it| value(it.trim_start()));
        figure.unit = unit
            .or(spread.and_then(|it| it.1).filter(|&it| it != Unit::Percent))
            .or(is_times.then_some(Unit::Times));
        figure.fraction = cell.split(['(', ')']).find_map(fraction);
        Some(figure)
    }
}

#[test]
fn a_typed_cell_gives_its_figure() {
    let read = |cell| Figure::read(cell, Marks::POINT);
    let cells = [
        ("~25 tok/s", vec![25.0], Some(Unit::TokensPerS)),
        ("1,204.5 (+50%)", vec![1204.5], None),
        ("80 ± 0.4 t/s", vec![80.0], Some(Unit::TokensPerS)),
        ("x0.42", vec![0.42], Some(Unit::Times)),
        ("−13.5%", vec![-13.5], Some(Unit::Percent)),
        ("11 / 12 / 13", vec![11.0, 12.0, 13.0], None),
        ("68 tok/s, 14.7 ms/token", vec![68.0], Some(Unit::TokensPerS)),
        ("40.5 mean / 41 median", vec![40.5], None),
        ("50, 512 tokens", vec![50.0], None),
        ("1 850 tok/s", vec![1850.0], Some(Unit::TokensPerS)),
    ];
    for (cell, values, unit) in cells {
        assert_eq!(read(cell).map(|it| (it.values, it.unit)), Some((values, unit)), "{cell}");
    }
    assert_eq!(read("60% (90/150)").unwrap().fraction, Some([90, 150]));
    assert_eq!(read("23-26").unwrap().up_to, Some(26.0));
    assert_eq!(["7B", "OOM", "—", "12:30", "4k"].map(read), [const { None }; 5]);
}
