//! A log without what terminals, forums, editors and job runners add to it.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// Stands for a line break that no terminal made.
const BREAK: &str = "\n";

const QUOTE_WIDTH: usize = 240;

const COLOURS: &str =
    r"(?:\x1b|\\u001b|\\x1b|␛|←)\[[0-9;]*m|\[[0-9;]+m|\x1b\[[0-9;?]*[A-Za-z]|\u{0}|\u{feff}";
/// What is put before every line: by a forum, CI, BuildKit, Compose, torchrun, vLLM, pytest or rich.
const PREFIXES: [&str; 9] = [
    r"> ?| *│ ?",
    r"(?:[^\t\n]{1,80}\t){0,2}\[?[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:.]{8,}Z\]? ?(?:std(?:out|err) F )?",
    r"\[[0-9]{2}:[0-9]{2}:[0-9]{2}\] ",
    r"##\[(?:error|warning)\]",
    r"#[0-9]+ [0-9]+\.[0-9]+ ",
    r"[a-z][a-z0-9_.-]*[_-][0-9]+ +\| ",
    r"\[rank[0-9]+\]: ?|\([A-Za-z0-9_ ]+ pid=[0-9]+\) ",
    r"(?:ERROR|WARNING) [0-9]{2}-[0-9]{2} [0-9:]{8} \[?[a-z0-9_/]+\.py:[0-9]+\] ",
    r"E {3,}",
];
const MARKS: &str = r#" *│$|&(?:#39|#x27|quot|apos);|\\"|['"`‘’“”「」\u{200b}]"#;
/// Jupyter shows the code around each step of a traceback, with errors that were never raised.
const CONTEXT: &str = r"(?mR)^ {2,6}[0-9]{1,5} .*$";
/// How a line begins that cannot be the rest of a wrapped one.
const FRESH: &str = r"^\s*(?:\[?[0-9]+[-/][0-9]|[IWEF][0-9]{4} |Traceback |File |\^|[A-Za-z0-9_.]*(?:Error|Exception|Warning)(?-u:\b)|ERROR:|WARNING:|>>>|\([A-Za-z0-9_]+\) )";

/// A log without colours, prefixes and quotes.
pub(super) struct Flat {
    /// Without wraps too.
    pub original: String,
    /// The same in lower case, with the same offsets.
    pub lower: String,
    /// With every line break, for what ends where its line does.
    pub lines: String,
}

impl Flat {
    pub fn new(log: &str) -> Self {
        static PATTERNS: LazyLock<Option<[Regex; 4]>> = LazyLock::new(|| {
            let noise = format!("(?mR)^(?:{})+|{MARKS}", PREFIXES.join("|"));
            let [a, b, c, d] = [COLOURS, CONTEXT, &noise, FRESH].map(|one| Regex::new(one).ok());
            Some([a?, b?, c?, d?])
        });
        let (mut original, mut lines) = (String::new(), String::new());
        if let Some([colours, context, noise, fresh]) = PATTERNS.as_ref() {
            let narrow = |c: char| match c {
                '！'..='～' => char::from_u32(c as u32 - 0xfee0).unwrap_or(c),
                '\u{a0}' | '\u{3000}' => ' ',
                _ => c,
            };
            let log: String = colours.replace_all(log, "").chars().map(narrow).collect();
            let log =
                if log.contains("--> ") { context.replace_all(&log, "") } else { (&log).into() };
            lines = noise.replace_all(&log, "").replace('\t', " ");
            for line in lines.split(['\n', '\r']) {
                original += if fresh.is_match(line) { BREAK } else { "" };
                for character in line.chars() {
                    if character != ' ' || !original.ends_with([' ', '\n']) {
                        original.push(character);
                    }
                }
            }
        }
        Self { lower: original.to_ascii_lowercase(), original, lines }
    }

    /// The message at `span`: its whole line, unless that is long or was wrapped.
    pub fn quote(&self, span: Range<usize>) -> String {
        let words = String::from_utf8_lossy(self.original.as_bytes().get(span).unwrap_or_default());
        // A match may begin in the traceback above the message.
        let last = words.lines().map(str::trim).rfind(|line| !line.is_empty()).unwrap_or_default();
        let line = self.lines.split(['\n', '\r']).map(str::trim).rfind(|line| line.contains(last));
        let whole = line.filter(|line| line.chars().count() <= QUOTE_WIDTH);
        whole.unwrap_or(last).chars().take(QUOTE_WIDTH).collect()
    }
}
