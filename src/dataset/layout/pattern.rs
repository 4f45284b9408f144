//! `--path`: a pattern that says outright which part of a path is which setting.

use crate::dataset::words::quoted;

/// Matching goes back over its choices, so their number is bounded.
const MOST_PLACES: usize = 16;

/// Such as `{model}+{runtime}+{config}.json`. `*` and `{}` stand for a part that means nothing.
#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    pub text: String,
    /// The text before each place, and the place's name.
    places: Vec<(String, String)>,
    end: String,
}

impl Pattern {
    pub fn new(text: &str) -> Result<Self, String> {
        let fault = |cause: &str| format!("{}: {cause}", quoted(&format!("--path {text}")));
        let spelled = text.replace('*', "{}");
        let (mut places, mut rest) = (Vec::<(String, String)>::new(), spelled.as_str());
        while let Some((before, after)) = rest.split_once('{') {
            let (name, after) =
                after.split_once('}').filter(|it| !it.0.contains('{')).ok_or(fault("a `{` is not closed"))?;
            if before.is_empty() && !places.is_empty() {
                return Err(fault("two names touch; put the text that parts them between their braces"));
            }
            places.push((before.into(), name.trim().into()));
            rest = after;
        }
        if places.iter().all(|place| place.1.is_empty()) || places.len() > MOST_PLACES {
            return Err(fault("it must name 1 to 16 settings, as in `{model}+{config}.json`"));
        }
        Ok(Self { text: text.into(), places, end: rest.into() })
    }

    /// The settings in the end of a path, whose parts are joined by `/`.
    pub fn settings<'p>(&self, path: &'p str) -> Option<Vec<(&str, &'p str)>> {
        let start = path.rmatch_indices('/').nth(self.text.matches('/').count()).map_or(0, |it| it.0 + 1);
        let values = self.values(0, &path[start..], &mut Vec::new())?;
        let names = self.places.iter().map(|place| place.1.as_str());
        Some(names.zip(values.into_iter().rev()).filter(|it| !it.0.is_empty()).collect())
    }

    /// The values from one place on, last first. Each is as short as it can be.
    fn values<'p>(
        &self,
        place: usize,
        text: &'p str,
        failed: &mut Vec<(usize, usize)>,
    ) -> Option<Vec<&'p str>> {
        let Some((before, _)) = self.places.get(place) else { return (text == self.end).then(Vec::new) };
        let rest = text.strip_prefix(before.as_str()).filter(|_| !failed.contains(&(place, text.len())))?;
        let ends = rest.char_indices().take_while(|it| it.1 != '/').map(|(at, c)| at + c.len_utf8());
        for end in ends {
            if let Some(mut values) = self.values(place + 1, &rest[end..], failed) {
                values.push(&rest[..end]);
                return Some(values);
            }
        }
        failed.push((place, text.len()));
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_fits_the_end_of_a_path() {
        let pattern = Pattern::new("{gpu}/*_{config}-k{depth}.json").unwrap();
        assert_eq!(pattern.settings("x/a100/7_eagle-k3.json").unwrap()[0], ("gpu", "a100"));
        assert_eq!(
            pattern.settings("a100/7_eagle-k3.json").unwrap()[1..],
            [("config", "eagle"), ("depth", "3")]
        );
        assert_eq!(["7_eagle-k3.json", "a100/7_eagle-k3.csv"].map(|it| pattern.settings(it)), [None, None]);
        assert!(["{a}{b}", "{a", "*.json"].iter().all(|it| Pattern::new(it).is_err()));
    }
}
