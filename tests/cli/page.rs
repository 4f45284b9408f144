//! What a page shows first, what it calls things, and how long it may get.

use std::fs;

use crate::support::*;

#[track_caller]
pub fn assert_short(markdown: &str) {
    let (lines, figures) = (markdown.lines().count(), markdown.matches("](figures/").count());
    assert!(lines <= 1000 && (1..=25).contains(&figures), "{lines} lines and {figures} figures");
}

/// Eight prompts for each of these configs, which are a name, a depth and a speed. `more` is a column and its value.
fn timed(configs: &[(&str, u32, f64)], more: (&str, &str)) -> String {
    let row = |&(name, depth, speed): &(&str, u32, f64), prompt: u32| {
        let (accepted, seconds) = (depth.min(1) * (30 + 4 * depth + prompt), f64::from(100 + prompt) / speed);
        format!("{name},p{prompt},{depth},40,{accepted},{},{seconds},{}\n", 101 + prompt, more.1)
    };
    let rows = configs.iter().flat_map(|config| (0..8).map(move |prompt| row(config, prompt)));
    format!(
        "config,prompt,depth,rounds,accepted,output_tokens,decode_s,{}\n{}",
        more.0,
        String::from_iter(rows)
    )
}

const SWEEP: [(&str, u32, f64); 3] = [("off", 0, 50.0), ("n2", 2, 75.0), ("n4", 4, 100.0)];

fn first_screen(report: &Report) -> &str {
    report.markdown.split("\n## ").next().unwrap()
}

#[test]
fn the_examples_are_short() {
    for example in ["campaign", "load"] {
        assert_short(&fs::read_to_string(format!("{ROOT}/reports/{example}/report.md")).unwrap());
    }
}

#[test]
fn the_first_screen_has_the_model_the_decision_its_figure_and_the_winner() {
    let report = report_on(&timed(&SWEEP, ("model", "maker/Finch-8B")), &[]);
    let top = first_screen(&report);
    let parts = [
        "report: `Finch-8B`",
        "**Ship speculation at depth 4**",
        "2.00×",
        "| `depth 4` | ★ best |",
        "(figures/speed-by-depth.svg)",
    ];
    let places = parts.map(|part| top.find(part).unwrap_or_else(|| panic!("{part} is not in {top}")));
    assert!(places.is_sorted(), "{top}");
    assert!(!report.markdown.contains("`n*`") && report.config("n4")["drafter"] == "n*");
    assert_eq!(report.markdown.matches("speed-by-depth.svg").count(), 1);
}

#[test]
fn groups_share_one_figure_and_one_table() {
    let sandbox = Sandbox::new();
    for gpu in ["a100", "h100", "l4"] {
        sandbox.write(&format!("in/{gpu}.csv"), timed(&SWEEP, ("group", gpu)));
    }
    let report = sandbox.report(&["in"]);
    assert!(!report.markdown.contains("-2.svg"), "{}", report.markdown);
    let figure = sandbox.read("out/figures/speed-by-depth.svg");
    ["a100", "h100", "l4"].iter().for_each(|gpu| assert_says(&figure, &format!("> {gpu} </text>")));
    assert_eq!(sandbox.read("out/tables/speed-1.csv").lines().count(), 1 + 9);
}

#[test]
fn long_names_lose_what_they_share() {
    let names = ["off", "eagle", "mtp"].map(|it| format!("runs/vllm-throughput-{it}-t0.0-tp1/0_out"));
    let report = report_on(
        &timed(&[(&names[0], 0, 50.0), (&names[1], 3, 75.0), (&names[2], 3, 100.0)], ("run", "1")),
        &[],
    );
    assert_says(first_screen(&report), "**Ship `mtp`**");
    assert!(!first_screen(&report).contains("vllm-throughput"), "{}", report.markdown);
    assert_says(&report.markdown, &format!("| `mtp` | `{}` |", names[2]));
}

#[test]
fn advice_on_flags_is_in_the_terminal_and_at_the_end() {
    let configs = [("off", 0, 50.0), ("plain", 0, 20.0), ("eagle", 3, 75.0)];
    let report = report_on(&timed(&configs, ("run", "1")), &[]);
    assert_says(&report.text, "`--base ");
    let (before, end) = report.markdown.split_once("\n## Data").unwrap();
    assert!(!before.contains("`--") && end.contains("`--base "), "{before}");
}

