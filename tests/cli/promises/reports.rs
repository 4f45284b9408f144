//! Reports that between them fill every key of `report.json`.

use std::sync::LazyLock;

use serde_json::Value;

use super::frozen;
use crate::support::{ROOT, Sandbox, fixture};

pub static EVERY_KIND: LazyLock<Vec<Value>> = LazyLock::new(|| {
    each_command(|sandbox, command| {
        let outcome = sandbox.run(&[command, &["--print=json"]].concat());
        serde_json::from_str(&outcome.stdout).unwrap_or_else(|_| panic!("{command:?}: {}", outcome.stderr))
    })
});

/// What `run` makes of the command for each of those reports.
pub fn each_command<T>(run: impl Fn(&Sandbox, &[&str]) -> T) -> Vec<T> {
    let sandbox = inputs();
    let [main, candidate] = ["main", "candidate"].map(|arm| fixture(&format!("pull-request/{arm}.csv")));
    let mut commands = vec![
        vec!["compare".into(), main.clone(), candidate.clone(), "--gate=2%".into()],
        vec!["compare".into(), main, candidate, "--gate=4.2%".into()],
        vec!["compare".into(), "full.csv".into(), "gaps.csv".into(), "--gate=2%".into()],
        vec!["report".into(), "--campaign".into(), fixture("campaign.toml")],
        vec!["report".into(), "--campaign".into(), fixture("cases/folders/01-speed-only-json.toml")],
        vec!["report".into(), "crossing.csv".into(), "--by=config".into(), "--cluster=none".into()],
        vec!["report".into(), frozen("table.csv")],
        vec!["report".into(), "failing.csv".into(), "--slo=p99_ttft_ms<=250".into()],
        vec!["report".into(), "limits.csv".into(), "--slo=p99_tpot_ms<=25".into()],
        vec!["report".into(), "--campaign".into(), fixture("tuned/runs/campaign.toml")],
        vec![
            "compare".into(),
            fixture("cases/gate/baseline-judged/main.csv"),
            fixture("cases/gate/baseline-judged/slower-runner.csv"),
        ],
        vec!["report".into(), "depths.csv".into()],
        vec!["report".into(), fixture("cases/verdicts/checkpoints.csv"), "--along=checkpoint".into()],
        vec!["report".into(), fixture("load.csv"), "--along=depth".into()],
        vec!["report".into(), "totals.csv".into(), "--group=none".into()],
        vec!["compare".into(), frozen("table.csv"), "--base=old".into(), "--gate=2%".into()],
        vec!["report".into(), "cliff.csv".into(), "crossing.csv".into(), "budgets.csv".into()],
        vec![
            "report".into(),
            "cliff.csv".into(),
            "crossing.csv".into(),
            "--traffic=prompt_tokens=2k,reasoning_share=0.5".into(),
        ],
    ];
    let fixtures = "cases/folders/03-ladder-of-arrays cases/folders/11-ladder-called-prompt-sets cases/pasted/i-stated-speedup.md example.csv load.csv history.csv recording/runs thinking/runs cases/own-files/19-segments-without-rounds.csv fleet formats engines/vllm engines/sglang engines/trtllm engines/llama-cpp";
    let breaking = |pod, step| Some(if pod == 0 && step >= 300 { 0.7 } else { 1.0 });
    sandbox.write("pods.csv", crate::history::three_days(&["a", "b", "c"], breaking));
    let own =
        "pods.csv bend.csv periods.csv nightly.csv turns.csv totals.csv fleet".split(' ').map(String::from);
    commands.extend(fixtures.split(' ').map(fixture).chain(own).map(|input| vec!["report".into(), input]));
    let quickly = |command: &Vec<String>| {
        run(&sandbox, &Vec::from_iter(command.iter().map(String::as_str).chain(["--resamples=99"])))
    };
    commands.iter().map(quickly).collect()
}

