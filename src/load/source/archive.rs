//! The files in a tar or zip archive, and the sheets of a workbook. They are never written by their own paths.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Component, Path, PathBuf};

use super::guard::guarded;
use super::held::{Held, Store};
use super::text::{peek, unpacked};
use super::{parts, workbook};
use crate::limits;

/// Where a tar header says what it is.
const TAR_MARK: (usize, &[u8]) = (257, b"ustar");
const REMEDY: &str = "unpack the archive first";

/// A path inside the archive, and what the file holds or why it is not read.
pub(super) type Member = (PathBuf, Result<Held, &'static str>);

/// `None` for a file that is no archive. One that cannot be opened is left to whoever reads it next.
pub(super) fn members(path: &Path, sheet: Option<usize>) -> Option<io::Result<Vec<Member>>> {
    let (bytes, _) = unpacked(Box::new(File::open(path).ok()?)).ok()?;
    let (start, bytes) = peek(bytes, 512).ok()?;
    if start.get(TAR_MARK.0..).is_some_and(|it| it.starts_with(TAR_MARK.1)) && start.contains(&0) {
        return Some(of_tar(bytes));
    }
    start.starts_with(b"PK\x03\x04").then_some(())?;
    let archive = zip::ZipArchive::new(BufReader::new(File::open(path).ok()?)).ok()?;
    if archive.index_for_name("xl/workbook.xml").is_some() {
        // Unpacked once for nothing, since the reader of workbooks has no limit of its own.
        return Some(of_zip(archive).map(drop).and_then(|()| of_workbook(path, sheet)));
    }
    // Other office documents are zip archives too.
    archive.index_for_name("[Content_Types].xml").is_none().then(|| of_zip(archive))
}

/// A lone sheet goes by the workbook's name.
fn of_workbook(path: &Path, wanted: Option<usize>) -> io::Result<Vec<Member>> {
    let mut sheets = guarded(|| workbook::sheets(BufReader::new(File::open(path)?)))?;
    if let Some(number) = wanted {
        if !(1..=sheets.len()).contains(&number) {
            return Err(io::Error::other(format!(
                "it has no sheet {number}; the last that holds anything is {}",
                sheets.len()
            )));
        }
        sheets = vec![sheets.swap_remove(number - 1)];
    }
    let (is_lone, store) = (sheets.len() == 1, &Store::new());
    let as_member = |(name, text): (String, Vec<u8>)| {
        member(Path::new(&if is_lone { String::new() } else { name + ".csv" }), true, &mut &text[..], store)
    };
    sheets.into_iter().map(as_member).collect()
}

fn of_tar(bytes: impl Read) -> io::Result<Vec<Member>> {
    // The limit is on the whole stream, since a header may be as long as a file.
    let mut archive = tar::Archive::new(bytes.take(limits::ARCHIVE_BYTES + 1));
    let mut read = || {
        let (mut members, store) = (Vec::new(), &Store::new());
        for entry in archive.entries()? {
            let mut entry = entry?;
            let (kind, path) = (entry.header().entry_type(), entry.path()?.into_owned());
            if !kind.is_dir() && !kind.is_pax_global_extensions() {
                members.push(member(&path, kind.is_file(), &mut entry, store)?);
            }
        }
        Ok(members)
    };
    let members = read();
    // A packed stream's checksum comes after the last member.
    let mut rest = archive.into_inner();
    let ending = io::copy(&mut rest, &mut io::sink());
    if rest.limit() == 0 { Err(too_large()) } else { ending.and(members) }
}

fn of_zip(mut archive: zip::ZipArchive<BufReader<File>>) -> io::Result<Vec<Member>> {
    let (mut members, mut room) = (Vec::new(), limits::ARCHIVE_BYTES + 1);
    let store = &Store::new();
    for index in 0..archive.len() {
        let entry = archive.by_index(index)?;
        if !entry.is_dir() {
            let (path, is_file) = (entry.mangled_name()?, entry.is_file());
            let mut bytes = entry.take(room);
            members.push(member(&path, is_file, &mut bytes, store)?);
            room = Some(bytes.limit()).filter(|&left| left > 0).ok_or_else(too_large)?;
        }
    }
    Ok(members)
}

fn too_large() -> io::Error {
    limits::exceeded("what it unpacks to", limits::ARCHIVE_BYTES, REMEDY)
}

fn member(path: &Path, is_file: bool, bytes: &mut impl Read, store: &Store) -> io::Result<Member> {
    let path = PathBuf::from_iter(path.components().filter(|part| matches!(part, Component::Normal(_))));
    let is_hidden = path.iter().any(|name| name.as_encoded_bytes().starts_with(b".") || name == "__MACOSX");
    if path.iter().any(|name| name == "_delta_log" || name == ".hoodie")
        || path.parent().is_some_and(|it| it.ends_with("metadata"))
            && path.to_string_lossy().ends_with(".metadata.json")
    {
        return Err(io::Error::other(
            "it holds a Delta, Hudi or Iceberg table, with its replaced rows; export that as plain Parquet",
        ));
    }
    if is_hidden || !is_file {
        return Ok((path, Err(if is_hidden { "it is hidden" } else { "it is not a regular file" })));
    }
    if path.iter().any(parts::is_housekeeping) {
        return Ok((path, Err(parts::HOUSEKEEPING)));
    }
    Ok((path, Ok(store.keep(bytes)?)))
}
