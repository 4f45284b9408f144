//! The GitHub action, and the workflow in docs/guides/pull-request.md.
#![cfg(unix)]

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};

use crate::support::*;

/// Each records its call. `gh` lists `comments.json` through the caller's filter, and `cargo` makes a binary in its root.
const STAND_INS: [(&str, &str); 2] = [
    ("gh", r#"if [ "$2" = --paginate ]; then jq -r "$5" comments.json; else echo "$*" >called; fi"#),
    ("cargo", r#"echo "$*" >>"$RUNNER_TEMP/called"; mkdir -p "$6/bin"; cp "$0" "$6/bin/draftfit""#),
];

/// Runs a script of the action as GitHub does, and gives its exit code.
fn run_step(sandbox: &Sandbox, name: &str, variables: &[(&str, &str)]) -> i32 {
    let action = fs::read_to_string(format!("{ROOT}/action.yml")).unwrap();
    assert_says(&action, &format!("$GITHUB_ACTION_PATH/action/{name}"));
    variables.iter().for_each(|(name, _)| assert_says(&action, &format!("{name}: ${{{{")));
    for (name, script) in STAND_INS {
        let path =
            sandbox.write(&format!("bin/{name}"), format!("#!/bin/sh\n{script}\n")).path("bin").join(name);
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }
    let ours = Path::new(env!("CARGO_BIN_EXE_draftfit")).parent().unwrap();
    let mut command = Command::new(format!("{ROOT}/action/{name}"));
    command
        .current_dir(sandbox.path(""))
        .env(
            "PATH",
            format!("{}:{}:{}", sandbox.path("bin").display(), ours.display(), env::var("PATH").unwrap()),
        )
        .envs([("GITHUB_ACTION_PATH", ROOT), ("RUNNER_OS", "Linux"), ("RUNNER_ARCH", "X64")])
        .envs(
            [
                ("GITHUB_OUTPUT", "output"),
                ("GITHUB_STEP_SUMMARY", "summary"),
                ("GITHUB_PATH", "path"),
                ("RUNNER_TEMP", ""),
            ]
            .map(|it| (it.0, sandbox.path(it.1))),
        )
        .envs(variables.iter().copied());
    command.output().expect("this test needs bash").status.code().unwrap()
}

#[test]
#[ignore = "needs actionlint"]
fn actionlint_accepts_the_workflow_and_its_use_of_the_action() {
    let page = fs::read_to_string(format!("{ROOT}/docs/guides/pull-request.md")).unwrap();
    let workflow = page.split_once("```yaml\n").unwrap().1.split_once("```").unwrap().0;
    let sandbox = Sandbox::new();
    sandbox.write("ours/action.yml", fs::read(format!("{ROOT}/action.yml")).unwrap()).write(".git/HEAD", "");
    let lint = |workflow: &str| {
        sandbox.write(".github/workflows/draftfit.yml", workflow.replace("OWNER/draftfit@COMMIT", "./ours"));
        let output = Command::new("actionlint").current_dir(sandbox.path("")).output();
        let output = output.expect("this test needs actionlint on PATH");
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    assert_eq!(lint(workflow), "");
    assert_says(&lint(&workflow.replace("gate:", "margin:")), "\"margin\" is not defined");
}

#[test]
#[ignore = "needs bash and git"]
fn it_builds_only_what_the_cache_lacks() {
    let sandbox = Sandbox::new();
    for _ in 0..2 {
        assert_eq!(
            [run_step(&sandbox, "cache-key", &[]), run_step(&sandbox, "install", &[("WHEEL", "")])],
            [0, 0]
        );
    }
    assert_eq!(sandbox.read("called").lines().count(), 1);
    let (keys, paths) = (sandbox.read("output"), sandbox.read("path"));
    assert!(keys.starts_with("key=draftfit-") && keys.lines().next() == keys.lines().last(), "{keys}");
    assert!(paths.lines().all(|folder| Path::new(folder).join("draftfit").is_file()));
}

#[test]
#[ignore = "needs bash"]
fn a_verdict_is_written_before_the_gate_acts_on_it() {
    let requests = |count: u32, accepted: u32| {
        let row =
            |it| json!({"prompt": format!("p{it}"), "depth": 4, "rounds": 100, "accepted": accepted + it});
        String::from_iter((0..count).map(|it| format!("{}\n", row(it))))
    };
    let sandbox = Sandbox::new();
    let compare = |flags| {
        run_step(
            &sandbox,
            "compare",
            &[
                ("BASE", "main.jsonl"),
                ("CANDIDATE", "pr=a b.jsonl"),
                ("GATE", "2%"),
                ("FLAGS", flags),
                ("NAME", "meta-llama/Llama-3"),
            ],
        )
    };
    sandbox.write("main.jsonl", requests(20, 200));
    for (candidate, flags, code, job) in [
        (requests(20, 200), "", "0", 0),
        (requests(20, 100), "", "1", 1),
        (requests(10, 200), "", "3", 1),
        (requests(10, 200), "--strict\n--on-inconclusive=pass\n", "0", 0),
    ] {
        sandbox.write("a b.jsonl", candidate).write("output", "").write("summary", "");
        assert_eq!(compare(flags), 0);
        assert_eq!(sandbox.read("output"), format!("code={code}\nartifact=draftfit-meta-llama_Llama-3\n"));
        assert!(sandbox.read("summary").starts_with("<!-- draftfit:comment -->\n"));
        assert_eq!(run_step(&sandbox, "gate", &[("CODE", code)]), job);
    }
    sandbox.write("a b.jsonl", "");
    assert_eq!([compare(""), run_step(&sandbox, "gate", &[("CODE", "")])], [2, 1]);
}

#[test]
#[ignore = "needs bash and jq"]
fn only_its_own_comment_is_edited() {
    let comment =
        |id: u32, login: &str, body: &str| json!({"id": id, "user": {"login": login}, "body": body});
    let (bot, marked) = ("github-actions[bot]", "<!-- draftfit:comment --><!-- report -->\nPass\n");
    let another = marked.replace("report", "h100");
    let comments = [
        comment(1, "someone", marked),
        comment(2, bot, &another),
        comment(3, bot, marked),
        comment(4, bot, marked),
    ];
    let call = |comments: &[Value]| {
        let sandbox = Sandbox::new();
        sandbox.write("comments.json", json!(comments).to_string());
        sandbox.write("draftfit-report/comment.md", "<!-- draftfit:comment -->\nPass\n");
        assert_eq!(
            run_step(&sandbox, "comment", &[("GH_REPO", "owner/name"), ("PR", "7"), ("NAME", "report")]),
            0
        );
        assert_eq!(sandbox.read("draftfit-comment.md"), marked);
        sandbox.read("called")
    };
    assert_says(&call(&comments[..2]), "pr comment 7 --body-file");
    assert_says(&call(&comments), "PATCH repos/owner/name/issues/comments/3 --field body=@");
}
