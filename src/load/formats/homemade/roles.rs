//! Gives each label of a table its part in the experiment: by its name, by its values, and else by how it varies.

use std::collections::{BTreeMap, BTreeSet};

use super::layout::Dimension;
use super::names::{Role, by_name, names_a_kind_of_prompt, names_a_limit, number, own_name};
use crate::dataset::FEWEST_UNITS;
use crate::dataset::settings::{self, Setting, is_incidental};
use crate::dataset::words::{folded, has_only_words, has_word, word_spans};
use crate::load::schema::fields::Alias;
use crate::load::schema::level;
use crate::load::schema::text::{is_gap, names_private, truth};
use crate::load::schema::words::{is_stamp_or_hash, says_baseline, says_speculation};

/// A label with more values than this names prompts.
const MOST_CONDITIONS: usize = 12;

const MOST_ARMS: usize = 50;

const ARM_WORDS: &str = "config configuration setting settings setup arm variant method mode drafter drafting strategy algo \
                         algorithm scheme speculation speculator experiment system";

impl Dimension {
    pub fn distinct(&self) -> BTreeSet<&str> {
        self.values.iter().map(String::as_str).collect()
    }

    fn filled(&self) -> impl Iterator<Item = &str> {
        self.distinct().into_iter().filter(|value| !is_gap(value))
    }

    pub fn varies(&self) -> bool {
        self.values.iter().any(|value| *value != self.values[0])
    }

    pub fn is_numeric(&self) -> bool {
        self.filled().all(|value| value.parse::<f64>().is_ok())
    }

    pub fn is_switch(&self) -> bool {
        let is_switch = |value: &str| {
            truth(value).is_some() || ["on", "off", "enabled", "disabled"].contains(&&*folded(value))
        };
        self.distinct().into_iter().all(is_switch)
    }

    fn names_kinds_of_prompt(&self) -> bool {
        2 * self.filled().filter(|value| names_a_kind_of_prompt(value)).count() > self.filled().count()
    }

    fn is_incidental(&self) -> bool {
        // A script that writes one value on some rows only has not varied it.
        let is_patchy =
            self.filled().count() == 1 && self.distinct().contains("") && self.signs_of_arms() < 2;
        !self.is_leading && (is_incidental(own_name(&self.name)) || is_patchy) || self.is_id()
    }

    /// Its numbers look set, and not measured: few and short.
    fn is_set(&self) -> bool {
        self.may_be_set
            && self.distinct().len() <= MOST_CONDITIONS
            && self.filled().all(|value| value.len() <= 4 || value.parse::<u32>().is_ok())
    }

    /// Its name is that of a person, a secret or a model's text.
    fn is_private(&self) -> bool {
        // A column called `key` may hold `q4-mtp2` and `q4-mtp3`.
        let names_drafters = self.filled().all(|value| !value.contains(' ') && says_speculation(value));
        names_private(own_name(&self.name)) && !self.is_numeric() && !self.is_switch() && !names_drafters
    }

    /// Its values are time stamps, hashes or the names of files.
    fn is_id(&self) -> bool {
        let is_file = |value: &str| {
            value
                .rsplit_once('.')
                .is_some_and(|(_, ending)| ["log", "json", "jsonl", "csv", "txt"].contains(&ending))
        };
        self.filled().all(|value| is_stamp_or_hash(value) || is_file(value))
    }

    /// Each row has a code of its own, such as `A1` or `B2`.
    fn numbers_the_rows(&self) -> bool {
        let is_code = |value: &String| matches!(value.as_bytes(), [b'A'..=b'Z', b'0'..=b'9']);
        self.distinct().len() == self.values.len() && self.values.iter().all(is_code)
    }

    /// How much says that its values are the arms.
    fn signs_of_arms(&self) -> usize {
        let name = own_name(&self.name);
        let is_named = has_word(name, ARM_WORDS) && !has_word(name, "think thinking reasoning")
            || says_speculation(name)
            || settings::role(name) == Some(settings::Role::Arm);
        let has_baseline = self.distinct().into_iter().any(says_baseline)
            && (is_named || !self.is_switch() || name.is_empty());
        let has_baseline =
            has_baseline || self.is_in_header && self.filled().any(|value| has_word(value, "before"));
        let drafters = self.filled().filter(|value| says_speculation(value) || level::depth(value).is_some());
        // Among many names, a few may mention a drafter by the way.
        let has_drafter = 4 * drafters.count() >= self.filled().count().max(1);
        let is_model = by_name(name) == Some(Role::Condition);
        let is_measured = self.is_numeric() && !self.is_switch();
        match is_measured || self.distinct().len() > MOST_ARMS || self.is_id() || (is_model && !has_baseline)
        {
            true => 0,
            false => 4 * usize::from(has_baseline) + 2 * usize::from(has_drafter) + usize::from(is_named),
        }
    }

