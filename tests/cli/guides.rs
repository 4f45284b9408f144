//! Follows each guide from the top, in a folder that has the fixtures as a clone does.
//!
//! An `sh` block is run. A `toml` block is saved under the name in its first line. A `text` block is what the commands
//! above it printed, with `…` for what is left out.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;
use std::time::{SystemTime, UNIX_EPOCH};
use std::{env, fs};

use crate::history::{Prometheus, open_metrics};
use crate::support::*;

const GUIDES: [&str; 5] = ["ship", "results", "pull-request", "campaign", "production"];

fn guide(name: &str) -> String {
    fs::read_to_string(format!("{ROOT}/docs/guides/{name}.md")).unwrap()
}

/// Returns all that was printed.
fn follow(page: &str, sandbox: &Sandbox, variables: &[(&str, &str)]) -> String {
    symlink(fixture(""), sandbox.path("fixtures")).unwrap();
    let programs = Path::new(env!("CARGO_BIN_EXE_draftfit")).parent().unwrap();
    let path =
        format!("{}:{}:{}", sandbox.path("bin").display(), programs.display(), env::var("PATH").unwrap());
    let (mut printed, mut all) = (String::new(), String::new());
    for (language, block) in page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
    {
        match language {
            "sh" => {
                let mut shell = Command::new("sh");
                shell
                    .args(["-ec", block])
                    .current_dir(sandbox.path(""))
                    .env("PATH", &path)
                    .envs(variables.iter().copied());
                let output = shell.env_remove("DRAFTFIT_API_KEY").output().unwrap();
                printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
                assert!(output.status.success(), "{block}{printed}");
                all += &printed;
            }
            "toml" => _ = sandbox.write(block.lines().next().unwrap().strip_prefix("# ").unwrap(), block),
            "text" => block.split('…').for_each(|part| assert_says(&printed, &one_line(part))),
            other => assert_eq!(other, "yaml"),
        }
    }
    all
}

#[test]
fn the_guide_to_shipping_finds_the_planted_depth() {
    let sandbox = Sandbox::new();
    let stand_in = "#!/bin/sh\nexec \"$SERVER\" $(echo \"$@\" | sed s/--spec-draft-n-max/--depth/)\n";
    fs::set_permissions(
        sandbox.write("bin/llama-server", stand_in).path("bin/llama-server"),
        PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    let printed = follow(&guide("ship"), &sandbox, &[("SERVER", &crate::tune::SERVER)]);
    assert_says(&printed, "llama-server -m target.gguf");
    assert_says(&sandbox.read("runs/report/report.md"), "--spec-draft-n-max");
}

#[test]
fn the_guide_to_results_reads_both_runs() {
    let sandbox = Sandbox::new();
    follow(&guide("results"), &sandbox, &[]);
    assert_says(&sandbox.read("draftfit-report/report.md"), "Simulated data");
}

#[test]
fn the_guide_to_pull_requests_ends_with_a_comment() {
    let (sandbox, page) = (Sandbox::new(), guide("pull-request"));
    follow(&page, &sandbox, &[]);
    assert_says(&sandbox.read("verdict/comment.md"), "The gate at 2% fails");
}

#[test]
fn the_guide_to_campaigns_gives_a_writeup() {
    let sandbox = Sandbox::new();
    follow(&guide("campaign"), &sandbox, &[]);
    ["Autumn drafters", "EAGLE-3", "ran out of memory"]
        .iter()
        .for_each(|words| assert_says(&sandbox.read("writeup/report.html"), words));
}

#[test]
#[ignore = "needs prometheus and promtool"]
fn the_guide_to_production_finds_the_drop_and_the_canary() {
    let (sandbox, store) = (Sandbox::new(), Sandbox::new());
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs() as u32;
    let server = Prometheus::start(&store, &open_metrics(now / 60 * 60 - 4 * 86_400), "");
    let printed = follow(&guide("production"), &sandbox, &[("PROMETHEUS", &server.1)]);
    ["Tokens per round of `fleet` fell at", "`d` yields less than the other 3", "exit code 1"]
        .iter()
        .for_each(|words| assert_says(&printed, words));
}

#[test]
#[should_panic = "is not in"]
fn a_guide_that_misquotes_its_output_is_found_out() {
    follow("```sh\ndraftfit --version\n```\n```text\ndraftfit … 0.0.0\n```", &Sandbox::new(), &[]);
}

#[test]
fn the_guides_and_the_readme_are_under_five_thousand_words() {
    let pages = GUIDES.map(guide).concat() + &fs::read_to_string(format!("{ROOT}/README.md")).unwrap();
    assert_eq!(fs::read_dir(format!("{ROOT}/docs/guides")).unwrap().count(), GUIDES.len());
    assert!(pages.split_whitespace().count() < 5000);
}
