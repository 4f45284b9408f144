//! Writes a plan as a campaign file.
//!
//! The most telling form is tried first, and is kept only if reading it back gives the same runs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::CampaignFile;
use super::drafts::{self, comment, list, relative};
use crate::dataset::plan::{By, Plan, Rule, RunPlan};
use crate::dataset::words::{listed, quoted};
use crate::dataset::{Dataset, Drafts};
use crate::load::{self, BREADTHS, Breadth, Input, LoadOptions, Pattern, Survey};
use crate::quoting::{command_line, toml_string};

/// How much of the plan the blocks state. What they leave out is guessed again.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// They may leave open the numbers that are no setting.
    BroadPatterns,
    Patterns,
    EachFile,
    FilesAlone,
    /// No blocks, for files that none can name, such as those in an archive.
    Inputs,
}

/// The campaign file for `inputs`, as it would lie at `path`.
pub(crate) fn text(survey: &Survey, inputs: &[Input], options: &LoadOptions, path: &Path) -> String {
    let mut writer =
        Writer { survey, plan: survey.dataset.plan(), inputs, options, path, everything: vec![] };
    let files = writer.plan.places.iter().flat_map(|place| &place.paths).chain(&survey.unread);
    writer.everything = files.map(|path| relative(path, writer.folder())).collect();
    let has_runs = !writer.plan.runs.is_empty();
    let forms = [Form::BroadPatterns, Form::Patterns, Form::EachFile, Form::FilesAlone]
        .into_iter()
        .filter(|_| has_runs);
    let candidates =
        forms.flat_map(|form| [true, false].map(|states_groups| writer.text(form, states_groups)));
    let mut candidates = candidates.flatten().filter(|text| writer.reads_back(text));
    candidates.next().or_else(|| writer.text(Form::Inputs, false)).unwrap_or_default()
}

struct Writer<'a> {
    survey: &'a Survey,
    plan: &'a Plan,
    inputs: &'a [Input],
    options: &'a LoadOptions,
    path: &'a Path,
    /// Every file of the inputs, from the campaign file's folder.
    everything: Vec<String>,
}

type Settings = Vec<(String, String)>;

/// A file, with what the plan took from its path or from a flag.
struct Listed<'p> {
    source: usize,
    paths: Vec<String>,
    settings: Settings,
    /// For each of them that is a guess, what it rests on.
    guesses: BTreeMap<String, Rule>,
    runs: Vec<&'p RunPlan>,
}

impl<'a> Writer<'a> {
    fn folder(&self) -> &Path {
        self.path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }

    fn text(&self, form: Form, states_groups: bool) -> Option<String> {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let command = command_line(["draftfit", "report", "--campaign", &name].map(String::from));
        let mut text = comment(&format!(
            "How draftfit reads these files. Correct it where it is wrong, then run: {command}"
        ));
        text += &comment(
            "In `files`, {config}, {depth}, {batch}, {run} or any other {name} takes a setting from the path.",
        );
        text += &self.roles(states_groups);
        text += &match form {
            Form::Inputs if self.plan.runs.is_empty() => String::new(),
            Form::Inputs => self.plain_inputs(),
            _ => self.blocks(form)?,
        };
        Some(text + &drafts::of_unread(&self.unread(), self.folder(), self.plan.runs.is_empty()))
    }

    /// The files that no reader knew, or that gave only bad rows.
    fn unread(&self) -> Vec<PathBuf> {
        let sources = self.survey.dataset.sources.iter().zip(&self.plan.places);
        let useless =
            sources.filter(|(source, _)| source.observations == 0 && source.skipped.iter().any(|it| it.bad));
        useless.flat_map(|(_, place)| place.paths.first()).chain(&self.survey.unread).cloned().collect()
    }

