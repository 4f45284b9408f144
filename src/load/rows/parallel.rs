//! Reads the pieces of a table on all threads, with the result of reading them in turn.

use rayon::prelude::*;

use super::builder::Builder;
use super::mapping::Mapping;
use super::tally::Tally;
use crate::dataset::Readings;

/// What one thread reads at a time. Fuzzing needs cuts in its short inputs.
pub(crate) const PIECE_BYTES: usize = if cfg!(fuzzing) { 32 } else { 256 << 10 };
/// So many pieces for each thread are read at a time.
const PIECES_A_THREAD: usize = 4;

/// Some whole rows of a table.
pub(crate) trait Piece: Send {
    fn bytes(&self) -> usize;

    /// About how many rows to keep room for.
    fn rows(&self) -> usize;

    /// `header` grows by the columns that the piece is the first to name.
    fn scan(&self, header: &mut Vec<String>, rows: &mut Builder) -> Result<(), String>;
}

/// What is known of the columns when a piece is started.
struct Start<'a> {
    header: Vec<String>,
    mapping: Mapping<'a>,
    /// Holds the mapping's names.
    readings: Readings,
}

/// A piece that was read by itself.
struct Apart {
    /// The lengths of the header and the mapping that it was read with.
    columns: [usize; 2],
    rows: Result<(Readings, Tally), String>,
}

pub(crate) fn read<P: Piece>(
    mut pieces: impl Iterator<Item = Result<P, String>> + Send,
    size: usize,
    rows: &mut Builder,
) -> Result<(), String> {
    let mut header = Vec::new();
    if let Some(first) = pieces.next().transpose()? {
        first.scan(&mut header, rows)?;
    }
    let mut next_batch = || {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while bytes < size * PIECES_A_THREAD * rayon::current_num_threads() {
            let Some(piece) = pieces.next() else { break };
            // An error fills the batch, since nothing after it will be used.
            bytes = piece.as_ref().map_or(usize::MAX, |piece| bytes + piece.bytes());
            batch.push(piece);
        }
        batch
    };
    let (mut unread, mut read) = (next_batch(), Vec::new());
    while !unread.is_empty() || !read.is_empty() {
        let start = Start::of(&header, rows);
        let with_rows = |piece: Result<P, String>| piece.map(|piece| (start.read(&piece), piece));
        let (next, apart) = rayon::join(
            || {
                for piece in read {
                    let (apart, piece): (Option<Apart>, P) = piece?;
                    match apart.filter(|it| it.columns == [header.len(), rows.mapping.columns.len()]) {
                        Some(apart) => {
                            apart.rows.and_then(|(readings, tally)| rows.absorb(readings, tally))?
                        }
                        // A new JSON key may change how every later row is read.
                        None => piece.scan(&mut header, rows)?,
                    }
                }
                Ok::<_, String>(next_batch())
            },
            || unread.into_par_iter().with_max_len(1).map(with_rows).collect::<Vec<_>>(),
        );
        (unread, read) = (next?, apart);
    }
    Ok(())
}

impl<'a> Start<'a> {
    fn of(header: &[String], rows: &Builder<'a, '_>) -> Self {
        let mut readings = Readings::default();
        Self { header: header.to_vec(), mapping: rows.mapping.moved(rows.readings, &mut readings), readings }
    }

    /// `None` for a piece that has a new column.
    fn read(&self, piece: &impl Piece) -> Option<Apart> {
        let (mut header, mut readings) = (self.header.clone(), self.readings.clone());
        let mut rows = Builder::of_piece(self.mapping.clone(), &mut readings, piece.rows());
        let scanned = piece.scan(&mut header, &mut rows);
        let (columns, tally) = ([header.len(), rows.mapping.columns.len()], rows.into_tally());
        (columns == [self.header.len(), self.mapping.columns.len()])
            .then(|| Apart { columns, rows: scanned.map(|()| (readings, tally)) })
    }
}
