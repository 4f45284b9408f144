//! The server's throughput and energy, and percentiles over requests.

use super::shared::config_cell;
use crate::model::ConfigResult;
use crate::model::serving::Spread;
use crate::report::cell::{count, name, text};
use crate::report::document::{Block, Table};
use crate::report::layout::table;
use crate::report::names::Names;
use crate::report::numbers::Unit;
use crate::sorting::ShortList;

/// Each quantity's title and unit, and whether it is a time.
fn described(quantity: &str) -> (&'static str, Unit, bool) {
    match quantity {
        "ttft_ms" => ("Time to first token (ms)", Unit::Amount, true),
        "tpot_ms" => ("Time per output token (ms)", Unit::Amount, true),
        "itl_ms" => ("Inter-token latency: gap between chunks (ms)", Unit::Amount, true),
        "e2e_ms" => ("End-to-end latency (ms)", Unit::Amount, true),
        "user_tokens_per_s" => ("Tokens/s for a user, with prefill", Unit::Amount, true),
        "drafted" => ("Drafted tokens", Unit::Amount, false),
        "accepted" => ("Accepted tokens", Unit::Amount, false),
        "acceptance_rate" => ("Acceptance rate", Unit::Share, false),
        _ => ("Tokens per round", Unit::Tokens, false),
    }
}

pub(super) fn blocks(naming: &Names, configs: &[ConfigResult]) -> Vec<Block> {
    let times = spreads(naming, configs, true).map(|it| it.detail("Latency over requests"));
    let counts = spreads(naming, configs, false).map(|it| it.detail("Drafts over requests"));
    [rates(naming, configs), times, counts].into_iter().flatten().collect()
}

fn rates(naming: &Names, configs: &[ConfigResult]) -> Option<Block> {
    let row = |config: &ConfigResult| {
        let it = &config.serving;
        let rates =
            [it.output_tokens_per_s, it.requests_per_s, it.mean_concurrency, it.tokens_per_joule, it.power_w];
        let titles =
            ["Server tokens/s", "Requests/s", "Mean concurrency", "Tokens per joule", "Watts per GPU"];
        let cells = titles.into_iter().zip(rates.map(|rate| Unit::Amount.plain_cell(rate)));
        rates
            .iter()
            .any(Option::is_some)
            .then(|| [("Config", config_cell(naming, config))].into_iter().chain(cells))
    };
    let mut table = table(1, configs.iter().filter_map(row));
    table.notes.push("Server tokens/s adds up all users. At a fixed request rate it follows the load, so it can hide a large gain for each user.".into());
    (!table.rows.is_empty()).then(|| table.titled("What the server delivered"))
}

fn spreads(naming: &Names, configs: &[ConfigResult], are_times: bool) -> Option<Table> {
    let mut all: Vec<(&ConfigResult, &Spread)> =
        configs.iter().flat_map(|config| config.serving.spreads.iter().map(move |it| (config, it))).collect();
    all.retain(|(_, spread)| described(spread.quantity).2 == are_times);
    let order: Vec<_> = all.iter().map(|it| it.1.quantity).collect();
    all.order_by_key(|it| order.iter().position(|&quantity| quantity == it.1.quantity));
    let row = |&(config, it): &(&ConfigResult, &Spread)| {
        let (title, unit, _) = described(it.quantity);
        let labels = [
            ("Quantity", text(title).remark(it.stated.then_some("as stated"))),
            (
                "Config",
                naming.config_cell(
                    Some(&*config.levels.name).filter(|_| configs.len() > 1 || config.group.is_some()),
                ),
            ),
            ("Run", name(it.run.as_deref())),
            ("At batch", count(config.serving.batch)),
            ("Requests", count(it.requests)),
        ];
        let figures = [it.mean, it.min, it.p50, it.p90, it.p95, it.p99, it.max].map(|it| unit.plain_cell(it));
        labels.into_iter().chain(["Mean", "Min", "p50", "p90", "p95", "p99", "Max"].into_iter().zip(figures))
    };
    let mut table = table(3, all.iter().map(row));
    if all.iter().any(|it| !it.1.stated) {
        table.notes.push("A percentile q is the value at ⌊n·q⌋ of the sorted requests, as in TensorRT-LLM. These describe this sample, and have no intervals.".into());
    }
    (!all.is_empty()).then_some(table)
}
