//! `draftfit templates`.

use std::path::PathBuf;

use clap::Args;

use super::console;
use crate::Error;
use crate::report::render::BUILT_IN;

const EXAMPLES: &str = "\
Examples:
  draftfit templates -o my-templates
  draftfit report results/ --templates my-templates";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// The folder to write them to; keep those that you change, and pass it to --templates
    #[arg(short, long, value_name = "DIR", default_value = "draftfit-templates")]
    output: PathBuf,
}

pub(super) fn run(Arguments { output }: Arguments) -> Result<(), Error> {
    let is_edited = |(name, text): &&(&str, &str)| {
        let path = output.join(name);
        path.exists() && !crate::limits::read_settings(&path).is_ok_and(|there| there == text.as_bytes())
    };
    if let Some((name, _)) = BUILT_IN.iter().find(is_edited) {
        return Err(Error::Usage(format!(
            "{} differs from the built-in one; choose another folder with -o",
            output.join(name).display()
        )));
    }
    for (name, text) in BUILT_IN {
        let path = output.join(name);
        crate::own_files::replace(&path, |out| out.write_all(text.as_bytes()))
            .map_err(Error::io("write", &path))?;
    }
    console::tell(&format!("Wrote {} templates to {}.", BUILT_IN.len(), output.display()));
    Ok(())
}

/// `--templates` for the command that a report shows, without the folders above it.
pub(super) fn flag(folder: Option<&std::path::Path>) -> Vec<String> {
    let name = folder.map(|it| it.file_name().map_or(".".into(), |name| name.to_string_lossy().into_owned()));
    name.into_iter().flat_map(|name| ["--templates".into(), name]).collect()
}
