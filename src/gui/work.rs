//! How far the download, the unpacking and the check have come, from the core's events.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::check::{Report, Stage, StageName};
use crate::error::Error;
use crate::fetch::Wanted;
use crate::plan::Plan;
use crate::progress::Event;

const SPEED_WINDOW: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Work {
    pub plan: Option<Plan>,
    pub files: Vec<FileProgress>,
    /// The latest trouble that the work is getting around by itself.
    pub trouble: Option<Event>,
    unpacking: bool,
    /// `Wiring` or `AskingAdministrator`.
    pub wiring: Option<Event>,
    pub error: Option<Error>,
    /// After every source has failed: the files to get by hand.
    pub wanted: Vec<Wanted>,
    pub stages: Vec<Stage>,
    pub running_stage: Option<StageName>,
    pub slow: bool,
    pub report: Option<Report>,
    samples: VecDeque<(Instant, u64)>,
    received: u64,
}

#[derive(Default)]
pub struct FileProgress {
    pub name: String,
    pub server: Option<String>,
    pub done: u64,
    pub total: Option<u64>,
    pub verified: bool,
    /// From 0 to 1.
    pub unpacked: f32,
}

impl Work {
    pub fn take(&mut self, event: Event) {
        match event {
            Event::Planned { plan } => {
                let archives = plan.combination.takes.iter().map(|take| &take.archive);
                let row = |name: &str, total| FileProgress {
                    name: name.to_owned(),
                    total,
                    ..FileProgress::default()
                };
                self.files =
                    archives.map(|archive| row(archive.file_name(), archive.size)).collect();
                self.files.sort_by_key(|file| std::cmp::Reverse(file.total.unwrap_or(u64::MAX)));
                (self.plan, self.unpacking) = (Some(*plan), false);
            }
            Event::Downloading { file, server, done, total } => {
                self.downloading(&file, server, done, total)
            }
            Event::Verified { file, bytes } => self.update(&file, |row| {
                (row.done, row.total, row.verified) = (bytes, Some(bytes), true);
            }),
            Event::Unpacking { file, done, total } => {
                self.unpacking = true;
                self.update(&file, |row| row.unpacked = done as f32 / total.max(1) as f32);
            }
            Event::Unpacked { file } => self.update(&file, |row| row.unpacked = 1.0),
            Event::SourceFailed { error: Error::NotOnServer { .. } } => {}
            Event::SourceFailed { .. } | Event::Retrying { .. } | Event::Unreadable { .. } => {
                self.trouble = Some(event)
            }
            Event::Wiring { .. } | Event::AskingAdministrator { .. } => {
                (self.unpacking, self.wiring) = (true, Some(event))
            }
            Event::StageStarted { name } => (self.running_stage, self.slow) = (Some(name), false),
            Event::StageSlow { .. } => self.slow = true,
            Event::StageFinished { stage } => {
                self.stages.push(stage);
                (self.running_stage, self.slow) = (None, false);
            }
            _ => {}
        }
    }

    fn update(&mut self, name: &str, change: impl FnOnce(&mut FileProgress)) {
        self.files.iter_mut().find(|file| file.name == name).map(change);
    }

    fn downloading(&mut self, name: &str, server: String, done: u64, total: Option<u64>) {
        let mut gained = 0;
        self.update(name, |row| {
            // What a resumed file had already is no sign of speed.
            gained = if row.server.is_some() { done.saturating_sub(row.done) } else { 0 };
            (row.server, row.done, row.total) = (Some(server), done, total);
        });
        self.trouble
            .take_if(|trouble| matches!(trouble, Event::Retrying { file, .. } if file == name));
        self.received += gained;
        self.samples.retain(|(time, _)| time.elapsed() < SPEED_WINDOW);
        self.samples.push_back((Instant::now(), self.received));
    }

    /// Unpacking goes on beside the downloads, and has the screen once they have ended.
    pub fn only_unpacks(&self) -> bool {
        self.unpacking && self.files.iter().all(|file| file.verified)
    }

    /// Bytes so far, and in all.
    pub fn totals(&self) -> (u64, u64) {
        let sum = |part: fn(&FileProgress) -> u64| {
            self.files.iter().map(part).fold(0, u64::saturating_add)
        };
        (sum(|file| file.done), sum(|file| file.total.unwrap_or(file.done)))
    }

    pub fn bytes_per_second(&self) -> Option<u64> {
        let (since, before) =
            self.samples.iter().find(|(time, _)| time.elapsed() < SPEED_WINDOW)?;
        let seconds = since.elapsed().as_secs_f64();
        (seconds > 0.5)
            .then(|| ((self.received - before) as f64 / seconds) as u64)
            .filter(|speed| *speed > 0)
    }
}
