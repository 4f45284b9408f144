//! A table that a warehouse wrote as a folder of Parquet parts, perhaps under `key=value` folders.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

/// How a Parquet file starts.
pub(in crate::load) const MAGIC: &str = "PAR1";

/// A writer may put one of these before `.parquet`.
const CODECS: &str = "snappy gz gzip zst zstd lz4 lz4_raw lz4raw lz4hadoop lzo br brotli";

fn is_number(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_hex(word: &str, fewest_digits: usize) -> bool {
    word.len() >= fewest_digits && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Whether a word may be part of the id of a writer's job or task. Any other, such as `eagle` or `8b`, may name a config.
fn is_of_id(word: &str) -> bool {
    is_number(word) || ["r", "m", "tid"].contains(&word) || is_hex(word, 4)
}

/// The folder of the table that a file is a part of, if its name is one that Spark, DuckDB, Arrow or a warehouse gives.
/// That takes in more names than [`without_shard`] does, since people name their own text files `data_1` too.
pub(super) fn table_of(file: &Path) -> Option<PathBuf> {
    let stem = file.file_name()?.to_str()?.strip_suffix(".parquet")?;
    let is_codec = |word| CODECS.split(' ').any(|codec| codec == word);
    let stem = stem.rsplit_once('.').filter(|it| is_codec(it.1)).map_or(stem, |it| it.0);
    let is_plain = |word: &&str| ["part", "data", "chunk", "shard", "export"].contains(word);
    let is_hash = |word: &str| is_hex(word, 8);
    let words = Vec::from_iter(stem.split(['-', '_', '.']));
    let has_number = words.iter().any(|word| is_number(word));
    let is_counted = words.iter().any(is_plain)
        && words.iter().all(|word| is_plain(word) || is_of_id(word))
        && (has_number || words.iter().any(|word| is_hash(word)));
    // As Polars and Hive name them. A date has no such zeros.
    let is_padded = stem.starts_with("000") && words.iter().all(|word| is_number(word));
    let own = without_shard(stem);
    let is_shard = own != stem;
    // Iceberg's start with the number of their task.
    let is_iceberg = words.len() > 6 && words[0].len() == 5 && words[..2].iter().all(|word| is_number(word));
    let is_hashed = has_number && is_hash(words[0]) && (words[0].len() > 8 || words.len() > 4);
    let is_part = is_counted || is_shard || is_iceberg || is_padded || is_hashed;
    let folder = file.ancestors().skip(1).find(|folder| partition(folder).is_none()).filter(|_| is_part)?;
    // One folder may hold the shards of several tables, as in `eagle-00000-of-00002`.
    Some(if is_shard && !own.is_empty() { folder.join(own) } else { folder.to_owned() })
}

/// A file's name without the number that Spark, BigQuery or the Hugging Face hub gives each shard of a table.
pub(crate) fn without_shard(stem: &str) -> &str {
    let is_digit = |c: char| c.is_ascii_digit();
    let is_numbered_part = match Vec::from_iter(stem.split(['-', '_', '.']))[..] {
        ["part" | "shard" | "chunk", number] | ["part", "r" | "m", number] => is_number(number),
        // Spark adds the id of its job, of five words or more.
        ["part", ref rest @ ..] => rest.len() > 5 && rest.iter().all(|word| is_of_id(word)),
        _ => false,
    };
    if is_numbered_part {
        return "";
    }
    let before = stem.trim_end_matches(is_digit);
    let own = match before.strip_suffix("-of-").filter(|it| it.ends_with(is_digit) && before != stem) {
        Some(numbered) => numbered.trim_end_matches(is_digit),
        None if stem.len() - before.len() == 12 && stem[before.len()..].starts_with("0000") => before,
        None => return stem,
    };
    own.trim_end_matches(['-', '_', '.'])
}

pub(super) const HOUSEKEEPING: &str = "it is a writer's own, and holds no finished rows";

/// Whether a name is that of a warehouse's own file or folder, which is no part of its table.
pub(super) fn is_housekeeping(name: &OsStr) -> bool {
    ["_temporary", "_metadata", "_common_metadata", "_spark_metadata", "_SUCCESS"]
        .iter()
        .any(|own| name == *own)
}

/// The kind of a table whose folder also holds rows that were replaced or deleted.
pub(super) fn versioned_kind(table: &Path) -> Option<&'static str> {
    let has_snapshots = |folder: &Path| {
        std::fs::read_dir(folder.join("metadata")).is_ok_and(|files| {
            files.flatten().any(|it| it.file_name().to_string_lossy().ends_with(".metadata.json"))
        })
    };
    let kinds = [
        ("a Delta", table.join("_delta_log").exists()),
        ("a Hudi", table.join(".hoodie").exists()),
        ("an Iceberg", table.parent().is_some_and(has_snapshots)),
    ];
    kinds.into_iter().find_map(|(kind, is_it)| is_it.then_some(kind))
}

fn partition(folder: &Path) -> Option<(&str, &str)> {
    folder.file_name()?.to_str()?.split_once('=')
}

/// The columns that the folders above a part state for it, below its table.
pub(in crate::load) fn partitions(part: &Path) -> Vec<(String, String)> {
    let stated = part.ancestors().skip(1).map_while(partition);
    let known = stated.filter(|it| !["__HIVE_DEFAULT_PARTITION__", "NULL"].contains(&it.1));
    known.map(|(key, value)| (key.to_owned(), percent_decode_str(value).decode_utf8_lossy().into())).collect()
}

#[test]
fn parts_are_told_from_tables_of_their_own() {
    let table = |name: &str| table_of(&Path::new("/log/day=1").join(name));
    let uuid = "part-00000-3f2a-c000.snappy.parquet";
    for part in [
        uuid,
        "part-00000-tid-51-3f2a-7-1-c000.lz4_raw.parquet",
        "part-r-00001.gzip.parquet",
        "data_1.zstd.parquet",
        "data_5c1e9f0a-7b4d-4e8a-9c21-0a1b2c3d4e5f.parquet",
        "000001_0.parquet",
        "00000000.parquet",
        "data_0.parquet",
        "part.3.parquet",
        "0000_part_00.parquet",
        "9a0be1f04c2d4e1b-0.parquet",
    ] {
        assert_eq!(table(part), Some("/log".into()), "{part}");
    }
    for own in [
        "eagle.parquet",
        "k3.parquet",
        "c8.parquet",
        "data.parquet",
        "run_1.parquet",
        "20261220.parquet",
        "part-0.csv",
        "part-00000-eagle.parquet",
        "part-0-8b.parquet",
        "part-0.mtp.parquet",
    ] {
        assert_eq!(table(own), None, "{own}");
    }
}
