//! Why a task cannot begin.

use serde::Serialize;

use crate::base::error::Failure;

/// The machine lacks what the task is about.
#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum TaskError {
    NoFramework {
        path: String,
    },
    NoEnvironment,
    NotWired {
        path: String,
    },
    NoSupportLog {
        path: String,
    },
    NotEnoughSpace {
        path: String,
        needed_bytes: u64,
        free_bytes: u64,
    },
    /// The environment has changed since the plan was made.
    PlanOutdated {
        path: String,
    },
}

impl Failure for TaskError {}
