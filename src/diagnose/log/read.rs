//! Takes a log as people bring it: in any encoding, coloured, quoted, wrapped, and of any size.

use std::collections::{HashMap, VecDeque};
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::sync::LazyLock;

use encoding_rs::{BIG5, Encoding, GBK, UTF_16BE, UTF_16LE};
use regex::Regex;

use crate::error::{Error, shown};

/// A longer log is thinned out to the lines that could matter, and their neighbours.
const WHOLE_LIMIT: usize = 256 << 10;
const KEPT_LIMIT: usize = 1 << 20;
const LINE_LIMIT: usize = 16 << 10;
const NEIGHBOURS: usize = 4;
const REPEATS: u32 = 12;
const SIZE_LIMIT: u64 = 2 << 30;

/// Stands for a line break that no terminal made.
const BREAK: &str = "\n";

/// The text of a log, or of as much of it as could matter. Fails beyond [`SIZE_LIMIT`].
pub fn read(source: impl Read) -> io::Result<String> {
    let mut source = BufReader::with_capacity(256 << 10, source.take(SIZE_LIMIT + 1));
    let mut wide = wide_encoding(source.fill_buf()?).map(Encoding::new_decoder);
    let (mut sieve, mut line, mut decoded) = (Sieve::default(), Vec::new(), String::new());
    while let chunk = source.fill_buf()?
        && !chunk.is_empty()
    {
        let bytes = match &mut wide {
            Some(decoder) => {
                decoded.clear();
                decoded.reserve(chunk.len() * 2 + 16);
                let _ = decoder.decode_to_string(chunk, &mut decoded, false);
                decoded.as_bytes()
            }
            None => chunk,
        };
        let mut start = 0;
        for end in memchr::memchr2_iter(b'\n', b'\r', bytes).map(Some).chain([None]) {
            line.extend_from_slice(&bytes[start..end.unwrap_or(bytes.len())]);
            start = end.map_or(start, |end| end + 1);
            if !line.is_empty() && end.is_some() || line.len() > LINE_LIMIT {
                sieve.take(&line);
                line.clear();
            }
        }
        let length = chunk.len();
        source.consume(length);
    }
    if source.get_ref().limit() == 0 {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    sieve.take(&line);
    Ok(decode(sieve.start.iter().chain(&sieve.kept)))
}

pub fn unreadable(path: &Path, error: &io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::FileTooLarge => {
            Error::TooLarge { path: shown(path), limit_bytes: SIZE_LIMIT }
        }
        _ => Error::io(path, error),
    }
}

/// PowerShell writes UTF-16. Without its mark, every other byte of the Latin text is zero.
fn wide_encoding(start: &[u8]) -> Option<&'static Encoding> {
    let zeros = |first: usize| {
        start.iter().take(400).skip(first).step_by(2).filter(|byte| **byte == 0).count()
    };
    match Encoding::for_bom(start) {
        Some((encoding, _)) => Some(encoding),
        None if zeros(1) * 6 > start.len().min(400) => Some(UTF_16LE),
        None if zeros(0) * 6 > start.len().min(400) => Some(UTF_16BE),
        None => None,
    }
}

/// Lines that are not UTF-8 are GBK or Big5. Both accept each other's bytes, so the words decide.
fn decode<'a>(lines: impl Iterator<Item = &'a Vec<u8>> + Clone) -> String {
    let with = |encoding: &'static Encoding| {
        let line = |bytes: &'a Vec<u8>| {
            std::str::from_utf8(bytes).map_or_else(|_| encoding.decode(bytes).0, Into::into)
        };
        lines.clone().map(line).collect::<Vec<_>>().join("\n")
    };
    let sense = |text: &String| {
        text.matches(['找', '不', '到', '的', '无', '無', '法', '程', '用', '是']).count()
    };
    [with(BIG5), with(GBK)].into_iter().max_by_key(sense).unwrap_or_default()
}

