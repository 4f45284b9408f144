//! Every estimate of `report.json` as a row of one table. It is made from the JSON, so that none can be forgotten.

use serde_json::{Map, Value};

use super::render::inert_name;
use crate::dataset::words::printable;
use crate::error::Error;
use crate::model::Analysis;
use crate::own_files::ESTIMATES_HEADER;
use crate::sorting::ShortList;

/// For each list of the JSON, the keys that say which of its items an estimate is in, besides the config, the group
/// and the workload.
const ITEM_KEYS: [(&str, &[&str]); 26] = [
    ("along", &["series"]),
    ("best_depths", &["drafter"]),
    ("breakdowns", &["by", "setting"]),
    ("by_length", &["name"]),
    ("by_segment", &["name"]),
    ("coefficients", &["term", "level"]),
    ("comparisons", &["base", "metric"]),
    ("depth_advice", &["drafter"]),
    ("depth_curve", &["depth"]),
    ("depths", &["depth"]),
    ("effects", &["term"]),
    ("ladders", &["condition", "drafter", "depth"]),
    ("later_tokens", &["shorter", "longer"]),
    ("length_ranges", &["from", "to"]),
    ("load_curves", &["condition", "drafter"]),
    ("points", &["at", "load"]),
    ("positions", &["position"]),
    ("rankings", &["metric"]),
    ("rungs", &["prompt_tokens"]),
    ("segment_gains", &["base"]),
    ("shifts", &["by", "setting", "from", "to", "periods"]),
    ("slices", &["name"]),
    ("steps", &["above"]),
    ("thinking_modes", &["tag", "value"]),
    ("timelines", &["setting"]),
    ("traffic_rankings", &["metric"]),
];

/// Where in the JSON a walk has got to.
#[derive(Clone, Default)]
struct Place {
    config: String,
    group: String,
    workload: String,
    /// The steps of the quantity's name.
    path: Vec<String>,
}

struct Row<'j> {
    place: Place,
    estimate: &'j Map<String, Value>,
}

fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Object(parts) => Vec::from_iter(parts.values().map(text)).join(" / "),
        other => other.to_string(),
    }
}

impl Place {
    /// The place of an item of the list that this is the place of.
    fn of_item(&self, item: &Value) -> Self {
        let mut own = self.clone();
        let list = own.path.pop().unwrap_or_default();
        let name = |of_list| Some(&item["name"]).filter(|name| list == of_list && !name.is_null());
        let first =
            |values: &[Option<&Value>]| values.iter().flatten().find(|it| it.is_string()).map(|it| text(it));
        own.config =
            first(&[name("configs"), item.get("config"), item.get("candidate")]).unwrap_or(own.config);
        own.group = first(&[item.get("group")]).unwrap_or(own.group);
        own.workload = first(&[name("by_workload"), item.get("workload")]).unwrap_or(own.workload);
        let keys = ITEM_KEYS.iter().filter(|(known, _)| *known == list).flat_map(|(_, keys)| *keys);
        let stated = keys.map(|&key| (key, text(&item[key]))).filter(|(_, value)| !value.is_empty());
        let stated = Vec::from_iter(stated.map(|(key, value)| format!("{key}={value}")));
        match &*list {
            // These have a column of their own.
            "configs" | "by_workload" => {}
            _ if stated.is_empty() => own.path.push(list),
            _ => own.path.push(format!("{list}[{}]", stated.join(";"))),
        }
        own
    }

    fn gather<'j>(self, value: &'j Value, rows: &mut Vec<Row<'j>>) {
        match value {
            Value::Object(estimate) if estimate.contains_key("no_interval") => {
                rows.push(Row { place: self, estimate })
            }
            Value::Object(entries) => {
                for (key, inner) in entries.iter().filter(|(_, inner)| inner.is_object() || inner.is_array())
                {
                    let mut place = self.clone();
                    place.path.push(key.clone());
                    place.gather(inner, rows);
                }
            }
            Value::Array(items) => {
                items
                    .iter()
                    .filter(|item| item.is_object())
                    .for_each(|item| self.of_item(item).gather(item, rows));
            }
            _ => {}
        }
    }
}

/// The table as CSV, unrounded. The configs' own figures come first.
pub(crate) fn estimates(analysis: &Analysis) -> Result<String, Error> {
    let fault = |cause: &dyn std::error::Error| Error::Render(format!("cannot write CSV: {cause}"));
    let (json, mut rows) = (serde_json::to_value(analysis).map_err(|cause| fault(&cause))?, Vec::new());
    Place::default().gather(&json, &mut rows);
    rows.order_by_key(|row| {
        (row.place.path.len() > 1, row.place.path.len() == 1 && !row.place.workload.is_empty())
    });
    let cells = |Row { place, estimate }: Row| {
        let names = [place.config, place.group, place.workload, place.path.join(".")];
        let names = names.map(|name| inert_name(name.chars().map(printable).collect()));
        let numbers = ["value", "low", "high", "units"].map(|key| text(&estimate[key]));
        // An estimate has a method or a reason for having no interval, and never both.
        let method = text(&estimate["method"]) + &text(&estimate["no_interval"]);
        let method = if analysis.simulated { method + " (simulated data)" } else { method };
        [&names[..], &numbers, &[method]].concat()
    };
    let mut table = csv::Writer::from_writer(Vec::new());
    table.write_record(ESTIMATES_HEADER.split(',')).map_err(|cause| fault(&cause))?;
    for row in rows.into_iter().map(cells) {
        table.write_record(row).map_err(|cause| fault(&cause))?;
    }
    String::from_utf8(table.into_inner().map_err(|cause| fault(&cause))?).map_err(|cause| fault(&cause))
}
