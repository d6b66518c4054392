//! NVIDIA's libraries: finding them, matching them, their sets, and the wiring that leads to them.

pub mod assemble;
pub mod combination;
pub mod connect;
pub mod discover;
pub mod headers;
pub mod library;
pub mod links;
pub mod matching;
pub mod need;
pub mod release_need;
pub mod search;
pub mod set;
pub mod set_plan;
pub mod sets;
pub mod shell;
pub mod store;
pub mod unseen;
pub mod verify;
pub mod wiring;
pub mod wiring_files;
pub mod wiring_plan;
