//! Results go to standard output, as text or as one JSON document. All else goes to standard error.

use std::fmt::Display;
use std::io::{self, BufRead, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use indicatif::MultiProgress;
use serde::Serialize;
use serde_json::{Value, json};

use crate::base::control::Control;
use crate::base::encoding::decode;
use crate::base::error::{Error, Result};
use crate::base::list::unique;
use crate::base::parallel::lock;
use crate::base::secrets::{hide, hide_all};
use crate::base::usage::UsageError;
use crate::finding::Finding;
use crate::finding::cause::Cause;
use crate::net::Wanted;
use crate::ui::text::{Message, Text, say};

#[derive(Clone)]
pub struct Console {
    pub text: Arc<Text>,
    pub bars: MultiProgress,
    json: bool,
    asking: Arc<AtomicBool>,
    /// For a failure that is on its way up.
    wanted: Arc<Mutex<Vec<Wanted>>>,
}

impl Console {
    pub fn new(text: Text, json: bool) -> Self {
        let (text, bars) = (Arc::new(text), MultiProgress::new());
        Self { text, bars, json, asking: Arc::default(), wanted: Arc::default() }
    }

    /// Ctrl+C lets the work roll back. At a question there is no work, and it ends the program.
    pub fn cancel_on_interrupt(&self, control: &Control) {
        let (control, asking) = (control.clone(), self.asking.clone());
        // Without a handler the process just dies, and the journal covers that.
        let _ = ctrlc::set_handler(move || {
            if asking.load(Ordering::Relaxed) {
                std::process::exit(super::PROBLEM.into());
            }
            control.cancel();
        });
    }

    pub fn line(&self, line: impl AsRef<str>) {
        if !self.json {
            self.write(&mut io::stdout(), &hide(line.as_ref()));
        }
    }

    pub fn lines(&self, lines: impl IntoIterator<Item = String>) {
        lines.into_iter().for_each(|line| self.line(line));
    }

    pub fn note(&self, line: impl AsRef<str>) {
        self.write(&mut io::stderr(), &hide(line.as_ref()));
    }

    /// For what a person must read before they answer, with `--json` too.
    pub fn tell(&self, line: impl AsRef<str>) {
        if self.json { self.note(line) } else { self.line(line) }
    }

    /// The same, for the items of a list.
    pub fn tell_items(&self, items: impl IntoIterator<Item = impl Display>) {
        items.into_iter().for_each(|item| self.tell(format!("  {item}")));
    }

    /// The files to get by hand, which are told after the failure itself.
    pub fn attach_wanted(&self, wanted: Vec<Wanted>) {
        *lock(&self.wanted) = wanted;
    }

    pub fn document(&self, value: &Value) {
        if self.json && !value.is_null() {
            self.write(&mut io::stdout(), &format!("{:#}", hide_all(value.clone(), hide)));
        }
    }

    /// A closed pipe is no reason to stop the work. Control characters could steer the terminal.
    fn write(&self, stream: &mut dyn Write, line: &str) {
        let line = line.replace(|c: char| c.is_control() && !"\n\t".contains(c), "\u{fffd}");
        let _ = self.bars.suspend(|| writeln!(stream, "{line}"));
    }

    pub fn message(&self, indent: &str, message: &Message) {
        self.line(format!("{indent}{}", message.text));
        if let Some(next) = &message.next {
            self.line(format!("{indent}  → {next}"));
        }
    }

    pub fn confirm(&self, question: &str, yes: bool) -> Result<()> {
        if yes {
            return Ok(());
        }
        let _ = write!(io::stderr(), "{question} [y/N] ");
        let mut answer = Vec::new();
        self.asking.store(true, Ordering::Relaxed);
        let read = io::stdin().lock().read_until(b'\n', &mut answer);
        self.asking.store(false, Ordering::Relaxed);
        match decode(&answer).trim().to_lowercase().as_str() {
            "y" | "yes" | "ｙ" | "是" => Ok(()),
            _ if matches!(read, Ok(1..)) => Err(Error::cancelled()),
            _ => {
                self.note("");
                Err(UsageError::NeedsConsent.into())
            }
        }
    }

    pub fn errors_json<'a>(&self, errors: impl IntoIterator<Item = &'a Error>) -> Vec<Value> {
        errors.into_iter().map(|error| self.error_json(error)).collect()
    }

    fn error_json(&self, error: &Error) -> Value {
        let message = self.text.error(error);
        merged(error, json!({"message": message.text, "next": message.next}))
    }

    /// Tells of the error, and adds it to the document.
    pub fn fail(&self, error: &Error, mut document: Value) -> Value {
        let message = self.text.error(error);
        self.note(say!(self.text, "terminal-error", message = message.text));
        self.note(format!("  → {}", message.next.as_deref().unwrap_or_default()));
        document["error"] = self.error_json(error);
        let wanted = std::mem::take(&mut *lock(&self.wanted));
        if !wanted.is_empty() {
            self.note(format!("\n{}", say!(self.text, "wanted-terminal")));
            self.note(self.text.wanted(&wanted));
            document["wanted"] = json!(wanted);
        }
        document
    }

    pub fn findings_json(&self, findings: &[Finding]) -> Vec<Value> {
        let one = |finding: &Finding| {
            let message = self.text.finding(finding);
            let fixed = json!({"cause": finding.cause(), "libraries": [], "package": null, "message": message.text, "remedy": message.next.unwrap_or_default()});
            merged(&fixed, json!(finding))
        };
        findings.iter().map(one).collect()
    }
}

/// An object's own keys, and some more.
pub fn merged(base: &impl Serialize, more: Value) -> Value {
    let mut value = serde_json::to_value(base).unwrap_or_default();
    if let (Some(fields), Value::Object(more)) = (value.as_object_mut(), more) {
        fields.extend(more);
    }
    value
}

/// Each cause once, in the findings' order.
pub fn causes(findings: &[Finding]) -> Vec<Cause> {
    unique(findings.iter().map(Finding::cause))
}
