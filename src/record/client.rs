//! HTTP to one server. The API key goes to that server alone, and into no message.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use ureq::http::Uri;
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};
use ureq::typestate::WithoutBody;
use ureq::{Agent, Proxy, RequestBuilder};

use crate::error::Error;

/// Of an error's body, this much is shown.
const EXCERPT: usize = 300;
const MOST_METRICS_BYTES: u64 = 64 << 20;

/// Why a request gave no usable reply.
#[derive(Clone, Debug)]
pub(crate) enum Failure {
    Status {
        code: u16,
        body: String,
        retry_after: Option<Duration>,
    },
    /// No connection, a time-out, or a stream that broke off.
    Transport(String),
    /// A complete reply that cannot be counted.
    Unusable(String),
}

impl Failure {
    pub fn is_passing(&self) -> bool {
        matches!(self, Self::Transport(_) | Self::Status { code: 408 | 429 | 500.., .. })
    }

    pub fn reworded(mut self, reword: impl FnOnce(String) -> String) -> Self {
        let (Self::Status { body: words, .. } | Self::Transport(words) | Self::Unusable(words)) = &mut self;
        *words = reword(std::mem::take(words));
        self
    }

    /// No other request would fare better.
    pub fn is_final(&self) -> bool {
        matches!(self, Self::Status { code: 300..=399 | 401 | 403..=405, .. })
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (code, body) = match self {
            Self::Status { code, body, .. } => (code, body),
            Self::Transport(cause) | Self::Unusable(cause) => return out.write_str(cause),
        };
        let remedy = match code {
            300..=399 => "; redirects are not followed, so give the final URL",
            401 | 403 => "; put the API key in DRAFTFIT_API_KEY",
            404 | 405 => "; check the URL and --model",
            _ => "",
        };
        write!(out, "HTTP {code}{}{body}{remedy}", if body.is_empty() { "" } else { ": " })
    }
}

pub(crate) struct Client {
    agent: Agent,
    /// The URL without `/v1` or anything after it.
    root: String,
    key: Option<String>,
    /// Whose series a query is for, where one server keeps those of many.
    pub tenant: Option<String>,
    /// With this, the key is sent as its password.
    pub user: Option<String>,
}

impl Client {
    pub fn new(
        url: &str,
        key: Option<String>,
        timeout: Duration,
        authority: Option<&Path>,
    ) -> Result<Self, Error> {
        let url = if url.contains("://") { url.to_owned() } else { format!("http://{url}") };
        let uri = url
            .parse::<Uri>()
            .ok()
            .filter(|it| matches!(it.scheme_str(), Some("http" | "https")) && it.query().is_none());
        let uri = uri.ok_or_else(|| {
            Error::Usage("expected a URL without a query, such as http://localhost:8000".into())
        })?;
        if uri.authority().is_some_and(|it| it.as_str().contains('@')) {
            return Err(Error::Usage("the URL holds a password; put it or the API key in DRAFTFIT_API_KEY, and give `history` the name with --user".into()));
        }
        if key.as_ref().is_some_and(|key| !key.bytes().all(|byte| byte.is_ascii_graphic())) {
            return Err(Error::Usage("the API key holds a space or a control character".into()));
        }
        let mut root = url.trim_end_matches('/');
        for ending in ["/metrics", "/chat/completions", "/v1"] {
            root = root.strip_suffix(ending).unwrap_or(root);
        }
        let mut tls = TlsConfig::builder();
        if let Some(path) = authority {
            tls = tls.root_certs(certificates(path)?);
        }
        // A proxy would read the key in plain HTTP; through HTTPS it only relays.
        let proxy = Proxy::try_from_env().filter(|_| uri.scheme_str() == Some("https"));
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(proxy)
            .tls_config(tls.build());
        let config =
            config.timeout_global(Some(timeout)).timeout_connect(Some(timeout.min(Duration::from_secs(10))));
        let agent = config.user_agent(concat!("draftfit/", env!("CARGO_PKG_VERSION"))).build().into();
        Ok(Self { agent, root: root.to_owned(), key, tenant: None, user: None })
    }

    /// The host, port and path, for a file name.
    pub fn instance(&self) -> String {
        let place = self.root.split_once("://").map_or(&*self.root, |it| it.1);
        place.chars().map(|c| if c.is_ascii_alphanumeric() || ".-".contains(c) { c } else { '_' }).collect()
    }

    pub fn get(&self, path: &str, timeout: Duration) -> Result<String, Failure> {
        let request = self.agent.get(format!("{}{path}", self.root));
        self.text(path, request.config().timeout_global(Some(timeout)).build())
    }

    /// Whether a server that is starting has loaded its model. One without `/health` is asked for its models.
    pub fn is_ready(&self) -> bool {
        let answers = |path| match self.get(path, Duration::from_secs(5)) {
            Err(Failure::Status { code: 404 | 405, .. }) => None,
            reply => Some(!reply.is_err_and(|failure| failure.is_passing())),
        };
        answers("/health").or_else(|| answers("/v1/models")).unwrap_or(true)
    }

