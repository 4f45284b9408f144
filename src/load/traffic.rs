//! Reads what `--traffic` names: a file of requests, or one point.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::loading::read_requests;
use crate::dataset::traffic::Traffic;
use crate::dataset::words::quoted;
use crate::error::Error;

pub(crate) struct ReadTraffic {
    pub traffic: Traffic,
    /// The names in its files that `--column` maps.
    pub renamed: BTreeSet<String>,
    pub files: Vec<PathBuf>,
}

/// Whether the argument states a point. A file's name may hold `=` too.
pub(crate) fn is_point(argument: &str) -> bool {
    argument.contains('=') && !Path::new(argument).exists()
}

pub(crate) fn read(argument: &str, columns: &[(String, String)]) -> Result<ReadTraffic, Error> {
    let whose = |cause: String| format!("--traffic: {cause}");
    if is_point(argument) {
        let traffic = Traffic::point(argument).map_err(whose).map_err(Error::Usage)?;
        return Ok(ReadTraffic { traffic, renamed: BTreeSet::new(), files: vec![] });
    }
    let fault = |cause| Error::Input(whose(cause));
    let dataset = read_requests(argument.into(), columns).map_err(|cause| fault(cause.to_string()))?;
    let name = dataset.arguments.concat();
    if dataset.observations.is_empty() {
        return Err(fault(format!(
            "{} holds no requests; give a table with `prompt_tokens`",
            quoted(argument)
        )));
    }
    let traffic = Traffic::of(&dataset, name).map_err(fault)?;
    let renamed = dataset.sources.into_iter().flat_map(|source| source.renamed).collect();
    Ok(ReadTraffic { traffic, renamed, files: dataset.files })
}
