//! Checks a document against the few keywords that our schema uses, and notes what it never showed.
//!
//! A general validator cannot tell the second. `.ci/run` also runs one on the example reports.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::items;

const KEYWORDS: &str = "$schema $defs $ref title description type const enum examples required properties additionalProperties items anyOf";

#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    /// As a reader of the schema does, who ignores what it does not know.
    Open,
    /// The document has just the documented keys and values.
    Exact,
}

pub struct Validator<'a> {
    root: &'a Value,
    reading: Reading,
    /// Each `definition.key` that has held something other than null or an empty list.
    shown: BTreeSet<String>,
    pub faults: BTreeSet<String>,
}

impl<'a> Validator<'a> {
    pub fn new(root: &'a Value, reading: Reading) -> Self {
        Self { root, reading, shown: BTreeSet::new(), faults: BTreeSet::new() }
    }

    pub fn check(&mut self, document: &Value) {
        self.whole(self.root, "", document);
    }

    pub fn never_shown(&self) -> Vec<String> {
        let keys = properties(self.root).into_iter().map(|(key, _)| key);
        keys.filter(|key| !self.shown.contains(key)).collect()
    }

    fn whole(&mut self, schema: &'a Value, place: &str, value: &Value) {
        let documented = self.apply(schema, place, value);
        // The keys of a map are the user's.
        let fields = value.as_object().filter(|_| schema.get("additionalProperties").is_none());
        let keys = fields.into_iter().flat_map(|it| it.keys());
        for key in keys.filter(|key| self.reading == Reading::Exact && !documented.contains(&key.as_str())) {
            self.faults.insert(format!("{place}: `{key}` is not documented"));
        }
    }

    /// Returns the keys that the schema documents, those of its `$ref` included.
    fn apply(&mut self, schema: &'a Value, place: &str, value: &Value) -> Vec<&'a str> {
        for keyword in schema.as_object().unwrap().keys() {
            assert!(KEYWORDS.split(' ').any(|known| known == keyword), "`{keyword}` would not be checked");
        }
        if let Some(choices) = schema.get("anyOf") {
            let [something, nothing] = items(choices) else { panic!("{place}: `anyOf` is only for null") };
            return self.apply(if value.is_null() { nothing } else { something }, place, value);
        }
        if let Some(fault) = self.mismatch(schema, value) {
            self.faults.insert(format!("{place}: {fault}"));
        }
        let mut documented = schema["$ref"].as_str().map_or(vec![], |target| {
            let name = target.strip_prefix("#/$defs/").unwrap();
            self.apply(&self.root["$defs"][name], name, value)
        });
        if let Some((item_schema, list)) = schema.get("items").zip(value.as_array()) {
            list.iter().for_each(|item| self.whole(item_schema, place, item));
        }
        if let Some((value_schema, map)) = schema.get("additionalProperties").zip(value.as_object()) {
            map.values().for_each(|held| self.whole(value_schema, place, held));
        }
        for (key, property) in schema["properties"].as_object().into_iter().flatten() {
            documented.push(key);
            let place = format!("{place}.{key}");
            if let Some(held) = value.get(key) {
                self.whole(property, &place, held);
                if !held.is_null() && held.as_array().is_none_or(|list| !list.is_empty()) {
                    self.shown.insert(place);
                }
            } else if self.reading == Reading::Exact || items(&schema["required"]).iter().any(|it| it == key)
            {
                self.faults.insert(format!("{place}: it is absent"));
            }
        }
        documented
    }

    fn mismatch(&self, schema: &Value, value: &Value) -> Option<String> {
        let is_of =
            |name: &Value| name == kind(value) || name == "integer" && (value.is_u64() || value.is_i64());
        let is_listed = |keyword: &str| schema.get(keyword).is_none_or(|list| items(list).contains(value));
        let has_type = match &schema["type"] {
            Value::Null => true,
            Value::Array(names) => names.iter().any(is_of),
            name => is_of(name),
        };
        if !has_type {
            return Some(format!("{} in place of {}", kind(value), schema["type"]));
        }
        let is_known = schema.get("const").is_none_or(|only| only == value)
            && is_listed("enum")
            && (self.reading == Reading::Open || value.is_null() || is_listed("examples"));
        (!is_known).then(|| format!("the value {value} is not documented"))
    }
}

/// Each `definition.key` of a schema, with the key's own schema.
pub fn properties(root: &Value) -> Vec<(String, &Value)> {
    let named = root["$defs"].as_object().unwrap().iter().map(|(name, schema)| (name.as_str(), schema));
    let each = named.chain([("", root)]).flat_map(|(name, schema)| {
        let properties = schema["properties"].as_object().unwrap();
        properties.iter().map(move |(key, property)| (format!("{name}.{key}"), property))
    });
    each.collect()
}

pub fn kind(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
