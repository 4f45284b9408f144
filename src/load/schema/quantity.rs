//! What a column measures, by the words and the unit in its name: `Decode tok/s`, `baseline_tps`, `latency_p50 (ms)`.

use std::ops::Range;
use std::sync::LazyLock;

/// Those of one family come best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Quantity {
    /// Tokens a second, for one user unless the rows show otherwise.
    Speed,
    TokenTime,
    /// Tokens a second, for the whole server if it had several users.
    Throughput,
    DecodeTime,
    WholeTime,
    TokensPerRound,
    AcceptanceRate,
    /// A rate or a length, which only its values tell.
    Acceptance,
    Speedup,
    FirstToken,
    Accepted,
    Drafted,
    Rounds,
    OutputTokens,
    /// It is about acceptance, and its name does not say how it was counted.
    Unclear,
    /// A measurement of no use here, such as a percentile, the prefill's speed or memory.
    Other,
}

impl Quantity {
    pub fn is_speed(self) -> bool {
        self <= Self::Throughput
    }

    pub fn is_pace(self) -> bool {
        self <= Self::WholeTime
    }

    pub fn is_ratio(self) -> bool {
        matches!(self, Self::TokensPerRound | Self::AcceptanceRate | Self::Acceptance)
    }

    pub fn is_count(self) -> bool {
        matches!(self, Self::Accepted | Self::Drafted | Self::Rounds)
    }