#[test]
fn a_notebook_or_script_in_the_folder_is_no_warning() {
    let sandbox = Sandbox::new();
    sandbox.write("in/t.csv", timed(&SWEEP, ("run", "1")));
    sandbox.write("in/plot.ipynb", r#"{"cells": [{"source": ["plot(ttft, tpot, throughput)"]}]}"#);
    sandbox.write("in/plot.py", "columns = ['ttft', 'tpot']\n");
    let report = sandbox.report(&["in"]);
    assert!(!report.has_finding("unreadable") && items(&report.json["passed_over"]).len() == 2);
}

#[test]
fn a_campaign_labels_drafters_and_conditions_in_words_and_shows_its_images() {
    let sandbox = Sandbox::new();
    let configs = [("off", 0, 50.0), ("mtp-k2", 2, 75.0), ("mtp-k4", 4, 100.0)];
    for (gpu, users) in [("a", 1), ("a", 8), ("b", 1), ("b", 8)] {
        sandbox.write(
            &format!("c/in/{gpu}{users}.csv"),
            timed(&configs, ("gpu,batch", &format!("{gpu}100,{users}"))),
        );
    }
    // The header of a GIF of 3 by 2 pixels.
    sandbox.write("c/rig.gif", b"GIF89a\x03\0\x02\0\0\0\0;");
    let intro = "# Setup\n\nPrompts of < 8k, <b>raw</b>.\n\n![The rig](rig.gif) ![Lost](lost.png)";
    let labels = "[labels]\nmtp = 'Own head'\na100 = 'Old card'";
    sandbox.write("c/campaign.toml", format!("paths = 'in'\nintro = '''{intro}'''\n{labels}\n"));
    let outcome = sandbox.run(&["report", "--campaign", "c/campaign.toml", "-o", "out"]);
    assert_says(&outcome.stderr, "the image `lost.png` is only linked to");
    let report = sandbox.written(&outcome.stdout);
    let shown = "### Setup\n\nPrompts of &lt; 8k, &lt;b>raw&lt;/b>.\n\n![The rig](figures/image-1.svg) [Lost](lost.png)";
    assert!(report.markdown.contains(shown), "{}", report.markdown);
    assert_says(
        &sandbox.read("out/figures/image-1.svg"),
        "width=\"3\" height=\"2\" href=\"data:image/gif;base64,R0lGODlh",
    );
    assert_says(&report.html, "<img src=\"data:image/gif;base64,R0lGODlh");
    assert_says(first_screen(&report), "| Old card | 1 to 8 users | Own head at depth 4 | 2.00× |");
}

#[test]
fn many_loads_or_configs_make_a_small_page_and_few_files() {
    let row = |name: &str, depth: usize, users: usize, prompt: usize| {
        let (accepted, length) = (depth.min(1) * (40 + depth + prompt * 7 % 31), 100 << (prompt % 8));
        let seconds = (40 + users + prompt % 3) as f64 / if depth == 0 { 20.0 } else { 30.0 };
        format!("{name},{depth},{users},p{prompt},w{},{length},40,{accepted},101,{seconds}\n", prompt % 2)
    };
    let loads = (1..=128).flat_map(|users| [("off".into(), 0, users), ("on".into(), 4, users)]);
    let configs = (0..80).map(|it| (format!("drafter{}-k{}", it / 4, 2 + it % 4), 2 + it % 4, 1));
    for cells in [Vec::from_iter(loads), configs.chain([("off".into(), 0, 1)]).collect()] {
        let rows =
            cells.iter().flat_map(|(name, depth, users)| (0..16).map(|it| row(name, *depth, *users, it)));
        let header =
            "config,depth,batch,prompt,workload,prompt_tokens,rounds,accepted,output_tokens,decode_s\n";
        let sandbox = Sandbox::new();
        let report = sandbox.write("t.csv", header.to_owned() + &String::from_iter(rows)).report(&[
            "t.csv",
            "--resamples",
            "99",
        ]);
        let files: usize = ["", "figures", "tables"]
            .iter()
            .map(|it| sandbox.path("out").join(it).read_dir().unwrap().count())
            .sum();
        assert!(
            report.html.len() <= 2 << 20 && files <= 100,
            "{} bytes and {files} files",
            report.html.len()
        );
    }
}

#[test]
fn configs_that_would_share_a_label_keep_their_names() {
    let configs = [&SWEEP[..], &[("k2", 2, 60.0), ("k4", 4, 65.0)]].concat();
    assert_says(
        &report_on(&timed(&configs, ("run", "1")), &[]).answers(),
        "`n4` is the fastest of 5 configs",
    );
}

#[test]
fn one_depth_for_several_groups_comes_with_its_own_gains_and_its_exceptions() {
    let sandbox = Sandbox::new();
    for (gpu, speeds) in [("a", [75.0, 74.0]), ("b", [99.0, 100.0]), ("c", [90.0, 60.0]), ("d", [40.0, 30.0])]
    {
        let configs = [("off", 0, 50.0), ("n2", 2, speeds[0]), ("n4", 4, speeds[1])];
        sandbox.write(&format!("in/{gpu}.csv"), timed(&configs, ("group", gpu)));
    }
    assert_says(
        &sandbox.report(&["in"]).answers(),
        "Draft 2 tokens, which is fastest or tied for fastest wherever drafting clearly pays: its speed-up is 1.50× in `a`, \
         1.98× in `b` and 1.80× in `c`. Drafting brings no clear gain in `d`.",
    );
}

#[test]
fn a_long_table_of_winners_keeps_the_loads_where_the_winner_changes() {
    let sandbox = Sandbox::new();
    for users in 1..=30 {
        let configs = [("off", 0, 50.0), ("on", 4, if users <= 17 { 100.0 } else { 25.0 })];
        sandbox.write(&format!("in/{users}.csv"), timed(&configs, ("batch", &users.to_string())));
    }
    let report = sandbox.report(&["in", "--resamples", "99"]);
    assert_says(first_screen(&report), "| 1 to 17 users | `on` | 2.00×");
    assert_says(first_screen(&report), "| 18 to 30 users | no speculation |");
}

#[test]
fn a_link_defined_in_one_note_does_not_reach_another() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", timed(&SWEEP, ("run", "1")));
    sandbox.write(
        "c.toml",
        "paths = 't.csv'\nintro = '![logo]'\n[notes]\ndepth = '[logo]: https://example.com/a.png'\n",
    );
    assert!(!sandbox.report(&["--campaign", "c.toml"]).markdown.contains("[logo]:"));
}

