//! Prompts, replies and keys reach no output, whatever their columns are called.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::findings::table;
use crate::support::*;

fn every_output(sandbox: &Sandbox, input: &str) -> String {
    let report = sandbox.report(&[input, "--resamples", "99"]);
    let printed = ["export", "inspect"].map(|command| sandbox.ok(&[command, input]));
    [report.text, report.markdown, report.html, report.json.to_string(), printed.concat()].concat()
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
    assert_says(&sandbox.ok(&["inspect", &keys]), "`user_prompt` holds text");
    assert_says(&sandbox.ok(&["export", &keys, "--column", "tag:asked=user_prompt"]), "PRIVATE question 0");
}

#[test]
fn private_strings_in_arbitrary_columns_reach_no_output() {
    let names = [
        "x",
        "notes",
        "col7",
        "pred",
        "assistant",
        "s3_credential",
        "GPU password",
        "modelOutput",
        "launch",
        "owner",
    ];
    let values: [fn(usize) -> String; 6] = [
        |_| "PRIVATE".into(),
        |row| format!("PRIVATE{}", row % 2),
        |row| format!("PRIVATE reply {row}"),
        |row| format!("private{row}"),
        |_| "run --key=PRIVATE".into(),
        |row| format!("private{}@example.org", row % 3),
    ];
    let mut random = ChaCha8Rng::seed_from_u64(0);
    for _ in 0..24 {
        let mut pick = |count: usize| random.next_u32() as usize % count;
        let (name, value, is_json) = (names[pick(names.len())], values[pick(values.len())], pick(2) == 0);
        let row = |i: usize| match is_json {
            true => serde_json::json!({"config": i % 2, "rounds": 100, "accepted": 150 + i, name: value(i)})
                .to_string(),
            false => format!("p{},c{},100,{},{}", i / 2, i % 2, 150 + i, value(i)),
        };
        let text = table(
            &if is_json { String::new() } else { format!("prompt,config,rounds,accepted,{name}") },
            12,
            row,
        );
        let outputs = every_output(Sandbox::new().write("in.txt", &text), "in.txt");
        assert!(!outputs.to_lowercase().contains("private"), "{text}");
    }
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
