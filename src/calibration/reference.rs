//! Our standard errors, which no report prints, against those of `scripts/reference.py`.

use serde_json::Value;

use crate::model::Term;
use crate::model::partial::analyse_in_part;

#[test]
fn jackknife_errors_match_statsmodels() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/reference/requests.csv");
    let dataset = crate::api::load([path], &Default::default()).unwrap();
    let theirs: Value =
        serde_json::from_str(include_str!("../../fixtures/reference/statsmodels.json")).unwrap();
    for (term, name) in Term::ALL.into_iter().zip(["prompt_tokens", "segment", "depth"]) {
        let ours = analyse_in_part(&dataset, |it| it.slope(term)).unwrap().standard_error;
        let expected = theirs[name]["standard_error"].as_f64().unwrap();
        assert!((ours - expected).abs() < 1e-8, "{name}: {ours} against {expected}");
    }
}
