//! The stems of paths, and the marks in them that distinguish a run from its repeats.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use crate::load::schema::marks::{marks, without};
use crate::load::schema::words::without_stamps;
use crate::load::source::paths::components;

const PACKED: [&str; 4] = [".gz", ".zst", ".xz", ".bz2"];
const REPEAT: [&str; 5] = ["repeat", "trial", "run", "rep", "seed"];
/// It marks a repeat, or a rank or any other size.
const BARE: [&str; 1] = ["r"];

const LETTERS: &str = "abcdefghijklmnopqrstuvwxyz";

/// Which marks of one input number repeats.
#[derive(Clone, Copy, Debug)]
pub(super) struct Repeats {
    /// The last number that counts up from `r0` or `r1`. `r8`, `r16` and `r64` do not.
    last_bare: u64,
    /// The letter whose number is, in every file, the repeat that its rows state: the `t` of `t2` beside `trial: 2`.
    stated: Option<&'static str>,
}

impl Repeats {
    pub fn among<'n>(names: impl Iterator<Item = &'n String>) -> Self {
        let numbers =
            BTreeSet::from_iter(names.flat_map(|name| marks(name, &BARE)).map(|(_, number)| number));
        // A run that failed may leave a gap, but numbers that double are sizes.
        let step = if numbers.iter().all(|number| number.is_power_of_two()) { 1 } else { 2 };
        Self {
            stated: None,
            last_bare: numbers
                .into_iter()
                .fold(1, |last, number| if number <= last + step { last.max(number) } else { last }),
        }
    }

    /// Each file comes with the parts of its path, and the one repeat that its rows state.
    pub fn with_stated(self, files: &[(&Vec<String>, Option<u64>)]) -> Self {
        let numbered = Vec::from_iter(files.iter().filter_map(|&(parts, repeat)| Some((parts, repeat?))));
        let is_repeat = |letter: &&str| {
            let has = |&(parts, repeat): &(&Vec<String>, u64)| {
                parts.iter().flat_map(|name| marks(name, &[letter])).any(|(_, number)| number == repeat)
            };
            numbered.iter().all(has) && numbered.iter().any(|(_, repeat)| *repeat != numbered[0].1)
        };
        let letters = (0..LETTERS.len()).map(|at| &LETTERS[at..=at]);
        Self { stated: { letters }.find(is_repeat), ..self }
    }

    /// Where the number of a name's last repeat mark stands.
    pub fn last_number(name: &str) -> Option<Range<usize>> {
        let start = name.rfind('/').map_or(0, |slash| slash + 1);
        let (span, _) = marks(&name[start..], &[&REPEAT[..], &BARE].concat()).pop()?;
        let letters = name[start..][span.clone()].trim_end_matches(|c: char| c.is_ascii_digit());
        Some(start + span.start + letters.len()..start + span.end)
    }

    /// `eagle-r2`, `eagle_run_3` and `20261001-1013_eagle_r1` are `eagle`.
    pub fn without(self, name: &str) -> String {
        let name = crate::load::source::parts::without_shard(name);
        let bare = marks(name, &BARE).into_iter().filter(|(_, number)| *number <= self.last_bare);
        match marks(name, &REPEAT)
            .into_iter()
            .chain(bare)
            .chain(marks(name, self.stated.as_slice()))
            .max_by_key(|(span, _)| span.end)
        {
            Some((span, _)) => self.without(&without_stamps(&without(name, span))),
            None => name.to_owned(),
        }
    }
}

/// The components of a path, without the file's extensions. The `.5` of `temp-0.5` is not one.
pub(super) fn stem_path(path: &Path) -> Vec<String> {
    let mut parts = components(path);
    if let Some(name) = parts.last_mut() {
        let unpacked = without_ending(name, &PACKED);
        let length = match unpacked.rsplit_once('.') {
            Some((stem, end)) if !stem.is_empty() && end.chars().all(|c| c.is_ascii_alphabetic()) => {
                stem.len()
            }
            _ => unpacked.len(),
        };
        name.truncate(length);
    }
    // An archive is read as a folder.
    for folder in parts.iter_mut().rev().skip(1) {
        folder.truncate(without_ending(without_ending(folder, &PACKED), &[".tar", ".tgz", ".zip"]).len());
    }
    parts
}

fn without_ending<'n>(name: &'n str, endings: &[&str]) -> &'n str {
    endings.iter().find_map(|end| name.strip_suffix(end)).filter(|stem| !stem.is_empty()).unwrap_or(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeat_marks_are_whole_words() {
        let names =
            ["eagle-r2", "eagle_run_3", "Run1-eagle", "a-rep2_b", "run7", "layer2", "a-r2d2", "a-r0.5"];
        assert_eq!(
            names.map(|name| Repeats { last_bare: 2, stated: None }.without(name)),
            ["eagle", "eagle", "eagle", "a_b", "", "layer2", "a-r2d2", "a-r0.5"]
        );
    }

    #[test]
    fn a_bare_r_numbers_repeats_only_if_it_counts_up() {
        let last =
            |names: &str| Repeats::among(Vec::from_iter(names.split(' ').map(String::from)).iter()).last_bare;
        assert_eq!(
            ["a_r0 a_r1 a_r2", "r1 r2 r4 r5", "r8 r16 r64", "r2 r4 r8", "r8_r1 r8_r2"].map(last),
            [2, 5, 1, 2, 2]
        );
    }

    #[test]
    fn a_version_is_not_an_extension() {
        let stems = ["t-0.5.jsonl.gz", "t-0.5", ".hidden"].map(|name| stem_path(Path::new(name)).concat());
        assert_eq!(stems, ["t-0.5", "t-0.5", ".hidden"]);
    }
}
