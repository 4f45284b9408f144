//! A program that uses all of the library. It must compile and pass as it stands.

use std::fmt::Debug;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};

use draftfit::{AnalysisOptions, CompareOptions, Dataset, Error, Gate, Input, LoadOptions, Metric, Report};
use draftfit::{Comparison, Config, Effect, Estimate, Term, Trend, Verdict};

use super::frozen;
use crate::support::Sandbox;

#[test]
fn types_keep_their_traits() {
    fn plain<T: Clone + Debug + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + 'static>() {}
    fn word<T: Copy + Eq + serde::Serialize>() {}
    fn error<T: std::error::Error + Send + Sync + 'static>() {}
    plain::<(Dataset, Report, Input, Gate, Metric, LoadOptions, AnalysisOptions, CompareOptions)>();
    plain::<(Config, Effect, Comparison, Estimate, Term, Trend, Verdict)>();
    word::<(Gate, Metric)>();
    word::<(Term, Trend, Verdict)>();
    error::<Error>();
    assert!(Gate::Pass < Gate::Inconclusive && Gate::Inconclusive < Gate::Fail);
    assert_eq!(Metric::default(), Metric::TokensPerRound);
    assert_eq!(Input::from("a"), Input::from(PathBuf::from("a")));
    assert_ne!(Input::from(Path::new("a")), Input::named("name", "a"));
}

#[test]
fn every_function_and_option_works() -> Result<(), Error> {
    let mut loading = LoadOptions::default();
    loading.columns = vec![("workload".to_owned(), "gpu".to_owned())];
    (loading.by, loading.group) = (vec!["config".to_owned()], vec!["group".to_owned()]);
    (loading.conditions, loading.strict) = (vec!["group=small".to_owned()], true);
    let mut options = AnalysisOptions::default();
    (options.confidence, options.resamples, options.seed, options.run_noise) =
        (0.9f64, 99usize, 1u64, 0.01f64);
    options.base = Some("new".to_owned());
    let mut comparing = CompareOptions::default();
    (comparing.gate, comparing.metric) = (Some(0.01f64), Metric::Speed);

    let dataset: Dataset = draftfit::load([frozen("table.csv")], &loading)?;
    let report: Report = draftfit::analyse(&dataset, &options)?;
    assert_eq!(report.gate(), None);
    let arms: Dataset = draftfit::load_arms(vec![Input::from(frozen("table.csv"))], &loading)?;
    let report: Report = draftfit::compare(&arms, &options, &comparing)?.with_templates(frozen("blocks"))?;
    // `old` writes 7% fewer tokens in the same time.
    match report.gate().unwrap() {
        Gate::Fail => {}
        Gate::Pass | Gate::Inconclusive => panic!("{}", report.text()),
    }

    let (sandbox, files): (_, Vec<(String, String)>) = (Sandbox::new(), report.files()?);
    let (): () = report.write(sandbox.path("out"))?;
    let pages: [String; 4] = [report.html()?, report.markdown()?, report.json()?, report.comment()?];
    for (name, page) in ["report.html", "report.md", "report.json", "comment.md"].into_iter().zip(pages) {
        assert_eq!(sandbox.read(&format!("out/{name}")), page, "{name}");
        assert!(files.contains(&(name.to_owned(), page)), "{name}");
    }
    let first_screen: String = report.text();
    assert!(first_screen.contains("`old`"));
    Ok(())
}

#[test]
fn errors_keep_their_kinds() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "rounds,accepted\n4,6\n").write("broken/report.md", "{{");
    let load = |name: &str| draftfit::load([sandbox.path(name)], &Default::default());
    let (dataset, usual) = (load("t.csv").unwrap(), AnalysisOptions::default());
    let report = draftfit::analyse(&dataset, &usual).unwrap();

    let Err(Error::Io { action, path, cause, .. }) = report.clone().with_templates(sandbox.path("absent"))
    else {
        panic!("a missing folder is an error of I/O")
    };
    assert_eq!((action, path, cause.kind()), ("read", sandbox.path("absent"), std::io::ErrorKind::NotFound));
    assert!(matches!(load("broken/report.md"), Err(Error::Input { .. })));
    assert!(matches!(draftfit::analyse(&Dataset::default(), &usual), Err(Error::Input { .. })));
    assert!(matches!(draftfit::compare(&dataset, &usual, &Default::default()), Err(Error::Usage { .. })));
    let rendered = report.with_templates(sandbox.path("broken")).and_then(|it| it.markdown());
    assert!(matches!(rendered, Err(Error::Render { .. })));
}

