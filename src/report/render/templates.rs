//! The built-in tera templates, and the filters that they use.

use std::path::Path;

use tera::{Context, Kwargs, State, Tera, Value};

use super::context::Variables;
use super::inline;
use crate::dataset::words::suggestion;
use crate::error::Error;

pub(crate) const BUILT_IN: [(&str, &str); 6] = [
    ("comment.md", include_str!("../../../templates/comment.md")),
    ("report.html", include_str!("../../../templates/report.html")),
    ("blocks.html", include_str!("../../../templates/blocks.html")),
    ("report.css", include_str!("../../../templates/report.css")),
    ("report.md", include_str!("../../../templates/report.md")),
    ("blocks.md", include_str!("../../../templates/blocks.md")),
];

/// The user's replacements for built-in templates. The default has none.
#[derive(Clone, Debug, Default)]
pub(crate) struct Templates {
    own: Vec<(&'static str, String)>,
    /// `report.json`, which only a user's template may need.
    report: Option<serde_json::Value>,
}

impl Templates {
    pub(super) fn has_own(&self) -> bool {
        !self.own.is_empty()
    }
    pub fn read(folder: &Path, report: serde_json::Value) -> Result<Self, Error> {
        let entries = folder.read_dir().map_err(Error::io("read", folder))?;
        let mut names =
            Vec::from_iter(entries.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned()));
        names.retain(|name| {
            !name.starts_with('.')
                && name != "README.md"
                && [".html", ".md", ".css"].iter().any(|end| name.ends_with(end))
        });
        names.sort();
        let known = BUILT_IN.map(|template| template.0);
        let read = |name: &String| {
            let path = folder.join(name);
            let mistyped = || {
                Error::Usage(format!(
                    "{} replaces no template; {}",
                    path.display(),
                    suggestion(name, "template", &known)
                ))
            };
            let name = known.into_iter().find(|known| known == name).ok_or_else(mistyped)?;
            let text = crate::limits::read_settings(&path).and_then(|it| std::io::read_to_string(&it[..]));
            let text = text.map_err(Error::io("read", &path))?;
            Ok((name, text.trim_start_matches('\u{feff}').to_owned()))
        };
        match names.iter().map(read).collect::<Result<Vec<_>, Error>>()? {
            own if own.is_empty() => Err(Error::Usage(format!(
                "{} holds no template; `draftfit templates` writes them",
                folder.display()
            ))),
            own => Ok(Self { own, report: Some(report) }),
        }
    }
}

pub(super) fn render(name: &str, page: &Variables, templates: &Templates) -> Result<String, Error> {
    let failed = |error: tera::Error| {
        // Tera's own message names only the kind of a failure to write.
        let cause =
            std::error::Error::source(&error).filter(|it| it.is::<std::io::Error>()).unwrap_or(&error);
        Error::Render(format!("cannot render {name}: {cause}"))
    };
    let mut tera = Tera::new();
    tera.register_filter("html", |text: &str, _: Kwargs, _: &State| Value::safe_string(&inline::html(text)));
    for (filter, convert) in [
        ("plain", inline::plain as fn(&str) -> String),
        ("markdown", inline::markdown),
        ("markdown_cell", inline::markdown_cell),
        ("markdown_summary", inline::markdown_summary),
        ("markdown_fence", inline::markdown_fence),
    ] {
        tera.register_filter(filter, move |text: &str, _: Kwargs, _: &State| convert(text));
    }
    let chosen = BUILT_IN.map(|(name, text)| {
        (name, templates.own.iter().find(|own| own.0 == name).map_or(text, |own| &own.1))
    });
    tera.add_raw_templates(chosen).map_err(failed)?;
    let mut context = Context::from_serialize(page).map_err(failed)?;
    context.insert("report", &templates.report);
    let mut text = crate::limits::PageBuffer::default();
    tera.render_to(name, &context, &mut text).map_err(failed)?;
    Ok(String::from_utf8_lossy(&text.0).into_owned())
}
