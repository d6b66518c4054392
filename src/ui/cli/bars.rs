//! The core's events as progress bars and notes.

use std::collections::BTreeMap;
use std::sync::Mutex;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::check::show_stage;
use super::console::Console;
use crate::base::parallel::lock;
use crate::base::progress::Event;
use crate::check::CheckEvent;
use crate::engine::watch::Update;
use crate::ui::text::{Text, say};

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
                stage.rows().into_iter().for_each(|row| show_stage(console, row))
            }
            Update::Planned { .. } | Update::Replanned { .. } | Update::Check(_) => {}
        }
    }

    fn show_event(&self, event: &Event) {
        let is_news = match event {
            Event::Downloading { file, server, done, total } => {
                self.advance(file, *done, *total);
                lock(&self.servers).insert(file.clone(), server.clone()).as_ref() != Some(server)
            }
            Event::Unpacking { file, done, total } => {
                return self.advance(file, *done, Some(*total));
            }
            Event::Verified { file, .. } | Event::Unpacked { file } => {
                lock(&self.by_file).remove(file);
                true
            }
            // A mirror lacks most of the catalogue, and that is no news.
            Event::SourceFailed { error } => !error.is_not_on_server(),
            Event::Retrying { file, .. } => lock(&self.by_file).contains_key(file),
            _ => true,
        };
        if is_news && let Some(note) = self.console.text.event(event) {
            self.console.note(note);
        }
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
}
