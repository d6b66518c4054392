//! Changes Python packages as files. New ones are laid out beside the old, and the two trade places
//! by renames, so that undo needs no network, no pip and no working Python.

mod lay_out;
mod moves;
mod old_files;
mod placement;
mod record;
mod stage;
mod swap;

pub use placement::{ensure_not_held, place};
pub use stage::change;
