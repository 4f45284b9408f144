//! Opens reports in headless Chromium and Firefox, at phone and desktop widths, light and dark.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{ROOT, Sandbox, assert_says, corpus};

/// The lines that tests/browser/check.js prints, one for each fault.
fn faults(page: &Path) -> String {
    found_by("check.js", page)
}

fn found_by(script: &str, page: &Path) -> String {
    found_in(None, script, page)
}

fn found_in(browser: Option<&str>, script: &str, page: &Path) -> String {
    let script = format!("{ROOT}/tests/browser/{script}");
    let output =
        Command::new("node").arg(script).arg(page).args(browser).output().expect("node is installed");
    let faults = String::from_utf8(output.stdout).unwrap();
    assert_eq!(
        output.status.success(),
        faults.is_empty(),
        "the check did not run; tests/browser/setup.sh installs it\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    faults
}

#[track_caller]
fn assert_sound(page: &Path) {
    let faults = faults(page);
    assert!(faults.is_empty(), "{faults}");
}

/// Reports on one simulated file for each set of flags.
#[track_caller]
fn assert_sound_on(simulations: impl IntoIterator<Item = impl AsRef<str>>, expected: &str) {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("in")).unwrap();
    for (index, flags) in simulations.into_iter().enumerate() {
        sandbox.simulate(&format!("in/{index}.csv"), flags.as_ref());
    }
    let report = sandbox.report(&["in"]);
    assert_says(&report.html, "<figure");
    assert_says(&report.html, expected);
    assert_sound(&sandbox.path("out/report.html"));
}

#[test]
#[ignore = "needs chromium and tests/browser/setup.sh"]
fn each_planted_fault_is_found() {
    let faults = faults(Path::new(&format!("{ROOT}/tests/browser/broken.html")));
    for planted in [
        "desktop light console: planted",
        "desktop light request: file:",
        "phone light scroll:",
        "desktop light anchor: #nowhere",
        "phone dark clipped: #figure: \"past the edge\"",
        "phone dark overlap: #figure: \"first label\" meets \"second label\"",
        "phone light axe: image-alt",
        "desktop dark axe: color-contrast",
    ] {
        assert_says(&faults, planted);
    }
    for absent in ["desktop light scroll:", "light axe: color-contrast"] {
        assert!(!faults.contains(absent), "{faults}");
    }
}

#[test]
#[ignore = "needs chromium and tests/browser/setup.sh"]
fn the_example_reports() {
    let folders = fs::read_dir(format!("{ROOT}/reports")).unwrap();
    let pages: Vec<PathBuf> =
        folders.map(|it| it.unwrap().path().join("report.html")).filter(|it| it.exists()).collect();
    assert!(!pages.is_empty());
    pages.iter().for_each(|page| assert_sound(page));
}

#[test]
#[ignore = "needs chromium and tests/browser/setup.sh"]
fn one_config() {
    assert_sound_on(["--depths 4"], "1 config ·");
}

#[test]
#[ignore = "needs chromium and tests/browser/setup.sh"]
fn thirty_configs() {
    let drafter = |index| {
        let depths = if index == 0 { "0,2,4" } else { "2,4,6" };
        format!("--drafter drafter{index} --depths {depths} --alpha 0.{} --prompts 16", 55 + 3 * index)
    };
    assert_sound_on((0..10).map(drafter), "30 configs ·");
}

#[test]
#[ignore = "needs chromium and tests/browser/setup.sh"]
fn long_and_chinese_names() {
    // With `-k2` it has 80 characters, and nowhere to break.
    let long = format!("{:W<77}", "Llama_3.3_70B_Instruct_speculator.eagle3_W8A8_FP8_dynamic_");
    let chinese = "通义千问推测解码草稿模型长上下文滑动窗口注意力实验";
    let shared = format!("--prompts 16 --workloads 代码生成,{long}");
    let drafters = [
        format!("--drafter {long} --depths 0,2,4 {shared}"),
        format!("--drafter {chinese} --depths 2,4 --alpha 0.7 {shared}"),
    ];
    assert_sound_on(drafters, chinese);
}

#[test]
#[ignore = "needs chromium and tests/browser/setup.sh"]
fn three_points() {
    assert_sound_on(["--depths 4 --prompts 3"], "3 prompts");
}

#[test]
#[ignore = "needs chromium and tests/browser/setup.sh"]
fn thousands_of_points() {
    assert_sound_on(["--depths 0,4 --prompts 3000 --cliff-at 8000"], "3,000 prompts");
}

#[test]
#[ignore = "needs chromium and tests/browser/setup.sh"]
fn a_page_sorts_saves_and_reads_out_points_and_is_whole_without_its_script() {
    for example in fs::read_dir(format!("{ROOT}/reports")).unwrap() {
        let page = example.unwrap().path().join("report.html");
        assert_eq!(found_by("use.js", &page), "", "{}", page.display());
    }
}

#[test]
#[ignore = "needs firefox-esr and tests/browser/setup.sh"]
fn a_page_works_in_firefox() {
    for example in ["campaign", "load"] {
        let page = format!("{ROOT}/reports/{example}/report.html");
        assert_eq!(found_in(Some("firefox"), "use.js", Path::new(&page)), "");
    }
}

#[test]
#[ignore = "needs chromium, tests/browser/setup.sh and ../shared"]
fn real_sweeps_show_their_decision_on_the_first_screen() {
    for input in [corpus("../sweeps/load"), corpus("llama-cpp/v100-depth-sweep")] {
        let sandbox = Sandbox::new();
        let report = sandbox.report(&[&input]);
        crate::page::assert_short(&report.markdown);
        assert_eq!(found_by("use.js", &sandbox.path("out/report.html")), "");
    }
}

#[test]
#[ignore = "needs chromium and tests/browser/setup.sh"]
fn a_page_without_its_style_and_script_is_found_out() {
    let page = fs::read_to_string(format!("{ROOT}/reports/campaign/report.html")).unwrap();
    let sandbox = Sandbox::new();
    sandbox.write(
        "p.html",
        page.replace("<style>", "<style media=\"not all\">").replace("<script>", "<script>//"),
    );
    let faults = found_by("use.js", &sandbox.path("p.html"));
    ["first screen", "height", "phone", "sort", "save", "point"]
        .iter()
        .for_each(|it| assert_says(&faults, &format!("{it}: ")));
}

#[test]
#[ignore = "needs chromium, and tests/browser/setup.sh"]
fn a_curve_is_sound() {
    let sandbox = Sandbox::new();
    sandbox.report(&[&crate::support::fixture("cases/verdicts/checkpoints.csv"), "--along", "checkpoint"]);
    assert_sound(&sandbox.path("out/report.html"));
}
