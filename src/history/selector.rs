//! Label names and values on their way into a query. They are taken apart and written anew, so that none is syntax.

use crate::dataset::words::quoted;

const OPERATORS: [&str; 4] = ["=~", "!~", "!=", "="];

pub(crate) fn label_name(text: &str) -> Result<String, String> {
    let is_name = text.starts_with(|c: char| !c.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !text.starts_with("__");
    match is_name {
        true => Ok(text.into()),
        false => Err(format!("{} is no label name; one has only letters, digits and `_`", quoted(text))),
    }
}

/// Conditions on labels, each as PromQL writes it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Selector(Vec<String>);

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
            conditions.push(format!(
                "{}{operator}{}",
                label_name(name.trim())?,
                serde_json::Value::from(value)
            ));
            rest = match after.trim_start() {
                "" => "",
                more => more.strip_prefix(',').ok_or_else(expected)?.trim_start(),
            };
        }
        Ok(Self(conditions))
    }

    /// The series whose names match a pattern of ours.
    pub fn of(&self, names: &str) -> String {
        format!("{{{}}}", [&[format!("__name__=~\"{names}\"")], &self.0[..]].concat().join(","))
    }

    /// The series of one name, which the caller vouches for.
    pub fn named(&self, name: &str) -> String {
        format!("{name}{{{}}}", self.0.join(","))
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
    let written = |text| Selector::parse(text).map(|it| it.named("m"));
    assert_eq!(written(r#"{job="a,b", pod=~'x\d+',}"#).unwrap(), r#"m{job="a,b",pod=~"x\\d+"}"#);
    assert_eq!(written(r#"job!=a"} or up{b="c"#).unwrap(), r#"m{job!="a\"} or up{b=\"c"}"#);
    assert_eq!(written(r#"job="a\"b\\""#).unwrap(), r#"m{job="a\"b\\"}"#);
    for bad in [r#"{job="a"} or up{job="b"}"#, "job", r#"up{job="a"}"#, r#"job="a"#, r#"__name__="up""#, "=a"]
    {
        assert!(written(bad).is_err(), "{bad}");
    }
}
