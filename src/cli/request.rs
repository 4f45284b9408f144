//! The inputs and options of a command, from its flags and its campaign file.

use std::path::PathBuf;

use clap::Args;

use super::console;
use super::progress::PROGRESS;
use crate::campaign_file::CampaignFile;
use crate::{AnalysisOptions, Dataset, Error, Input, LoadOptions};

/// More warnings than this would bury the result; `inspect` lists them all.
const MOST_WARNINGS: usize = 10;

#[derive(Args)]
pub(super) struct Sources {
    /// A TOML file that names the inputs and says how to read them, as `init` writes it; a flag overrides its key
    #[arg(long, value_name = "FILE")]
    campaign: Option<PathBuf>,
    #[command(flatten)]
    reading: ReadFlags,
}

pub(super) struct Request {
    pub inputs: Vec<Input>,
    pub options: LoadOptions,
    pub campaign: Option<CampaignFile>,
    /// The inputs came from the command line.
    pub has_inputs: bool,
    /// The flags that override the campaign file.
    flags: Vec<String>,
}

impl Sources {
    pub fn of_campaign(path: PathBuf) -> Self {
        Self { campaign: Some(path), reading: ReadFlags::default() }
    }

    /// `more` adds the options that only some commands have.
    pub fn request(
        mut self,
        mut inputs: Vec<Input>,
        more: impl FnOnce(LoadOptions) -> LoadOptions,
    ) -> Result<Request, Error> {
        // The search of a `tune` carries the luck of being picked, so its folder is read as its campaign file says.
        if let ([only], None) = (&inputs[..], &self.campaign)
            && let Some(campaign) = crate::tune::folder::campaign_of(&only.path)
        {
            (self.campaign, inputs) = (Some(campaign), Vec::new());
        }
        let (options, has_inputs) = (more(self.reading.options()), !inputs.is_empty());
        let flags = options.flags();
        let Some(campaign) = self.campaign.as_deref().map(CampaignFile::read).transpose()? else {
            return Ok(Request { inputs, options, campaign: None, has_inputs, flags });
        };
        let mut options = campaign.load_options(options);
        if has_inputs && !options.sources.is_empty() {
            return Err(
                options.sources[0].fault("`[[source]]` names its own files, so give no inputs beside it")
            );
        }
        options.has_base |= options.base.is_some();
        let inputs = if has_inputs { inputs } else { campaign.inputs()? };
        Ok(Request { inputs, options, campaign: Some(campaign), has_inputs, flags })
    }
}

impl Request {
    /// The options of the analysis where no flag gives them.
    pub fn usual(&self) -> AnalysisOptions {
        self.campaign.as_ref().map(CampaignFile::analysis_options).unwrap_or_default()
    }

    /// Loads the inputs, and warns of what was left out.
    pub fn load(
        &self,
        load: fn(Vec<Input>, &LoadOptions) -> Result<Dataset, Error>,
    ) -> Result<Dataset, Error> {
        let mut dataset = load(self.inputs.clone(), &self.options)?;
        warn(&dataset);
        let Some(campaign) = &self.campaign else { return Ok(dataset) };
        for warning in campaign.name_configs(&mut dataset, self.has_inputs || !self.flags.is_empty())? {
            console::tell(&format!("warning: {warning}"));
        }
        // The command that is shown holds the file, and only the flags that overrode it.
        let inputs =
            dataset.arguments.iter().take_while(|argument| self.has_inputs && !argument.starts_with("--"));
        let file = ["--campaign".into(), campaign.file_name()];
        dataset.arguments = inputs.cloned().chain(file).chain(self.flags.clone()).collect();
        Ok(dataset)
    }
}

#[derive(Args, Default)]
#[command(next_help_heading = "Reading")]
pub(super) struct ReadFlags {
    /// What counts as a config, in place of the names in the files
    #[arg(long, value_name = "KEY,KEY", value_delimiter = ',')]
    by: Vec<String>,
    /// What separates configs that must not be compared; `none` pools [default: chosen from the data]
    #[arg(long, value_name = "KEY,KEY", value_delimiter = ',')]
    group: Vec<String>,
    /// A numeric setting to draw as a curve, such as a checkpoint or a temperature
    #[arg(long, value_name = "KEY")]
    along: Option<String>,
    /// What prompts share when they belong together, such as a document; `none` for nothing [default: chosen by name]
    #[arg(long, value_name = "KEY")]
    cluster: Option<String>,
    /// Keep only such rows, as in 'workload=code,chat' or 'prompt_tokens>=8000'; may be repeated
    #[arg(long = "where", value_name = "CONDITION")]
    conditions: Vec<String>,
    /// Read one of our columns from one of yours, as in rounds=n_steps; may be repeated
    #[arg(long = "column", value_name = "OURS=YOURS", value_parser = column)]
    columns: Vec<(String, String)>,
    /// Which part of each file's path is which setting, as in '{model}+{runtime}+{config}.json'
    #[arg(long, value_name = "PATTERN")]
    path: Option<String>,
    /// Stop at a bad row, in place of leaving it out and counting it
    #[arg(long)]
    strict: bool,
}

impl ReadFlags {
    pub fn options(self) -> LoadOptions {
        let Self { by, group, along, cluster, conditions, columns, path, strict } = self;
        LoadOptions {
            columns,
            by,
            group,
            along,
            cluster,
            conditions,
            path,
            strict,
            progress: PROGRESS.clone(),
            ..LoadOptions::default()
        }
    }
}

pub(super) fn warn(dataset: &Dataset) {
    let warnings = crate::report::warnings(dataset);
    warnings.iter().take(MOST_WARNINGS).for_each(|warning| console::tell(&format!("warning: {warning}")));
    if warnings.len() > MOST_WARNINGS {
        console::tell(&format!(
            "warning: and {} more; `draftfit inspect` lists them all.",
            warnings.len() - MOST_WARNINGS
        ));
    }
}

fn column(text: &str) -> Result<(String, String), &'static str> {
    let pair = text.split_once('=').map(|(ours, theirs)| (ours.trim().to_owned(), theirs.trim().to_owned()));
    pair.filter(|(ours, theirs)| !ours.is_empty() && !theirs.is_empty())
        .ok_or("expected OURS=YOURS, as in rounds=n_steps")
}
