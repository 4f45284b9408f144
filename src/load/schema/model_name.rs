//! A model's name without the folders that it was loaded from, which often hold a user's name.

/// Keeps a hub id such as `org/name`, and the last component of a path.
pub(crate) fn model_name(stated: &str) -> String {
    let parts = Vec::from_iter(stated.split(['/', '\\']).filter(|part| !part.is_empty()));
    // The hub's cache ends in a commit hash, under `models--org--name`.
    if let Some(id) = parts.iter().find_map(|part| part.strip_prefix("models--")) {
        return id.replace("--", "/");
    }
    let is_path = parts.len() > 2
        || stated.starts_with(['/', '~', '.'])
        || stated.contains(['\\'])
        || stated.contains(":/");
    parts.last().filter(|_| is_path).map_or(stated, |last| last).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folders_go_and_hub_ids_stay() {
        for path in ["/home/x/models/m", "/home/x/m/", "~x/m", "./m", "home/x/m", r"C:\Users\x\m", "m"] {
            assert_eq!(model_name(path), "m", "{path}");
        }
        assert_eq!(model_name("org/m"), "org/m");
        assert_eq!(model_name("/home/x/.cache/huggingface/hub/models--org--m/snapshots/0a1b"), "org/m");
    }
}
