//! Small inputs that hold far more than they show get a report or a refusal, under a cap on memory.

use std::io::Write;
use std::process::Command;

use crate::support::*;

const HEADER: &str = "config,prompt,rounds,drafted,accepted\n";
const ROW: &str = "a,p1,100,300,150\n";

fn packed(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

fn tar(members: impl IntoIterator<Item = (String, Vec<u8>)>) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, bytes) in members {
        let mut header = tar::Header::new_ustar();
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, name, &bytes[..]).unwrap();
    }
    archive.into_inner().unwrap()
}

/// The exit code of a report with so many MiB of address space.
fn capped(sandbox: &Sandbox, mebibytes: u32, input: &str) -> Option<i32> {
    let script = format!("ulimit -v {}; exec \"$0\" report \"$1\"", mebibytes << 10);
    let mut command = Command::new("sh");
    command.args(["-c", &script, env!("CARGO_BIN_EXE_draftfit"), input]).env("RAYON_NUM_THREADS", "2");
    command.current_dir(sandbox.path("")).output().unwrap().status.code()
}

#[test]
#[ignore = "needs an optimised build, and Linux's cap on memory"]
fn none_aborts() {
    let sandbox = Sandbox::new();
    let job = packed(&tar([
        ("eagle.csv".into(), [HEADER, ROW].concat().into()),
        ("profile.bin".into(), vec![0; 100 << 20]),
    ]));
    (0..12).for_each(|number| _ = sandbox.write(&format!("jobs/job{number}.tar.zst"), &job));
    assert_eq!(capped(&sandbox, 1024, "jobs"), Some(0));

    let table = packed((HEADER.to_owned() + &ROW.repeat(925_000)).as_bytes());
    sandbox.write("nested.tar", tar((0..40).map(|number| (format!("a{number}.csv.zst"), table.clone()))));
    let objects = format!(r#"{{"results":[{{"accepted":1,"rounds":1}},{}{{}}]}}"#, "{},".repeat(70_000_000));
    sandbox.write("objects.json.zst", packed(objects.as_bytes()));
    for input in ["nested.tar", "objects.json.zst", &fixture("cases/production/error.parquet")] {
        assert_eq!(capped(&sandbox, 2048, input), Some(2), "{input}");
    }
}

#[test]
#[ignore = "needs an optimised build, and Linux's cap on memory"]
fn a_trace_is_summed_as_it_streams() {
    let (sandbox, mut trace) = (Sandbox::new(), b"request,round,drafted,accepted\n".to_vec());
    for round in 0..3_000_000 {
        writeln!(trace, "r{},{},3,{}", round / 300, round % 300, round % 4).unwrap();
    }
    // Held as rows, these would be refused: the cap allows a million.
    assert_eq!(capped(sandbox.write("trace.csv", trace), 1024, "trace.csv"), Some(0));
    let report: serde_json::Value =
        serde_json::from_str(&sandbox.read("draftfit-report/report.json")).unwrap();
    assert_eq!([&report["configs"][0]["rounds"], &report["configs"][0]["accepted"]], [3_000_000, 4_500_000]);
}
