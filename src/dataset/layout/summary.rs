//! The layout as `inspect` shows it: each setting that varies, with its role.

use crate::dataset::key::{Key, Value};
use crate::dataset::schema::settings::{Role, role};
use crate::dataset::store::{Dataset, Origin};
use crate::dataset::symbol::natural_order;
use crate::sorting::ShortList;

pub(crate) struct LaidOut {
    pub key: String,
    /// `arm`, `load`, `condition`, `repeat` or `prompt`.
    pub role: &'static str,
    pub values: Vec<String>,
    pub origin: Origin,
}

impl Dataset {
    /// Whether some config has several values of a key in one group.
    fn repeats(&self, key: Key) -> bool {
        self.distinct(|row| (row.group, row.config, self.value(row, key))).len()
            > self.distinct(|row| (row.group, row.config)).len()
    }

    pub(crate) fn layout(&self) -> Vec<LaidOut> {
        const ROLES: [&str; 5] = ["arm", "load", "condition", "repeat", "prompt"];
        let columns = ["drafter", "depth", "batch", "run", "prompt"];
        let describe = |key| {
            let name = self.key_name(key);
            let is_grouped = self.grouped_by.iter().any(|other| other == name);
            let role = match (name, role(name)) {
                (_, Some(Role::Load)) => "load",
                _ if is_grouped => "condition",
                ("drafter" | "depth", _) | (_, Some(Role::Arm)) => "arm",
                ("run", _) | (_, Some(Role::Repeat)) if self.repeats(key) => "repeat",
                ("prompt", _) => "prompt",
                _ => return None,
            };
            let values =
                self.distinct(|row| self.value(row, key)).into_iter().filter(|&it| it != Value::Unknown);
            let mut values = Vec::from_iter(values.map(|value| self.value_text(value)));
            values.sort_by(|a, b| natural_order(a, b));
            let origin = self.origins.get(name).copied().unwrap_or(Origin::File);
            (values.len() > 1).then(|| LaidOut { key: name.into(), role, values, origin })
        };
        let mut settings =
            Vec::from_iter(self.keys(|column| columns.contains(&column)).into_iter().filter_map(describe));
        settings.order_by_key(|setting| ROLES.iter().position(|&role| role == setting.role));
        settings
    }
}
