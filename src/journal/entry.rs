//! One piece of work, as the journal stores it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::step::Step;
use crate::install::change::Swap;

pub const JOURNAL_FORMAT: u32 = 3;

/// One piece of work, in one file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub format: u32,
    pub id: u32,
    pub time: String,
    pub action: Action,
    pub state: State,
    pub steps: Vec<Record>,
    /// It is unfinished, and only the person may take it back.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub waits: bool,
    /// Where its undo has left files that the person had added or changed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub spared: Vec<PathBuf>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Action {
    Fix {
        environment: String,
    },
    Install {
        set: String,
    },
    Remove {
        set: String,
    },
    Repair {
        environment: String,
    },
    Clean,
    /// The undo of a change of packages of the first format, which is itself a swap.
    GoBack {
        environment: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Open,
    Done,
    Undoing,
    Undone,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub step: Step,
    /// Whether it needed an administrator.
    pub elevated: bool,
    /// It lay in an environment that was not found, so what is at its path now is another's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_given_up: bool,
}

impl Entry {
    pub fn new(id: u32, action: Action) -> Self {
        Self {
            format: JOURNAL_FORMAT,
            id,
            time: format!("{:.0}", jiff::Timestamp::now()),
            action,
            state: State::Open,
            steps: Vec::new(),
            waits: false,
            spared: Vec::new(),
        }
    }

    /// Each step that still counts, with a group's members one by one.
    pub fn parts(&self) -> impl Iterator<Item = &Step> {
        self.steps
            .iter()
            .filter(|record| !record.is_given_up)
            .flat_map(|record| record.step.parts())
    }

    pub fn is_unfinished(&self) -> bool {
        matches!(self.state, State::Open | State::Undoing)
    }

    pub fn swaps(&self) -> impl Iterator<Item = &Swap> {
        self.steps.iter().filter_map(|record| match &record.step {
            Step::Swap(swap) => Some(swap),
            _ => None,
        })
    }

    pub fn local_time(&self) -> String {
        let local = |time: jiff::Timestamp| {
            time.to_zoned(jiff::tz::TimeZone::system()).strftime("%F %R").to_string()
        };
        self.time.parse().map_or_else(|_| self.time.clone(), local)
    }
}
