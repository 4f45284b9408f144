//! The campaign file, templates and CSV tables.

use crate::support::*;

fn with_runs(campaign: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let flags = "--prompts 8 --reasoning-tokens 0 --depths";
    sandbox
        .simulate("c/runs/old.csv", &format!("{flags} 3"))
        .simulate("c/sweep.csv", &format!("{flags} 0,2,4"));
    sandbox
        .simulate("c/runs/new-a.csv", &format!("{flags} 3 --alpha 0.8"))
        .simulate("c/runs/new-b.csv", &format!("{flags} 3 --seed 1"));
    sandbox.write("c/campaign.toml", campaign);
    sandbox
}

const FILE: [&str; 2] = ["--campaign", "c/campaign.toml"];

#[test]
fn the_file_names_labels_orders_and_annotates() {
    let sandbox = with_runs(
        r#"title = "Autumn drafters"
intro = "We tried **two** drafters."
base = "old"
paths = ["sweep.csv"]
order = ["new", "old"]
where = "workload!=chat"
sections = ["depth", "configs", "fleet-cache", "method"]
[inputs]
old = "runs/old.csv"
new = ["runs/new-*.csv"]
[labels]
old = "Last year's"
sim-k2 = "Shallow"
[notes]
depth = "Depth 8 ran *out* of memory."
fleet-cache = "No fleet this time."
"#,
    );
    let report = sandbox.report(&FILE);
    let names = Vec::from_iter(items(&report.json["configs"]).iter().map(|it| it["name"].as_str().unwrap()));
    assert_eq!(names, ["new", "Last year's", "baseline", "Shallow", "sim-k4"]);
    assert_eq!(report.config("new")["observations"], 2 * 6, "two files of 8 prompts, 2 of them chat");
    assert!(items(&report.json["comparisons"]).iter().all(|it| it["base"] == "Last year's"));
    for words in ["Autumn drafters", "<strong>two</strong>", "<em>out</em>", "No fleet this time."] {
        assert_says(&report.html, words);
    }
    assert_eq!(
        Vec::from_iter(report.markdown.lines().filter_map(|it| it.strip_prefix("## "))),
        ["Depth", "Configurations", "Fleet cache", "Appendix"]
    );
    assert!(report.markdown.contains("\n\nWe tried **two** drafters.\n\n"));
    assert_eq!(report.json["command"], "draftfit report --campaign campaign.toml");

    let overridden =
        sandbox.report(&[&FILE[..], &["--where", "workload=chat", "--base", "new", "--seed", "3"]].concat());
    assert_eq!([&overridden.config("new")["observations"], &overridden.json["seed"]], [4, 3]);
    assert_eq!(overridden.json["comparisons"][0]["base"], "new");
}

#[test]
fn a_mistake_is_named_with_its_line_and_the_nearest_name() {
    for (line, words) in [
        ("titel = 'x'", "did you mean `title`?"),
        ("base = 'sim-k5'", "did you mean `sim-k"),
        ("sections = ['dept']", "did you mean `depth`?"),
        ("notes = { segmens = 'x' }", "did you mean `segments`?"),
        ("inputs = { a = 'rusn/*.csv' }", "did you mean `runs`?"),
        ("labels = { sim-k2 = 'sim-k4' }", "already in use"),
        ("seed = 'one'", "expected"),
        ("confidence = 95", "confidence is a fraction"),
        ("inputs = { a = 'runs/*.csv', b = 'runs/old.csv' }", "compared with itself"),
        ("notes = { depth = 'x' }\nsections = ['speed']", "would not be shown"),
        ("title = 'open", ""),
    ] {
        let message = with_runs(&format!("paths = ['sweep.csv']\n\n{line}\n"))
            .refused(&[&["report"], &FILE[..]].concat());
        assert_says(&message, "campaign.toml line 3: ");
        assert_says(&message, words);
    }
}

