//! Just enough of an HTTP server to misbehave on demand.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::Value;

pub const CHAT: &str = "/v1/chat/completions";

#[derive(Clone)]
pub struct Request {
    pub path: String,
    pub authorization: Option<String>,
    pub body: Value,
    /// How many requests for this path came before it.
    pub index: usize,
}

pub struct Connection(TcpStream);

pub struct Server {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    pub fn start(answer: impl Fn(&Request, &mut Connection) + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (requests, answer) = (Arc::new(Mutex::new(Vec::<Request>::new())), Arc::new(answer));
        let log = requests.clone();
        thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let (log, answer) = (log.clone(), answer.clone());
                thread::spawn(move || {
                    let Some(mut request) = read(&socket) else { return };
                    let mut log = log.lock().unwrap();
                    request.index = log.iter().filter(|it| it.path == request.path).count();
                    log.push(request.clone());
                    drop(log);
                    socket.set_nodelay(true).unwrap();
                    answer(&request, &mut Connection(socket));
                });
            }
        });
        Self { url, requests }
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    /// The bodies of the chat requests.
    pub fn chats(&self) -> Vec<Value> {
        self.requests().into_iter().filter(|it| it.path == CHAT).map(|it| it.body).collect()
    }
}

fn read(socket: &TcpStream) -> Option<Request> {
    let mut reader = BufReader::new(socket);
    let head: Vec<_> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
    let header = |name: &str| {
        let mut pairs = head.iter().filter_map(|line| line.split_once(": "));
        pairs.find(|pair| pair.0.eq_ignore_ascii_case(name)).map(|pair| pair.1.to_owned())
    };
    let mut body = vec![0; header("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).ok()?;
    Some(Request {
        path: head.first()?.split(' ').nth(1)?.into(),
        authorization: header("authorization"),
        body: serde_json::from_slice(&body).unwrap_or_default(),
        index: 0,
    })
}

impl Connection {
    /// A client may hang up at any time.
    fn write(&mut self, bytes: impl AsRef<[u8]>) {
        let _ = self.0.write_all(bytes.as_ref());
    }

    /// Each of `headers` ends with its line break.
    pub fn reply(&mut self, code: u16, headers: &str, body: &str) {
        let length = body.len();
        self.write(format!(
            "HTTP/1.1 {code} X\r\n{headers}Connection: close\r\nContent-Length: {length}\r\n\r\n{body}"
        ));
    }

    pub fn open_stream(&mut self) {
        self.write("HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n");
        self.write("Connection: close\r\nTransfer-Encoding: chunked\r\n\r\n");
    }

    pub fn piece(&mut self, bytes: impl AsRef<[u8]>) {
        let bytes = bytes.as_ref();
        self.write([format!("{:x}\r\n", bytes.len()).as_bytes(), bytes, b"\r\n"].concat());
    }

    pub fn events(&mut self, events: &[Value]) {
        events.iter().for_each(|event| self.piece(format!("data: {event}\n\n")));
    }

    pub fn close_stream(&mut self) {
        self.piece("");
    }

    pub fn done(&mut self) {
        self.piece("data: [DONE]\n\n");
        self.close_stream();
    }

    pub fn stream(&mut self, events: &[Value]) {
        self.open_stream();
        self.events(events);
        self.done();
    }

    /// Says nothing until the client gives up or dies.
    pub fn stall(&mut self) {
        let _ = self.0.read(&mut [0]);
    }
}
