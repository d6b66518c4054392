//! A panic leaves a log, and becomes an error that says where.

use std::backtrace::Backtrace;
use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::OnceLock;

use serde_json::json;

use super::activity::Activity;
use crate::base::error::{Error, Result, RunError, shown};
use crate::base::secrets;
use crate::home::folder::Home;

/// The log of this run's first panic, which is the cause of any others.
static LOG: OnceLock<PathBuf> = OnceLock::new();

pub fn log_panics(home: &Home) {
    let home = home.clone();
    std::panic::set_hook(Box::new(move |panic| {
        Activity::new(&home).record(&json!({"event": "crashed", "detail": panic.to_string()}));
        LOG.get_or_init(|| {
            let (version, time) = (env!("CARGO_PKG_VERSION"), jiff::Timestamp::now());
            let panic = secrets::hide_in_log(&panic.to_string());
            let page =
                format!("cudafit {version}, {time:.0}\n{panic}\n\n{}", Backtrace::force_capture());
            let _ = fs::create_dir_all(home.logs());
            let [usual, spare] =
                [home.logs(), std::env::temp_dir()].map(|f| f.join("cudafit-crash.txt"));
            if fs::write(&usual, &page).is_err() && fs::write(&spare, &page).is_ok() {
                spare
            } else {
                usual
            }
        });
    }));
}

/// Work that was cut short this way is taken back as after any crash: by the next journal.
pub fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        Err(LOG.get().map_or(Error::internal("panic"), |log| {
            Error::from(RunError::Crashed { path: shown(log) })
        }))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The hook is the whole process's, so the test starts itself again.
    #[test]
    fn a_panic_on_any_thread_leaves_a_log_and_says_where() {
        const MARK: &str = "CUDAFIT_TEST_CRASH_HOME";
        if let Some(root) = crate::base::env::Env::of_process().path(MARK) {
            log_panics(&Home::at(&root));
            let outcome = guarded(|| {
                Ok(crate::base::parallel::map(&[1], 1, |n| {
                    assert_eq!(*n, 2, "probe http://me:hunter2@host/")
                }))
            });
            return println!("{}", json!(outcome.unwrap_err()));
        }
        let root = tempfile::tempdir().unwrap();
        let mut again = std::process::Command::new(std::env::current_exe().unwrap());
        let output =
            again.args(["leaves_a_log_and_says_where", "--nocapture"]).env(MARK, root.path());
        let (said, home) = (output.output().unwrap().stdout, Home::at(root.path()));
        let log = home.logs().join("cudafit-crash.txt");
        assert!(String::from_utf8_lossy(&said).contains(&json!(log).to_string()));
        let page = fs::read_to_string(log).unwrap();
        assert!(page.contains("probe") && page.contains("crash.rs"), "{page}");
        let activity = fs::read_to_string(home.logs().join("activity.jsonl")).unwrap();
        assert!([page, activity].iter().all(|text| text.contains("probe http://***@host/")));
        assert_eq!(Activity::new(&home).recent()[0]["what"]["event"], "crashed");
    }
}