    /// The keys above the blocks.
    fn roles(&self, states_groups: bool) -> String {
        let (plan, options) = (self.plan, self.options);
        let mut text = String::new();
        let baselines = BTreeSet::from_iter(
            plan.runs.iter().filter(|run| run.drafts.value == Drafts::No).map(|run| &run.config.value),
        );
        text += &match baselines.first() {
            Some(name) if baselines.len() == 1 => comment(&format!(
                "base = {}  # the baseline; name another config to compare with that",
                toml_string(name)
            )),
            Some(_) => String::new(),
            None => comment(
                "base = \"NAME\"  # the config to compare with; one that is not known to draft becomes the baseline",
            ),
        };
        let lists = [("by", &options.by), ("group", &options.group), ("where", &options.conditions)];
        text.extend(
            lists
                .iter()
                .filter(|(_, keys)| !keys.is_empty())
                .map(|(key, keys)| format!("{key} = {}\n", list(keys))),
        );
        if options.group.is_empty() && !plan.group.value.is_empty() {
            let line = format!(
                "group = {}  # guessed from {}",
                list(&plan.group.value),
                Rule::VaryingSettings.ground()
            );
            text += &if states_groups { line + "\n" } else { comment(&line) };
        }
        text.extend(plan.along.iter().map(|key| format!("along = {}\n", toml_string(key))));
        text.extend(
            plan.suggested_along
                .iter()
                .map(|key| comment(&format!("along = {}  # draws the curve", toml_string(key)))),
        );
        if let Some(cluster) = &plan.cluster {
            let ground =
                cluster.by.rule().map_or(String::new(), |rule| format!("  # guessed from {}", rule.ground()));
            text += &format!("cluster = {}{ground}\n", toml_string(&cluster.value));
        }
        text.extend(options.strict.then_some("strict = true\n"));
        if !options.columns.is_empty() {
            text += &format!("columns = {}\n", drafts::table(&options.columns));
        }
        text
    }

    fn plain_inputs(&self) -> String {
        let path = |input: &Input| relative(&input.path, self.folder());
        let unnamed = Vec::from_iter(self.inputs.iter().filter(|input| input.name.is_none()).map(path));
        let mut text = self
            .options
            .path
            .as_ref()
            .map_or(String::new(), |pattern| format!("path = {}\n", toml_string(pattern)));
        text.extend((!unnamed.is_empty()).then(|| format!("paths = {}\n", list(&unnamed))));
        let mut named = BTreeMap::<&str, Vec<String>>::new();
        for input in self.inputs {
            input.name.as_deref().inspect(|name| named.entry(name).or_default().push(path(input)));
        }
        let named = Vec::from_iter(
            named.iter().map(|(name, paths)| format!("{} = {}", toml_string(name), list(paths))),
        );
        text.extend((!named.is_empty()).then(|| format!("inputs = {{ {} }}\n", named.join(", "))));
        text + &self.remarks(
            &Vec::from_iter(&self.plan.runs),
            &BTreeMap::new(),
            &Vec::from_iter(0..self.plan.places.len()),
        )
    }

    /// `None` if some file cannot be named.
    fn listed(&self, form: Form) -> Option<Vec<Listed<'a>>> {
        let mut runs = vec![Vec::new(); self.plan.places.len()];
        self.plan.runs.iter().for_each(|run| runs[run.source].push(run));
        let unread = BTreeSet::from_iter(self.unread());
        let places = self.plan.places.iter().zip(runs).enumerate();
        let read = places.filter(|(_, (place, _))| {
            !place.is_left_out && !place.paths.first().is_some_and(|it| unread.contains(it))
        });
        let file = |(source, (place, runs)): (usize, (&crate::dataset::plan::Place, Vec<&'a RunPlan>))| {
            let paths = Vec::from_iter(place.paths.iter().map(|path| relative(path, self.folder())));
            let decided = if form == Form::FilesAlone { Vec::new() } else { from_outside(&runs) };
            let guesses =
                decided.iter().filter_map(|(name, _, by)| Some((name.clone(), by.rule()?))).collect();
            let settings = decided.into_iter().map(|(name, value, _)| (name, value)).collect();
            (!paths.is_empty()).then_some(Listed { source, paths, settings, guesses, runs })
        };
        read.map(file).collect()
    }

