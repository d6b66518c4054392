//! Changes Python packages as files. New ones are laid out beside the old, and the two trade places
//! by renames, so that undo needs no network, no pip and no working Python.

pub mod build;
pub mod change;
pub mod compiler;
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
#[expect(unused_imports, reason = "SHIM: it takes the place of `change`")]
pub use stage::change_packages;

// SHIM: use `net::Footprint`, and leave the threads to `IndexClient::fetch_all`.
pub mod footprint {

    pub const WHEELS_AT_ONCE: usize = 3;
}
