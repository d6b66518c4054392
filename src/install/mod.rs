//! Changes Python packages as files. New ones are laid out beside the old, and the two trade places
//! by renames, so that undo needs no network, no pip and no working Python.

pub mod build;
pub mod change;
pub mod compiler;
pub mod footprint;
mod lay_out;
mod moves;
mod old_files;
mod placement;
mod record;
pub mod scripts;
pub mod source_package;
mod stage;
mod swap;

pub use placement::{ensure_not_held, place};
pub use stage::change;
