//! What an installed draftfit says of itself: help, completions and the manual page. Its examples all run.
#![cfg(unix)]

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use crate::record::engine::Kind;
use crate::support::*;

/// Each command's name and help.
fn helps() -> Vec<(String, String)> {
    let sandbox = Sandbox::new();
    let help = sandbox.ok(&["--help"]);
    let names = paragraph(&help, "Commands:").filter_map(|line| line.split_whitespace().next());
    let helps =
        Vec::from_iter(names.filter(|&it| it != "help").map(|it| (it.into(), sandbox.ok(&[it, "--help"]))));
    assert!(helps.len() >= 10, "{help}");
    helps
}

fn paragraph<'a>(help: &'a str, title: &'a str) -> impl Iterator<Item = &'a str> {
    help.lines().skip_while(move |&line| line != title).skip(1).take_while(|line| !line.is_empty())
}

fn flags(help: &str) -> impl Iterator<Item = &str> {
    // A flag stands in the seventh column; a wrapped description may also begin with one, further in.
    let options = help.lines().take_while(|&line| line != "Examples:");
    options.filter_map(|line| line.get(6..)?.strip_prefix("--")?.split(' ').next())
}

fn examples(help: &str) -> Vec<String> {
    let text = Vec::from_iter(paragraph(help, "Examples:")).join("\n").replace("\\\n", "");
    text.lines().map(one_line).filter(|line| !line.starts_with('#')).collect()
}

/// Standard output of a script, run where `draftfit` is ours and the home folder is the sandbox.
#[track_caller]
fn shell(sandbox: &Sandbox, shell: &str, script: &str) -> String {
    let ours = Path::new(env!("CARGO_BIN_EXE_draftfit")).parent().unwrap();
    let path = format!("{}:{}", ours.display(), std::env::var("PATH").unwrap());
    let mut command = Command::new(shell);
    command.env_clear().env("PATH", path).env("HOME", sandbox.path("")).env("LC_ALL", "C.UTF-8");
    let output = command.args(["-c", script]).current_dir(sandbox.path("")).output().expect(shell);
    assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// A folder with the files that the examples name.
fn with_inputs() -> Sandbox {
    let sandbox = Sandbox::new();
    for name in ["results/k2.csv", "main.csv", "pr.csv", "old/k2.csv", "new/k2.csv"] {
        sandbox.simulate(name, "--depths 2 --prompts 8 --prompt-tokens 4000-32000");
    }
    sandbox.simulate("sweep.csv", "--depths 0,2 --prompts 8");
    sandbox.write("training.csv", "step,rounds,accepted\n100,4,6\n200,4,7\n");
    sandbox.write("mine.csv", "n_steps,accepted\n4,6\n").write("campaign.toml", "paths = \"results\"");
    sandbox
        .write("prompts.jsonl", "{\"prompt\": \"Count to 3\"}\n")
        .write(".config/fish/completions/other.fish", "");
    sandbox
}

#[test]
fn every_command_has_examples_and_they_all_run() {
    let (sandbox, mut servers, mut all) =
        (with_inputs(), BTreeMap::new(), examples(&Sandbox::new().ok(&["--help"])));
    for (name, help) in helps() {
        let own = examples(&help);
        assert!(own.iter().any(|it| it.starts_with(&format!("draftfit {name}"))), "`{name}` has no example");
        all.extend(Vec::from_iter(own.into_iter().filter(|it| !all.contains(it))));
    }
    // Those of `tune` start real servers. Here they must get as far as starting one.
    for example in all.extract_if(.., |it| it.starts_with("draftfit tune")) {
        let words = shlex::split(&example).unwrap();
        let outcome = Sandbox::new()
            .command(&Vec::from_iter(words[1..].iter().map(String::as_str)))
            .env("PATH", "")
            .output()
            .unwrap();
        assert_says(&String::from_utf8_lossy(&outcome.stderr), "cannot run");
    }
    for example in all {
        // Each address becomes that of a server of this test.
        let words = example.split(' ').map(|word| match word.contains("://") || word.ends_with(":8000") {
            true if word.contains("prometheus") => {
                servers.entry(word.to_owned()).or_insert_with(crate::history::steady_server).url.clone()
            }
            true => {
                servers.entry(word.to_owned()).or_insert_with(|| Kind::Metrics.engine().serve()).url.clone()
            }
            false => word.to_owned(),
        });
        shell(&sandbox, "sh", &Vec::from_iter(words).join(" "));
    }
    for written in ["draftfit-report/report.html", "comment.md", "thinking.jsonl", "draftfit.1"] {
        assert!(!sandbox.read(written).is_empty(), "{written}");
    }
}

#[test]
fn the_manual_the_completions_and_the_reference_cover_every_command() {
    let (sandbox, helps) = (Sandbox::new(), helps());
    let manual = sandbox.ok(&["man"]).replace("\\-", "-");
    let reference = std::fs::read_to_string(format!("{ROOT}/docs/reference.md")).unwrap();
    let scripts = ["bash", "zsh", "fish", "elvish", "powershell"].map(|it| sandbox.ok(&["completions", it]));
    for (name, help) in &helps {
        assert_says(&reference, &format!("| `{name}"));
        let title = format!("\"DRAFTFIT {}\"", name.to_uppercase());
        let section = manual.split("\n.SH ").find(|it| it.starts_with(&title)).expect(name);
        assert_says(section, ".SS EXAMPLES");
        for flag in flags(help) {
            assert_says(section, &format!("\\fB--{flag}\\fR"));
            scripts.iter().for_each(|script| assert!(script.contains(flag), "{flag}"));
        }
    }
    assert!(flags(&helps[0].1).any(|flag| flag == "where"));
}

/// The crate's own examples are doc tests.
#[test]
fn the_rust_in_the_docs_is_that_of_a_doc_test() {
    let read = |path: &str| std::fs::read_to_string(format!("{ROOT}/{path}")).unwrap();
    let tested = read("src/lib.rs").replace("//! ", "");
    let text = read("docs/reference.md");
    let blocks = Vec::from_iter(text.split("```rust\n").skip(1).filter_map(|it| it.split("```").next()));
    assert!(!blocks.is_empty(), "the reference has no example");
    for line in blocks.into_iter().flat_map(str::lines) {
        assert!(tested.lines().any(|it| it == line), "src/lib.rs does not test this line: {line}");
    }
}
