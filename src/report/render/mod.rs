//! A document as HTML, Markdown and terminal text.
