//! Findings: what is wrong with a snapshot. Pure functions, which judge any system's snapshot.

mod driver;
mod finding;

pub use driver::judge_driver;
pub use finding::Finding;
