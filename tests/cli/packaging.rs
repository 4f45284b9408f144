//! Archives, packed files, and files that were cut or held back on their way.

use std::io::{Cursor, Write};

use crate::support::*;

const TABLE: &str = "rounds,accepted\n10,20\n30,40\n";

fn case(name: &str) -> String {
    fixture(&format!("cases/packaging/{name}"))
}

#[test]
fn a_tar_archive_gives_what_its_folder_does() {
    for name in ["bench", "jsonl", "logs", "mixed"] {
        let (sandbox, archive) = (Sandbox::new(), case(&format!("{name}.tar.gz")));
        let bytes = flate2::read::GzDecoder::new(std::fs::File::open(&archive).unwrap());
        tar::Archive::new(bytes).unpack(sandbox.path("")).unwrap();
        let [packed, unpacked] =
            [&*archive, name].map(|input| sandbox.report(&[input]).json["configs"].clone());
        assert_eq!(items(&packed).len(), 2, "{name}");
        assert_eq!(packed, unpacked, "{name}");
    }
}

#[test]
fn a_zip_archive_is_read_and_writes_nothing_by_its_own_paths() {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for name in ["runs/a.csv", "../b.csv", "__MACOSX/runs/._a.csv"] {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(TABLE.as_bytes()).unwrap();
    }
    let sandbox = Sandbox::new();
    sandbox.write("in/runs.zip", archive.finish().unwrap().into_inner());
    let report = sandbox.report(&["in"]);
    assert_eq!(items(&report.json["configs"]).len(), 2);
    assert_near(&report.config("b")["tokens_per_round"], 2.5, 1e-12);
    assert!(!sandbox.path("b.csv").exists() && !sandbox.path("in/b.csv").exists());
    assert_says(&sandbox.refused(&["export", "in/runs.zip", "-o", "in/runs.zip"]), "is one of the inputs");
}

#[test]
fn every_stream_of_a_packed_file_is_read_and_a_cut_one_is_refused() {
    let zstd = |text: &str| zstd::encode_all(text.as_bytes(), 1).unwrap();
    let [xz, bzip2] =
        ["xz", "bz2"].map(|end| std::fs::read(case(&format!("two-streams.csv.{end}"))).unwrap());
    for (end, bytes) in
        [("zst", [zstd(&TABLE[..22]), zstd(&TABLE[22..])].concat()), ("xz", xz), ("bz2", bzip2)]
    {
        let (sandbox, name) = (Sandbox::new(), format!("a.csv.{end}"));
        assert_near(
            &sandbox.write(&name, &bytes).report(&[&name]).config("a")["tokens_per_round"],
            2.5,
            1e-12,
        );
        assert_says(
            &sandbox.write(&name, &bytes[..bytes.len() - 6]).refused(&["report", &name]),
            "cut short",
        );
    }
    assert_eq!(items(&report(&[&case("mixed-folder")]).json["sources"]).len(), 2);
}

#[test]
fn a_cut_archive_is_refused() {
    let bytes = std::fs::read(case("logs.tar.gz")).unwrap();
    let sandbox = Sandbox::new();
    assert_says(
        &sandbox.write("a.tgz", &bytes[..bytes.len() - 6]).refused(&["report", "a.tgz"]),
        "cut short",
    );
}

#[test]
fn a_snapshot_that_ends_in_mid_number_gets_a_warning() {
    assert_says(&report(&[&case("cut.prom")]).text, "last number may be cut short");
}

#[test]
fn replies_that_came_in_one_burst_have_no_speed() {
    let report = report(&[&case("buffered.jsonl")]);
    assert_eq!(report.finding("buffered_stream")["count"], 10);
    assert!(
        report.config("ok")["decode_tokens_per_s"].is_null() && report.config("ok")["observations"] == 10
    );
}

#[test]
fn a_rotated_log_is_one_log() {
    let mut whole = Vec::new();
    std::io::copy(
        &mut flate2::read::GzDecoder::new(std::fs::File::open(case("rotated/server.log.2.gz")).unwrap()),
        &mut whole,
    )
    .unwrap();
    for name in ["rotated/server.log.1", "rotated/server.log"] {
        whole.extend(std::fs::read(case(name)).unwrap());
    }
    let sandbox = Sandbox::new();
    assert_eq!(
        sandbox.ok(&["export", &case("rotated")]),
        sandbox.write("server.log", whole).ok(&["export", "server.log"])
    );
}

