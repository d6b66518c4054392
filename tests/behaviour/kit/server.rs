//! A mirror on loopback that can misbehave.

use std::collections::{BTreeMap, VecDeque};
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// What goes wrong with one `GET`.
#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// Closes the connection after half of the body.
    Cut,
    /// Sends half of the body, and then nothing until the client leaves.
    Stall,
    IgnoreRange,
    Status(u16),
    LoginPage,
}

#[derive(Default)]
pub struct State {
    pub files: BTreeMap<String, Vec<u8>>,
    /// For each file's next requests, in turn.
    pub faults: BTreeMap<String, VecDeque<Fault>>,
    /// The name and the starting offset of each `GET`.
    pub requests: Vec<(String, usize)>,
}

pub struct Server {
    pub address: String,
    pub state: Arc<Mutex<State>>,
}

impl Server {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            address: format!("http://{}", listener.local_addr().unwrap()),
            state: Arc::default(),
        };
        let state = server.state.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = state.clone();
                std::thread::spawn(move || answer(stream, &state));
            }
        });
        server
    }

    pub fn fail(&self, file: &str, faults: &[Fault]) {
        self.state.lock().unwrap().faults.insert(file.to_owned(), faults.iter().copied().collect());
    }

    pub fn offsets(&self, file: &str) -> Vec<usize> {
        let state = self.state.lock().unwrap();
        state.requests.iter().filter(|(name, _)| name == file).map(|(_, offset)| *offset).collect()
    }
}

fn answer(mut stream: TcpStream, state: &Mutex<State>) -> Option<()> {
    let mut reader = BufReader::new(stream.try_clone().ok()?);
    let lines: Vec<_> =
        (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let (method, target) = lines.first()?.split_once(" /")?;
    let name = target.split([' ', '?']).next()?.to_owned();
    let range = lines.iter().find_map(|line| {
        line.to_lowercase().strip_prefix("range: bytes=")?.trim_end_matches('-').parse().ok()
    });
    let (file, fault) = {
        let mut state = state.lock().unwrap();
        state.requests.extend((method == "GET").then(|| (name.clone(), range.unwrap_or(0))));
        let fault =
            state.faults.get_mut(&name).filter(|_| method == "GET").and_then(VecDeque::pop_front);
        (state.files.get(&name).cloned(), fault)
    };
    let (status, extra, body) = match (file, fault, range) {
        (None, ..) => (404, String::new(), vec![]),
        (_, Some(Fault::Status(status)), _) => (status, String::new(), vec![]),
        (_, Some(Fault::LoginPage), _) => {
            (200, "Content-Type: text/html\r\n".into(), b"<html>Log in</html>".to_vec())
        }
        (Some(file), Some(Fault::IgnoreRange), _) | (Some(file), _, None) => {
            (200, String::new(), file)
        }
        (Some(file), _, Some(start)) if start >= file.len() => (416, String::new(), vec![]),
        (Some(file), _, Some(start)) => (
            206,
            format!("Content-Range: bytes {start}-{}/{}\r\n", file.len() - 1, file.len()),
            file[start..].to_vec(),
        ),
    };
    let head = format!(
        "HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {}\r\n{extra}\r\n",
        body.len()
    );
    let sent = match fault {
        _ if method == "HEAD" => 0,
        Some(Fault::Cut | Fault::Stall) => body.len() / 2,
        _ => body.len(),
    };
    stream.write_all(&[head.as_bytes(), &body[..sent]].concat()).ok()?;
    if matches!(fault, Some(Fault::Stall)) {
        stream.set_read_timeout(Some(Duration::from_secs(60))).ok()?;
        reader.fill_buf().ok()?;
    }
    Some(())
}