    fn blocks(&self, form: Form) -> Option<String> {
        let files = self.listed(form)?;
        let (mut text, mut rest) = (String::new(), Vec::from_iter(&files));
        let has_patterns = matches!(form, Form::BroadPatterns | Form::Patterns);
        for breadth in
            BREADTHS.into_iter().filter(|it| has_patterns && (form == Form::BroadPatterns || !it.any_numbers))
        {
            text += &self.patterns(&mut rest, breadth);
        }
        let mut exceptions = BTreeMap::<_, Vec<&Listed>>::new();
        for file in rest {
            // Beside other settings, the config goes on being named by the file.
            let is_implied = |(name, _): &&(String, String)| {
                has_patterns && name == "config" && file.guesses.contains_key(name) && file.settings.len() > 1
            };
            let set = Vec::from_iter(file.settings.iter().filter(|it| !is_implied(it)).cloned());
            exceptions.entry((set, self.plan.places[file.source].reader)).or_default().push(file);
        }
        for ((set, _), files) in exceptions {
            let paths = Vec::from_iter(files.iter().flat_map(|file| file.paths.clone()));
            let is_exact = |pattern: &String| form != Form::EachFile && self.fitting(pattern) == paths.len();
            text += &self.block(&drafts::files(&paths, is_exact), &set, &files);
        }
        let left_out =
            self.plan.places.iter().zip(&self.survey.dataset.sources).filter(|(place, _)| place.is_left_out);
        for (_, source) in left_out {
            text += &comment(&format!(
                "{} is left out: {}.",
                source.path,
                source.skipped.last().map_or("", |it| &it.reason)
            ));
        }
        Some(text)
    }

    /// A block for each pattern that fits several of the files and no other. Those files leave the list.
    fn patterns(&self, files: &mut Vec<&Listed>, breadth: Breadth) -> String {
        let mut patterns: BTreeMap<_, Vec<&Listed>> = BTreeMap::new();
        for file in files.drain(..) {
            let is_plain = file.paths.len() == 1 && !file.paths[0].contains(['{', '}', '*', '?', '[']);
            let is_repeat =
                file.runs.iter().any(|run| run.settings.get("run").is_some_and(|it| it.by.rule().is_some()));
            let general =
                is_plain.then(|| Pattern::generalise(&file.paths[0], &file.settings, is_repeat, breadth));
            patterns.entry(general).or_default().push(file);
        }
        let mut text = String::new();
        for (pattern, alike) in patterns {
            match pattern.filter(|(text, _)| alike.len() > 1 && self.fitting(text) == alike.len()) {
                Some((pattern, set)) => text += &self.block(&toml_string(&pattern), &set, &alike),
                None => files.extend(alike),
            }
        }
        files.sort_by_key(|file| file.source);
        text
    }

    /// How many files of the inputs a pattern would name.
    fn fitting(&self, pattern: &str) -> usize {
        let Ok(glob) = glob::Pattern::new(&Pattern::as_glob(pattern)) else { return 0 };
        let options = glob::MatchOptions { require_literal_separator: true, ..Default::default() };
        self.everything.iter().filter(|path| glob.matches_with(path, options)).count()
    }

    fn block(&self, files: &str, set: &Settings, listed: &[&Listed]) -> String {
        let mut text = format!("\n[[source]]\nfiles = {files}\n");
        text.extend((!set.is_empty()).then(|| format!("set = {}\n", drafts::table(set))));
        let runs = Vec::from_iter(listed.iter().flat_map(|file| file.runs.iter().copied()));
        let guesses = listed.iter().flat_map(|file| file.guesses.clone()).collect();
        text + &self.remarks(&runs, &guesses, &Vec::from_iter(listed.iter().map(|file| file.source)))
    }

