//! Collects the values beside a file's results that may be settings, at any depth.

use super::value::Object;
use crate::dataset::layout::model_name::model_name;
use crate::dataset::schema::fields::Alias;
use crate::dataset::schema::settings::looks_like_setting;

/// Settings lie near the top.
const DEEPEST: usize = 4;

/// Each short scalar outside lists, nearest first. `enters` says which objects inside it describe it.
pub(crate) fn settings(object: &Object, enters: &impl Fn(&str, &Object) -> bool) -> Vec<(String, String)> {
    let (mut found, mut level) = (Vec::new(), vec![object.clone()]);
    for _ in 0..DEEPEST {
        let entries = || level.iter().flat_map(Object::entries);
        let scalars = entries().filter_map(|(key, value)| Some((key, value.label()?)));
        let settings =
            scalars.filter(|(key, text)| looks_like_setting(key, text) && Alias::find(key).is_none());
        found.extend(settings.map(|(key, text)| (key.to_owned(), model_name(&text))));
        level =
            entries().filter_map(|(key, value)| value.object().filter(|inner| enters(key, inner))).collect();
    }
    found
}