    /// Whether configs can be compared by it.
    pub fn is_result(self) -> bool {
        self <= Self::Speedup || self == Self::Accepted
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unit {
    TokensPerS,
    Ms,
    S,
    MsPerToken,
    SPerToken,
    Percent,
    Times,
    /// Such as `GB`.
    Foreign,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Measure {
    pub quantity: Quantity,
    pub unit: Option<Unit>,
    /// Of two names for one quantity, the lower is the better guide.
    pub rank: usize,
    /// Its name says that it leaves out the prefill, or is one user's.
    pub is_of_decoding: bool,
    /// The rest of the name, as it is written. It says whose figure this is: `baseline`, `16K`.
    pub whose: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Sign {
    PerSecond,
    PerToken,
    PerRound,
    Ms,
    Seconds,
    Percent,
    Mean,
    Median,
    Spread,
    Change,
    Speedup,
    Throughput,
    Speed,
    Rate,
    Time,
    FirstToken,
    Decode,
    Each,
    Output,
    Whole,
    Server,
    Prefill,
    Part,
    Tokens,
    Acceptance,
    Accepted,
    Acc,
    Alpha,
    Tau,
    Length,
    Draft,
    Foreign,
    Count,
    Filler,
}

/// Commas separate the phrases. `/` is read as `per`, and `token`, `tokens` and `toks` as `tok`.
const PHRASES: &[(Sign, &str)] = &[
    (
        Sign::PerSecond,
        "tok per s,tok per sec,tok per second,tok s,tok sec,t per s,tk per s,tps,tokps,tokpersec",
    ),
    (Sign::PerToken, "per tok,per output tok,tpot,tpt,ms tok"),
    (
        Sign::PerRound,
        "per step,per round,per cycle,per verify,per iter,per iteration,per pass,per forward,per call",
    ),
    (Sign::Ms, "ms,msec,millis,milliseconds"),
    (Sign::Seconds, "s,sec,secs,second,seconds"),
    (Sign::Percent, "%,pct,percent,percentage"),
    (Sign::Mean, "mean,avg,average,weighted"),
    (Sign::Median, "median,med,p50"),
    (
        Sign::Spread,
        "std,std dev,stdev,pstdev,stddev,sd,se,sem,var,variance,cv,ci,ci95,min,max,peak,best,worst,lo,hi,low,high,lower,upper,range,\
         spread,err,iqr,p5,p10,p25,p75,p90,p95,p99,limit,threshold",
    ),
    (Sign::Change, "delta,δ,diff,change,gain,improvement,uplift,vs,relative"),
    (Sign::Speedup, "speedup,speedups,speed up,acceleration,加速比"),
    (Sign::Throughput, "throughput,throughputs,tput,thr,吞吐,吞吐量"),
    (Sign::Speed, "speed,speeds,tg,速度"),
    (Sign::Rate, "rate,rates,ratio,fraction"),
    (Sign::Time, "time,times,latency,latencies,lat,elapsed,duration,runtime"),
    (Sign::FirstToken, "ttft,first tok,to first tok"),
    (Sign::Decode, "decode,decoding,gen,generation,generate,eval,steady"),
    (Sign::Each, "per user,per stream,per request,per req,per seq,req"),
    (Sign::Output, "output,out,completion,generated,new,reply,response,predicted,emitted,committed"),
    (Sign::Whole, "e2e,e2el,end to end,wall,walltime,clock,inference"),
    (Sign::Server, "aggregate,aggregated,agg,system,total,per gpu"),
    (Sign::Prefill, "prefill,pp,prompt,input,ppt,encode"),
    (
        Sign::Part,
        "verify,verification,step,round,cycle,forward,load,compile,warmup,startup,start,end,queue,overhead,itl",
    ),
    (Sign::Tokens, "tok"),
    (Sign::Acceptance, "acceptance,accept,接受率"),
    (Sign::Accepted, "accepted"),
    (Sign::Acc, "acc,a"),
    (Sign::Alpha, "alpha,α,hit"),
    (Sign::Tau, "tau,τ,al,mal,aal"),
    (Sign::Length, "len,length,lengths"),
    (Sign::Draft, "draft,drafts"),
    (
        Sign::Foreign,
        "ids,memory,mem,vram,ram,gb,gib,mb,mib,power,watts,energy,joule,accuracy,score,ppl,perplexity,theoretical,theo,\
         expected,ideal,pos,position,positions,cost,util,utilization,requests per,request throughput,req per,rps",
    ),
    (
        Sign::Filler,
        "values,value,all,metrics,metric,stats,timings,timing,summary,result,results,usage,perf,of,measured,client,server,客户端,服务端",
    ),
    (Sign::Count, "n,num,count"),
];

/// How many ranks each kind of name takes: its plain figure, its mean, its median, and a name with both.
const STATISTICS: usize = 4;

struct Token {
    key: String,
    span: Range<usize>,
}

/// A word ends at anything but a letter or a digit, and where a capital follows a small letter.
fn tokens(name: &str) -> Vec<Token> {
    let mut spans: Vec<Range<usize>> = Vec::new();
    for (at, next) in name.char_indices().filter(|&(_, c)| c.is_alphanumeric() || "/\\%'’".contains(c)) {
        let goes_on = |span: &&mut Range<usize>| {
            let last = name[..span.end].chars().next_back().unwrap_or(next);
            let are_letters = [last, next].iter().all(|&c| !"/\\%Δτα".contains(c));
            // The `Eval` of `HumanEval` is no word for decoding.
            let starts_a_word =
                last.is_lowercase() && next.is_uppercase() && &name[(*span).clone()] != "Human";
            span.end == at && are_letters && !starts_a_word
        };
        match spans.last_mut().filter(goes_on) {
            Some(span) => span.end = at + next.len_utf8(),
            None => spans.push(at..at + next.len_utf8()),
        }
    }
    let key = |text: &str| match &*text.to_lowercase() {
        "/" | "\\" => "per".to_owned(),
        "token" | "tokens" | "toks" => "tok".to_owned(),
        // `llama-bench` joins a test's size to its kind, as in `pp512`.
        word => Some(word.trim_end_matches(|c: char| c.is_ascii_digit()))
            .filter(|kind| ["pp", "tg"].contains(kind))
            .unwrap_or(word)
            .to_owned(),
    };
    spans.into_iter().map(|span| Token { key: key(&name[span.clone()]), span }).collect()
}

/// The signs in a name, each with its place, and the places of its other words.
struct Signs {
    found: Vec<(Sign, Range<usize>)>,
    others: Vec<Range<usize>>,
}

impl Signs {
    fn of(name: &str) -> Self {
        static LONGEST_FIRST: LazyLock<Vec<(Sign, Vec<&str>)>> = LazyLock::new(|| {
            let each = |&(sign, list): &(Sign, &'static str)| {
                list.split(',').map(move |phrase| (sign, Vec::from_iter(phrase.split(' '))))
            };
            let mut phrases = Vec::from_iter(PHRASES.iter().flat_map(each));
            phrases.sort_by_key(|(_, words)| std::cmp::Reverse(words.len()));
            phrases
        });
        let (all, mut signs) = (tokens(name), Self { found: vec![], others: vec![] });
        let mut rest = &all[..];
        while let [first, ..] = rest {
            let starts = |words: &[&str]| rest.iter().map(|it| &it.key).take(words.len()).eq(words);
            // In `n=3` and `n-max 2`, neither is a count or a statistic.
            let is_value =
                |next: &Token| next.key == "max" || next.key.starts_with(|c: char| c.is_ascii_digit());
            let is_setting = first.key == "n" && rest.get(1).is_some_and(is_value);
            let phrase = LONGEST_FIRST.iter().find(|(_, words)| starts(words)).filter(|_| !is_setting);
            let length = phrase.map_or(1 + usize::from(is_setting), |(_, words)| words.len());
            let span = first.span.start..rest[length - 1].span.end;
            match phrase {
                Some(&(sign, _)) => signs.found.push((sign, span)),
                None if first.key == "per" => {}
                None => signs.others.push(span),
            }
            rest = &rest[length..];
        }
        signs
    }

    fn has(&self, wanted: &[Sign]) -> bool {
        self.found.iter().any(|(sign, _)| wanted.contains(sign))
    }

    fn statistic(&self) -> usize {
        usize::from(self.has(&[Sign::Mean])) + 2 * usize::from(self.has(&[Sign::Median]))
    }

    fn has_only(&self, allowed: &[Sign]) -> bool {
        self.found.iter().all(|(sign, _)| allowed.contains(sign))
    }

    fn unit(&self, name: &str) -> Option<Unit> {
        let is_ms = self.has(&[Sign::Ms]) || name.to_lowercase().contains("ms_tok");
        Some(match (self.has(&[Sign::PerToken]), is_ms, self.has(&[Sign::Seconds])) {
            _ if self.has(&[Sign::PerSecond]) => Unit::TokensPerS,
            (true, true, _) => Unit::MsPerToken,
            (true, _, true) => Unit::SPerToken,
            (_, true, _) => Unit::Ms,
            (_, _, true) => Unit::S,
            _ if self.has(&[Sign::Percent]) => Unit::Percent,
            _ => return None,
        })
    }

    /// `unit` may come from the cells.
    fn quantity(&self, unit: Option<Unit>) -> Option<Quantity> {
        use Sign::*;
        let has = |wanted: &[Sign]| self.has(wanted);
        let is_bare = self.others.is_empty();
        let is_acceptance = has(&[Acceptance, Accepted]) || (has(&[Acc]) && has(&[Length, Rate]));
        let is_timed = has(&[Time])
            || matches!(unit, Some(Unit::Ms | Unit::S))
            || (has(&[Whole]) && self.has_only(&[Whole]) && is_bare);
        let is_speed = unit == Some(Unit::TokensPerS)
            || has(&[Speed, Throughput])
            || (has(&[Rate]) && has(&[Decode, Tokens]));
        let is_per_token = has(&[PerToken]) || matches!(unit, Some(Unit::MsPerToken | Unit::SPerToken));
        let unless = |others: &[Sign], quantity| if has(others) { Quantity::Other } else { quantity };
        let quantity = match () {
            _ if has(&[Foreign]) || unit == Some(Unit::Foreign) => return Some(Quantity::Other),
            _ if has(&[Speedup]) => unless(&[Prefill, FirstToken, Part, Output], Quantity::Speedup),
            _ if has(&[Change]) || unit == Some(Unit::Times) => {
                let of_another =
                    [Prefill, FirstToken, Part, Acceptance, Accepted, Tau, Time, PerToken, PerSecond];
                unless(&of_another, Quantity::Speedup)
            }
            _ if has(&[FirstToken]) => Quantity::FirstToken,
            _ if is_acceptance && (has(&[PerSecond, Throughput]) || is_timed) => Quantity::Other,
            _ if has(&[Tau]) || (is_acceptance && has(&[Length])) => Quantity::TokensPerRound,
            // Some count the bonus token in it, and some do not.
            _ if is_acceptance && has(&[PerRound]) => Quantity::Unclear,
            _ if is_acceptance && (has(&[Rate]) || unit == Some(Unit::Percent)) => Quantity::AcceptanceRate,
            _ if has(&[Accepted]) && has(&[Mean, Median]) => Quantity::Unclear,
            _ if has(&[Accepted]) => Quantity::Accepted,
            _ if has(&[Acceptance]) && has(&[Output, Draft]) && has(&[Tokens]) => Quantity::Unclear,
            // As in `acceptance: { accepted, generated }`.
            _ if has(&[Acceptance]) && has(&[Output]) => Quantity::Drafted,
            _ if has(&[Acceptance]) => Quantity::Acceptance,
            _ if has(&[Alpha]) => Quantity::Unclear,
            _ if has(&[PerRound]) && has(&[Tokens, Output]) && !has(&[Draft]) && !is_timed => {
                Quantity::TokensPerRound
            }
            _ if is_per_token => unless(&[Prefill, Part], Quantity::TokenTime),
            _ if is_speed && has(&[Server, Throughput]) && !has(&[Each]) => {
                unless(&[Prefill, Part], Quantity::Throughput)
            }
            _ if is_speed => unless(&[Prefill, Part], Quantity::Speed),
            _ if is_timed && has(&[Decode]) => unless(&[Prefill, Part, PerRound], Quantity::DecodeTime),
            _ if is_timed => unless(&[Prefill, Part, PerRound, Draft], Quantity::WholeTime),
            _ if has(&[Mean]) && has(&[Length]) && is_bare && self.found.len() == 2 => Quantity::Unclear,
            _ if has(&[Tokens]) && has(&[Output, Decode]) && !has(&[Draft, Prefill, Part]) => {
                Quantity::OutputTokens
            }
            _ if has(&[Tokens]) && self.has_only(&[Tokens, Filler, Count, Mean]) => Quantity::OutputTokens,
            _ if is_bare && has(&[Count]) && has(&[Output]) && self.has_only(&[Count, Output]) => {
                Quantity::OutputTokens
            }
            _ => return None,
        };
        Some(unless(&[Spread], quantity))
    }
}

impl Measure {
    /// `cells` is the unit that the column's cells carry, if any.
    pub fn named(name: &str, cells: Option<Unit>) -> Option<Self> {
        use Sign::*;
        let signs = Signs::of(name);
        let unit = cells.or(signs.unit(name));
        let quantity = signs.quantity(unit)?;
        // `tps.n` is how many speeds there were.
        let counts_samples =
            name.rsplit_once(['.', '_']).is_some_and(|(_, last)| ["n", "count", "samples"].contains(&last));
        let quantity = if counts_samples && quantity <= Quantity::FirstToken && !signs.has(&[Accepted]) {
            Quantity::Other
        } else {
            quantity
        };
        // These are part of a label where they say nothing of the quantity, as in `no draft` and `run A`.
        let is_own = |sign: Sign| match sign {
            Draft | Acc | Count => !quantity.is_pace(),
            _ => true,
        };
        let left = signs.found.iter().filter(|(sign, _)| !is_own(*sign)).map(|(_, span)| span.clone());
        let mut words = Vec::from_iter(signs.others.iter().cloned().chain(left));
        words.sort_by_key(|span| span.start);
        let kind = match () {
            _ if signs.has(&[Decode, Each]) => 0,
            _ if signs.has(&[Whole, Server]) && quantity.is_speed() => 2,
            _ => 1,
        };
        // Where only the cells' unit tells the quantity, the name is a label.
        let is_label = signs.quantity(signs.unit(name)).is_none()
            && !signs.has(&[Decode, Output, Whole, Server, Mean, Median]);
        let whose = if is_label { name.to_owned() } else { joined(name, &words) };

        Some(Self {
            quantity,
            unit,
            rank: STATISTICS * kind + signs.statistic(),
            is_of_decoding: kind == 0,
            whose,
        })
    }

    /// Whether it is a mean or a median.
    pub fn is_of_many(&self) -> bool {
        !self.rank.is_multiple_of(STATISTICS)
    }

    /// For a column whose quantity is known from elsewhere. Its name is a label, or else a statistic.
    pub fn labelled(name: &str, quantity: Quantity, unit: Option<Unit>) -> Self {
        let signs = Signs::of(name);
        let is_another = signs.has(&[Sign::Spread, Sign::Prefill, Sign::Part]) && signs.others.is_empty();
        let statistics =
            Vec::from_iter(signs.found.iter().filter(|(sign, _)| matches!(sign, Sign::Mean | Sign::Median)));
        let whose = statistics
            .iter()
            .rev()
            .fold(name.to_owned(), |rest, (_, span)| [&rest[..span.start], &rest[span.end..]].concat());
        let whose = whose.replace("()", "").trim().to_owned();
        Self {
            quantity: if is_another { Quantity::Other } else { quantity },
            unit,
            rank: signs.statistic(),
            is_of_decoding: false,
            whose,
        }
    }

    /// For a name that we list.
    pub fn of(quantity: Quantity, unit: Option<Unit>) -> Self {
        Self { quantity, unit, rank: 0, is_of_decoding: true, whose: String::new() }
    }

    /// Whether a name could be that of a speed, and lacks only the unit: `Decode`.
    pub fn awaits_unit(name: &str) -> bool {
        Signs::of(name).has(&[Sign::Decode, Sign::Output])
    }
}

/// Neighbours keep what stands between them, so that `k=3` and `3.1` stay whole.
fn joined(name: &str, words: &[Range<usize>]) -> String {
    let mut text = String::new();
    for (place, word) in words.iter().enumerate() {
        let gap = place.checked_sub(1).map_or("", |before| &name[words[before].end..word.start]);
        text += if gap.contains(|c: char| c.is_alphanumeric() || "()[]".contains(c)) { " " } else { gap };
        text += &name[word.clone()];
    }
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::Quantity::*;
    use super::*;

    #[test]
    fn a_name_gives_its_quantity() {
        let names = [
            (Speed, "tok/s|Decode t/s|tokensPerSecond|gen_rate.mean|tg TPS|speeds|tg_req_throughput"),
            (Throughput, "throughput|total_tok_s|Aggregate tok/s"),
            (TokenTime, "TPOT(ms)|latency_p50 (s/token)|ms per token"),
            (WholeTime, "latency_ms|time(s)|wall|elapsed"),
            (TokensPerRound, "acc_len|τ|Mean accept length|emitted per verify|tok/step"),
            (AcceptanceRate, "accept rate|Accepted %|acceptance.ratio"),
            (Acceptance, "Draft acceptance|Accept"),
            (Speedup, "Speed-up|Gain|vs baseline"),
            (Unclear, "accepted/round|alpha"),
            (
                Other,
                "pp TPS|pp512 (t/s)|p99_tpot_ms|peak memory|draft ms/step|Δτ|requests_per_second|verify_time_s|tps.n|ttft_s.count",
            ),
        ];
        for (quantity, names) in names {
            for name in names.split('|') {
                assert_eq!(Measure::named(name, None).map(|it| it.quantity), Some(quantity), "{name}");
            }
        }
        for name in ["acc", "config", "max_tokens", "prompt_tokens", "request_rate", "draft_length", "k"] {
            assert_eq!(Measure::named(name, None), None, "{name}");
        }
    }

    #[test]
    fn the_rest_of_a_name_says_whose_figure_it_is() {
        let names = [
            "baseline_tok_s",
            "Head k=3 decode tok/s",
            "16K tg",
            "tok/s (no draft)",
            "n-max 2 t/s",
            "mean_tps",
        ];
        let whose = names.map(|name| Measure::named(name, None).unwrap().whose);
        assert_eq!(whose, ["baseline", "Head k=3", "16K", "no draft", "n-max 2", ""]);
    }
}
