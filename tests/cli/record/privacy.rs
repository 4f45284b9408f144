//! Text and the API key stay out of files and messages, and the key goes to one server.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::engine::Kind::*;
use super::engine::{Engine, Text, number};
use super::http::Server;
use super::*;

const KEY: &str = "invented-key-4711";

#[test]
fn no_text_and_no_key_is_kept_or_shown() {
    let server =
        Engine { text: Text::Field("reasoning"), ..Metrics.engine() }.serve_with(|request, events, out| {
            match number(request) {
                1 => out.reply(
                    400,
                    "",
                    &json!({"message": format!("invalid input: {}", request.body)}).to_string(),
                ),
                2 => out.reply(500, "", &format!("rejected {:?}", request.authorization)),
                3 => {
                    let error = json!({"error": {"message": "cannot parse: zébra0 zébra1 zébra2 zébra3"}});
                    out.stream(&[&events[..4], &[error]].concat());
                }
                _ => return false,
            }
            true
        });
    let sandbox = with_prompts(5);
    let text = said(recorder(&sandbox, &server.url, "--retries 0").env("DRAFTFIT_API_KEY", KEY), 0);
    ["invalid input", "Bearer [API key]", "cannot parse"].iter().for_each(|words| assert_says(&text, words));
    assert_eq!(std::fs::read_dir(sandbox.path("")).unwrap().count(), 2, "the prompts and the recording");
    for secret in [KEY, "confidential", "zébra"] {
        assert!(!text.contains(secret) && !sandbox.read(OUT).contains(secret), "{secret}: {text}");
    }
    assert!(server.requests().iter().all(|it| it.authorization == Some(format!("Bearer {KEY}"))));
}

#[test]
fn our_variable_comes_first_even_when_empty() {
    for (ours, sent) in [(None, Some("Bearer theirs")), (Some("ours"), Some("Bearer ours")), (Some(""), None)]
    {
        let (sandbox, server) = (with_prompts(1), Sglang.engine().serve());
        let mut command = recorder(&sandbox, &server.url, "");
        said(command.env("OPENAI_API_KEY", "theirs").envs(ours.map(|key| ("DRAFTFIT_API_KEY", key))), 0);
        assert!(server.requests().iter().all(|it| it.authorization.as_deref() == sent));
    }
}

#[test]
fn the_key_follows_no_redirect_and_passes_no_plain_proxy() {
    let (sandbox, other) = (with_prompts(1), Sglang.engine().serve());
    for code in [302, 307] {
        let target = other.url.clone();
        let server =
            Server::start(move |it, out| out.reply(code, &format!("Location: {target}{}\r\n", it.path), ""));
        let mut command = recorder(&sandbox, &server.url, "");
        command.env("DRAFTFIT_API_KEY", KEY).env("HTTP_PROXY", &other.url).env("ALL_PROXY", &other.url);
        assert_says(&said(&mut command, 2), "redirects are not followed");
    }
    let text = refusal(&sandbox, &other.url.replace("//", &format!("//me:{KEY}@")), "");
    assert!(text.contains("holds a password") && !text.contains(KEY), "{text}");
    assert!(other.requests().is_empty());
}

#[test]
#[ignore = "needs openssl and python3"]
fn https_trusts_only_the_given_authority() {
    let (sandbox, server) = (with_prompts(2), Sglang.engine().serve());
    for flags in [
        "-subj /CN=authority -keyout ca.key -out ca.pem",
        "-subj /CN=server -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key \
         -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    ] {
        let common = "req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256".split(' ');
        said(Command::new("openssl").args(common.chain(flags.split(' '))).current_dir(sandbox.path("")), 0);
    }
    let mut relay = Command::new("python3");
    relay.arg(format!("{ROOT}/scripts/tls_relay.py")).current_dir(sandbox.path("")).stdout(Stdio::piped());
    relay.args(["server.pem", "server.key", server.url.rsplit(':').next().unwrap()]);
    let mut relay = Running(relay.spawn().unwrap());
    let port = BufReader::new(relay.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let url = format!("https://127.0.0.1:{port}/v1");

    assert_says(&refusal(&sandbox, &url, ""), "certificate");
    assert!(server.requests().is_empty());
    record(&sandbox, &url, "--ca-cert ca.pem");
    assert_scripted(&rows(&sandbox), 2);
}
