//! The core's events as progress bars and notes.

use std::collections::BTreeMap;
use std::sync::Mutex;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::console::Console;
use crate::base::parallel::lock;
use crate::base::progress::Event;
use crate::check::CheckEvent;
use crate::engine::watch::Update;
use crate::ui::text::Text;
use crate::ui::text::say;

const STYLE: &str =
    "{wide_msg} {bar:24} {bytes:>10}/{total_bytes:<10} {bytes_per_sec:>12} {eta:>4}";

pub struct Bars {
    console: Console,
    by_file: Mutex<BTreeMap<String, ProgressBar>>,
    servers: Mutex<BTreeMap<String, String>>,
}

impl Bars {
    pub fn new(console: Console) -> Self {
        Self { console, by_file: Mutex::default(), servers: Mutex::default() }
    }

    pub fn show(&self, update: &Update) {
        let (console, text) = (&self.console, &self.console.text);
        match update {
            Update::Event(event) => self.show_event(event),
            Update::Planned { plan } if plan.set.is_some() => {
                let (pair, download) =
                    (Text::pair(&plan.combination), text.download_size(&plan.combination));
                console.note(say!(text, "event-planned", pair = pair, download = download));
            }
            Update::Applied { entry } => {
                let nothing = || vec![say!(text, "changed-nothing")];
                let changes = entry.as_ref().map_or_else(nothing, |entry| text.changes(entry));
                console.line(format!("\n{}\n", changes.join("\n")));
            }
            Update::Check(CheckEvent::StageSlow { .. }) => console.note(say!(text, "event-slow")),
            Update::Check(CheckEvent::StageFinished { stage }) => {
                super::check::show_stage(console, stage)
            }
            Update::Planned { .. } | Update::Replanned { .. } | Update::Check(_) => {}
        }
    }

    fn show_event(&self, event: &Event) {
        let text = &self.console.text;
        let note = match event {
            Event::Downloading { file, server, done, total } => {
                self.advance(file, *done, *total);
                if lock(&self.servers).insert(file.clone(), server.clone()).as_ref() == Some(server)
                {
                    return;
                }
                say!(text, "event-downloading", file = file, server = server)
            }
            Event::Unreadable { error } => {
                say!(text, "event-unreadable", reason = text.error(error).text)
            }
            Event::Unpacking { file, done, total } => {
                return self.advance(file, *done, Some(*total));
            }
            Event::Verified { file, .. } => {
                self.finish(file, say!(text, "event-verified", file = file))
            }
            Event::Unpacked { file } => {
                self.finish(file, say!(text, "event-unpacked", file = file))
            }
            Event::Recognising { file } | Event::Verifying { file } => {
                say!(text, "event-verifying", file = file)
            }
            // A mirror lacks most of the catalogue, and that is no news.
            Event::SourceFailed { error } if error.is_not_on_server() => return,
            Event::SourceFailed { error } => {
                say!(text, "event-source-failed", reason = text.error(error).text)
            }
            Event::Retrying { file, error } if lock(&self.by_file).contains_key(file) => {
                say!(text, "event-retrying", reason = text.error(error).text)
            }
            Event::AskingAdministrator { path } => say!(text, "event-administrator", path = path),
            Event::Building { package } => say!(text, "event-building", package = package),
            Event::Swapping { path } => say!(text, "event-swapping", path = path),
            Event::RolledBack => say!(text, "event-rolled-back"),
            Event::Recovered => say!(text, "event-recovered"),
            Event::LeftUnfinished { number } => {
                say!(text, "event-left-unfinished", number = number.to_string())
            }
            Event::Retrying { .. }
            | Event::Wiring { .. }
            | Event::FetchingPackages { .. }
            | Event::Undone
            | Event::Failed { .. } => return,
        };
        self.console.note(note);
    }

    fn advance(&self, file: &str, done: u64, total: Option<u64>) {
        let mut bars = lock(&self.by_file);
        let bar = bars.entry(file.to_owned()).or_insert_with(|| {
            let style = ProgressStyle::with_template(STYLE)
                .unwrap_or_else(|_| ProgressStyle::default_bar());
            let bar = ProgressBar::no_length()
                .with_style(style)
                .with_message(file.to_owned())
                .with_position(done);
            self.console.bars.add(bar.with_finish(ProgressFinish::AndClear))
        });
        bar.set_length(total.unwrap_or(done));
        bar.set_position(done);
    }

    fn finish(&self, file: &str, note: String) -> String {
        lock(&self.by_file).remove(file);
        note
    }
}
