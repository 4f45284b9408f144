//! `tune` with the real `llama-server`.

use super::*;

#[test]
#[ignore = "needs llama-server and two models: LLAMA_SERVER, LLAMA_TARGET and LLAMA_DRAFT"]
fn a_real_server_is_tuned() {
    let [server, target, draft] =
        ["LLAMA_SERVER", "LLAMA_TARGET", "LLAMA_DRAFT"].map(|name| std::env::var(name).expect(name));
    let sandbox = Sandbox::new();
    // Spec-Bench's form.
    let questions =
        ["a lighthouse", "a merge sort", "the tides", "a good soup", "prime numbers"].into_iter().zip(81..);
    sandbox.write("questions.jsonl", String::from_iter(questions.map(|(topic, id)| format!("{}\n", json!({"question_id": id, "category": "writing", "turns": [format!("Describe {topic}."), "Again."]})))));
    let serve = format!("'{server}' -m '{target}' -t 1 -c 512 -np 1 --host 127.0.0.1 --port {{port}}");
    let drafter = format!(
        "small=--spec-type draft-simple -md '{draft}' -td 1 --spec-draft-p-min 0 --spec-draft-n-max {{depth}}"
    );
    let flags = [
        "--depths",
        "1,4",
        "--prompts",
        "questions.jsonl",
        "--max-tokens",
        "12",
        "--warmup",
        "0",
        "-o",
        "runs",
    ];
    let text = sandbox.ok(&[&["tune", "--serve", &serve, "--drafter", &drafter], &flags[..]].concat());
    let report = report(&sandbox);
    assert_says(&text, report["recommendations"][0]["command"].as_str().unwrap());
    for config in items(&report["configs"]).iter().filter(|it| it["baseline"] == false) {
        let tokens = config["tokens_per_round"]["value"].as_f64().unwrap();
        assert!(tokens > 1.0 && tokens <= 1.0 + config["depth_setting"].as_f64().unwrap(), "{config}");
        assert!(
            config["prompts"] == 5
                && config["speedup"]["low"].is_number()
                && config["same_output"].is_number(),
            "{config}"
        );
    }
    assert_eq!(config(&report, "baseline")["same_output"], 1.0);
    assert!(
        sandbox
            .read("runs/final/baseline/users-1.jsonl")
            .lines()
            .all(|row| row.contains("\"cached_tokens\":0"))
    );
}
