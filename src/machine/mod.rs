//! What a computer and its environments have, as one snapshot, and the survey that takes it.

pub mod environment;
pub mod kernels;
pub mod missing_symbols;
pub mod snapshot;
pub mod subjects;
pub mod survey;
