//! Reads the pieces of a text on all threads, with the result of reading them in turn.

use std::io::BufRead;

use rayon::prelude::*;

use super::pieces::{Piece, Pieces};
use super::syntax::Lines;
use crate::dataset::Dataset;
use crate::load::rows::builder::Builder;
use crate::load::rows::mapping::Mapping;
use crate::load::rows::tally::Tally;

/// So many pieces for each thread are read at a time.
const PIECES_A_THREAD: usize = 4;

/// What is known of the columns when a piece is started.
struct Start<'a> {
    header: Vec<String>,
    mapping: Mapping<'a>,
    /// Holds the mapping's names.
    dataset: Dataset,
}

/// A piece that was read by itself.
struct Apart {
    /// The lengths of the header and the mapping that it was read with.
    columns: [usize; 2],
    rows: Result<(Dataset, Tally), String>,
}

pub(super) fn read(
    lines: Lines,
    mut pieces: Pieces<impl BufRead + Send>,
    size: usize,
    rows: &mut Builder,
) -> Result<(), String> {
    let mut header = Vec::new();
    if let Some(first) = pieces.next().transpose()? {
        lines.scan(&first.text, first.above, &mut header, rows)?;
    }
    let mut next_batch = || {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while bytes < size * PIECES_A_THREAD * rayon::current_num_threads() {
            let Some(piece) = pieces.next() else { break };
            bytes += piece.as_ref().map_or(0, |piece| piece.text.len());
            batch.push(piece);
        }
        batch
    };
    let (mut unread, mut read) = (next_batch(), Vec::new());
    while !unread.is_empty() || !read.is_empty() {
        let start = Start::of(&header, rows);
        let with_rows = |piece: Result<Piece, String>| piece.map(|piece| (start.read(lines, &piece), piece));
        let (next, apart) = rayon::join(
            || {
                for piece in read {
                    let (apart, piece): (Option<Apart>, Piece) = piece?;
                    match apart.filter(|it| it.columns == [header.len(), rows.mapping.columns.len()]) {
                        Some(apart) => apart.rows.and_then(|(dataset, tally)| rows.absorb(dataset, tally))?,
                        // A new JSON key may change how every later row is read.
                        None => lines.scan(&piece.text, piece.above, &mut header, rows)?,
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
        let mut dataset = Dataset::default();
        Self { header: header.to_vec(), mapping: rows.mapping.moved(rows.dataset, &mut dataset), dataset }
    }

    /// `None` for a piece that has a new column.
    fn read(&self, lines: Lines, piece: &Piece) -> Option<Apart> {
        let (mut header, mut dataset) = (self.header.clone(), self.dataset.clone());
        // Blank lines make no rows, so room is kept only for as many as the text could hold.
        let mut rows =
            Builder::of_piece(self.mapping.clone(), &mut dataset, piece.lines.min(piece.text.len() / 16));
        let scanned = lines.scan(&piece.text, piece.above, &mut header, &mut rows);
        let (columns, tally) = ([header.len(), rows.mapping.columns.len()], rows.into_tally());
        (columns == [self.header.len(), self.mapping.columns.len()])
            .then(|| Apart { columns, rows: scanned.map(|()| (dataset, tally)) })
    }
}
