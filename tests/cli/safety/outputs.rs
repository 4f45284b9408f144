//! Whatever happens to a run, its inputs and the last report stay whole.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Stdio;

use super::*;

const OTHER: &str = "config,depth,rounds,accepted\na,3,10,12\na,3,10,15\nb,5,10,18\nb,5,10,21\n";

/// Every file below a folder, but for the hidden ones that a killed run leaves.
fn contents(sandbox: &Sandbox, folder: &str) -> BTreeMap<PathBuf, Vec<u8>> {
    let root = sandbox.path(folder);
    let is_shown = |entry: &walkdir::DirEntry| !entry.file_name().to_string_lossy().starts_with(".draftfit-");
    let entries = walkdir::WalkDir::new(&root).into_iter().filter_entry(is_shown).map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path());
    files.map(|path| (path.strip_prefix(&root).unwrap().into(), fs::read(&path).unwrap())).collect()
}

fn scratch_files(sandbox: &Sandbox) -> usize {
    let entries = ["", "out"].into_iter().flat_map(|it| fs::read_dir(sandbox.path(it))).flatten().flatten();
    entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(".draftfit-")).count()
}

#[test]
fn a_full_disk_is_an_error_and_leaves_the_last_output() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", TABLE).write("other.csv", OTHER).simulate("out/table.csv", "").report(&["t.csv"]);
    let before = contents(&sandbox, "out");
    for arguments in ["report other.csv -o out", "simulate --seed 2 -o out/table.csv"] {
        // A cap on the size of files fails a write halfway, as a full disk does.
        assert_refused(
            &sandbox,
            &format!("trap '' XFSZ; ulimit -f 4; draftfit {arguments}"),
            "cannot write out/",
        );
        assert!(contents(&sandbox, "out") == before && scratch_files(&sandbox) == 0, "{arguments}");
    }
    for arguments in ["export t.csv -o /dev/full", "export t.csv > /dev/full", "report t.csv > /dev/full"] {
        assert_refused(&sandbox, &format!("draftfit {arguments}"), "No space left");
    }
    succeeds(&sandbox, "draftfit report t.csv 2> /dev/full");
}

#[test]
fn a_closed_pipe_is_no_error() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", OTHER);
    for arguments in
        ["report t.csv --print json", "export t.csv", "inspect t.csv", "simulate", "man", "completions bash"]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = sandbox.command(&Vec::from_iter(arguments.split(' '))).stdout(writer).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success() && !said.contains("error"), "{arguments}: {said}");
    }
}

#[test]
fn a_run_that_is_killed_while_it_writes_leaves_one_whole_report() {
    let sandbox = Sandbox::new();
    let inputs = ["t.csv", "other.csv"];
    sandbox.write(inputs[0], TABLE).write(inputs[1], OTHER);
    let whole = inputs.map(|input| {
        sandbox.ok(&["report", input, "-o", "out"]);
        contents(&sandbox, "out")
    });
    let mut interrupted = 0;
    for attempt in 0..40u32 {
        let next = usize::from(contents(&sandbox, "out") == whole[0]);
        let mut command = sandbox.command(&["report", inputs[next], "-o", "out"]);
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while scratch_files(&sandbox) == 0 && child.try_wait().unwrap().is_none() {}
        // Each attempt lets the writing go on a little longer.
        (0..attempt * attempt / 4).for_each(|_| _ = scratch_files(&sandbox));
        child.kill().and_then(|()| child.wait()).unwrap();
        assert!(whole.contains(&contents(&sandbox, "out")), "attempt {attempt}");
        interrupted += scratch_files(&sandbox);
        succeeds(&sandbox, "rm -rf .draftfit-* out/.draftfit-*");
    }
    assert!(interrupted > 0);
}

#[test]
fn what_a_killed_run_leaves_is_no_input_and_no_obstacle() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", OTHER).report(&["."]);
    let before = contents(&sandbox, "out");
    for arguments in ["report t.csv -o out --seed 2", "simulate -o sim.csv"] {
        // The signal for a file that is too large kills in mid-write.
        assert_ne!(shell(&sandbox, &format!("ulimit -c 0; ulimit -f 4; draftfit {arguments}")).code, 2);
    }
    assert!(scratch_files(&sandbox) == 2 && contents(&sandbox, "out") == before);
    sandbox.report(&["."]);
    assert!(contents(&sandbox, "out") == before);
}

