//! The day on which a project was last worked on.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use super::declared::DatedBy;
use crate::base::child;
use crate::base::control::Control;

/// `newest` is the time of its newest file of code.
pub fn of(root: &Path, newest: Option<SystemTime>, lists: &[PathBuf]) -> Option<(Date, DatedBy)> {
    let day = |time: Timestamp| time.to_zoned(TimeZone::UTC).date();
    let of_files = || {
        let times = lists.iter().filter_map(|file| file.metadata().ok()?.modified().ok());
        Some((day(times.chain(newest).max()?.try_into().ok()?), DatedBy::NewestFile))
    };
    last_commit(root).map(|time| (day(time), DatedBy::Commit)).or_else(of_files)
}

/// `git log` may run programs that the repository's settings name. This command runs none.
fn last_commit(root: &Path) -> Option<Timestamp> {
    let repository = Some(root.join(".git")).filter(|folder| folder.exists())?;
    let mut git = Command::new("git");
    git.arg("--git-dir").arg(repository).args(["cat-file", "commit", "HEAD"]);
    git.env("GIT_NO_LAZY_FETCH", "1")
        .env("GIT_ALLOW_PROTOCOL", "")
        .current_dir(std::env::temp_dir());
    let said =
        child::run(&mut git, "", Duration::from_secs(10), &Control::default(), || {}).ok()?;
    let line = said.output.iter().find(|line| line.starts_with("committer "))?;
    Timestamp::from_second(line.rsplit(' ').nth(1)?.parse().ok()?).ok()
}
