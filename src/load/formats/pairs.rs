//! Lines of `key=value` pairs, as a script prints one for each request.

use crate::dataset::words::quoted;
use crate::dataset::{Observation, Readings};
use crate::load::format::{Confidence, Evidence, Format, Unreadable, read_each};
use crate::load::json;
use crate::load::rows::raw::{Header, RawRow, Sample};
use crate::load::rows::totals::check_not_running;
use crate::load::rows::trial;
use crate::load::schema::columns::Columns;
use crate::load::schema::fields::Field;
use crate::load::schema::number::Marks;
use crate::load::source::file::InputFile;
use crate::load::source::pasted::plain_text;

/// Too short to trust as a table's header. Here they count only on a line that has both kinds of draft count.
const SHORT_NAMES: [(Field, &[&str]); 4] = [
    (Field::Accepted, &["acc", "accept"]),
    (Field::Drafted, &["draft"]),
    (Field::Rounds, &["cycles"]),
    (Field::OutputTokens, &["pred", "tokens"]),
];
pub(in crate::load) struct Pairs;

impl Format for Pairs {
    fn name(&self) -> &'static str {
        "key-value"
    }

    fn confidence(&self, file: &InputFile, columns: &Columns) -> Confidence {
        Evidence::Names.when(!json::is_data(&file.head) && !self.column_names(file, columns).is_empty())
    }

    fn column_names(&self, file: &InputFile, columns: &Columns) -> Vec<String> {
        let is_whole =
            |line: &Line| line.has(Field::Accepted) && (line.has(Field::Drafted) || line.has(Field::Rounds));
        let mut lines = file.head.lines().filter_map(|text| Line::of(text, columns));
        lines.find(is_whole).map_or(Vec::new(), |line| line.cells.into_iter().map(|cell| cell.0).collect())
    }

    fn read(&self, files: &[InputFile], columns: &Columns, readings: &mut Readings) -> Vec<Unreadable> {
        read_each(files, |file| read_file(file, columns, readings))
    }
}

/// A line with a draft count on it.
#[derive(Default)]
struct Line {
    cells: Vec<(String, String)>,
    counts: Vec<(Field, u64)>,
    notes: Vec<String>,
    has_short_name: bool,
}

impl Line {
    fn of(text: &str, columns: &Columns) -> Option<Self> {
        let text = plain_text(Some(text).filter(|it| it.contains('='))?);
        let (mut line, mut words) = (Self::default(), words(&text).peekable());
        let bare = Vec::from_iter(std::iter::from_fn(|| words.next_if(|word| !word.contains('='))));
        while let Some(word) = words.next() {
            let Some((key, value)) = word.split_once('=') else { continue };
            // Numbers may be padded to a width.
            let padded = words.next_if(|next| value.is_empty() && !next.contains('='));
            line.add(
                key,
                padded.unwrap_or(value).trim_end_matches([',', ';']).trim_matches(['"', '\'']),
                columns,
            );
        }
        // One word alone before the pairs names the prompt, unless it is a log's level or a time.
        let is_name = |word: &str| word.starts_with(char::is_lowercase) && !word.ends_with(':');
        if let [name] = bare[..]
            && is_name(name)
        {
            line.cells.push(("id".into(), name.into()));
        }
        let counts = line.counts.iter().filter(|it| it.0.is_draft_count()).count();
        (counts > usize::from(line.has_short_name)).then_some(line)
    }

    fn add(&mut self, key: &str, value: &str, columns: &Columns) {
        let known = columns.meaning(key).map(|alias| alias.field);
        let short = SHORT_NAMES.iter().find(|it| known.is_none() && it.1.contains(&key)).map(|it| it.0);
        if let (Some(Field::Accepted), Some((accepted, drafted))) = (known.or(short), value.split_once('/')) {
            self.notes.push(format!("{} is read as `accepted` out of `drafted`", quoted(key)));
            self.add("accepted", accepted, columns);
            return self.add("drafted", drafted, columns);
        }
        let count = value.parse::<u64>().ok();
        let short = short.filter(|_| count.is_some());
        self.has_short_name |= short.is_some_and(Field::is_draft_count);
        self.counts.extend(known.or(short).zip(count));
        self.notes.extend(short.map(|field| format!("{} is read as `{}`", quoted(key), field.name())));
        self.cells.push((short.map_or(key, |field| field.name()).into(), value.into()));
    }

    fn has(&self, field: Field) -> bool {
        self.count(field).is_some()
    }

    fn count(&self, field: Field) -> Option<u64> {
        self.counts.iter().find(|it| it.0 == field).map(|it| it.1)
    }
}

/// Splits at spaces, but not inside a value in quotes.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let (mut quote, mut previous) = (None, ' ');
    let ends_word = move |letter: char| {
        match quote {
            None if previous == '=' && "\"'".contains(letter) => quote = Some(letter),
            Some(open) if open == letter && previous != '\\' => quote = None,
            _ => {}
        }
        previous = letter;
        quote.is_none() && letter.is_whitespace()
    };
    text.split(ends_word).filter(|word| !word.is_empty())
}

fn read_file(file: &InputFile, columns: &Columns, readings: &mut Readings) -> Result<(), String> {
    let (mut header, mut sample, mut raw) = (Header::default(), Sample::default(), RawRow::default());
    let (mut accepted, mut outcome) = (Vec::new(), Ok(()));
    let read = file.for_each_line(|number, text| {
        let Some(line) = Line::of(text, columns).filter(|_| outcome.is_ok()) else { return };
        raw.restart(number);
        outcome = line
            .cells
            .iter()
            .try_for_each(|(key, value)| header.column(key).map(|at| raw.push(at, value, false)));
        sample.add(&header.names, &raw);
        accepted.extend(line.count(Field::Accepted).map(Some));
        line.notes.iter().for_each(|note| readings.source_mut(file.source).note(note));
    });
    read.map_err(|cause| cause.to_string()).and(outcome)?;
    check_not_running(&accepted)?;
    let mut builder = trial::builder(&sample, Marks::POINT, columns, file.source, readings);
    sample.rows.iter().try_for_each(|raw| builder.add(raw, Observation::default()))?;
    builder.finish()
}