#[test]
fn a_report_inside_its_input_does_not_change_the_next() {
    for output in ["in", "in/report", "in/a/deep/report"] {
        let sandbox = Sandbox::new();
        sandbox.simulate("in/a/sim.csv", "--prompts 8").simulate("in/b/sim.csv", "--prompts 8 --seed 2");
        let run = |arguments: &str| {
            succeeds(&sandbox, &format!("draftfit {arguments} -o {output} --resamples 99"));
            contents(&sandbox, "in")
        };
        for arguments in ["report in", "compare in/a in/b"] {
            assert!(run(arguments) == run(arguments), "{arguments} -o {output}");
        }
    }
}

#[test]
fn no_command_replaces_a_file_that_it_reads() {
    let (sandbox, (_listener, server)) = (Sandbox::new(), idle_server());
    sandbox.write("in/t.csv", TABLE).write("in/p.jsonl", "{\"prompt\":\"Hello\"}");
    sandbox.write("in/report.json", r#"[{"rounds":10,"accepted":12}]"#);
    sandbox.write("campaign/report.md", "paths = [\"../in/t.csv\"]\n");
    sandbox.write(&format!("fleet/{}.prom", server.to_string().replace(':', "_")), b"\x1f\x8b\xff");
    succeeds(&sandbox, "ln -s in/t.csv link.csv; ln -s in folder; draftfit templates -o templates");
    let before = contents(&sandbox, "");
    for (arguments, words) in [
        ("export in/t.csv -o link.csv", "one of the inputs"),
        ("export link.csv -o folder/../in/t.csv", "one of the inputs"),
        ("export in -o in/t.csv", "one of the inputs"),
        ("export in -o in/p.jsonl", "one of the inputs"),
        ("export - -o in/t.csv < in/t.csv", "one of the inputs"),
        ("report in -o folder", "one of the inputs"),
        ("compare in/t.csv in/report.json -o in", "one of the inputs"),
        ("report in/t.csv --templates templates -o templates", "one of the inputs"),
        ("report --campaign campaign/report.md -o campaign", "draftfit did not write it"),
        (
            &format!("record --url http://{server} --prompts in/p.jsonl -o folder/p.jsonl"),
            "one of the inputs",
        ),
        ("templates -o campaign", "differs from the built-in one"),
        (&format!("scrape {server} -o fleet"), "holds an earlier snapshot"),
    ] {
        assert_refused(&sandbox, &format!("draftfit {arguments}"), words);
        assert!(contents(&sandbox, "") == before, "{arguments}");
    }
}

#[test]
fn a_replaced_file_keeps_its_permissions_and_a_protected_one_is_not_replaced() {
    let sandbox = Sandbox::new();
    sandbox.write("in.csv", "rounds,accepted\n10,20\n").write("kept.csv", "mine");
    let script = "draftfit export in.csv -o t.csv && draftfit report in.csv -o out";
    succeeds(&sandbox, &format!("{script} && chmod 600 t.csv out/report.md && {script}"));
    assert_eq!(succeeds(&sandbox, "stat -c %a t.csv out/report.md").stdout, "600\n600\n");
    assert_refused(&sandbox, "chmod 400 kept.csv && draftfit export in.csv -o kept.csv", "read-only");
    assert_eq!(sandbox.read("kept.csv"), "mine");
}

#[test]
fn another_tools_report_json_is_not_replaced() {
    let (sandbox, theirs) = (Sandbox::new(), "{\n  \"schema\": 2,\n  \"configs\": [\"a\"]\n}\n");
    sandbox.write("in.csv", "rounds,accepted\n10,20\n").write("out/report.json", theirs);
    assert_says(&sandbox.refused(&["report", "in.csv", "-o", "out"]), "report.json");
    assert_eq!(sandbox.read("out/report.json"), theirs);
}
