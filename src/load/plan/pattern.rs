//! `--path` and `files`: a pattern that says outright which part of a path is which setting.

use std::ops::Range;

/// Matching goes back over its choices, so their number is bounded.
const MOST_PLACES: usize = 16;

/// Such as `{model}+{runtime}+{config}.json`. `*` and `{}` stand for a part that means nothing.
#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    /// How many folders above the file it reaches.
    folders: usize,
    /// The text before each place, and the place's name.
    places: Vec<(String, String)>,
    end: String,
}

impl Pattern {
    pub fn new(text: &str) -> Result<Self, &'static str> {
        // Any folders may stand where `**` does, so only what follows it is matched.
        let spelled = text
            .rsplit("**/")
            .next()
            .unwrap_or(text)
            .trim_start_matches("../")
            .trim_start_matches("./")
            .replace('*', "{}");
        let (mut places, mut rest) = (Vec::<(String, String)>::new(), spelled.as_str());
        while let Some((before, after)) = rest.split_once('{') {
            let (name, after) =
                after.split_once('}').filter(|it| !it.0.contains('{')).ok_or("a `{` is not closed")?;
            if before.is_empty() && !places.is_empty() {
                return Err("two names touch; put the text that separates them between their braces");
            }
            places.push((before.into(), name.trim().into()));
            rest = after;
        }
        if places.iter().all(|place| place.1.is_empty()) || places.len() > MOST_PLACES {
            return Err("it must name 1 to 16 settings, as in `{model}+{config}.json`");
        }
        Ok(Self { folders: spelled.matches('/').count(), places, end: rest.into() })
    }

    /// The pattern with `*` for each name, which finds the files that it may fit.
    pub fn as_glob(text: &str) -> String {
        let mut parts = text.split('{');
        let start = parts.next().unwrap_or_default().to_owned();
        parts.fold(start, |glob, part| glob + "*" + part.split_once('}').map_or(part, |(_, rest)| rest))
    }

    /// The places that fit the end of a path, whose parts are joined by `/`. That of a `*` has no name.
    pub fn fit(&self, path: &str) -> Option<Vec<(&str, Range<usize>)>> {
        let start = path.rmatch_indices('/').nth(self.folders).map_or(0, |it| it.0 + 1);
        let values = self.values(0, &path[start..], &mut Vec::new())?;
        let span = |value: &str| {
            let start = value.as_ptr().addr() - path.as_ptr().addr();
            start..start + value.len()
        };
        Some(
            self.places
                .iter()
                .map(|place| place.1.as_str())
                .zip(values.into_iter().rev().map(span))
                .collect(),
        )
    }

    /// The values from one place on, last first. Each is as short as it can be.
    fn values<'p>(
        &self,
        place: usize,
        text: &'p str,
        failed: &mut Vec<(usize, usize)>,
    ) -> Option<Vec<&'p str>> {
        let Some((before, name)) = self.places.get(place) else { return (text == self.end).then(Vec::new) };
        let rest = text.strip_prefix(before.as_str()).filter(|_| !failed.contains(&(place, text.len())))?;
        let ends = rest.char_indices().take_while(|it| it.1 != '/').map(|(at, c)| at + c.len_utf8());
        // As in a shell, a `*` may stand for nothing, though a part of the name is tried first.
        for end in ends.chain(name.is_empty().then_some(0)) {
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
        let values = |path: &'static str| {
            Some(Vec::from_iter(pattern.fit(path)?.into_iter().map(|(name, span)| (name, &path[span]))))
        };
        let expected = [("gpu", "a100"), ("", "7"), ("config", "eagle"), ("depth", "3")];
        assert_eq!(values("x/a100/7_eagle-k3.json").unwrap(), expected);
        assert_eq!(["7_eagle-k3.json", "a100/7_eagle-k3.csv"].map(values), [None, None]);
        assert!(["{a}{b}", "{a", "*.json"].iter().all(|it| Pattern::new(it).is_err()));
    }
}