    /// The role that its name or its values state.
    fn stated(&self) -> Option<Role> {
        let fits = |role: Role| self.filled().all(|value| number(role, value).is_some());
        let is_marked = |read: fn(&str) -> Option<f64>| {
            self.filled().next().is_some() && self.filled().all(|it| read(it).is_some() && it.len() <= 24)
        };
        let is_bare = |read| {
            is_marked(read) && self.filled().all(|it| !says_speculation(it) && !names_a_kind_of_prompt(it))
        };
        match by_name(&self.name) {
            Some(Role::Depth)
                if !fits(Role::Depth) && has_word(&self.name, "depth") && fits(Role::PromptTokens) =>
            {
                Some(Role::PromptTokens)
            }
            Some(Role::Depth) if self.is_switch() && word_spans(own_name(&self.name)).len() == 1 && says_speculation(&self.name) => None,
            Some(role @ (Role::Depth | Role::Users | Role::PromptTokens | Role::OutputTokens)) => {
                (fits(role)
                    || role == Role::PromptTokens && self.filled().any(|it| number(role, it).is_some()))
                .then_some(role)
            }
            Some(role) => Some(role),
            None if self.is_in_header && is_bare(level::depth) && self.filled().all(|it| word_spans(it).len() <= 3) => Some(Role::Depth),
            None if is_bare(level::prompt_tokens) => Some(Role::PromptTokens),
            // `C1`, `C2` and `C3` are ids.
            None if is_bare(level::users) && self.filled().all(|it| has_only_words(it, "c cc con conc concurrency concurrent u np parallel b bs batch size user users stream streams clients slots"))
                && !self.filled().any(|it| it.len() == 2 && it.ends_with('3')) =>
            {
                Some(Role::Users)
            }
            None if self.varies()
                && self.filled().all(|it| {
                    has_only_words(it, "run trial rep repeat seed")
                        && has_word(it, "run trial rep repeat seed")
                }) =>
            {
                Some(Role::Repeat)
            }
            None => None,
        }
    }
}

/// Labels such as `sql/eagle` are two, where the parts are crossed.
pub(super) fn parted(dimension: Dimension) -> Vec<Dimension> {
    if let Some(both) = models_and_drafters(&dimension) {
        return both.into();
    }
    // A column of workloads with `prose, no speculation` in it has the arms too.
    if dimension.stated() == Some(Role::Workload)
        && dimension.values.iter().any(|it| it.contains(", ") && says_baseline(it))
    {
        let halves = dimension.values.iter().map(|it| it.rsplit_once(", ").unwrap_or((it, "speculation")));
        let (workloads, arms) = halves.map(|(workload, arm)| (workload.to_owned(), arm.to_owned())).unzip();
        return vec![
            Dimension { values: arms, ..Dimension::default() },
            Dimension { values: workloads, ..dimension },
        ];
    }
    let halves = |separator: &str| {
        let pairs =
            Option::<Vec<_>>::from_iter(dimension.values.iter().map(|value| value.split_once(separator)))?;
        let half = |pick: fn(&(&str, &str)) -> String| Dimension {
            name: String::new(),
            values: pairs.iter().map(pick).collect(),
            ..dimension.clone()
        };
        let halves = [half(|it| it.0.trim().into()), half(|it| it.1.trim().into())];
        let [first, second] = halves.each_ref().map(|half| half.distinct().len());
        (first > 1 && second > 1 && 4 * dimension.distinct().len() >= 3 * first * second).then_some(halves)
    };
    let is_open = dimension.stated().is_none_or(|role| role == Role::Workload)
        || dimension.is_leading && by_name(&dimension.name) == Some(Role::Arm);
    match ["/", ", ", "|", " + ", " "].into_iter().filter(|_| is_open).find_map(halves) {
        Some(halves) if halves.iter().any(|half| half.stated().is_some() || half.names_kinds_of_prompt()) => {
            halves.into()
        }
        _ => vec![dimension],
    }
}