/// Invented tables for what the fixtures do not show.
fn inputs() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("limits.csv", crate::shipping::sweep()).write("failing.csv", crate::shipping::failing());
    let short = "--reasoning-tokens 0 --spread 0.05";
    sandbox.simulate("cliff.csv", &format!("{short} --depths 0,4 --cliff-at 4000 --cliff-drop 3"));
    sandbox.simulate("bend.csv", &format!("{short} --depths 4 --bend -0.05"));
    let table = |name: &str, header: &str, count: usize, row: &dyn Fn(usize) -> String| {
        sandbox.write(name, format!("{header}\n{}", String::from_iter((0..count).map(|it| row(it) + "\n"))));
    };
    let noise = |it: usize| it * 7 % 11;
    table("crossing.csv", "config,prompt,prompt_tokens,cached_tokens,depth,rounds,accepted", 80, &|it| {
        let (step, length) = (it % 40 / 5, 1000 << (it % 40 / 5));
        let accepted = if it < 40 { 250 - 20 * step } else { 180 } + noise(it);
        format!("c{},p{},{length},{},3,100,{accepted}", it / 40, it % 40, length * step / 8)
    });
    let budgets = "config,prompt,max_tokens,output_tokens,reasoning_tokens,rounds,accepted,thinking";
    table("budgets.csv", budgets, 40, &|it| {
        let (prompt, mode) = (it / 2, if it < 30 { "on" } else { "off" });
        let (budget, output) = if it % 2 == 0 { (256, 256) } else { (1024, 600 + 20 * prompt) };
        let reasoning = output.min(400);
        let rounds = reasoning / 2 + (output - reasoning) / 3 + noise(it);
        format!("c,p{prompt},{budget},{output},{reasoning},{rounds},{},{mode}", output - 1 - rounds)
    });
    table("periods.csv", "config,prompt,date,max_tokens,depth,rounds,accepted", 20, &|it| {
        let day = it / 10 + 1;
        format!("c,p{},2026-12-0{day},{},{},100,{}", it % 10, 256 * day, 2 + day, 100 * day + noise(it))
    });
    table("nightly.csv", "covers,date,rounds,accepted", 8, &|it| {
        format!("run,2026-12-0{},1000,{}", it + 1, 2000 - it / 4 * 500 + noise(it))
    });
    table("turns.csv", "config,run,prompt,rounds,accepted,decode_s", 36, &|it| {
        format!("c{},r{},p{},100,150,{}", it / 6 % 2, it / 6, it % 6, 20 + noise(it))
    });
    // A group has a name only beside another.
    for name in ["cliff.csv", "crossing.csv", "budgets.csv"] {
        let text = sandbox.read(name).replace('\n', &format!(",{name}\n"));
        sandbox.write(name, text.replacen(name, "group", 1));
    }
    let arm = "prompt,batch,depth,rounds,accepted";
    table("full.csv", arm, 20, &|it| format!("p{it},1,3,100,{}", if it < 2 { 299 } else { 150 + noise(it) }));
    table("gaps.csv", arm, 10, &|it| format!("p{it},4,3,100,{}", 200 + noise(it + 3)));
    sandbox.write(
        "totals.csv",
        "config,covers,run,batch,depth,rounds,accepted,output_tokens,decode_s,p50_ttft_ms,tokens_per_joule,power_w\n\
         a,run,r1,1,3,1000,1500,2500,20,30,2.5,300\n\
         a,run,r2,1,3,1000,1400,2400,20,31,2.4,300\n\
         b,run,r1,1,3,1000,1300,2300,20,32,2.3,300\n\
         c,run,r1,8,3,1000,1200,2200,20,33,2.2,300\n\
         c,run,r2,4,3,1000,1200,2201,20,33,2.2,300\n\
         d,run,r1,1,3,10,900,910,1,33,2.2,300\n",
    );
    sandbox.write(
        "depths.csv",
        "config,drafter,covers,requests,prompt_tokens,depth,rounds,accepted,decode_s\n\
         a2,a,run,20,500,2,1000,1000,20\n\
         b2,b,run,20,500,2,1000,1000,20.5\n\
         b4,b,run,20,500,4,1000,1100,27\n",
    );
    sandbox.write("fleet/up.prom", std::fs::read(format!("{ROOT}/fixtures/fleet/decode-1.prom")).unwrap());
    sandbox.write("fleet/down.prom", "").write("fleet/notes.txt", "Not a benchmark.\n");
    sandbox
}
