//! What a computer has, as one snapshot, and the survey that takes it.

pub mod environment;
pub mod kernels;
pub mod snapshot;
pub mod stored_variables;
pub mod subjects;
pub mod survey;
pub mod variables;