#[test]
fn a_workload_keeps_a_name_that_a_config_has_too() {
    let row = |(config, depth, prompt): (&str, usize, usize)| {
        format!("{config},{depth},p{prompt},{},40,{}\n", ["n2", "chat"][prompt % 2], 30 + depth + prompt)
    };
    let cells = [("n2", 2), ("n4", 4)]
        .into_iter()
        .flat_map(|(config, depth)| (0..20).map(move |it| (config, depth, it)));
    let sandbox = Sandbox::new();
    let report = sandbox
        .write(
            "t.csv",
            "config,depth,prompt,workload,rounds,accepted\n".to_owned() + &String::from_iter(cells.map(row)),
        )
        .report(&["t.csv"]);
    // The config `n2` is shown as `depth 2`, and the workload is not.
    assert_says(&report.markdown, "| `n2` | `depth 4` |");
    assert_says(&report.markdown, "Workload `n2`");
    assert!(!report.markdown.contains("Workload `depth 2`"), "{}", report.markdown);
}

#[test]
fn a_campaign_writes_the_opening_and_chooses_the_figure_and_its_groups() {
    let sandbox = Sandbox::new();
    for (gpu, name) in [("a100", "ours-a"), ("h100", "ours-h"), ("l4", "ours-l")] {
        sandbox.write(&format!("in/{gpu}.csv"), timed(&[("off", 0, 50.0), (name, 4, 100.0)], ("group", gpu)));
    }
    let campaign = |figure: &str| {
        let labels = "[labels]\nours-a = 'Ours'\nours-h = 'Ours'\n";
        format!(
            "paths = 'in'\nsummary = 'We ship **ours**.'\nfigure = '{figure}'\nfigure_groups = ['l4', 'h100']\n{labels}"
        )
    };
    let report = sandbox.write("c.toml", campaign("tokens-by-config")).report(&["--campaign", "c.toml"]);
    let top = first_screen(&report);
    assert!(top.contains("We ship **ours**.") && !top.contains("**Ship"), "{top}");
    assert_says(top, "![Figure 1](figures/tokens-by-config.svg)");
    assert_says(&report.answers(), "Ship");
    let figure = sandbox.read("out/figures/tokens-by-config.svg");
    assert_eq!(
        ["a100", "h100", "l4"].map(|gpu| one_line(&figure).contains(&format!("> {gpu} </text>"))),
        [false, true, true]
    );
    assert_eq!(items(&report.json["configs"]).iter().filter(|it| it["name"] == "Ours").count(), 2);
    let refusal = sandbox.write("c.toml", campaign("pie")).refused(&["report", "--campaign", "c.toml"]);
    assert!(refusal.contains("`pie`") && refusal.contains("`tokens-by-config`"), "{refusal}");
}

#[test]
fn a_name_that_opens_the_leading_detail_is_not_capitalised() {
    let row = |(config, prompt): (&str, u32)| {
        format!("{config},{prompt},100,{}\n", 150 + (prompt * config.len() as u32) % 7)
    };
    let rows = ["eagle", "mtp"].into_iter().flat_map(|config| (0..12).map(move |prompt| (config, prompt)));
    let html =
        report_on(&format!("config,prompt,rounds,accepted\n{}", String::from_iter(rows.map(row))), &[]).html;
    assert_says(&html, r#"<span class="detail named"><code>"#);
    assert_says(&html, ".detail:not(.named)::first-letter");
}
