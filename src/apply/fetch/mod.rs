//! Gets archives and wheels onto this machine, and checks each against its SHA-256.

mod appetite;
mod cache;
mod download;
mod error;
mod fetcher;
mod glance;
mod http;
mod locate;
mod measure;
mod network;
mod page;
mod parcel;
mod partial;
mod race;
mod recognise;
mod remote;
mod retry;
mod shelves;
mod source_archive;
mod splitting;
mod tagged;
mod transfer;
mod way;

pub use cache::{Cache, hash_in_name};
pub use error::SourceError;
pub use fetcher::{Fetcher, Uses};
pub use glance::Glance;
pub use locate::{Locator, Wanted, ask_pip};
pub use network::{Mirror, Network, Proxy, server};
#[cfg(any(test, fuzzing))]
pub use page::linked;
pub use recognise::recognise;
pub use shelves::{Places, Shelves};
pub use source_archive::SourceArchive;
pub use tagged::TaggedIndex;
pub use way::Way;