    /// Says what some files give, and marks each guess about them.
    fn remarks(&self, runs: &[&RunPlan], written: &BTreeMap<String, Rule>, sources: &[usize]) -> String {
        let sources = Vec::from_iter(sources.iter().map(|&source| &self.survey.dataset.sources[source]));
        let formats = listed(BTreeSet::from_iter(sources.iter().map(|source| source.format.to_owned())), 3);
        let configs = listed(BTreeSet::from_iter(runs.iter().map(|run| quoted(&run.config.value))), 4);
        let mut text = comment(&if runs.is_empty() {
            format!("Read as {formats}.")
        } else {
            format!("Read as {formats}, which gives {configs}.")
        });
        let mut guesses: BTreeMap<Rule, BTreeSet<&str>> = BTreeMap::new();
        let of_runs = runs.iter().flat_map(|run| {
            let settings = run.settings.iter().map(|(name, decided)| (name.as_str(), decided.by));
            settings.chain([
                ("config", run.config.by),
                (
                    if run.drafts.value == Drafts::No { "the baseline" } else { "that it drafts" },
                    run.drafts.by,
                ),
            ])
        });
        for (name, rule) in of_runs
            .filter_map(|(name, by)| Some((name, by.rule()?)))
            .chain(written.iter().map(|(name, &rule)| (name.as_str(), rule)))
        {
            guesses.entry(rule).or_default().insert(name);
        }
        for (rule, names) in guesses {
            text += &comment(&format!(
                "Guessed from {}: {}.",
                rule.ground(),
                listed(names.into_iter().map(String::from), 8)
            ));
        }
        let loose =
            sources.iter().flat_map(|source| &source.columns).filter(|column| column.by.rule().is_some());
        let loose = BTreeMap::from_iter(
            loose.filter_map(|column| Some((column.read_as?.to_owned(), column.name.clone()))),
        );
        text.extend((!loose.is_empty()).then(|| {
            comment(&format!(
                "columns = {}  # guessed from their names",
                drafts::table(&Vec::from_iter(loose))
            ))
        }));
        text
    }

    fn reads_back(&self, text: &str) -> bool {
        let read = |campaign: CampaignFile| {
            load::read(&campaign.inputs()?, &campaign.load_options(LoadOptions::default()))
        };
        CampaignFile::parse(self.path, text.into())
            .and_then(read)
            .is_ok_and(|again| outcome(&again) == outcome(&self.survey.dataset))
    }
}

/// The settings that hold for a whole file and do not come from inside it, each with who decided it.
fn from_outside(runs: &[&RunPlan]) -> Vec<(String, String, By)> {
    let is_outside = |by: By| {
        use Rule::*;
        by == By::Given
            || matches!(
                by.rule(),
                Some(FileName | PathMark | PathWords | PromptNumber | BaselineName | NoCounts)
            )
    };
    let decided = |run: &RunPlan| {
        let settings = run.settings.iter().map(|(name, it)| (name.clone(), it.value.clone(), it.by));
        let baseline = (run.drafts.value == Drafts::No && !run.settings.contains_key("depth"))
            .then(|| ("depth".to_owned(), "0".to_owned(), run.drafts.by));
        let all = [("config".to_owned(), run.config.value.clone(), run.config.by)]
            .into_iter()
            .chain(settings)
            .chain(baseline);
        Vec::from_iter(all.filter(|(.., by)| is_outside(*by)))
    };
    let shared = runs.iter().map(|run| decided(run)).reduce(|mut shared, other| {
        shared.retain(|setting| other.contains(setting));
        shared
    });
    shared.unwrap_or_default()
}

/// What a plan comes to: each file's configs and groups, with their settings and their number of repeats.
fn outcome(dataset: &Dataset) -> impl PartialEq + use<> {
    let run = |run: &RunPlan| {
        let is_outcome = |name: &str| name != "depth" || run.drafts.value != Drafts::No;
        let settings = run
            .settings
            .iter()
            .filter(|(name, _)| is_outcome(name))
            .map(|(name, it)| (name.clone(), it.value.clone()));
        (
            dataset.sources[run.source].sha256.clone(),
            run.config.value.clone(),
            run.group.clone(),
            run.drafts.value,
            run.rows,
            Vec::from_iter(settings),
        )
    };
    let repeats = dataset.distinct(|row| (row.group, row.config, row.run)).len();
    (BTreeSet::from_iter(dataset.plan().runs.iter().map(run)), repeats, dataset.caches.len())
}
