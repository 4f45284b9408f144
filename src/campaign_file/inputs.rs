//! The files that a campaign file's paths and patterns lead to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use super::CampaignFile;
use super::keys::Name;
use crate::dataset::words::{quoted, suggestion};
use crate::error::Error;
use crate::load::{Input, Listing, Pattern};

impl CampaignFile {
    pub fn inputs(&self) -> Result<Vec<Input>, Error> {
        let mut inputs = self.listed()?;
        let other = self.contents.paths.0.first().or(self.contents.inputs.keys().next());
        if let Some(other) = other.filter(|_| !inputs.is_empty()) {
            return Err(self.fault(
                other.span().start,
                "beside `[[source]]`, only its files are read; give these a block too",
            ));
        }
        for pattern in &self.contents.paths.0 {
            inputs.extend(self.matches(pattern, pattern.get_ref())?.into_iter().map(Input::from));
        }
        let mut owners: BTreeMap<PathBuf, &Name> = BTreeMap::new();
        for (name, patterns) in &self.contents.inputs {
            if patterns.0.is_empty() {
                return Err(
                    self.fault(name.span().start, &format!("{} lists no path", quoted(name.get_ref())))
                );
            }
            for pattern in &patterns.0 {
                for path in self.matches(pattern, pattern.get_ref())? {
                    if let Some(other) = owners
                        .insert(path.canonicalize().unwrap_or(path.clone()), name)
                        .filter(|&other| other != name)
                    {
                        let cause = format!(
                            "{} is an input of {} too, so it would be compared with itself",
                            path.display(),
                            quoted(other.get_ref())
                        );
                        return Err(self.fault(pattern.span().start, &cause));
                    }
                    inputs.push(Input::named(name.get_ref(), path));
                }
            }
        }
        if inputs.is_empty() {
            Err(self.fault(0, "it names no input; add `paths = [\"results\"]` or a `[[source]]` block"))
        } else {
            Ok(inputs)
        }
    }

    /// The files of the `[[source]]` blocks.
    fn listed(&self) -> Result<Vec<Input>, Error> {
        let mut inputs = Vec::new();
        for (block, source) in self.contents.source.iter().enumerate() {
            for name in &source.get_ref().files.0 {
                let is_literal = self.folder().join(name.get_ref()).exists();
                let text = if is_literal { "" } else { name.get_ref() };
                let pattern = Pattern::new(text).ok();
                let fits = |path: &PathBuf| {
                    let path = Vec::from_iter(path.iter().map(|part| part.to_string_lossy())).join("/");
                    pattern.as_ref().is_none_or(|pattern| pattern.fit(&path).is_some())
                };
                let found = Vec::from_iter(
                    self.matches(name, &Pattern::as_glob(name.get_ref()))?.into_iter().filter(fits),
                );
                if found.is_empty() {
                    return Err(
                        self.fault(name.span().start, &format!("{} fits no file", quoted(name.get_ref())))
                    );
                }
                for path in found {
                    let below = path.strip_prefix(self.folder()).unwrap_or(&path);
                    let depth = if below.is_absolute() {
                        1
                    } else {
                        below.components().filter(|it| matches!(it, Component::Normal(_))).count()
                    };
                    let listing =
                        Listing { block, pattern: text.into(), depth, sheet: self.sources[block].table };
                    inputs.push(Input { listing: Some(listing), ..path.into() });
                }
            }
        }
        Ok(inputs)
    }

    /// `glob` is the pattern with a `*` for each name in it.
    fn matches(&self, pattern: &Name, glob: &str) -> Result<Vec<PathBuf>, Error> {
        let (text, fault) = (pattern.get_ref(), |cause: String| self.fault(pattern.span().start, &cause));
        let literal = self.folder().join(text);
        if literal.exists() {
            return Ok(vec![literal]);
        }
        let whole = Path::new(&glob::Pattern::escape(&self.folder().to_string_lossy())).join(glob);
        let options = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
        let found = glob::glob_with(&whole.to_string_lossy(), options)
            .map_err(|cause| fault(format!("{}: {}", quoted(text), cause.msg)))?;
        let found = found.collect::<Result<Vec<_>, _>>().map_err(|cause| fault(cause.to_string()))?;
        // A wide pattern also matches this file, and the report of its last run.
        let is_report = |folder: &Path| crate::own_files::holds_report(folder) && folder != self.folder();
        let is_own = |path: &PathBuf| {
            path.canonicalize().ok() == self.path.canonicalize().ok()
                || path.ancestors().take(3).any(is_report)
        };
        let found: Vec<_> = found.into_iter().filter(|path| !is_own(path)).collect();
        if !found.is_empty() {
            return Ok(found);
        }
        // The first part of the pattern that is not there, against what is.
        let folder = literal.ancestors().find(|it| it.is_dir()).unwrap_or(self.folder());
        let wanted = literal
            .strip_prefix(folder)
            .ok()
            .and_then(|rest| rest.iter().next())
            .unwrap_or_default()
            .to_string_lossy();
        let names: BTreeSet<_> = folder
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|it| it.file_name().to_string_lossy().into_owned())
            .collect();
        let hint = suggestion(&wanted, "name", &Vec::from_iter(names.iter().map(String::as_str)));
        Err(fault(format!("{} matches nothing (paths start from this file's folder); {hint}", quoted(text))))
    }
}
