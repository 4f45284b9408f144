//! A program that uses all of the first release's library. It must compile and pass as it stands.

use std::fmt::Debug;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};

use draftfit::{AnalysisOptions, CompareOptions, Dataset, Error, Gate, Input, LoadOptions, Metric, Report};

use super::frozen;
use crate::support::Sandbox;

#[test]
fn types_keep_their_traits() {
    fn plain<T: Clone + Debug + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + 'static>() {}
    fn word<T: Copy + Eq + serde::Serialize>() {}
    fn error<T: std::error::Error + Send + Sync + 'static>() {}
    plain::<(Dataset, Report, Input, Gate, Metric, LoadOptions, AnalysisOptions, CompareOptions)>();
    word::<(Gate, Metric)>();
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
