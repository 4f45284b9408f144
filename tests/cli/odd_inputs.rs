//! Inputs that the property tests or the fuzzer once found a fault with.

use crate::support::*;

#[test]
fn a_repeat_without_its_length_counts_whichever_arm_is_the_base() {
    let table = "config,prompt,prompt_tokens,rounds,accepted\na,p,100,10,10\na,p,,10,30\nb,p,100,10,20\n";
    // `a` makes 2 and 4 tokens a round, and `b` makes 3.
    for base in ["a", "b"] {
        assert_near(&report_on(table, &["--base", base]).json["comparisons"][0]["ratio"], 1.0, 1e-12);
    }
}

#[test]
fn json_in_a_quoted_cell_leaves_a_csv_a_csv() {
    let table = "config,rounds,accepted,output\na,10,15,\"Here it is:\n{\"\"b\"\": 1}\n\"\n";
    assert_near(&report_on(table, &[]).config("a")["tokens_per_round"], 2.5, 1e-12);
}
