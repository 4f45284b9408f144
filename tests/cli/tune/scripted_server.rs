//! A stand-in for llama-server with a planted best depth, which misbehaves on demand. The tests compile it by itself.
//!
//! A draft token is kept with a chance of about 0.7, and adds `--cost` plain steps to a round. The decode times that it
//! states follow from that, whatever the machine is doing.

use std::fs::OpenOptions;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{self, Command};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

const TOKENS: f64 = 1000.0;
const STEP_MS: f64 = 10.0;

static SERVED: AtomicUsize = AtomicUsize::new(0);
static IN_FLIGHT: AtomicUsize = AtomicUsize::new(0);

fn flag(name: &str) -> Option<String> {
    std::env::args().skip_while(|word| word != name).nth(1)
}

fn number(name: &str) -> Option<f64> {
    flag(name).map(|text| text.parse().unwrap())
}

fn depth() -> f64 {
    number("--depth").unwrap_or(0.0)
}

fn happens(name: &str) -> bool {
    number(name) == Some(depth())
}

/// Adds a line to `events.txt`.
fn note(event: &str) {
    let mut file = OpenOptions::new().create(true).append(true).open("events.txt").unwrap();
    file.write_all(format!("{event}\n").as_bytes()).unwrap();
}

fn wait_for_ever() -> ! {
    loop {
        thread::sleep(Duration::from_secs(60));
    }
}

#[allow(clippy::zombie_processes, reason = "the worker is for draftfit to end")]
fn main() {
    if flag("--work-for").is_some() {
        wait_for_ever();
    }
    let worker = flag("--workers")
        .map(|_| Command::new(std::env::current_exe().unwrap()).args(["--work-for", "it"]).spawn().unwrap());
    worker.iter().for_each(|worker| note(&format!("process {}", worker.id())));
    note(&format!("process {}\nstart {}", process::id(), depth()));
    println!("arguments: {:?}", Vec::from_iter(std::env::args().skip(1)));
    if happens("--crash-at") {
        eprintln!("CUDA error: out of memory");
        process::exit(1);
    }
    if happens("--hang-at") {
        wait_for_ever();
    }
    for socket in TcpListener::bind(format!("127.0.0.1:{}", flag("--port").unwrap())).unwrap().incoming() {
        thread::spawn(move || answer(&socket.unwrap()));
    }
}

fn answer(mut socket: &TcpStream) -> Option<()> {
    let mut reader = BufReader::new(socket);
    let head =
        Vec::from_iter(reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()));
    let header = |name: &str| {
        head.iter()
            .filter_map(|line| line.split_once(": "))
            .find(|it| it.0.eq_ignore_ascii_case(name))
            .map(|it| it.1)
    };
    let mut body = vec![0; header("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).ok()?;
    let is_allowed =
        flag("--api-key").is_none_or(|key| header("authorization") == Some(&format!("Bearer {key}")));
    let (status, reply) = match head.first()?.split(' ').nth(1)? {
        "/health" => (200, String::new()),
        _ if !is_allowed => (401, String::new()),
        _ if happens("--refuses-at") && String::from_utf8_lossy(&body).contains("Python") => {
            (400, String::new())
        }
        "/v1/chat/completions" => (200, chat(&String::from_utf8(body).unwrap())),
        _ => (404, String::new()),
    };
    write!(
        socket,
        "HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{reply}",
        reply.len()
    )
    .ok()
}

fn chat(body: &str) -> String {
    let prompt = body.split("\"content\":").nth(1).unwrap().split("\"role\"").next().unwrap();
    println!("received {prompt}");
    note(&format!("request {} with {}", depth(), IN_FLIGHT.fetch_add(1, Ordering::SeqCst) + 1));
    match SERVED.fetch_add(1, Ordering::SeqCst) {
        3 if happens("--die-at") => process::exit(139),
        3.. if happens("--stall-at") => wait_for_ever(),
        _ => thread::sleep(Duration::from_secs_f64(number("--wait-ms").unwrap_or(0.0) / 1000.0)),
    }
    IN_FLIGHT.fetch_sub(1, Ordering::SeqCst);
    // The end of a prompt is its question, whatever document stands before it.
    let kind = prompt.bytes().rev().take(40).map(usize::from).sum::<usize>() % 9;
    let alpha = 0.7 + 0.005 * (kind as f64 - 4.0);
    let rounds = (TOKENS * (1.0 - alpha) / (1.0 - alpha.powf(depth() + 1.0))).round();
    let starts = std::fs::read_to_string("events.txt").unwrap().matches("start").count() as f64;
    let slowness =
        1.0 + if starts > number("--slow-after").unwrap_or(1e9) { number("--slow-by").unwrap() } else { 0.0 };
    let ms = rounds * STEP_MS * (1.0 + number("--cost").unwrap_or(0.2) * depth()) * slowness;
    let counts = if depth() > 0.0 {
        format!(r#", "draft_n": {}, "draft_n_accepted": {}"#, rounds * depth(), TOKENS - rounds)
    } else {
        String::new()
    };
    let text = if flag("--changes-output").is_some() && prompt.contains("Python") {
        "another reply"
    } else {
        "a secret reply"
    };
    let tokens = prompt.len() / 3 + 10;
    let cached = if flag("--always-caches").is_some() || !body.contains("\"cache_prompt\":false") {
        tokens - 1
    } else {
        0
    };
    let timings = format!(
        r#"{{"cache_n": {cached}, "prompt_n": {}, "predicted_n": {}, "predicted_ms": {ms}{counts}}}"#,
        tokens - cached,
        TOKENS + 1.0
    );
    let choice = format!(r#"{{"delta": {{"content": "{text}"}}, "finish_reason": "length"}}"#);
    format!(
        "data: {{\"choices\": [{choice}]}}\n\ndata: {{\"choices\": [], \"timings\": {timings}}}\n\ndata: [DONE]\n\n"
    )
}
