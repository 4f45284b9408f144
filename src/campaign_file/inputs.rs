//! The files that a campaign file's paths and patterns lead to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::CampaignFile;
use super::keys::Name;
use crate::dataset::words::{quoted, suggestion};
use crate::error::Error;
use crate::load::Input;

impl CampaignFile {
    pub fn inputs(&self) -> Result<Vec<Input>, Error> {
        let mut inputs = Vec::new();
        for pattern in &self.contents.paths.0 {
            inputs.extend(self.matches(pattern)?.into_iter().map(Input::from));
        }
        let mut owners: BTreeMap<PathBuf, &Name> = BTreeMap::new();
        for (name, patterns) in &self.contents.inputs {
            if patterns.0.is_empty() {
                return Err(
                    self.fault(name.span().start, &format!("{} lists no path", quoted(name.get_ref())))
                );
            }
            for pattern in &patterns.0 {
                for path in self.matches(pattern)? {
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
            Err(self.fault(0, "it names no input; add `paths = [\"results\"]` or an `[inputs]` table"))
        } else {
            Ok(inputs)
        }
    }

    fn matches(&self, pattern: &Name) -> Result<Vec<PathBuf>, Error> {
        let (text, fault) = (pattern.get_ref(), |cause: String| self.fault(pattern.span().start, &cause));
        let literal = self.folder().join(text);
        if literal.exists() {
            return Ok(vec![literal]);
        }
        let whole = Path::new(&glob::Pattern::escape(&self.folder().to_string_lossy())).join(text);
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
