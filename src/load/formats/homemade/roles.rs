//! Gives each label of a table its part in the experiment: by its name, by its values, and else by how it varies.

use std::collections::{BTreeMap, BTreeSet};

use super::dimension::{MOST_ARMS, MOST_CONDITIONS};
use super::layout::Dimension;
use super::names::{Role, names_a_limit, number, own_name};
use crate::dataset::FEWEST_UNITS;
use crate::dataset::settings::{self, Setting};
use crate::dataset::words::has_word;
use crate::load::schema::fields::Alias;
use crate::load::schema::words::{says_baseline, says_speculation};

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

    /// Whether a label distinguishes records that these others do not.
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
                && !dimension.is_ladder()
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

    /// The labels that distinguish one measurement from another so far. An id that is new on every row tells nothing.
    fn telling(&self) -> Vec<usize> {
        let has_arms = !self.varying(&[Role::Arm, Role::Depth]).is_empty();
        let is_telling = |&at: &usize| {
            !has_arms || self.dimensions[at].distinct().len() < self.dimensions[at].values.len()
        };
        let ids = self.with(&[Role::Prompt, Role::Repeat]).into_iter().filter(is_telling);
        let lengths =
            self.with(&[Role::PromptTokens]).into_iter().filter(|&at| self.dimensions[at].is_ladder());
        self.with(&[Role::Arm, Role::Depth, Role::Users, Role::Workload, Role::Condition])
            .into_iter()
            .chain(ids)
            .chain(lengths)
            .collect()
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