#[test]
fn the_typed_results_agree_with_the_counts() -> Result<(), Error> {
    // At depth 1, alpha is accepted / rounds. Its odds are 1 at 1,000 prompt tokens and 1/3 at 2,000 for
    // `old`, and 3 and 1 for `new`. The offsets sum to 0 at each length.
    let mut table =
        "config,prompt,prompt_tokens,depth,rounds,drafted,accepted,output_tokens,decode_s\n".to_owned();
    for prompt in 0..12 {
        let (length, offset) = (1000 << (prompt / 6), 20 * (prompt % 6) - 50);
        table += &format!("off,p{prompt},{length},0,,0,,1001,20\n");
        for (name, level) in [("old", 5000), ("new", 7500)] {
            let accepted = level - 2500 * (prompt / 6) + offset;
            table +=
                &format!("{name},p{prompt},{length},1,10000,10000,{accepted},{},200\n", 10001 + accepted);
        }
    }
    let sandbox = Sandbox::new();
    let dataset = draftfit::load([sandbox.write("t.csv", table).path("t.csv")], &Default::default())?;
    let mut options = AnalysisOptions::default();
    options.base = Some("old".to_owned());
    let report = draftfit::analyse(&dataset, &options)?;
    let assert_is = |estimate: Option<Estimate>, expected: f64, tolerance: f64| {
        let Some(Estimate { value, interval: Some((low, high)), .. }) = estimate else {
            panic!("{estimate:?}")
        };
        assert!(
            (value - expected).abs() < tolerance && low < value && value < high,
            "{estimate:?}: {expected}"
        );
    };

    let configs: Vec<Config> = report.configs();
    let [off, new, old] = &configs[..] else { panic!("{configs:?}") };
    assert_eq!(
        (off.name.as_str(), off.baseline, off.depth_setting, off.speedup),
        ("off", true, Some(0.0), None)
    );
    assert_eq!(off.tokens_per_round.map(|it| (it.value, it.interval)), Some((1.0, None)));
    for (config, name, rate) in [(old, "old", 0.375), (new, "new", 0.625)] {
        assert_eq!((config.name.as_str(), &config.group, config.baseline), (name, &None, false));
        assert_is(config.acceptance_rate, rate, 1e-9);
        assert_is(config.tokens_per_round, 1.0 + rate, 1e-9);
        // A round takes 20 ms, as does a token of the baseline.
        assert_is(config.decode_tokens_per_s, 50.0 * (1.0 + rate), 1e-9);
        assert_is(config.speedup, 1.0 + rate, 1e-9);
    }

    let effects: Vec<Effect> = report.effects();
    for config in [None, Some("old"), Some("new")] {
        let of = |term| effects.iter().find(|it| (it.term, it.config.as_deref()) == (term, config)).unwrap();
        assert_eq!((of(Term::PromptTokens).verdict, &of(Term::PromptTokens).group), (Trend::Falls, &None));
        assert_is(of(Term::PromptTokens).estimate, -3f64.ln(), 1e-3);
        assert_eq!((of(Term::Segment).verdict, of(Term::Segment).estimate), (Trend::NoData, None));
    }

    let comparisons: Vec<Comparison> = report.comparisons();
    for metric in [Metric::TokensPerRound, Metric::Speed] {
        let gain = comparisons.iter().find(|it| it.candidate == "new" && it.metric == metric).unwrap();
        assert_eq!((gain.base.as_str(), &gain.group, gain.verdict), ("old", &None, Verdict::Better));
        assert_is(Some(gain.ratio), 1.625 / 1.375, 1e-9);
    }
    Ok(())
}
