//! A program's output that Docker or CloudWatch has wrapped in JSON, a line to an object.

use std::io::{self, Cursor};

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::file::InputFile;

#[derive(Deserialize)]
struct DockerLine {
    log: String,
    #[serde(rename = "stream")]
    _stream: String,
}

#[derive(Deserialize)]
struct CloudWatch {
    events: Vec<Event>,
}

/// Any other key would be a user's own, and perhaps a measurement.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Event {
    message: String,
    #[serde(rename = "logStreamName")]
    stream: Option<String>,
    #[serde(rename = "timestamp")]
    _time: IgnoredAny,
    #[serde(rename = "ingestionTime")]
    _ingested: Option<IgnoredAny>,
    #[serde(rename = "eventId")]
    _id: Option<IgnoredAny>,
}

pub(in crate::load) fn is_docker(head: &str) -> bool {
    head.starts_with("{\"log\"")
        && head.lines().next().is_some_and(|line| serde_json::from_str::<DockerLine>(line).is_ok())
}

/// The text inside the wrapping, or else the file as it is.
pub(in crate::load) fn unwrapped(file: InputFile) -> io::Result<InputFile> {
    let first_key = file.head.trim_start().strip_prefix('{').map_or("", str::trim_start);
    let text = if is_docker(&file.head) {
        of_docker(&file.whole()?)?
    } else if first_key.starts_with("\"events\"")
        && file.head.contains("\"message\"")
        && let Ok(CloudWatch { events }) = serde_json::from_str(&file.whole()?)
    {
        of_cloudwatch(&events)?
    } else {
        return Ok(file);
    };
    let mut inner = InputFile::from_pipe(file.path, Cursor::new(text))?;
    inner.notes.push("its lines and its hash are those of the text inside its JSON".into());
    Ok(inner)
}

fn of_docker(text: &str) -> io::Result<String> {
    let line = |(text, number): (&str, u64)| match serde_json::from_str::<DockerLine>(text) {
        Ok(line) => Ok(line.log),
        Err(_) => Err(io::Error::other(format!(
            "line {number} is no whole entry of a Docker log; remove it, or save the output of `docker logs`"
        ))),
    };
    text.lines().zip(1..).filter(|it| !it.0.trim().is_empty()).map(line).collect()
}

fn of_cloudwatch(events: &[Event]) -> io::Result<String> {
    if events.iter().any(|event| event.stream != events[0].stream) {
        return Err(io::Error::other("it mixes several CloudWatch streams; save each in a file of its own"));
    }
    Ok(events.iter().flat_map(|event| [event.message.trim_end_matches('\n'), "\n"]).collect())
}