    /// As [`Self::get`], with parameters, and within the client's own time limit.
    pub fn query(&self, path: &str, parameters: &[(&str, &str)]) -> Result<String, Failure> {
        let request = self.agent.get(format!("{}{path}", self.root)).query_pairs(parameters.iter().copied());
        self.text(path, self.tenant.iter().fold(request, |it, tenant| it.header("X-Scope-OrgID", tenant)))
    }

    fn text(&self, path: &str, request: RequestBuilder<WithoutBody>) -> Result<String, Failure> {
        let mut text = String::new();
        let body = self.body(self.with_key(request).call())?;
        match body.take(MOST_METRICS_BYTES + 1).read_to_string(&mut text) {
            Ok(length) if length as u64 > MOST_METRICS_BYTES => {
                Err(Failure::Unusable(format!("{path} is over 64 MiB")))
            }
            outcome => outcome.map(|_| text).map_err(|cause| broken("the reply broke off", &cause)),
        }
    }

    /// The server's counters. TensorRT-LLM has JSON at the usual path, and them at another.
    pub fn metrics(&self, timeout: Duration) -> Result<String, Failure> {
        let text = self.get("/metrics", timeout)?;
        if text.trim_start().starts_with(['[', '{']) {
            self.get("/prometheus/metrics", timeout)
        } else {
            Ok(text)
        }
    }

    pub fn chat(&self, body: &Value) -> Result<impl BufRead + use<>, Failure> {
        let request = self.with_key(self.agent.post(format!("{}/v1/chat/completions", self.root)));
        self.body(request.content_type("application/json").send(body.to_string()))
    }

    fn with_key<B>(&self, request: RequestBuilder<B>) -> RequestBuilder<B> {
        let scheme = if self.user.is_some() { "Basic" } else { "Bearer" };
        self.credentials()
            .iter()
            .fold(request, |request, secret| request.header("Authorization", format!("{scheme} {secret}")))
    }

    fn credentials(&self) -> Option<String> {
        let key = self.key.as_ref()?;
        Some(self.user.as_ref().map_or(key.clone(), |user| BASE64_STANDARD.encode(format!("{user}:{key}"))))
    }

    fn body(
        &self,
        response: Result<ureq::http::Response<ureq::Body>, ureq::Error>,
    ) -> Result<impl BufRead + use<>, Failure> {
        let response = response
            .map_err(|cause| broken("the request got no reply", &self.excerpt(&cause.to_string())))?;
        let code = response.status().as_u16();
        let retry_after = response.headers().get("retry-after").and_then(|it| wait(it.to_str().ok()?.trim()));
        let mut body = BufReader::new(response.into_body().into_reader());
        if (200..300).contains(&code) {
            return Ok(body);
        }
        let mut bytes = Vec::new();
        // The status is the news; a body that breaks off only makes the excerpt shorter.
        let _ = body.by_ref().take(64 << 10).read_to_end(&mut bytes);
        let json = serde_json::from_slice(&bytes).unwrap_or_default();
        let body = self.excerpt(error_message(&json).unwrap_or(&String::from_utf8_lossy(&bytes)));
        Err(Failure::Status { code, body, retry_after })
    }

    /// A server's words on one line. Some repeat the key that they reject.
    pub fn excerpt(&self, text: &str) -> String {
        let text = self
            .credentials()
            .iter()
            .chain(&self.key)
            .fold(text.to_owned(), |text, key| text.replace(key, "[API key]"));
        text.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(EXCERPT).collect()
    }
}

/// ureq's words for a time-out name no remedy.
pub(super) fn broken(what: &str, cause: &impl ToString) -> Failure {
    Failure::Transport(match cause.to_string() {
        cause if cause == "timeout: global" => {
            format!("{what} at the timeout; raise --timeout if the server is only slow")
        }
        cause => format!("{what}: {cause}"),
    })
}

/// `Retry-After` is a number of seconds, or a date.
fn wait(header: &str) -> Option<Duration> {
    header.parse().ok().map(Duration::from_secs).or_else(|| {
        let until = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(header).ok()?;
        Some(until.duration_since(jiff::Timestamp::now()).try_into().unwrap_or_default())
    })
}

/// The words of an error, wherever the engine puts them.
pub(super) fn error_message(reply: &Value) -> Option<&str> {
    [&reply["error"]["message"], &reply["message"], &reply["error"]].into_iter().find_map(Value::as_str)
}

fn certificates(path: &Path) -> Result<RootCerts, Error> {
    let pem = crate::limits::read_settings(path).map_err(Error::io("read", path))?;
    let found: Vec<_> = parse_pem(&pem)
        .filter_map(|item| if let Ok(PemItem::Certificate(it)) = item { Some(it) } else { None })
        .collect();
    match found.is_empty() {
        true => Err(Error::Usage(format!("{} holds no PEM certificate", path.display()))),
        false => Ok(RootCerts::new_with_certs(&found)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_is_given_in_seconds_or_as_a_date() {
        assert_eq!(wait("7"), Some(Duration::from_secs(7)));
        assert_eq!(wait("Wed, 21 Oct 2015 07:28:00 GMT"), Some(Duration::ZERO));
        assert!(wait("Fri, 01 Jan 2100 00:00:00 GMT") > Some(Duration::from_secs(3600)));
        assert_eq!(wait("soon"), None);
    }
}
