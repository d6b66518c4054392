//! Which wheels: the indexes that offer them, and the choice of their versions.

pub mod index;
pub mod remote_metadata;
pub mod source_archive;
pub mod tagged_index;
