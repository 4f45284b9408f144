//! The truth that simulated requests are drawn from. Effects are in logit alpha.

use clap::Args;

use crate::dataset::MAX_DEPTH;
use crate::dataset::words::fraction;
use crate::limits;

#[derive(Args, Clone, Debug)]
#[command(allow_negative_numbers = true, next_help_heading = "Benchmark")]
pub(crate) struct Truth {
    /// The drafter's name; its configs are NAME-k2, NAME-k4 and so on
    #[arg(long, value_name = "NAME", default_value = "sim")]
    pub drafter: String,
    /// One config for each; 0 is a baseline without speculation
    #[arg(long, value_name = "K,K", value_delimiter = ',', default_value = "0,2,4,6")]
    pub depths: Vec<u32>,
    /// Users at once; every config runs at each, and its throughput is stated
    #[arg(long, value_name = "N,N", value_delimiter = ',')]
    pub loads: Vec<u32>,
    /// Prompts, the same for every config
    #[arg(long, value_name = "N", default_value_t = 40)]
    pub prompts: u32,
    /// Workloads, which take turns; each is 0.3 logits harder than the one before
    #[arg(long, value_name = "NAME,NAME", value_delimiter = ',', default_value = "code,math,chat")]
    pub workloads: Vec<String>,
    /// Prompt lengths, drawn evenly on a log scale
    #[arg(long, value_name = "MIN-MAX", value_parser = span, default_value = "256-32768")]
    pub prompt_tokens: (u32, u32),
    /// Reasoning lengths; 0 gives requests that are not split by segment
    #[arg(long, value_name = "MIN-MAX", value_parser = span, default_value = "200-900")]
    pub reasoning_tokens: (u32, u32),
    /// Answer lengths
    #[arg(long, value_name = "MIN-MAX", value_parser = span, default_value = "100-500")]
    pub answer_tokens: (u32, u32),
    /// Runs of each config
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub repeats: u32,
    /// Seeds the prompts and the rounds
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,

    /// The chance that a first draft token is kept, for a typical prompt of middling length
    #[arg(long, value_name = "CHANCE", value_parser = fraction, default_value_t = 0.75, help_heading = "Truth, in logits")]
    pub alpha: f64,
    /// Standard deviation between prompts
    #[arg(long, value_name = "X", default_value_t = 0.3, help_heading = "Truth, in logits")]
    pub spread: f64,
    /// Change for each doubling of prompt length
    #[arg(long, value_name = "X", default_value_t = -0.1, help_heading = "Truth, in logits")]
    pub length_effect: f64,
    /// Change for each squared doubling away from the middle length
    #[arg(long, value_name = "X", default_value_t = 0.0, help_heading = "Truth, in logits")]
    pub bend: f64,
    /// The prompt length from which acceptance drops
    #[arg(long, value_name = "TOKENS", help_heading = "Truth, in logits")]
    pub cliff_at: Option<u32>,
    /// The size of that drop
    #[arg(
        long,
        value_name = "X",
        default_value_t = 1.5,
        requires = "cliff_at",
        help_heading = "Truth, in logits"
    )]
    pub cliff_drop: f64,
    /// Change from reasoning to answer
    #[arg(long, value_name = "X", default_value_t = 0.5, help_heading = "Truth, in logits")]
    pub segment_effect: f64,
    /// Change at every position for each draft token of depth beyond the first
    #[arg(long, value_name = "X", default_value_t = 0.0, help_heading = "Truth, in logits")]
    pub depth_effect: f64,
    /// Loss from one position of a draft to the next
    #[arg(long, value_name = "X", default_value_t = 0.15, help_heading = "Truth, in logits")]
    pub decay: f64,

    /// Milliseconds for a step without speculation
    #[arg(long, value_name = "MS", default_value_t = 20.0, help_heading = "Time")]
    pub step_ms: f64,
    /// What each draft token adds to a round, as a share of a step
    #[arg(long, value_name = "SHARE", value_parser = fraction, default_value_t = 0.12, help_heading = "Time")]
    pub draft_cost: f64,
    /// What each token that is verified for another user adds to a round, as a share of a step
    #[arg(long, value_name = "SHARE", value_parser = fraction, default_value_t = 0.02, help_heading = "Time")]
    pub load_cost: f64,
    /// Standard deviation of a whole run's speed, as a share; a request varies by 1% besides
    #[arg(long, value_name = "SHARE", value_parser = fraction, default_value_t = 0.0, help_heading = "Time")]
    pub run_noise: f64,

    /// Make a quarter of the prompts 2 logits easier
    #[arg(long, help_heading = "Breaking the model's assumptions")]
    pub lopsided: bool,
    /// Let rounds come in bursts of about ten that are 2 logits easier, a fifth of the time
    #[arg(long, help_heading = "Breaking the model's assumptions")]
    pub bursts: bool,
    /// Give repeats the same counts, as greedy decoding does
    #[arg(long, help_heading = "Breaking the model's assumptions")]
    pub identical_repeats: bool,
    /// Count only the tokens of a segment's last round that fit its length
    #[arg(long, help_heading = "Breaking the model's assumptions")]
    pub cut_last_round: bool,
}

