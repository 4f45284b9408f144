//! A finished analysis, as values, pages and files.

use std::path::Path;

use super::view::{Comparison, Config, Effect};
use crate::error::Error;
use crate::model::{Analysis, Gate};
use crate::report::{self, Document, output, render};

/// An analysis, ready to be shown in any format.
#[derive(Clone, Debug)]
pub struct Report {
    pub(crate) analysis: Analysis,
    pub(crate) document: Document,
    templates: render::Templates,
}

impl Report {
    pub(crate) fn new(analysis: Analysis) -> Self {
        Self { document: report::document(&analysis), analysis, templates: Default::default() }
    }

    /// What `report.json` holds.
    fn published(&self) -> report::Published<'_> {
        report::Published { analysis: &self.analysis, document: &self.document }
    }

    /// Every config, group by group.
    pub fn configs(&self) -> Vec<Config> {
        self.analysis.configs.iter().map(Config::of).collect()
    }

    /// The effect of each [`Term`](crate::Term) on all configs together, then on each config that drafts.
    pub fn effects(&self) -> Vec<Effect> {
        self.analysis.effects.iter().map(Effect::of).collect()
    }

    /// Each candidate against its base, once for each metric that they were compared on.
    pub fn comparisons(&self) -> Vec<Comparison> {
        self.analysis.comparisons.iter().map(Comparison::of).collect()
    }

    /// Renders with the templates in a folder, in place of the built-in ones of the same names.
    pub fn with_templates(self, folder: impl AsRef<Path>) -> Result<Self, Error> {
        let report =
            serde_json::to_value(self.published()).map_err(|cause| Error::Render(cause.to_string()))?;
        Ok(Self { templates: render::Templates::read(folder.as_ref(), report)?, ..self })
    }

    /// The first screen, for a terminal.
    pub fn text(&self) -> String {
        match self.analysis.metric {
            Some(_) => report::comparison_text(&self.analysis),
            None => render::text(&self.document),
        }
    }

    /// The outcome of the gate, if one was asked for.
    pub fn gate(&self) -> Option<Gate> {
        self.analysis.gate
    }

    /// The comparisons as a pull-request comment, which needs no image and fits GitHub's limit.
    pub fn comment(&self) -> Result<String, Error> {
        report::comment(&self.analysis, &self.templates)
    }

    /// A page that needs no other file.
    pub fn html(&self) -> Result<String, Error> {
        render::html(&self.document, &self.templates)
    }

    /// Markdown that links to the figures in [`Report::files`].
    pub fn markdown(&self) -> Result<String, Error> {
        render::markdown(&self.document, &self.templates)
    }

    /// Every figure of the report, unrounded: `report.json`, which `docs/report.schema.json` in the
    /// repository describes. Later versions add keys.
    pub fn json(&self) -> Result<String, Error> {
        let json = serde_json::to_string_pretty(&self.published());
        json.map(|json| json + "\n").map_err(|cause| Error::Render(format!("cannot write JSON: {cause}")))
    }

    /// Every estimate as one CSV table, unrounded, as `--print csv` gives it.
    pub fn csv(&self) -> Result<String, Error> {
        report::estimates(&self.analysis)
    }

    /// The relative path and the text of `report.html`, `report.md`, `report.json`, each figure, each table
    /// and, for a comparison, `comment.md`.
    pub fn files(&self) -> Result<Vec<(String, String)>, Error> {
        let mut files = render::pages(&self.document, &self.templates)?;
        files.extend(render::tables(&self.document));
        files.push(("report.json".into(), self.json()?));
        if self.analysis.metric.is_some() {
            files.push(("comment.md".into(), self.comment()?));
        }
        Ok(files)
    }

    /// Writes [`Report::files`] into a folder. If that fails, the report that was there is left whole.
    pub fn write(&self, folder: impl AsRef<Path>) -> Result<(), Error> {
        output::write(folder.as_ref(), &self.files()?)
    }
}
