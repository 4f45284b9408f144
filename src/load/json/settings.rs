//! Collects the values beside a file's results that may be settings.

use super::value::Object;
use crate::load::schema::fields::Alias;
use crate::load::schema::model_name::model_name;
use crate::load::schema::tags::looks_like_setting;

/// Settings lie near the top.
const DEEPEST: usize = 4;

/// Each short scalar outside lists, nearest first. `enters` says which objects inside it describe it.
pub(crate) fn settings(object: &Object, enters: &impl Fn(&str, &Object) -> bool) -> Vec<(String, String)> {
    let (mut found, mut level) = (Vec::<(String, String)>::new(), vec![(String::new(), object.clone())]);
    for _ in 0..DEEPEST {
        let entries = || level.iter().flat_map(|(owner, it)| it.entries().map(move |entry| (owner, entry)));
        for (owner, (key, value)) in entries() {
            let text =
                value.label().filter(|text| looks_like_setting(key, text) && Alias::find(key).is_none());
            // `weights.format` and `cache.format` are two settings.
            let name =
                if found.iter().any(|it| it.0 == key) { format!("{owner}_{key}") } else { key.to_owned() };
            found.extend(text.map(|text| (name, model_name(&text))));
        }
        let inner = entries().filter_map(|(_, (key, value))| Some((key.to_owned(), value.object()?)));
        level = inner.filter(|(key, inner)| enters(key, inner)).collect();
    }
    found
}
