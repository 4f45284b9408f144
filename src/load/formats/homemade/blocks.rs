//! Makes a table of printed results: blocks of `Label: value` lines, each with the title above it.

use crate::load::rows::grid::Grid;
use crate::load::rows::raw::Header;
use crate::load::source::pasted::plain_text;

/// A label is a few words. A log's line has a time stamp or a sentence before its colon.
const LONGEST_LABEL: usize = 40;

#[derive(Default)]
struct Block {
    line: u32,
    title: String,
    cells: Vec<(usize, String)>,
}

fn labelled(line: &str) -> Option<(&str, &str)> {
    let (label, value) = line.trim_start_matches(['-', '*', ' ', '\t']).split_once(':')?;
    let is_label = label.starts_with(char::is_alphabetic) && label.len() <= LONGEST_LABEL;
    (is_label && value.starts_with(char::is_whitespace))
        .then(|| (label.trim_end_matches([' ', '*']), value.trim()))
}

/// `llama-cli` prints several on a line: `[ Prompt: 7.3 t/s | Generation: 2.8 t/s ]`.
fn entries(line: &str) -> Vec<&str> {
    let bare = line.trim().trim_start_matches('[').trim_end_matches(']');
    let has_several = bare.contains(" | ") && bare.split(" | ").all(|part| labelled(part).is_some());
    if has_several { bare.split(" | ").collect() } else { vec![line] }
}

/// A block ends at a title, or where one of its labels comes again.
pub(super) fn table(text: &str) -> Option<Grid> {
    let (mut header, mut blocks) = (Header::of(vec![String::new()]), vec![Block::default()]);
    let text = plain_text(text);
    for (line, number) in
        text.lines().zip(1..).flat_map(|(line, number)| entries(line).into_iter().map(move |it| (it, number)))
    {
        let title = line.trim_matches(|c: char| c.is_whitespace() || "#=-*:`[]".contains(c));
        let last = blocks.last_mut()?;
        match labelled(line.trim_end()) {
            Some((label, value)) => {
                let column = header.column(label).ok()?;
                if last.cells.iter().any(|(own, _)| *own == column) {
                    blocks.push(Block::default());
                }
                let last = blocks.last_mut()?;
                last.line = if last.cells.is_empty() { number } else { last.line };
                last.cells.push((column, value.into()));
            }
            None if title.is_empty() => {}
            None if last.cells.is_empty() => last.title = title.into(),
            None => blocks.push(Block { title: title.into(), ..Block::default() }),
        }
    }
    blocks.retain(|block| block.cells.len() > 1);
    let cells: usize = blocks.iter().map(|block| block.cells.len()).sum();
    (!blocks.is_empty() && header.names.len() * blocks.len() <= 10 * cells).then_some(())?;
    let row = |block: Block| {
        let mut row = vec![String::new(); header.names.len()];
        row[0] = block.title;
        block.cells.into_iter().for_each(|(column, text)| row[column] = text);
        (block.line, row)
    };
    let lines = [(0, header.names.clone())].into_iter().chain(blocks.into_iter().map(row)).collect();
    Some(Grid { lines, ..Grid::default() })
}
