//! The calls of Prometheus's HTTP API that a history needs.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::range::Range;
use crate::error::Error;
use crate::record::{Client, Failure};

pub(super) struct Api<'a> {
    pub client: &'a Client,
    pub warnings: BTreeSet<String>,
}

#[derive(Deserialize)]
struct Reply<T> {
    data: Option<T>,
    error: Option<String>,
    warnings: Option<Vec<String>>,
    /// VictoriaMetrics says so in place of a warning.
    #[serde(default, rename = "isPartial")]
    is_partial: bool,
}

#[derive(Deserialize)]
struct Matrix {
    result: Vec<Series>,
}

#[derive(Deserialize)]
pub(super) struct Series {
    pub metric: BTreeMap<String, String>,
    values: Vec<(f64, String)>,
}

impl Series {
    /// The start of each interval that has a value, and that value.
    pub fn points(&self, page: Range) -> impl Iterator<Item = (i64, f64)> {
        let point = move |(end, value): &(f64, String)| {
            Some(((end - page.step as f64).round() as i64, value.parse().ok()?))
        };
        let is_sound =
            move |&(start, value): &(i64, f64)| (page.from..page.to).contains(&start) && value.is_finite();
        self.values.iter().filter_map(point).filter(is_sound)
    }
}

impl Api<'_> {
    /// The names of all series in the range. Google's managed Prometheus refuses a pattern for them.
    pub fn names(&mut self, range: Range) -> Result<Vec<String>, Error> {
        let [start, end] = [range.from, range.to].map(|it| it.to_string());
        self.get("/api/v1/label/__name__/values", &[("start", &start), ("end", &end)])
    }

    /// The names of the labels that a selector's series have.
    pub fn labels(&mut self, selector: &str, range: Range) -> Result<Vec<String>, Error> {
        let [start, end] = [range.from, range.to].map(|it| it.to_string());
        self.get("/api/v1/labels", &[("match[]", selector), ("start", &start), ("end", &end)])
    }

    /// A query's values at the end of each interval.
    pub fn series(&mut self, query: &str, page: Range) -> Result<Vec<Series>, Error> {
        let [start, end, step] = [page.from + page.step, page.to, page.step].map(|it| it.to_string());
        let parameters = [("query", query), ("start", &start), ("end", &end), ("step", &step)];
        self.get("/api/v1/query_range", &parameters).map(|matrix: Matrix| matrix.result)
    }

    fn get<T: DeserializeOwned>(&mut self, path: &str, parameters: &[(&str, &str)]) -> Result<T, Error> {
        let failed = |cause: String| Error::Input(format!("the query failed: {cause}"));
        let text =
            self.client.query(path, &[parameters, &WHOLE_ANSWERS].concat()).map_err(
                |failure| match failure {
                    Failure::Status { code: 404 | 405, .. } => failed(NOT_PROMETHEUS.into()),
                    other => failed(other.to_string()),
                },
            )?;
        let reply: Reply<T> = serde_json::from_str(&text).map_err(|_| failed(NOT_PROMETHEUS.into()))?;
        // Prometheus starts so where it remarks on a query. Any other warning is of a store that did not answer.
        let (remarks, gaps): (Vec<_>, Vec<_>) =
            reply.warnings.into_iter().flatten().partition(|it| it.starts_with("PromQL "));
        if let Some(words) =
            gaps.into_iter().next().or(reply.is_partial.then(|| "some of its storage did not answer".into()))
        {
            return Err(failed(format!(
                "the answer is partial, and would look like a change in acceptance ({}); try again when all stores answer",
                self.client.excerpt(&words)
            )));
        }
        self.warnings.extend(remarks.iter().map(|words| self.client.excerpt(words)));
        match reply.error {
            Some(words) => Err(failed(self.client.excerpt(&words))),
            None => reply.data.ok_or_else(|| failed(NOT_PROMETHEUS.into())),
        }
    }
}

/// Thanos and VictoriaMetrics give partial answers unless these forbid it.
const WHOLE_ANSWERS: [(&str, &str); 2] = [("partial_response", "false"), ("deny_partial_response", "1")];

const NOT_PROMETHEUS: &str =
    "the URL does not answer as Prometheus does; give the address under which `/api/v1/query` lies";
