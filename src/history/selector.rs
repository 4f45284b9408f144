//! Label names and values on their way into a query. They are taken apart and written anew, so that none is syntax.

use crate::dataset::words::quoted;

const OPERATORS: [&str; 4] = ["=~", "!~", "!=", "="];

pub(crate) fn label_name(text: &str) -> Result<String, String> {
    let is_name = text.starts_with(|c: char| !c.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c))
        && !text.starts_with("__");
    match is_name {
        true => Ok(text.into()),
        false => Err(format!("{} is no label name; one has only letters, digits, `_` and `.`", quoted(text))),
    }
}

/// How a label with a dot, as OpenTelemetry's have, is written.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Spelling {
    /// For Prometheus 3.
    Quoted,
    /// For older releases of VictoriaMetrics.
    Bare,
}

impl Spelling {
    pub fn of(self, label: &str) -> String {
        if self == Self::Quoted && label.contains('.') { format!("\"{label}\"") } else { label.into() }
    }
}

/// Conditions on labels: each one's name, and its operator and value as PromQL writes them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Selector(Vec<(String, String)>);

impl Selector {
    /// Reads `{job="llm",pod=~"a.*"}`. The braces and the quotes may be left out.
    pub fn parse(text: &str) -> Result<Self, String> {
        let expected =
            || r#"expected conditions on labels, such as 'namespace="prod",pod=~"llm-.*"'"#.to_owned();
        let text = text.trim();
        let mut rest = text.strip_prefix('{').and_then(|it| it.strip_suffix('}')).unwrap_or(text).trim();
        let mut conditions = Vec::new();
        while !rest.is_empty() {
            let (name, after) = rest.split_at(rest.find(['=', '!']).ok_or_else(expected)?);
            let operator = OPERATORS.into_iter().find(|it| after.starts_with(it)).ok_or_else(expected)?;
            let (value, after) = value(after[operator.len()..].trim_start()).ok_or_else(expected)?;
            // A JSON string is a PromQL string too.
            conditions.push((
                label_name(name.trim().trim_matches('"'))?,
                format!("{operator}{}", serde_json::Value::from(value)),
            ));
            rest = match after.trim_start() {
                "" => "",
                more => more.strip_prefix(',').ok_or_else(expected)?.trim_start(),
            };
        }
        Ok(Self(conditions))
    }

    /// The same, of the series that lack a label.
    pub fn without(&self, label: &str) -> Self {
        Self([&self.0[..], &[(label.into(), "=\"\"".into())]].concat())
    }

    /// The series of one name, which the caller vouches for.
    pub fn named(&self, name: &str, spelling: Spelling) -> String {
        let conditions = self.0.iter().map(|(label, test)| spelling.of(label) + test);
        format!("{name}{{{}}}", Vec::from_iter(conditions).join(","))
    }
}

/// A value, and what follows it.
fn value(text: &str) -> Option<(String, &str)> {
    let Some(quote) = text.chars().next().filter(|c| "\"'`".contains(*c)) else {
        let (bare, rest) = text.split_at(text.find(',').unwrap_or(text.len()));
        return Some((bare.trim().into(), rest));
    };
    let (mut value, mut letters) = (String::new(), text[1..].chars());
    loop {
        match letters.next()? {
            letter if letter == quote => return Some((value, letters.as_str())),
            // Any other backslash belongs to a regular expression.
            '\\' if quote != '`' && letters.as_str().starts_with([quote, '\\']) => {
                value.extend(letters.next())
            }
            letter => value.push(letter),
        }
    }
}

#[test]
fn values_stay_values() {
    let written = |text| Selector::parse(text).map(|it| it.named("m", Spelling::Quoted));
    assert_eq!(written("k8s.pod.name=a").unwrap(), r#"m{"k8s.pod.name"="a"}"#);
    assert_eq!(written(r#"{job="a,b", pod=~'x\d+',}"#).unwrap(), r#"m{job="a,b",pod=~"x\\d+"}"#);
    assert_eq!(written(r#"job!=a"} or up{b="c"#).unwrap(), r#"m{job!="a\"} or up{b=\"c"}"#);
    assert_eq!(written(r#"job="a\"b\\""#).unwrap(), r#"m{job="a\"b\\"}"#);
    for bad in [r#"{job="a"} or up{job="b"}"#, "job", r#"up{job="a"}"#, r#"job="a"#, r#"__name__="up""#, "=a"]
    {
        assert!(written(bad).is_err(), "{bad}");
    }
}