#[test]
fn a_wrapped_log_is_its_bare_text() {
    let parse = |text: &str| serde_json::from_str::<serde_json::Value>(text).unwrap();
    let [docker, cloud] = ["bench-docker-json.log", "vllm-cloudwatch.json"];
    let stored = |name| std::fs::read_to_string(case(name)).unwrap();
    let lines =
        String::from_iter(stored(docker).lines().map(|line| parse(line)["log"].as_str().unwrap().to_owned()));
    let events = parse(&stored(cloud));
    let messages = Vec::from_iter(items(&events["events"]).iter().map(|it| it["message"].as_str().unwrap()));
    for (name, bare) in [(docker, lines), (cloud, messages.join("\n") + "\n")] {
        let sandbox = Sandbox::new();
        assert_eq!(sandbox.ok(&["export", &case(name)]), sandbox.write(name, bare).ok(&["export", name]));
    }
}

#[test]
fn a_table_under_other_names_and_wrappings_gives_its_own_counts() {
    use rand_chacha::rand_core::{Rng, SeedableRng};
    const NAMES: [&[&str]; 3] = [
        &["rounds", "num_drafts", "verify_calls", "speculation_steps", "draft_cycles"],
        &["drafted", "draft_n", "proposed_tokens", "num_proposed_tokens", "delta_draft_tokens"],
        &["accepted", "n_accept", "drafts_accepted", "accepted_draft_tokens", "tokens_accepted_total"],
    ];
    let rows = [[10, 40, 25], [30, 120, 45], [20, 80, 30]];
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(0);
    for _ in 0..60 {
        let mut pick = |count: usize| random.next_u32() as usize % count;
        let names = NAMES.map(|names| names[pick(names.len())]);
        let each = |cell: &dyn Fn(&str, i32) -> String, gap: &str| {
            rows.map(|row| [0, 1, 2].map(|i| cell(names[i], row[i])).join(gap))
        };
        let objects = each(&|name, count| format!("\"{name}\":{count}"), ",").map(|row| format!("{{{row}}}"));
        let nested = objects.clone().map(|row| format!("{{\"stats\":{row}}}"));
        let text = match pick(5) {
            0 => format!("{}\n{}", names.join(","), each(&|_, count| count.to_string(), ",").join("\n")),
            1 => objects.join("\n"),
            2 => format!("{{\"results\":[{}]}}", objects.join(",")),
            3 => nested.join("\n"),
            _ => each(&|name, count| format!("{name}={count}"), " ").join("\n"),
        } + "\n";
        let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        packed.write_all(text.as_bytes()).unwrap();
        let bytes = if pick(2) == 0 { packed.finish().unwrap() } else { text.clone().into_bytes() };
        let report = Sandbox::new().write("a", bytes).report(&["a", "--resamples", "99"]);
        let config = &report.json["configs"][0];
        assert_eq!([&config["rounds"], &config["drafted"], &config["accepted"]], [60, 240, 100], "{text}");
    }
}

/// openpyxl wrote these. The last has two tables, one of them below a title and off to the side, and a sheet of notes.
#[test]
fn each_sheet_of_a_workbook_is_a_table() {
    let lone = report(&[&case("one-sheet.xlsx")]);
    assert_near(&lone.config("one-sheet")["tokens_per_round"], 2.5, 1e-12);
    assert_says(&Sandbox::new().ok(&["export", &case("one-sheet.xlsx")]), "2026-03-15");
    let merged = report(&[&case("merged-cells.xlsx")]);
    assert_eq!([&merged.config("a")["accepted"], &merged.config("b")["accepted"]], [60, 15]);
    let several = report(&[&case("three-sheets.xlsx")]);
    assert_eq!(items(&several.json["configs"]).len(), 2);
    assert_near(&several.config("old")["tokens_per_round"], 2.5, 1e-12);
    assert_near(&several.config("new")["tokens_per_round"], 3.0, 1e-12);
}