#[test]
fn raw_html_and_script_links_in_prose_stay_inert() {
    let prose = "a <img src=x onerror=y> &lt;b&gt; [b](javascript:z) [c](JaVaScRiPt&#58;z) ![d](https://example.com/d.png) \\[e\\](javascript:z) wow\\![f](https://example.com/f.png)\n\n<script>\nz\n</script>";
    let report = with_runs(&format!("paths = ['sweep.csv']\n[notes]\ndepth = '''{prose}'''\n")).report(&FILE);
    let mut rendered = String::new();
    pulldown_cmark::html::push_html(&mut rendered, pulldown_cmark::Parser::new(&report.markdown));
    let own_script = format!("<script>{}</script>", include_str!("../../templates/report.js"));
    for page in [&report.html.replacen(&own_script, "", 1), &rendered] {
        for live in ["<img src=x", "<script", "<b>", "href=\"java", "href=\"JaVa", "src=\"https"] {
            assert!(!page.contains(live), "{live}");
        }
        assert_says(page, "&lt;script&gt;");
        assert_says(page, "<a href=\"https://example.com/d.png\">d</a>");
    }
}

#[test]
fn a_template_can_be_replaced_alone_and_a_broken_one_is_located() {
    let (sandbox, example) = (Sandbox::new(), fixture("pull-request/main.csv"));
    let usual = sandbox.report(&[&example]);
    sandbox.ok(&["templates", "-o", "all"]);
    let shown = |page: String, folder| page.replace(&format!(" --templates {folder}"), "");
    assert_eq!(shown(sandbox.report(&[&example, "--templates", "all"]).html, "all"), usual.html);

    let own = sandbox.write("one/report.md", "{{ title }}: {{ report.configs[0].name }}\n").report(&[
        &example,
        "--templates",
        "one",
    ]);
    assert!(
        own.markdown.starts_with("Speculative decoding report: eagle-k4\n")
            && shown(own.html.clone(), "one") == usual.html
    );

    for broken in ["{% if %}", "{{ titel }}"] {
        let message = sandbox.write("one/report.md", format!("fine\n\n{broken}\n")).refused(&[
            "report",
            &example,
            "--templates",
            "one",
            "-o",
            "out",
        ]);
        assert_says(&message, "report.md:3");
    }
    assert_eq!(sandbox.read("out/report.md"), own.markdown);
    assert_says(
        &sandbox.write("typo/reprot.md", "x").refused(&["report", &example, "--templates", "typo"]),
        "did you mean `report.md`?",
    );
    assert_says(&sandbox.write("all/report.css", "edited").refused(&["templates", "-o", "all"]), "differs");
}

#[test]
fn tables_are_safe_csv_and_never_inputs() {
    let sandbox = Sandbox::new();
    let rows: String = (0..6).map(|it| format!("=cmd(),{it},100,{}\n", 100 + 20 * it)).collect();
    sandbox.write("runs/t.csv", format!("config,prompt,rounds,accepted\n{rows}"));
    let report = |folder| sandbox.ok(&["report", "runs", "-o", folder, "--print", "json"]);
    let json: serde_json::Value = serde_json::from_str(&report("runs/out")).unwrap();
    let csv = sandbox.read("runs/out/tables/configs-1.csv");
    let low = json["configs"][0]["tokens_per_round"]["low"].as_f64().unwrap();
    assert_says(&csv, "Tokens per round,Tokens per round low,Tokens per round high");
    assert_says(&csv, &format!("'=cmd(),6,2.50,{low:.2},"));

    let again: serde_json::Value = serde_json::from_str(&report("runs/out")).unwrap();
    assert_eq!(again["sources"], json["sources"]);
    assert_says(
        &sandbox.write("mine/tables/configs-1.csv", "mine").refused(&["report", "runs", "-o", "mine"]),
        "draftfit did not write it",
    );
}

#[test]
fn a_wide_pattern_passes_over_the_last_report_and_the_file_itself() {
    for pattern in ["**/*.csv", "*"] {
        let sandbox = with_runs(&format!("paths = '{pattern}'\n"));
        let run = || sandbox.ok(&[&["report", "-o", "c/out", "--print", "json"], &FILE[..]].concat());
        assert!(run() == run(), "{pattern}");
    }
}

#[test]
fn a_users_own_report_json_is_not_replaced() {
    let sandbox = Sandbox::new();
    sandbox.write("out/report.json", r#"{"mine":1}"#).refused(&[
        "report",
        &fixture("pull-request/main.csv"),
        "-o",
        "out",
    ]);
    assert_eq!(sandbox.read("out/report.json"), r#"{"mine":1}"#);
}
