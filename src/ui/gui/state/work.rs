//! Carrying out the plan, and how far the download and the unpacking have come.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::base::error::{Error, Result};
use crate::base::progress::{Event, Progress};
use crate::diagnose::finding::Finding;
use crate::engine::carry_out::{Approval, Outcome};
use crate::engine::error::TaskError;
use crate::engine::plan::SetPlan;
use crate::engine::propose::Options;
use crate::net::Wanted;
use crate::ui::gui::command::Page;
use crate::ui::gui::task::{self, Task};
use crate::ui::gui::wizard::Wizard;

const SPEED_WINDOW: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Work {
    pub plan: Option<SetPlan>,
    pub files: Vec<FileProgress>,
    /// The latest trouble that the work is getting around by itself.
    pub trouble: Option<Event>,
    /// The first source did not have the files.
    pub has_changed_source: bool,
    unpacking: bool,
    /// From then on, the files that come are wheels.
    pub changes_packages: bool,
    /// What follows the unpacking: the wiring, a command, or the question for an administrator.
    pub doing: Option<Event>,
    pub error: Option<Error>,
    /// After every source has failed: the files to get by hand.
    pub wanted: Vec<Wanted>,
    /// Other releases than the accepted ones, for which the work waits.
    pub question: Option<SetPlan>,
    pub task: Option<Task<Outcome>>,
    samples: VecDeque<(Instant, u64)>,
    received: u64,
    /// For work that fetches in several goes: the bytes of all, and of those that are over.
    whole_bytes: u64,
    earlier_bytes: u64,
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
    pub fn of(task: Option<Task<Outcome>>, whole_bytes: u64) -> Self {
        Self { task, whole_bytes, ..Self::default() }
    }

    pub fn take(&mut self, event: Event) {
        match event {
            Event::FetchingPackages { ref files } => {
                let coming = files.iter().filter(|(_, bytes)| *bytes != Some(0));
                self.files.extend(coming.map(|(name, total)| FileProgress {
                    name: name.clone(),
                    total: *total,
                    ..FileProgress::default()
                }));
                (self.unpacking, self.changes_packages, self.doing) = (true, true, Some(event))
            }
            Event::Unpacking { .. } | Event::Swapping { .. } | Event::Building { .. }
                if self.changes_packages =>
            {
                self.files.iter_mut().for_each(|file| (file.verified, file.unpacked) = (true, 1.0));
                self.doing = Some(event)
            }
            Event::Planned { plan } => {
                if std::mem::take(&mut self.changes_packages) {
                    (self.earlier_bytes, self.doing) = (self.totals().0, None);
                }
                let takes = plan.combination.takes.iter();
                let row = |name: &str, total| FileProgress {
                    name: name.to_owned(),
                    total,
                    ..FileProgress::default()
                };
                self.files = takes
                    .map(|take| row(take.archive.file_name(), take.download_bytes()))
                    .collect();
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
            Event::SourceFailed { error } if error.is_not_on_server() => {
                self.has_changed_source = true
            }
            Event::SourceFailed { .. } | Event::Retrying { .. } | Event::Unreadable { .. } => {
                self.trouble = Some(event)
            }
            Event::Wiring { .. }
            | Event::Running { .. }
            | Event::Building { .. }
            | Event::AskingAdministrator { .. } => {
                (self.unpacking, self.doing) = (true, Some(event))
            }
            Event::Replanned { plan } => self.question = Some(*plan),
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
        self.unpacking && self.question.is_none() && self.files.iter().all(|file| file.verified)
    }

    /// Bytes so far, and in all.
    pub fn totals(&self) -> (u64, u64) {
        let sum = |part: fn(&FileProgress) -> u64| {
            self.files.iter().map(part).fold(0, u64::saturating_add)
        };
        let [done, total] = [sum(|file| file.done), sum(|file| file.total.unwrap_or(file.done))]
            .map(|bytes| bytes.saturating_add(self.earlier_bytes));
        (done, total.max(self.whole_bytes))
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

/// Shows other libraries than the accepted ones, and waits for the person.
pub fn asking(progress: &Progress) -> impl Fn(&SetPlan) -> Result<()> + Sync {
    |plan| {
        progress.control.set_paused(true);
        progress.send(Event::Replanned { plan: Box::new(plan.clone()) });
        progress.control.wait_while_paused()
    }
}

impl Wizard {
    pub fn start_work(&mut self) {
        if self.route.is_creating {
            return self.start_creation();
        }
        let Some((proposal, machine)) =
            self.matching.proposal.clone().zip(self.survey.machine.clone())
        else {
            return;
        };
        self.note_unfinished(&proposal.plan);
        self.route.page =
            if proposal.plan.sets.is_empty() { Page::Extract } else { Page::Download };
        let stock = self.matching.stock.clone();
        let task = self.start(move |engine, progress| {
            let consent = &asking(progress);
            engine.apply(
                Approval { machine: &machine, stock: &stock, proposal: &proposal, consent },
                progress,
            )
        });
        self.work = Work { task, ..Work::default() };
    }

    pub fn collect_work(&mut self) -> Result<()> {
        let mut events = Vec::new();
        let ended = task::poll(&mut self.work.task, |event| events.push(event));
        events.into_iter().for_each(|event| self.take_event(event));
        if matches!(self.route.page, Page::Download | Page::Extract) && self.work.unpacking {
            self.route.page = if self.work.only_unpacks() { Page::Extract } else { Page::Download };
        }
        match ended {
            Some(Ok(outcome)) => self.work_ended(outcome),
            Some(Err(error)) => self.work_failed(error),
            None => Ok(()),
        }
    }

    fn take_event(&mut self, event: Event) {
        self.check.take(&event);
        let Event::Applied { entry } = event else { return self.work.take(event) };
        self.forget_unfinished();
        self.check.begin();
        self.check.entries.extend(entry);
        self.check.set = self.work.plan.as_ref().and_then(SetPlan::folder).cloned();
        self.route.page = Page::Check;
    }

    fn work_ended(&mut self, outcome: Outcome) -> Result<()> {
        let Outcome { failures, machine, report, .. } = outcome;
        let before = self.matching.proposal.take().filter(|_| !self.route.is_creating);
        self.matching.options = Options::default();
        let made = machine.environments.first().filter(|_| self.route.is_creating).cloned();
        self.refresh(machine);
        made.into_iter().for_each(|found| self.adopt(found));
        let before = before.into_iter().flat_map(|proposal| proposal.diagnosis.findings);
        let is_gone = |old: &Finding| {
            let mut left = self.survey.diagnosis.findings.iter();
            !left.any(|one| one.cause() == old.cause() && one.parts() == old.parts())
        };
        self.check.mended = before.filter(is_gone).collect();
        if report.is_none() {
            // Another package may need libraries in turn.
            let goes_on = failures.is_empty() && self.survey.has_a_plan;
            self.go(if goes_on { Page::Match } else { Page::Repair });
            return failures.into_iter().next().map_or(Ok(()), Err);
        }
        (self.check.report, self.check.failures) = (report, failures);
        Ok(())
    }

    pub fn work_failed(&mut self, error: Error) -> Result<()> {
        self.work.question = None;
        let is_outdated = matches!(error.get(), Some(TaskError::PlanOutdated { .. }));
        if self.route.page == Page::Check {
            self.check.fail(error);
            // The changes stand, though their check was cut short.
            let renewed = self.survey.environment().map(|found| self.engine.open(found.location()));
            renewed.transpose()?.into_iter().for_each(|found| self.adopt(found));
        } else if is_outdated || error.is_cancelled() && !self.chrome.is_closing {
            self.forget_unfinished();
            let creation = self.create.made().filter(|_| self.route.is_creating);
            let mended = creation.and_then(|creation| creation.draft.request.existing.as_ref());
            if let Some(found) = mended.or(self.survey.environment()).filter(|_| is_outdated) {
                self.adopt(self.engine.open(found.location())?);
            }
            self.go(self.route.plan_page());
            return Err(error);
        } else if !error.is_cancelled() {
            let subject = self.survey.machine.as_ref().zip(self.matching.proposal.as_ref());
            if let Some((machine, proposal)) =
                subject.filter(|_| error.is_want_of_files() && !self.route.is_creating)
            {
                self.work.wanted =
                    self.engine.still_wanted(machine, &self.matching.stock, proposal);
            }
            self.work.error = Some(error);
        }
        Ok(())
    }
}