fn span(text: &str) -> Result<(u32, u32), &'static str> {
    let (low, high) = text.split_once('-').unwrap_or((text, text));
    let ends = low.trim().parse().ok().zip(high.trim().parse().ok());
    ends.filter(|&(low, high)| low <= high && (low > 0 || high == 0))
        .ok_or("expected a length or a range from 1 up, as in 256-32768")
}

impl Truth {
    /// The truth that these flags of `draftfit simulate` state.
    #[cfg(any(test, fuzzing))]
    pub fn from_flags(flags: &str) -> Result<Self, clap::Error> {
        use clap::{Command, FromArgMatches};
        let command = Self::augment_args(Command::new("simulate").no_binary_name(true));
        Self::from_arg_matches(&command.try_get_matches_from(flags.split_whitespace())?)
    }

    pub fn check(&self) -> Result<(), String> {
        let logits = [
            self.spread,
            self.length_effect,
            self.bend,
            self.cliff_drop,
            self.segment_effect,
            self.depth_effect,
            self.decay,
        ];
        let each = f64::from(self.prompts) * f64::from(self.repeats) * self.loads.len().max(1) as f64;
        let requests = each * self.depths.len() as f64;
        let tokens = requests * (f64::from(self.reasoning_tokens.1) + f64::from(self.answer_tokens.1));
        let depths: f64 = self.depths.iter().copied().map(f64::from).sum();
        let positions = each * depths;
        let is_repeated = |(index, depth)| self.depths[..index].contains(depth);
        let is_unclear = |(index, name): (usize, &String)| {
            name.trim().is_empty() || self.workloads[..index].contains(name)
        };
        let faults = [
            (!(self.alpha > 0.0 && self.alpha < 1.0), "--alpha must lie between 0 and 1"),
            (!logits.iter().all(|it| it.abs() <= 20.0), "an effect must lie between -20 and 20 logits"),
            (self.depths.iter().any(|&depth| depth as f32 > MAX_DEPTH), "--depths must be at most 1,024"),
            (self.depths.iter().enumerate().any(is_repeated), "--depths names a depth twice; use --repeats"),
            (self.workloads.iter().enumerate().any(is_unclear), "--workloads needs names that all differ"),
            (
                self.loads.contains(&0) || !self.loads.is_sorted_by(|a, b| a < b),
                "--loads must rise from 1 up, as in 1,8,64",
            ),
            (!(0.0..=100.0).contains(&self.load_cost), "--load-cost must be from 0 to 100"),
            (self.drafter.trim().is_empty(), "--drafter needs a name"),
            (self.identical_repeats && self.repeats == 1, "--identical-repeats needs --repeats 2 or more"),
            (
                self.cliff_at.is_some_and(|at| at <= self.prompt_tokens.0 || at > self.prompt_tokens.1),
                "--cliff-at must lie inside the range of --prompt-tokens",
            ),
            (self.prompts == 0 || self.repeats == 0, "--prompts and --repeats must be at least 1"),
            (
                self.prompt_tokens.0 == 0 || self.answer_tokens.0 == 0,
                "--prompt-tokens and --answer-tokens must be at least 1",
            ),
            (!(0.001..=1e6).contains(&self.step_ms), "--step-ms must be from 0.001 to 1,000,000"),
            (!(0.0..=100.0).contains(&self.draft_cost), "--draft-cost must be from 0 to 100"),
            (!(0.0..=1.0).contains(&self.run_noise), "--run-noise must be from 0 to 1"),
            (
                requests > limits::REQUESTS as f64 || tokens > limits::SIMULATED_TOKENS as f64,
                "that is over 10 million requests or 20 billion tokens; ask for fewer",
            ),
            (
                positions > limits::SIMULATED_POSITIONS as f64,
                "requests times depth is over 200 million; ask for fewer, or lower --depths",
            ),
        ];
        faults.into_iter().find(|fault| fault.0).map_or(Ok(()), |fault| Err(fault.1.into()))
    }
}
