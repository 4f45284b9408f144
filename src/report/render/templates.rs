//! The built-in tera templates, and the filters that they use.

use tera::{Context, Kwargs, State, Tera, Value};

use super::context::Page;
use super::inline;
use crate::error::Error;

const BUILT_IN: [(&str, &str); 6] = [
    ("comment.md", include_str!("../../../templates/comment.md")),
    ("report.html", include_str!("../../../templates/report.html")),
    ("blocks.html", include_str!("../../../templates/blocks.html")),
    ("report.css", include_str!("../../../templates/report.css")),
    ("report.md", include_str!("../../../templates/report.md")),
    ("blocks.md", include_str!("../../../templates/blocks.md")),
];

pub(super) fn render(name: &str, page: &Page) -> Result<String, Error> {
    let failed = |cause: tera::Error| Error::Render(format!("cannot render {name}: {cause}"));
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
    tera.add_raw_templates(BUILT_IN).map_err(failed)?;
    tera.render(name, &Context::from_serialize(page).map_err(failed)?).map_err(failed)
}
