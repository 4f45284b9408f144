//! The GitHub Actions workflow in docs/pull-requests.md.
#![cfg(unix)]

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};

use crate::support::*;

/// Lists `comments.json` through the caller's filter, and records any other call.
const GH: &str =
    r#"gh() { if [ "$2" = --paginate ]; then jq -r "$5" comments.json; else echo "$*" > called; fi; }"#;

fn workflow() -> String {
    let page = fs::read_to_string(format!("{ROOT}/docs/pull-requests.md")).unwrap();
    page.split_once("```yaml\n").unwrap().1.split_once("```").unwrap().0.to_owned()
}

/// Runs the script of a step as GitHub does, and gives its exit code.
fn run_step(sandbox: &Sandbox, name: &str, variables: &[(&str, &str)]) -> i32 {
    let workflow = workflow();
    let step = workflow.split_once(&format!("- name: {name}\n")).unwrap().1;
    let lines = step.split_once("run: |\n").unwrap().1.lines();
    let script = Vec::from_iter(lines.map_while(|line| line.strip_prefix("          "))).join("\n");
    let folder = Path::new(env!("CARGO_BIN_EXE_draftfit")).parent().unwrap();
    let mut bash = Command::new("bash");
    bash.args(["-ec", &format!("{GH}\n{script}")])
        .current_dir(sandbox.path(""))
        .env("PATH", format!("{}:{}", folder.display(), env::var("PATH").unwrap()))
        .envs(variables.iter().copied());
    bash.output().expect("this test needs bash").status.code().unwrap()
}

#[test]
#[ignore = "needs actionlint"]
fn actionlint_accepts_it() {
    let sandbox = Sandbox::new();
    sandbox.write("draftfit.yml", workflow());
    let output = Command::new("actionlint").arg(sandbox.path("draftfit.yml")).output();
    let output = output.expect("this test needs actionlint on PATH");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
}

#[test]
#[ignore = "needs bash"]
fn a_verdict_is_written_before_the_gate_acts_on_it() {
    let requests = |count: u32, accepted: u32| {
        let row =
            |it| json!({"prompt": format!("p{it}"), "depth": 4, "rounds": 100, "accepted": accepted + it});
        String::from_iter((0..count).map(|it| format!("{}\n", row(it))))
    };
    let files = [("GITHUB_OUTPUT", "output"), ("GITHUB_STEP_SUMMARY", "summary")];
    let sandbox = Sandbox::new();
    sandbox.write("base/bench/baseline.jsonl", requests(20, 200));
    for (candidate, code, job) in
        [(requests(20, 200), "0", 0), (requests(20, 100), "1", 1), (requests(10, 200), "3", 1)]
    {
        sandbox.write("pr.jsonl", candidate).write("output", "").write("summary", "");
        assert_eq!(run_step(&sandbox, "Compare", &files), 0);
        assert_eq!(sandbox.read("output"), format!("code={code}\n"));
        assert!(sandbox.read("summary").starts_with("<!-- draftfit:comment -->\n"));
        assert_eq!(run_step(&sandbox, "Gate", &[("CODE", code)]), job);
    }
    assert_eq!(run_step(sandbox.write("pr.jsonl", ""), "Compare", &files), 2);
    assert_eq!(run_step(&sandbox, "Gate", &[("CODE", "")]), 1);
}

#[test]
#[ignore = "needs bash and jq"]
fn only_its_own_comment_is_edited() {
    let comment =
        |id: u32, login: &str, body: &str| json!({"id": id, "user": {"login": login}, "body": body});
    let (bot, marked) = ("github-actions[bot]", "<!-- draftfit:comment -->\nPass");
    let comments = [
        comment(1, "someone", marked),
        comment(2, bot, "Coverage"),
        comment(3, bot, marked),
        comment(4, bot, marked),
    ];
    let call = |comments: &[Value]| {
        let sandbox = Sandbox::new();
        sandbox.write("comments.json", json!(comments).to_string());
        assert_eq!(run_step(&sandbox, "Comment", &[("GH_REPO", "owner/name"), ("PR", "7")]), 0);
        sandbox.read("called")
    };
    assert_says(&call(&comments[..2]), "pr comment 7 --body-file report/comment.md");
    assert_says(&call(&comments), "PATCH repos/owner/name/issues/comments/3 --field body=@report/comment.md");
}
