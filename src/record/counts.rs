//! A request's counts, from the best source that its reply offers.

use super::client::Failure;
use super::rounds::{self, Round};
use super::stream::Stream;
use crate::dataset::{Observation, flag};
use crate::load::{Engine, ServerState};

/// Best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CountsFrom {
    Trace,
    Reply(Engine),
    Metrics,
    Chunks,
}

impl CountsFrom {
    /// For the recording's `counts_from` column.
    pub fn name(self) -> &'static str {
        match self {
            Self::Trace => "llama-cpp-trace",
            Self::Reply(engine) => engine.format(),
            Self::Metrics => "metrics",
            Self::Chunks => "chunks",
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Trace => "llama.cpp's per-token timings",
            Self::Reply(Engine::LlamaCpp) => "llama.cpp's timings for each request",
            Self::Reply(Engine::Vllm) => "vLLM's per-request metrics",
            Self::Reply(Engine::Sglang) => "SGLang's per-request details",
            Self::Reply(_) => "TensorRT-LLM's per-request counts",
            Self::Metrics => "/metrics, before and after each request",
            Self::Chunks => "the sizes of streamed chunks, so they are estimates: merged chunks inflate them",
        }
    }
}

pub(super) struct Counts {
    pub from: CountsFrom,
    pub row: Observation,
    pub rounds: Option<Vec<Round>>,
    pub flags: Vec<&'static str>,
}

/// The counts in the reply itself, if it has any.
pub(super) fn in_reply(stream: &Stream) -> Result<Option<Counts>, Failure> {
    let row = stream.reply.clone().finish().map_err(impossible)?;
    let Some((engine, row)) = stream.reply.engine.zip(row) else { return Ok(None) };
    let adds_up = |rounds: &Vec<Round>| {
        let sum = |of: fn(&Round) -> u64| Some(rounds.iter().map(of).fold(0, u64::saturating_add));
        (sum(|it| it.drafted), sum(|it| it.accepted)) == (row.drafted.get(), row.accepted.get())
    };
    let rounds = rounds::rounds(stream).filter(adds_up);
    let from = if engine == Engine::LlamaCpp && rounds.is_some() {
        CountsFrom::Trace
    } else {
        CountsFrom::Reply(engine)
    };
    Ok(Some(Counts {
        from,
        row,
        rounds: rounds.filter(|it| !it.is_empty()),
        flags: Vec::from_iter(stream.reply.outruns_its_depth().then_some(flag::ADAPTIVE)),
    }))
}

pub(super) fn impossible(cause: &str) -> Failure {
    Failure::Unusable(format!("the server's counts are impossible: {cause}"))
}

/// The change in the server's counters, if it has any that count drafts.
pub(super) fn in_metrics(
    stream: &Stream,
    before: &ServerState,
    after: &ServerState,
) -> Result<Option<Counts>, Failure> {
    if after.scrape.is_v0() {
        return Ok(None);
    }
    let change = after
        .scrape
        .since(&before.scrape)
        .map_err(|_| Failure::Transport("the server restarted during the request".into()))?;
    let Some(drafts) = change.drafts().map_err(|skip| Failure::Unusable(skip.reason().into()))? else {
        return Ok(None);
    };
    let mut row = Observation {
        rounds: drafts.rounds.into(),
        drafted: drafts.drafted.into(),
        accepted: drafts.accepted.into(),
        estimated: change.is_estimated(),
        ..Observation::default()
    };
    if row.rounds.get() == Some(0) {
        row.rounds = None.into();
        row.drafted = Some(0).into();
        row.accepted = Some(0).into();
    } else {
        row.details_mut().per_position = drafts.per_position;
    }
    // A stop token can cut the last round, so the server may count up to one draft more than it sent.
    let slack =
        row.drafted.get().zip(row.rounds.get()).map_or(16, |(drafted, rounds)| drafted.div_ceil(rounds));
    let served = after.generated.zip(before.generated).map(|(after, before)| (after - before) as u64);
    let counted = row.rounds.get().zip(row.accepted.get()).map(|(rounds, accepted)| 1 + rounds + accepted);
    // Behind a load balancer, the counters may be those of a replica that never saw the request.
    if served.zip(stream.output_tokens).is_some_and(|(served, own)| served.saturating_add(1) < own) {
        return Ok(None);
    }
    let has_more =
        stream.output_tokens.is_some_and(|own| served.max(counted) > Some(own.saturating_add(slack)));
    let flags = Vec::from_iter((has_more || before.running > Some(0.0)).then_some(flag::OTHER_TRAFFIC));
    Ok(Some(Counts { from: CountsFrom::Metrics, row, rounds: None, flags }))
}

/// Takes each chunk after the first for one step of the engine, or for as few as the depth allows.
pub(super) fn in_chunks(stream: &Stream, depth: Option<u32>) -> Result<Counts, Failure> {
    let tokens = stream.output_tokens.or(stream.chunks.last().and_then(|chunk| chunk.tokens));
    let tokens = tokens.ok_or_else(|| {
        Failure::Unusable("the reply has neither draft counts nor `usage`, so nothing can be counted".into())
    })?;
    let events = (stream.chunks.len() as u64).saturating_sub(1);
    let sizes: Option<Vec<u64>> =
        stream.chunks.windows(2).map(|pair| pair[1].tokens?.checked_sub(pair[0].tokens?)).collect();
    let sized = sizes.zip(depth.map(u64::from));
    let rounds =
        sized.as_ref().map_or(events, |(sizes, depth)| sizes.iter().map(|it| it.div_ceil(depth + 1)).sum());
    let accepted = tokens.saturating_sub(1).saturating_sub(rounds);
    // A stop token, or a character of several tokens, arrives with no chunk of its own.
    let row = match accepted <= 2 + tokens / 50 {
        true => Observation { drafted: Some(0).into(), accepted: Some(0).into(), ..Observation::default() },
        false if rounds == 0 => {
            return Err(Failure::Unusable(
                "the whole reply came in one chunk; a proxy may be buffering it".into(),
            ));
        }
        false => Observation {
            rounds: Some(rounds).into(),
            accepted: Some(accepted).into(),
            ..Observation::default()
        },
    };
    let mut row = Observation { estimated: true, output_tokens: Some(tokens).into(), ..row };
    if let Some((sizes, depth)) = sized.filter(|_| row.rounds.get() == Some(events)) {
        let reached: Vec<_> =
            (1..=depth).map(|kept| sizes.iter().filter(|&&size| size > kept).count() as u64).collect();
        if reached.iter().sum::<u64>() == accepted {
            row.details_mut().per_position = reached;
        }
    }
    Ok(Counts { from: CountsFrom::Chunks, row, rounds: None, flags: vec![] })
}
