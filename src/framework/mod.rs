//! Installed frameworks and their companions, read from their files.

pub mod builds;
pub mod companions;
pub mod installed;
pub mod readers;
