//! Joins datasets that were read apart, on several threads.

use super::source::SourceId;
use super::store::Dataset;
use super::symbol::Symbol;

impl Dataset {
    /// Adds the rows and remarks of `part`, whose one source is a file, or the next piece of one.
    pub(crate) fn absorb(&mut self, mut part: Self, source: SourceId) {
        let symbols = self.strings.intern_all(&part.strings);
        let tag_sets = self.tags.intern_all(&part.tags, &symbols);
        let moved = |label: &mut Option<Symbol>| *label = label.map(|symbol| symbols[symbol.index()]);
        for row in &mut part.observations {
            (row.source, row.tags) = (source, tag_sets[row.tags.index()]);
            row.for_each_label(moved);
        }
        self.observations.append(&mut part.observations);
        part.sources.into_iter().for_each(|part| self.source_mut(source).absorb(part));
        part.aliases.iter().for_each(|(theirs, ours)| self.add_alias(theirs, ours));
        self.findings.extend(part.findings);
        self.caches.extend(part.caches);
        self.passed_over.extend(part.passed_over);
    }
}
