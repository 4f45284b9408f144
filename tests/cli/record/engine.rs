//! Plays a script of rounds in the shape that each engine streams.

use std::sync::Mutex;

use serde_json::{Value, json};

use super::http::{CHAT, Connection, Request, Server};

pub const DEPTH: usize = 3;
/// Of a reply that thinks: the first token and these rounds, 11 tokens in all.
pub const REASONING_ROUNDS: usize = 4;
const REASONING_TOKENS: usize = 11;

/// The draft tokens that each round accepts, for the prompt of this number.
pub fn script(number: usize) -> Vec<usize> {
    [vec![3, 0, 2, 1, 3, 3, 0, 1], vec![2; number]].concat()
}

/// The warm-up has no number, and plays script 0.
pub fn number(request: &Request) -> usize {
    let text = request.body["messages"][0]["content"].as_str().unwrap();
    text.rsplit(' ').next().unwrap().parse().unwrap_or(0)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    VllmSummary,
    VllmDetailed,
    Sglang,
    Trtllm,
    /// Without `per_request_spec_decode_stats`.
    TrtllmMean,
    LlamaCpp,
    /// vLLM without per-request metrics.
    Metrics,
    Chunks,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Text {
    Plain,
    Tags,
    Field(&'static str),
    Looping,
}

#[derive(Clone, Copy, Debug)]
pub struct Engine {
    pub kind: Kind,
    pub text: Text,
    pub drafts: bool,
    /// The second round, of one token, gets no chunk of its own.
    pub merges: bool,
}

impl Kind {
    pub fn engine(self) -> Engine {
        Engine { kind: self, text: Text::Plain, drafts: true, merges: false }
    }
}

/// vLLM's counters after these rounds, in so many requests.
pub fn exposition(rounds: &[usize], requests: usize) -> String {
    let (count, accepted) = (rounds.len(), rounds.iter().sum::<usize>());
    let line = |name: &str, label: &str, value: usize| {
        format!("vllm:{name}{{engine=\"0\",model_name=\"m\"{label}}} {value}.0\n")
    };
    let positions = (0..DEPTH).map(|at| {
        let reached = rounds.iter().filter(|&&kept| kept > at).count();
        line("spec_decode_num_accepted_tokens_per_pos_total", &format!(",position=\"{at}\""), reached)
    });
    let totals = [
        ("num_requests_running", 0),
        ("generation_tokens_total", requests + count + accepted),
        ("prefix_cache_queries_total", 100 * requests),
        ("prefix_cache_hits_total", 25 * requests),
        ("spec_decode_num_drafts_total", count),
        ("spec_decode_num_draft_tokens_total", DEPTH * count),
        ("spec_decode_num_accepted_tokens_total", accepted),
    ];
    totals.into_iter().map(|(name, value)| line(name, "", value)).chain(positions).collect()
}

impl Engine {
    pub fn serve(self) -> Server {
        self.serve_with(|_, _, _| false)
    }

    /// `intercept` sees each chat request and its events first, and says whether it has answered.
    pub fn serve_with(
        self,
        intercept: impl Fn(&Request, &[Value], &mut Connection) -> bool + Send + Sync + 'static,
    ) -> Server {
        let served = Mutex::new(Vec::<Vec<usize>>::new());
        Server::start(move |request, out| {
            match &*request.path {
            "/v1/models" => out.reply(200, "", r#"{"object":"list","data":[{"id":"/home/someone/m"}]}"#),
            "/metrics" if self.kind == Kind::Metrics => {
                let served = served.lock().unwrap();
                out.reply(200, "", &exposition(&served.concat(), served.len()));
            }
            CHAT if self.refuses(&request.body) => out.reply(
                400,
                "",
                r#"{"object":"error","message":"Extra inputs are not permitted","type":"BadRequestError","code":400}"#,
            ),
            CHAT => {
                served.lock().unwrap().push(script(number(request)));
                let events = self.events(request);
                if !intercept(request, &events, out) {
                    out.stream(&events);
                }
            }
            _ => out.reply(404, "", r#"{"detail":"Not Found"}"#),
        }
        })
    }

    fn refuses(self, body: &Value) -> bool {
        let known = ["model", "messages", "stream", "stream_options", "max_tokens", "temperature", "seed"];
        matches!(self.kind, Kind::Trtllm | Kind::TrtllmMean)
            && body.as_object().unwrap().keys().any(|key| !known.contains(&key.as_str()))
    }

    fn delta(self, tokens: std::ops::Range<usize>) -> Value {
        let mut delta = json!({});
        for token in tokens {
            let (field, text) = match (self.text, token) {
                (Text::Tags, 0) => ("content", "<th".into()),
                (Text::Tags, 1) => ("content", "ink>".into()),
                (Text::Tags, 8) => ("content", "</thi".into()),
                (Text::Tags, 9) => ("content", "n".into()),
                (Text::Tags, 10) => ("content", "k>".into()),
                (Text::Looping, _) => ("content", "zébra and again ".into()),
                (Text::Field(field), ..REASONING_TOKENS) => (field, format!("zébra{token} ")),
                _ => ("content", format!("zébra{token} ")),
            };
            delta[field] = format!("{}{text}", delta[field].as_str().unwrap_or_default()).into();
        }
        delta
    }

    pub fn events(self, request: &Request) -> Vec<Value> {
        let rounds = if self.drafts { script(number(request)) } else { vec![0; 20] };
        self.play(request, &Vec::from_iter(rounds.into_iter().map(|kept| (DEPTH, kept))))
    }

    /// Each round is its drafted and accepted tokens.
    pub fn play(self, request: &Request, rounds: &[(usize, usize)]) -> Vec<Value> {
        let (body, is_llama) = (&request.body, self.kind == Kind::LlamaCpp);
        let has_usage = body["stream_options"]["include_usage"] == true;
        let is_counting = has_usage && body["stream_options"]["continuous_usage_stats"] == true && !is_llama;
        let prompt = 20 + 10 * number(request);
        let usage = |tokens: usize| json!({"prompt_tokens": prompt, "completion_tokens": tokens, "total_tokens": prompt + tokens});
        let timings = |tokens: usize, drafted: usize, accepted: usize| {
            let mut timings = json!({"cache_n": 5, "prompt_n": prompt - 5, "predicted_n": tokens, "predicted_ms": 10 * (tokens - 1)});
            if drafted > 0 && self.drafts {
                (timings["draft_n"], timings["draft_n_accepted"]) = (drafted.into(), accepted.into());
            }
            timings
        };
        let chunk = |delta: Value, tokens: usize| {
            let choice = json!({"index": 0, "delta": delta, "finish_reason": null});
            let usage = is_counting.then(|| usage(tokens));
            json!({"object": "chat.completion.chunk", "choices": [choice], "usage": usage})
        };

        let mut events = vec![chunk(json!({"role": "assistant", "content": ""}), 0)];
        let (mut sent, mut tokens, mut drafted, mut accepted) = (0, 0, 0, 0);
        for (step, &(offered, kept)) in [(0, 0)].iter().chain(rounds).enumerate() {
            (tokens, drafted, accepted) = (tokens + kept + 1, drafted + offered, accepted + kept);
            if self.merges && step == 2 {
                continue;
            }
            for end in if is_llama { tokens - kept..=tokens } else { tokens..=tokens } {
                let mut event = chunk(self.delta(std::mem::replace(&mut sent, end)..end), end);
                if is_llama && body["timings_per_token"] == true {
                    event["timings"] = timings(end, drafted, accepted);
                }
                if matches!(self.kind, Kind::Trtllm | Kind::TrtllmMean) {
                    event["choices"][0]["avg_decoded_tokens_per_iter"] =
                        (end as f32 / (step + 1) as f32).into();
                }
                events.push(event);
            }
        }
        // These two give the reason in a chunk of its own; the others, with the last tokens.
        if is_llama || self.kind == Kind::Sglang {
            events.push(json!({"choices": [{"index": 0, "delta": {}}]}));
        }
        let last = &mut events.last_mut().unwrap()["choices"][0];
        last["finish_reason"] = "stop".into();

        let count = rounds.len();
        let histogram =
            Vec::from_iter((0..=DEPTH).map(|kept| rounds.iter().filter(|it| it.1 == kept).count()));
        let mut closing = json!({"choices": [], "usage": usage(tokens)});
        match self.kind {
            Kind::LlamaCpp => closing["timings"] = timings(tokens, drafted, accepted),
            _ if !self.drafts => {}
            Kind::VllmSummary | Kind::VllmDetailed => {
                let lists: Option<(Vec<_>, Vec<_>)> =
                    (self.kind == Kind::VllmDetailed).then(|| rounds.iter().copied().unzip());
                let (per_step_drafted, per_step_accepted) = lists.unzip();
                closing["metrics"] = json!({"generation_time_ms": null, "speculative_decoding": {
                    "num_spec_steps": count, "num_draft_tokens": drafted, "num_accepted_draft_tokens": accepted,
                    "num_spec_tokens": DEPTH, "acceptance_histogram": histogram,
                    "per_step_drafted": per_step_drafted, "per_step_accepted": per_step_accepted,
                }});
            }
            Kind::Trtllm => {
                last["speculative_decoding"] = json!({
                    "num_spec_steps": count, "total_draft_tokens": drafted, "total_accepted_draft_tokens": accepted,
                    "num_spec_tokens": DEPTH, "acceptance_histogram": histogram,
                });
            }
            Kind::Sglang if body["return_spec_tokens_details"] == true => {
                events.push(json!({"choices": [], "sglext": {"spec_tokens_details": {
                    "spec_verify_ct": count, "spec_num_proposed_drafts": drafted, "spec_num_correct_drafts": accepted,
                    "spec_accept_length": tokens as f64 / count as f64, "spec_correct_drafts_histogram": histogram,
                }}}));
            }
            _ => {}
        }
        events.extend(has_usage.then_some(closing));
        events
    }
}
