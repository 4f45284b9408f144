//! Numbers as people write them: decimal commas, thousands separators and units.

use super::fields::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    NotANumber,
    /// Such as `1,234`, where nothing else in the file tells what the mark is.
    Ambiguous,
}

/// How often a file's numbers could only have a decimal point, or only a decimal comma.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Marks {
    points: u32,
    commas: u32,
    /// Where semicolons separate cells, either mark is to be expected.
    semicolons: bool,
    /// Between semicolons, some count looks like `3.039`, so a point in a time may mark thousands too.
    dotted_counts: bool,
}

impl Marks {
    pub const POINT: Self = Self { points: 1, commas: 0, semicolons: false, dotted_counts: false };

    pub fn new(semicolons: bool) -> Self {
        Self { semicolons, ..Self::default() }
    }

    pub fn observe(&mut self, text: &str, kind: Kind) {
        let text = split_unit(text).0;
        match readings(text, kind) {
            // A count such as `1.234` may be a mean, so it proves little.
            (None, Some(_)) if kind == Kind::Count && !text.contains(',') => {
                self.dotted_counts = self.semicolons
            }
            (Some(_), None) => self.points += 1,
            (None, Some(_)) => self.commas += 1,
            _ => {}
        }
    }

    pub fn has_decimal_comma(self) -> bool {
        self.commas > 0 && self.points == 0
    }

    /// The value, and the unit written after it.
    pub fn parse(self, text: &str, kind: Kind) -> Result<(f64, &str), Fault> {
        if (self.commas == 0 && !self.semicolons) || !text.contains('.') {
            match text.parse::<f64>() {
                Ok(value) if value.is_finite() => return Ok((value, "")),
                _ => {}
            }
        }
        let (text, unit) = split_unit(text);
        let value = match readings(text, kind) {
            (None, None) => read(text, '.', ',').or(read(text, ',', '.')).ok_or(Fault::NotANumber)?,
            (Some(value), None) | (None, Some(value)) => value,
            (Some(point), Some(comma)) if point == comma => point,
            (_, Some(comma)) if self.has_decimal_comma() => comma,
            (Some(point), _) if self.points > 0 && self.commas == 0 => point,
            (Some(point), _) if self.points > self.commas && !text.contains(',') => point,
            // With no other evidence: a time has a decimal point, and a count has thousands.
            (Some(point), _)
                if self.commas == 0 && !self.dotted_counts && kind == Kind::Real && !text.contains(',') =>
            {
                point
            }
            (Some(point), Some(comma)) if self.commas == 0 && kind == Kind::Count => point.max(comma),
            _ => return Err(Fault::Ambiguous),
        };
        Ok((value, unit))
    }
}

fn split_unit(text: &str) -> (&str, &str) {
    let number = text.trim_end_matches(|c: char| c.is_alphabetic() || c == '%' || c == '/');
    (number.trim_end().trim_start_matches('\''), &text[number.len()..])
}

/// The value with a decimal point and with a decimal comma, where each suits the kind of field.
fn readings(text: &str, kind: Kind) -> (Option<f64>, Option<f64>) {
    let suits = |value: &f64| match kind {
        Kind::Count => value.fract() == 0.0,
        Kind::Small => *value < 1000.0,
        Kind::Real | Kind::Text => true,
    };
    (read(text, '.', ',').filter(suits), read(text, ',', '.').filter(suits))
}

fn read(text: &str, decimal: char, group: char) -> Option<f64> {
    let (sign, text) = text.strip_prefix(['-', '−']).map_or((1.0, text), |rest| (-1.0, rest));
    let (whole, fraction) = text.split_once(decimal).unwrap_or((text, ""));
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    if decimal == '.' && is_digits(whole) && is_digits(fraction) {
        return text.parse().ok().filter(|value: &f64| value.is_finite()).map(|value| sign * value);
    }
    let groups: Vec<&str> =
        whole.split([group, ' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’', '_']).collect();
    if let [first, middle @ .., last] = &groups[..] {
        // Indian grouping has pairs in the middle.
        let grouped = (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && middle.iter().all(|digits| matches!(digits.len(), 2 | 3))
            && last.len() == 3;
        grouped.then_some(())?;
    }
    let point = if fraction.is_empty() { "" } else { "." };
    let value: f64 = format!("{}{point}{fraction}", groups.concat()).parse().ok()?;
    value.is_finite().then_some(sign * value)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn beside(other: &str, text: &str, kind: Kind) -> Result<f64, Fault> {
        let mut marks = Marks::new(true);
        marks.observe(other, Kind::Real);
        marks.parse(text, kind).map(|(value, _)| value)
    }

    #[test]
    fn unmistakable_numbers_need_no_evidence() {
        for text in ["1234.5", "1234,5", "1,234.5", "1.234,5", "1 234,5", "1'234.5", "1.2345e3", "1234.5 ms"]
        {
            assert_eq!(beside("", text, Kind::Real), Ok(1234.5), "{text}");
        }
        assert_eq!(beside("", "1,234", Kind::Count), Ok(1234.0));
        assert_eq!(beside("", "2,465", Kind::Small), Ok(2.465));
    }

    #[test]
    fn the_rest_of_the_file_settles_a_lone_mark() {
        assert_eq!(beside("0,5", "1,234", Kind::Real), Ok(1.234));
        assert_eq!(beside("0,5", "1.234", Kind::Real), Ok(1234.0));
        assert_eq!(beside("0.5", "1,234", Kind::Real), Ok(1234.0));
        assert_eq!(beside("7", "1,234", Kind::Real), Err(Fault::Ambiguous));
    }

    #[test]
    fn a_time_with_a_point_is_ambiguous_beside_a_count_with_one() {
        let mut marks = Marks::new(true);
        marks.observe("3.039", Kind::Count);
        assert_eq!(marks.parse("3.039", Kind::Count), Ok((3039.0, "")));
        assert_eq!(marks.parse("1.268", Kind::Real), Err(Fault::Ambiguous));
        marks.observe("0.5", Kind::Real);
        assert_eq!(marks.parse("1.268", Kind::Real), Ok((1.268, "")));
    }

    #[test]
    fn other_text_is_no_number() {
        for text in ["inf", "1,2,3", "12 34", "ten", "%", "1e999"] {
            assert_eq!(beside("", text, Kind::Real), Err(Fault::NotANumber), "{text}");
        }
    }
}