/// `heron` beside `heron + draft` is that model's baseline.
fn models_and_drafters(dimension: &Dimension) -> Option<[Dimension; 2]> {
    let (all, halves) = (dimension.distinct(), |value| str::split_once(value, " + "));
    let has_own_baseline = |(model, drafter): (&str, &str)| {
        all.contains(model) && says_speculation(drafter) && !says_speculation(model) && !says_baseline(model)
    };
    let drafting = Vec::from_iter(all.iter().copied().filter_map(halves));
    let is_model = |value: &&str| drafting.iter().any(|(model, _)| model == value);
    if drafting.is_empty()
        || all.len() > MOST_ARMS
        || !all.iter().all(|value| halves(value).map_or(is_model(value), has_own_baseline))
    {
        return None;
    }
    let parts = dimension.values.iter().map(|value| halves(value).unwrap_or((value, "no speculation")));
    let (models, arms) = parts.map(|(model, arm)| (model.to_owned(), arm.to_owned())).unzip();
    Some([
        Dimension { values: arms, ..dimension.clone() },
        Dimension { name: "model".into(), values: models, ..Dimension::default() },
    ])
}

/// What is known of a table beside its labels.
pub(super) struct Context<'a> {
    /// Whether other files have these values too, so that the files are the arms.
    pub is_shared: &'a dyn Fn(&Dimension) -> bool,
    pub has_throughput: bool,
}

struct Casting<'a> {
    dimensions: &'a [Dimension],
    roles: Vec<Option<Role>>,
}

pub(super) fn assign(dimensions: &[Dimension], context: &Context) -> Vec<Role> {
    let mut casting = Casting { dimensions, roles: dimensions.iter().map(Dimension::stated).collect() };
    casting.keep_one_of_each();
    casting.find_arms(context);
    let (words, numbers): (Vec<_>, Vec<_>) =
        (0..dimensions.len()).partition(|&at| !dimensions[at].is_numeric() || dimensions[at].is_leading);
    for at in words.into_iter().chain(numbers) {
        casting.roles[at] = casting.roles[at].or_else(|| Some(casting.by_variation(at, context)));
    }
    (0..dimensions.len())
        .for_each(|at| casting.roles[at] = casting.roles[at].map(|role| casting.refined(at, role)));
    casting.roles.into_iter().flatten().collect()
}

