//! What the plan tells a reader about a file, from its path. No reader looks at a path for this itself.

#[derive(Clone, Debug, Default)]
pub(crate) struct Hints {
    /// Its name, or its folder's, says that nothing was drafted. A speed then makes a measurement.
    pub is_baseline: bool,
    /// The user named this very file.
    pub is_asked_for: bool,
    /// It is one sheet of a workbook, which `table` has picked already.
    pub is_member: bool,
    /// For a snapshot of counters, unless it is the earlier of two.
    pub measurement: Option<Measurement>,
}

/// What one server counted: a snapshot alone, or the change between two.
#[derive(Clone, Debug)]
pub(crate) struct Measurement {
    /// These two are places among the files that are read together.
    pub before: Option<usize>,
    pub file: usize,
    /// The path without the word that says before or after.
    pub path: Vec<String>,
    /// Where that word is in a folder's name: how much of `path` names the folder.
    pub folder: Option<usize>,
    /// It lies in one of two paired folders, and the other lacks it.
    pub lacks_partner: bool,
    /// What a message calls the server.
    pub instance: String,
}
