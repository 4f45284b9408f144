//! Prompts, replies and keys reach no output, whatever their columns are called.

use crate::findings::table;
use crate::support::*;

/// Every file of a report, and all that the commands print.
pub fn every_output(sandbox: &Sandbox, input: &str) -> String {
    let commands: [&[&str]; 4] =
        [&["report", "-o", "out", "--resamples", "99"], &["export"], &["inspect"], &["init", "-o", "-"]];
    let print = |command: &[&str]| {
        let outcome = sandbox.run(&[command, &[input]].concat());
        assert_eq!(outcome.code, 0, "{}", outcome.stderr);
        outcome.stdout + &outcome.stderr
    };
    let printed = commands.map(print).concat();
    let files =
        glob::glob(&format!("{}/**/*.*", glob::Pattern::escape(sandbox.path("out").to_str().unwrap())));
    printed + &String::from_iter(files.unwrap().map(|path| std::fs::read_to_string(path.unwrap()).unwrap()))
}

#[test]
fn keys_and_personal_columns_reach_no_output() {
    let private = [
        "invented",
        "@example.com",
        "zquarrie",
        "88412900",
        "203.0.113",
        "202 555",
        "4111111111",
        "biopsy",
        "Quarrie",
        "pregnant",
    ];
    let inputs = [
        "keys-as-conditions/env",
        "keys-as-conditions/camel",
        "personal-columns/log.csv",
        "personal-columns/category.csv",
        "personal-columns/folder",
        "our-column-order.csv",
        "prompts-under-task",
    ];
    let sandbox = Sandbox::new();
    let path = |name: &str| fixture(&format!("cases/private/{name}"));
    let [main, pr] = ["main", "pr"].map(|side| path(&format!("prompts-under-task/{side}.csv")));
    let comment = sandbox.ok(&["compare", &main, &pr, "--print", "markdown"]);
    assert_says(&comment, "task A");
    for output in inputs.map(|input| every_output(&sandbox, &path(input))).into_iter().chain([comment]) {
        assert_eq!(private.iter().find(|value| output.contains(*value)), None);
    }
    assert_says(
        &sandbox.ok(&["export", &path("personal-columns/log.csv"), "--column", "tag:user=username"]),
        "zquarrie",
    );
}

#[test]
fn replies_and_keys_are_dropped_and_a_setting_is_kept() {
    let sandbox = Sandbox::new();
    let [replies, keys] =
        ["short-outputs", "text-and-keys"].map(|it| fixture(&format!("cases/private/{it}.csv")));
    for input in [&replies, &keys] {
        assert!(!every_output(&sandbox, input).contains("PRIVATE"), "{input}");
    }
    assert_says(&sandbox.ok(&["export", &keys]), "H100 SXM");
    assert_says(&sandbox.ok(&["inspect", &keys]), "`user_prompt` is not kept");
    assert_says(&sandbox.ok(&["export", &keys, "--column", "tag:asked=user_prompt"]), "PRIVATE question 0");
}

#[test]
fn a_column_of_any_name_is_kept_when_a_flag_names_it() {
    let rows = table("prompt,rounds,accepted,flavour", 10, |i| {
        format!("p{},100,{},{}", i / 2, 150 + i, ["Mint A", "Lime B"][i % 2])
    });
    assert_eq!(report_on(&rows, &["--by", "flavour"]).config("Mint A")["observations"], 5);
    assert_eq!(report_on(&rows, &["--where", "flavour!=Mint A"]).json["configs"][0]["observations"], 5);
}

#[test]
fn no_name_is_a_command_of_github_actions_or_moves_the_cursor() {
    let names = ["::error::no", "a ##[group]b", "\u{1b}[2Jc"];
    let sandbox = Sandbox::new();
    sandbox.write(
        "in.csv",
        table("config,prompt,rounds,accepted", 18, |i| {
            format!("{},p{},100,{}", names[i % 3], i / 3, 150 + i)
        }),
    );
    for command in ["report", "inspect", "export"] {
        let text = sandbox.ok(&[command, "in.csv"]);
        assert!(text.contains(":error::no") && !text.contains("##[") && !text.contains('\u{1b}'), "{text}");
        assert!(text.lines().all(|line| !line.trim_start().starts_with("::")), "{text}");
    }
}

#[test]
fn a_mail_address_is_no_id() {
    let table = "prompt,request,rounds,accepted\nPRIVATE@example.org,PRIVATE2@example.org,4,6\n";
    assert!(!Sandbox::new().write("t.csv", table).ok(&["export", "t.csv"]).contains("PRIVATE"));
}

#[test]
fn a_drafter_a_group_or_a_run_is_no_way_round() {
    let header = "prompt,rounds,accepted,drafter,group,run";
    let row = |it: usize| {
        let drafter = ["/home/zq7/models/k3", "https://u:zq7@example.com/k4"][it % 2];
        format!("p{},100,{},{drafter},zq7@example.com,hf_zq7AAAAAAAAAAAAAAAAAAAA", it / 2, 150 + it)
    };
    let outputs = every_output(Sandbox::new().write("t.csv", table(header, 12, row)), "t.csv");
    assert!(outputs.contains("`k3`") && !outputs.contains("zq7"));
}
