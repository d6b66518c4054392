//! HTTP on a thread of its own, so that a cancel never waits for a silent server.

use std::io::Read;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use reqwest::Method;
use reqwest::blocking::Client;
use reqwest::header::{CONTENT_LENGTH, CONTENT_RANGE, CONTENT_TYPE, RANGE};
use url::{Host, Url};

use crate::error::{Error, Result};
use crate::progress::{Control, TICK};

const CHUNK: usize = 256 << 10;

pub struct Http {
    proxied: Client,
    direct: Client,
}

pub struct Head {
    pub status: u16,
    pub length: Option<u64>,
    /// Where a partial answer starts.
    pub start: Option<u64>,
    pub is_page: bool,
    /// After redirects.
    pub address: Url,
}

/// Dropping it closes the connection.
pub struct Body(Receiver<Result<Vec<u8>>>);

impl Http {
    pub fn new() -> Result<Self> {
        // Fails only if a provider is installed already.
        #[allow(
            deprecated,
            reason = "the alternative is a large C build; hashes, not TLS, vouch for files"
        )]
        let _ = rustls::crypto::ring::default_provider().install_default();
        // The limit holds for each read, which makes it the stall detector.
        let builder = || {
            Client::builder()
                .user_agent(concat!("cudafit/", env!("CARGO_PKG_VERSION")))
                .connect_timeout(Duration::from_secs(10))
                .timeout(Duration::from_secs(30))
        };
        Ok(Self {
            proxied: builder().build().map_err(Error::internal)?,
            direct: builder().no_proxy().build().map_err(Error::internal)?,
        })
    }

    pub fn head(&self, address: &Url, control: &Control) -> Result<Head> {
        Ok(self.request(Method::HEAD, address, 0, control)?.0)
    }

    pub fn get(&self, address: &Url, from: u64, control: &Control) -> Result<(Head, Body)> {
        self.request(Method::GET, address, from, control)
    }

    fn request(
        &self,
        method: Method,
        address: &Url,
        from: u64,
        control: &Control,
    ) -> Result<(Head, Body)> {
        let client = if is_loopback(address) { &self.direct } else { &self.proxied };
        let mut request = client.request(method, address.clone());
        if from > 0 {
            request = request.header(RANGE, format!("bytes={from}-"));
        }
        let (head_sender, head) = mpsc::sync_channel(1);
        let (sender, chunks) = mpsc::sync_channel(8);
        let address = address.clone();
        std::thread::spawn(move || {
            let mut response = match request.send() {
                Ok(response) => response,
                Err(error) => return head_sender.send(Err(unreachable(&address, &error))).ok(),
            };
            let header = |name| response.headers().get(name)?.to_str().ok();
            let start = header(CONTENT_RANGE)
                .and_then(|range| range.strip_prefix("bytes ")?.split('-').next());
            let head = Head {
                status: response.status().as_u16(),
                length: header(CONTENT_LENGTH).and_then(|length| length.parse().ok()),
                start: start.and_then(|start| start.parse().ok()),
                is_page: header(CONTENT_TYPE).is_some_and(|kind| kind.starts_with("text/html")),
                address: response.url().clone(),
            };
            head_sender.send(Ok(head)).ok()?;
            let mut buffer = vec![0; CHUNK];
            loop {
                let read =
                    response.read(&mut buffer).map_err(|error| unreachable(&address, &error));
                let ended = !matches!(read, Ok(1..));
                sender
                    .send(read.map(|length| buffer[..length].to_vec()))
                    .ok()
                    .filter(|()| !ended)?;
            }
        });
        Ok((receive(&head, control)?, Body(chunks)))
    }
}

impl Body {
    /// Empty at the end.
    pub fn next(&self, control: &Control) -> Result<Vec<u8>> {
        receive(&self.0, control)
    }
}

fn receive<T>(channel: &Receiver<Result<T>>, control: &Control) -> Result<T> {
    loop {
        control.checkpoint()?;
        match channel.recv_timeout(TICK) {
            Ok(message) => return message,
            Err(RecvTimeoutError::Timeout) => {}
            Err(closed) => return Err(Error::internal(closed)),
        }
    }
}

/// Host and port alone: the rest of an address may hold a password.
pub fn server(address: &Url) -> String {
    let host = address.host_str().unwrap_or_default();
    address.port().map_or_else(|| host.to_owned(), |port| format!("{host}:{port}"))
}

fn is_loopback(address: &Url) -> bool {
    match address.host() {
        Some(Host::Ipv4(number)) => number.is_loopback(),
        Some(Host::Ipv6(number)) => number.is_loopback(),
        name => name == Some(Host::Domain("localhost")),
    }
}

fn unreachable(address: &Url, error: &(dyn std::error::Error + 'static)) -> Error {
    let root = std::iter::successors(Some(error), |error| error.source()).last();
    let detail = root.map(ToString::to_string).unwrap_or_default();
    let (server, detail) = (server(address), detail.replace(address.as_str(), "…"));
    match proxy(address.scheme()).filter(|_| !is_loopback(address)) {
        Some(proxy) => Error::UnreachableByProxy { server, proxy, detail },
        None => Error::Unreachable { server, detail },
    }
}

/// The proxy that the client follows, so that an error can name it.
fn proxy(scheme: &str) -> Option<String> {
    let names = [format!("{scheme}_proxy"), "all_proxy".to_owned()];
    let spellings = names.iter().flat_map(|name| [name.to_uppercase(), name.clone()]);
    let named =
        spellings.filter_map(|name| std::env::var(name).ok()).find(|value| !value.is_empty());
    #[cfg(windows)]
    let named = named.or_else(crate::machine::registry::proxy);
    Some(named?.rsplit('@').next()?.to_owned())
}
