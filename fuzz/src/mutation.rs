//! Changes of a whole number, word or line, which leave a file readable where changes of bytes seldom do.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;
use std::{env, fs};

#[rustfmt::skip]
const VALUES: [&str; 34] = [
    "0", "0", "1", "2", "5", "-1", "-0.0", "0.5", "0.999999999", "1.0000001", "64", "1024", "1025", "65536",
    "4294967295", "4294967296", "999999999999", "1000000000000", "9223372036854775807", "18446744073709551614",
    "1e19", "1e-9", "1e-300", "5e-324", "1e38", "1e300", "1.7e308", "1e999", "NaN", "null", "", "[]", "{}", "\"\"",
];

static WORDS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let words = env::var_os("FUZZ_WORDS").map(|path| fs::read_to_string(path).unwrap()).unwrap_or_default();
    words.lines().map(|line| line.trim_matches('"').to_owned()).collect()
});

fn is_in_token(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.".contains(&byte)
}

/// `None` leaves the change to libFuzzer.
pub fn of_tokens(input: &[u8], seed: u32) -> Option<Vec<u8>> {
    let mut hasher = DefaultHasher::new();
    let mut below = |limit: usize| {
        seed.hash(&mut hasher);
        hasher.finish() as usize % limit.max(1)
    };
    let kind = below(10);
    if kind == 0 {
        let mut lines = Vec::from_iter(input.split_inclusive(|&byte| byte == b'\n'));
        let at = below(lines.len());
        let line = *lines.get(at)?;
        lines.splice(at..=at, vec![line; [0, 2, 6][below(3)]]);
        return Some(lines.concat());
    }
    let (is_number, new) = match kind {
        1..=4 => (true, VALUES[below(VALUES.len())]),
        5 => (false, WORDS.get(below(WORDS.len()))?.as_str()),
        _ => return None,
    };
    let tokens = Vec::from_iter(input.chunk_by(|&a, &b| is_in_token(a) == is_in_token(b)));
    let fits = |&at: &usize| is_in_token(tokens[at][0]) && tokens[at][0].is_ascii_digit() == is_number;
    let places = Vec::from_iter((0..tokens.len()).filter(fits));
    let chosen = *places.get(below(places.len()))?;
    // One token, all that are like it, or all under the same key.
    let reach = below(3);
    let key = |at: usize| tokens.get(at.wrapping_sub(2));
    let is_changed = |at: usize| match reach {
        0 => tokens[at] == tokens[chosen],
        1 if is_number => fits(&at) && key(at) == key(chosen),
        _ => at == chosen,
    };
    Some(
        (0..tokens.len())
            .flat_map(|at| if is_changed(at) { new.as_bytes() } else { tokens[at] })
            .copied()
            .collect(),
    )
}