#[derive(Default)]
struct Sieve {
    start: Vec<Vec<u8>>,
    start_bytes: usize,
    /// What could matter after the start; the oldest goes when there is too much.
    kept: VecDeque<Vec<u8>>,
    kept_bytes: usize,
    recent: VecDeque<Vec<u8>>,
    following: usize,
    shapes: HashMap<Vec<u8>, u32>,
}

impl Sieve {
    fn take(&mut self, line: &[u8]) {
        if self.start_bytes < WHOLE_LIMIT {
            self.start_bytes += line.len();
            return self.start.push(line.to_vec());
        }
        let mut copy = if self.recent.len() > NEIGHBOURS {
            self.recent.pop_front().unwrap_or_default()
        } else {
            Vec::new()
        };
        copy.clear();
        copy.extend_from_slice(line);
        self.recent.push_back(copy);
        if self.could_matter(line) {
            self.following = NEIGHBOURS + 1;
        }
        if self.following > 0 {
            self.following -= 1;
            self.kept_bytes += self.recent.iter().map(Vec::len).sum::<usize>();
            self.kept.extend(self.recent.drain(..));
        }
        while self.kept_bytes > KEPT_LIMIT
            && let Some(oldest) = self.kept.pop_front()
        {
            self.kept_bytes -= oldest.len();
        }
    }

    /// A line that differs from earlier ones only in its numbers soon stops counting.
    fn could_matter(&mut self, line: &[u8]) -> bool {
        static WORDS: LazyLock<Option<regex::bytes::Regex>> = LazyLock::new(|| {
            regex::bytes::Regex::new(r"(?i-u)cud[an]|cublas|cupti|\.dll|\.so\b|error|fail|gpu|nvidia|nvml|ptx|libdevice|memory|numpy|proto").ok()
        });
        if !WORDS.as_ref().is_some_and(|words| words.is_match(line)) {
            return false;
        }
        if self.shapes.len() > 20_000 {
            self.shapes.clear();
        }
        let count = self
            .shapes
            .entry(line.iter().copied().filter(|byte| !byte.is_ascii_digit()).take(300).collect())
            .or_default();
        *count = count.saturating_add(1);
        *count <= REPEATS
    }
}

/// A log without colours, quotes and wraps. Both forms have the same offsets.
pub(super) struct Flat {
    pub original: String,
    pub lower: String,
}

impl Flat {
    pub fn new(log: &str) -> Self {
        static PATTERNS: LazyLock<Option<[Regex; 2]>> = LazyLock::new(|| {
            let noise = r#"(?m)(?:\x1b|\\u001b|\\x1b|␛|←)?\[[0-9;]*m|\x1b\[[0-9;?]*[A-Za-z]|^(?:> ?)+|^ *│ ?| *│$|&(?:#39|#x27|quot|apos);|\\"|['"`‘’“”「」\u{feff}\u{200b}\u{0}]"#;
            let fresh = r"^\s*(?:\[?\d+[-/]\d|[IWEF]\d{4} |Traceback |File |\^|[\w.]*(?:Error|Exception|Warning)\b|>>>|\(\w+\) )";
            Some([Regex::new(noise).ok()?, Regex::new(fresh).ok()?])
        });
        let mut original = String::new();
        if let Some([noise, fresh]) = PATTERNS.as_ref() {
            let narrow = |c: char| match c {
                '！'..='～' => char::from_u32(c as u32 - 0xfee0).unwrap_or(c),
                '\u{a0}' | '\u{3000}' | '\t' => ' ',
                _ => c,
            };
            let log: String = log.chars().map(narrow).collect();
            for line in noise.replace_all(&log, "").split(['\n', '\r']) {
                original += if fresh.is_match(line) { BREAK } else { "" };
                for character in line.chars() {
                    if character != ' ' || !original.ends_with([' ', '\n']) {
                        original.push(character);
                    }
                }
            }
        }
        Self { lower: original.to_ascii_lowercase(), original }
    }
}
