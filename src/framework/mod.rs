//! Each framework's reader, its builds and its companions.

pub mod builds;
pub mod choices;
pub mod companion;
pub mod companion_fit;
pub mod companions;
pub mod grid;
pub mod harmless;
pub mod installed;
pub mod named;
pub mod needs;
pub mod ranking;
pub mod readers;
pub mod variant;