impl Casting<'_> {
    fn with(&self, roles: &[Role]) -> Vec<usize> {
        (0..self.roles.len()).filter(|&at| self.roles[at].is_some_and(|role| roles.contains(&role))).collect()
    }

    fn varying(&self, roles: &[Role]) -> Vec<usize> {
        self.with(roles).into_iter().filter(|&at| self.dimensions[at].varies()).collect()
    }

    /// Each record's values of some labels.
    fn keys(&self, places: &[usize]) -> Vec<Vec<&str>> {
        let records = self.dimensions.first().map_or(0, |it| it.values.len());
        (0..records)
            .map(|record| places.iter().map(|&at| &*self.dimensions[at].values[record]).collect())
            .collect()
    }

    /// Whether a label tells apart records that these others do not.
    fn tells_more(&self, at: usize, others: &[usize]) -> bool {
        let count = |places: &[usize]| BTreeSet::from_iter(self.keys(places)).len();
        count(&[others, &[at]].concat()) > count(others)
    }

    /// Of several names for a length or a load, the first that varies stands. A constant context is the server's limit.
    fn keep_one_of_each(&mut self) {
        let counts_requests = self.dimensions.iter().any(|it| settings::is(&it.name, "requests"));
        for at in self.with(&[Role::PromptTokens]) {
            let dimension = &self.dimensions[at];
            let may_be_sum = counts_requests
                && !self.is_ladder(at)
                && !has_word(&dimension.name, "mean avg len length size");
            if may_be_sum || !dimension.varies() && has_word(&dimension.name, "ctx context max") {
                self.roles[at] = Some(Role::Unused);
            }
        }
        for role in [
            Role::Depth,
            Role::Users,
            Role::PromptTokens,
            Role::OutputTokens,
            Role::Prompt,
            Role::Workload,
            Role::Repeat,
        ] {
            let mut all = self.with(&[role]);
            let is_limit = |at: usize| role == Role::OutputTokens && names_a_limit(&self.dimensions[at].name);
            all.sort_by_key(|&at| {
                (
                    is_limit(at),
                    !self.dimensions[at].varies(),
                    Alias::find(own_name(&self.dimensions[at].name)).is_some_and(|it| it.is_loose),
                )
            });
            let is_length = matches!(role, Role::PromptTokens | Role::OutputTokens);
            all.into_iter().skip(1).for_each(|at| self.roles[at] = is_length.then_some(Role::Unused));
        }
    }

    fn find_arms(&mut self, context: &Context) {
        if !self.varying(&[Role::Arm]).is_empty()
            && !self.dimensions.iter().any(|it| it.is_in_header && it.signs_of_arms() > 3)
        {
            return;
        }
        let may_be = |&at: &usize| {
            let role = self.roles[at];
            let is_named_otherwise =
                matches!(role, Some(Role::Condition | Role::Workload | Role::Repeat | Role::Prompt));
            self.dimensions[at].varies()
                && !self.dimensions[at].is_private()
                && (role.is_none()
                    || is_named_otherwise
                        && self.dimensions[at].signs_of_arms() > 3
                        && !self.dimensions[at].is_switch())
        };
        let open = Vec::from_iter((0..self.roles.len()).filter(may_be));
        let signed = open
            .iter()
            .rev()
            .map(|&at| ((self.dimensions[at].signs_of_arms(), self.dimensions[at].is_in_header), at))
            .max_by_key(|it| it.0);
        let has_depths = !self.varying(&[Role::Depth]).is_empty();
        let is_unexplained = |&at: &usize| {
            let dimension = &self.dimensions[at];
            let is_plain = !dimension.is_incidental()
                && !dimension.is_private()
                && !dimension.names_kinds_of_prompt()
                && !(context.is_shared)(dimension);
            is_plain
                && !has_depths
                && (dimension.is_leading || !dimension.is_numeric() && !dimension.is_switch())
        };
        let models = self
            .varying(&[Role::Condition])
            .into_iter()
            .filter(|&at| settings::is(own_name(&self.dimensions[at].name), "model"));
        let in_header = open.iter().copied().filter(|&at| self.dimensions[at].is_in_header);
        let first = in_header.chain(open.iter().copied()).chain(models).find(is_unexplained);
        let first = first.filter(|&at| {
            self.dimensions[at].distinct().len() <= MOST_ARMS
                && (self.dimensions[at].is_leading
                    || self.tells_more(at, &self.with(&[Role::Prompt, Role::Workload])))
        });
        if let Some(at) = signed
            .filter(|&((signs, _), at)| signs > usize::from(self.dimensions[at].is_incidental()))
            .map(|(_, at)| at)
            .or(first)
        {
            self.with(&[Role::Arm]).into_iter().for_each(|other| self.roles[other] = None);
            self.roles[at] = Some(Role::Arm);
        }
    }

    fn tells_baselines(&self) -> impl Fn(usize) -> bool {
        let (arms, depths) = (self.varying(&[Role::Arm]), self.with(&[Role::Depth]));
        move |record| {
            let label = |at: usize| &self.dimensions[at].values[record];
            arms.iter().any(|&at| says_baseline(label(at)))
                || depths.iter().any(|&at| number(Role::Depth, label(at)) == Some(0.0))
        }
    }

    /// Whether the arms were run under several of a label's values: the baseline, if there is one.
    fn is_crossed(&self, at: usize) -> bool {
        let (arms, values) =
            (self.keys(&self.varying(&[Role::Arm, Role::Depth])), &self.dimensions[at].values);
        let mut under: BTreeMap<&Vec<&str>, (usize, BTreeSet<&str>)> = BTreeMap::new();
        for (record, (arm, value)) in arms.iter().zip(values).enumerate() {
            under.entry(arm).or_insert((record, BTreeSet::new())).1.insert(value);
        }
        let is_baseline = self.tells_baselines();
        let of_baselines = BTreeSet::from_iter(
            under.values().filter(|(record, _)| is_baseline(*record)).flat_map(|(_, values)| values),
        );
        let mut arms_with = BTreeMap::<&str, usize>::new();
        under.values().flat_map(|(_, own)| own).for_each(|value| *arms_with.entry(value).or_default() += 1);
        match of_baselines.len() {
            0 => under.len() == 1 || arms_with.values().filter(|&&arms| arms > 1).count() > 1,
            count => count > 1,
        }
    }

    /// The labels that tell one measurement from another so far. An id that is new on every row tells nothing.
    fn telling(&self) -> Vec<usize> {
        let has_arms = !self.varying(&[Role::Arm, Role::Depth]).is_empty();
        let is_telling = |&at: &usize| {
            !has_arms || self.dimensions[at].distinct().len() < self.dimensions[at].values.len()
        };
        let ids = self.with(&[Role::Prompt, Role::Repeat]).into_iter().filter(is_telling);
        let lengths = self.with(&[Role::PromptTokens]).into_iter().filter(|&at| self.is_ladder(at));
        self.with(&[Role::Arm, Role::Depth, Role::Users, Role::Workload, Role::Condition])
            .into_iter()
            .chain(ids)
            .chain(lengths)
            .collect()
    }

    fn is_ladder(&self, at: usize) -> bool {
        level::rungs(
            self.dimensions[at].filled().filter_map(|it| number(Role::PromptTokens, it)).map(|it| it as u32),
        )
        .is_some()
    }

    fn by_variation(&self, at: usize, context: &Context) -> Role {
        let dimension = &self.dimensions[at];
        let has_arms = !self.varying(&[Role::Arm, Role::Depth]).is_empty();
        let is_design = self.is_crossed(at)
            && (has_arms
                || (context.is_shared)(dimension)
                || dimension.is_leading
                || !dimension.is_numeric());
        let is_number = dimension.is_numeric() && !dimension.is_leading;
        let is_unnamed = own_name(&dimension.name).is_empty();
        let is_known = Setting::find(own_name(&dimension.name)).is_some();
        match () {
            _ if !dimension.varies()
                && !is_unnamed
                && (is_known || !is_number || dimension.is_switch() && says_speculation(&dimension.name)) =>
            {
                Role::Kept
            }
            _ if dimension.is_incidental()
                || has_arms && dimension.numbers_the_rows()
                || dimension.is_private()
                || !self.tells_more(at, &self.telling()) =>
            {
                Role::Unused
            }
            _ if is_number
                && is_unnamed
                && context.has_throughput
                && self.with(&[Role::Users]).is_empty() =>
            {
                Role::Users
            }
            _ if is_number && dimension.is_set() && self.with(&[Role::Prompt]).is_empty() => {
                if is_design {
                    Role::Condition
                } else {
                    Role::Arm
                }
            }
            // A number that was measured seldom comes again under every arm.
            _ if is_number && !is_unnamed && !(is_design && self.is_complete(at)) => Role::Unused,
            _ if dimension.is_switch() && !self.is_complete(at) => Role::Unused,
            _ if is_design
                && dimension.distinct().len() > MOST_CONDITIONS
                && self.with(&[Role::Prompt]).is_empty() =>
            {
                Role::Prompt
            }
            _ if is_design => Role::Condition,
            _ if dimension.distinct().len() > MOST_CONDITIONS => Role::Unused,
            _ => Role::Arm,
        }
    }

    /// Whether each of a label's values comes equally often, as in a grid that was run in full.
    fn is_complete(&self, at: usize) -> bool {
        let mut counts = BTreeMap::<&String, usize>::new();
        self.dimensions[at].values.iter().for_each(|value| *counts.entry(value).or_default() += 1);
        let (fewest, most) = (counts.values().min().unwrap_or(&0), counts.values().max().unwrap_or(&0));
        counts.len() <= MOST_CONDITIONS && 4 * fewest >= 3 * most
    }

    /// What only the finished cast shows.
    fn refined(&self, at: usize, role: Role) -> Role {
        let dimension = &self.dimensions[at];
        let others = Vec::from_iter(self.telling().into_iter().filter(|&other| other != at));
        let has_repeats = BTreeSet::from_iter(self.keys(&self.telling())).len() < dimension.values.len();
        let has_prompts =
            self.with(&[Role::Prompt]).iter().any(|&at| self.dimensions[at].distinct().len() >= FEWEST_UNITS);
        let arms_in_header = self.with(&[Role::Arm]).into_iter().find(|&at| self.dimensions[at].is_in_header);
        match role {
            Role::Condition if !dimension.varies() => Role::Kept,
            // Too few to stand for other prompts, so each is shown by itself.
            Role::Prompt
                if dimension.varies() && !has_prompts && !dimension.is_numeric() && self.is_crossed(at) =>
            {
                Role::Condition
            }
            Role::Workload if !has_prompts && !has_repeats => Role::Condition,
            Role::OutputTokens
                if !has_prompts
                    && self.tells_more(at, &others)
                    && self.is_complete(at)
                    && (dimension.is_leading
                        || !others.is_empty()
                            && self.is_crossed(at)
                            && dimension.distinct().len() < dimension.values.len()) =>
            {
                Role::Condition
            }
            // The row does not say which of two drafters has this depth.
            Role::Depth
                if dimension.varies()
                    && arms_in_header.is_some_and(|arms| {
                        !self.dimensions[arms].values.iter().any(|it| says_baseline(it))
                    }) =>
            {
                Role::Condition
            }
            // It would leave each arm alone.
            Role::PromptTokens | Role::Condition
                if dimension.varies()
                    && !self.tells_more(at, &self.with(&[Role::Arm, Role::Depth]))
                    && !self.is_crossed(at) =>
            {
                Role::Unused
            }
            _ => role,
        }
    }
}
