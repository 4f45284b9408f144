//! An input as files. A line such as `==> runs/a.csv <==` starts each, as `head` prints them.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

/// The name and content of each file. What stands before the first name is called `input`.
pub fn split(input: &[u8]) -> Vec<(&str, Vec<u8>)> {
    let mut files = Vec::new();
    for line in input.split_inclusive(|&byte| byte == b'\n') {
        let name = str::from_utf8(line).ok().and_then(|it| it.strip_prefix("==> ")?.strip_suffix(" <==\n"));
        match (name.filter(|name| stays_inside(name)), files.last_mut()) {
            (Some(name), _) => files.push((name, Vec::new())),
            (None, Some((_, content))) => content.extend(line),
            (None, None) => files.push(("input", line.to_vec())),
        }
    }
    files
}

/// A path or a pattern that cannot lead out of the folder it starts from.
pub fn stays_inside(path: &str) -> bool {
    path.split(['/', '\\']).all(|part| !part.is_empty() && !part.starts_with('.'))
}

pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::Builder::new().prefix("fuzz").tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    /// The folder that now holds the files. A name that the system refuses is left out.
    pub fn unpack(&self, input: &[u8]) -> PathBuf {
        let folder = self.path("files");
        for (name, content) in split(input) {
            let path = folder.join(name);
            let _ = fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, content));
        }
        folder
    }
}

pub fn word(path: &Path) -> &str {
    path.to_str().unwrap()
}
