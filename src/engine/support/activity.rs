//! A line for every step and its result, kept on disk so that a later support log has them.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use serde::Serialize;
use serde_json::{Value, json};

use super::past::Pasted;
use crate::base::control::Control;
use crate::base::error::Error;
use crate::base::files;
use crate::base::secrets::{hide_all, hide_in_log};
use crate::engine::watch::{Update, Watch};
use crate::home::folder::Home;

const FORMAT: u32 = 1;
const SIZE_LIMIT: u64 = 1 << 20;
const RECENT_LINES: usize = 400;

/// Work never fails because this cannot be written.
#[derive(Clone)]
pub struct Activity {
    folder: PathBuf,
}

impl Activity {
    pub fn new(home: &Home) -> Self {
        Self { folder: home.logs() }
    }

    /// Progress that is recorded here on its way to `sink`.
    pub fn recording(
        &self,
        control: Control,
        sink: impl Fn(Update) + Send + Sync + 'static,
    ) -> Watch {
        let activity = self.clone();
        Watch::new(control, move |update| {
            if !matches!(&update, Update::Event(event) if event.is_progress()) {
                activity.record(&update);
            }
            sink(update);
        })
    }

    pub fn failed(&self, error: &Error) {
        self.record(&json!({"event": "failed", "error": error, "wrong_use": error.is_wrong_use()}));
    }

    pub fn pasted(&self, pasted: &Pasted) {
        self.record(&json!({"event": "pasted", "pasted": pasted}));
    }

    pub fn record(&self, what: &impl Serialize) {
        let [older, current] = self.files();
        if current.metadata().is_ok_and(|found| found.len() > SIZE_LIMIT) {
            let _ = fs::rename(&current, older);
        }
        let what = hide_all(serde_json::to_value(what).unwrap_or_default(), hide_in_log);
        let line = json!({"format": FORMAT, "time": format!("{:.3}", jiff::Timestamp::now()), "what": what});
        let _ = fs::create_dir_all(&self.folder)
            .and_then(|()| File::options().create(true).append(true).open(current))
            .and_then(|mut file| file.write_all(format!("{line}\n").as_bytes()));
    }

    pub fn recent(&self) -> Vec<Value> {
        let text: String = self.files().iter().flat_map(|path| files::read_text(path)).collect();
        let lines = text.lines().rev().take(RECENT_LINES).flat_map(serde_json::from_str);
        // An earlier release may have left secrets in them.
        let mut lines: Vec<_> = lines.map(|line| hide_all(line, hide_in_log)).collect();
        lines.reverse();
        lines
    }

    fn files(&self) -> [PathBuf; 2] {
        ["activity-older.jsonl", "activity.jsonl"].map(|name| self.folder.join(name))
    }
}
