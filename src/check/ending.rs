//! How the end of a child process counts for its stage.

use super::stage::{Reason, Stage};
use crate::base::child::{Ending, Finished};

const KEPT_OUTPUT: usize = 30;

impl Stage {
    pub(super) fn failed_in(child: &Finished, reason: Reason) -> Self {
        let output = child.output[child.output.len().saturating_sub(KEPT_OUTPUT)..].to_vec();
        Self { output, ..Self::failed(reason) }
    }
}

/// `None` for a child that ended as it should.
pub(super) fn bad_ending(child: &Finished, place: &str) -> Option<Reason> {
    match &child.ending {
        Ending::Exited => None,
        Ending::TimedOut => Some(Reason::TimedOut),
        Ending::Failed(detail) => {
            Some(Reason::Crashed { place: place.to_owned(), detail: detail.clone() })
        }
    }
}
