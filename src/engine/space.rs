//! Whether the downloads and the set fit on their drives.

use std::path::{Path, PathBuf};

use super::Engine;
use super::error::TaskError;
use super::order::{Destination, Order};
use super::plan::SetPlan;
use super::sources::ARCHIVES;
use crate::base::error::{Result, shown};
use crate::base::files::{can_share, free_space, same_drive};
use crate::catalog::archive::Layout;
use crate::cuda::combination::Take;
use crate::install::footprint::{ARCHIVES_AT_ONCE, overlap};
use crate::net::Cache;

/// NVIDIA's wheels above this size have next to nothing but large libraries.
const MOSTLY_LIBRARIES: u64 = 100 << 20;

#[derive(Clone, Debug)]
pub struct Room {
    /// On the set's drive, with the downloads if they go there too.
    pub needed_bytes: u64,
    pub free_bytes: Option<u64>,
    folder: PathBuf,
    /// Where downloads go for now, if the drive of the cache has no room for them.
    pub(super) spill: Option<PathBuf>,
}

impl Engine {
    pub fn room(&self, order: &Order, plan: &SetPlan) -> Room {
        let cache = self.home.cache();
        let folder = plan.set.as_deref().and_then(Path::parent).unwrap_or(&cache).to_owned();
        let still_to_come = |folder: &Path| {
            let cache = Cache { folder: folder.to_owned() };
            let absent = plan.combination.takes.iter().filter(|take| !take.at_hand);
            let splits = plan.set.as_ref().is_some_and(|set| can_share(folder, set));
            peak_of_downloads(absent, &cache, splits)
        };
        if let Destination::Bundle(folder) = &order.destination {
            let archives = folder.join(ARCHIVES);
            let own =
                plan.combination.takes.iter().filter(|take| take.at_hand).map(|take| &take.archive);
            let copies = own
                .filter(|archive| !archives.join(archive.file_name()).exists())
                .map(|a| a.size_estimate());
            let needed_bytes = copies.fold(still_to_come(&archives), u64::saturating_add);
            return Room {
                needed_bytes,
                free_bytes: free_space(folder),
                folder: folder.clone(),
                spill: Some(archives),
            };
        }
        let together = same_drive(&cache, &folder);
        let cache_is_full = free_space(&cache).is_some_and(|free| free < still_to_come(&cache));
        let spill = (!together && cache_is_full).then(|| spill(&folder));
        let downloads =
            spill.as_ref().or(together.then_some(&cache)).map_or(0, |place| still_to_come(place));
        let held = Cache { folder: spill.clone().unwrap_or(cache) };
        let shares = can_share(&held.folder, &folder);
        let to_write = |take: &Take| {
            let shared = if shares { held.unpacked_bytes_of(&take.archive) } else { 0 };
            take.unpacked_bytes().saturating_sub(shared)
        };
        let needed_bytes =
            plan.combination.takes.iter().map(to_write).fold(downloads, u64::saturating_add);
        Room { needed_bytes, free_bytes: free_space(&folder), folder, spill }
    }
}

/// The most that downloads add to the finished set's size.
fn peak_of_downloads<'a>(
    takes: impl Iterator<Item = &'a Take>,
    cache: &Cache,
    splits: bool,
) -> u64 {
    let bytes = |take: &Take| {
        let whole = take.download_bytes().unwrap_or(take.archive.size_estimate());
        whole.saturating_sub(cache.bytes_of(&take.archive))
    };
    let (mut passing, staying): (Vec<_>, Vec<_>) = takes.partition(|take| {
        splits && take.archive.layout == Layout::Wheel && bytes(take) > MOSTLY_LIBRARIES
    });
    passing.sort_by_key(|take| std::cmp::Reverse(take.archive.unpacking_effort()));
    let overlap =
        overlap(passing.iter().map(|take| (bytes(take), take.unpacked_bytes())), ARCHIVES_AT_ONCE);
    staying.into_iter().map(bytes).fold(overlap, u64::saturating_add)
}

pub(super) fn spill(store: &Path) -> PathBuf {
    store.join("cudafit-downloads")
}

impl Room {
    pub fn ensure(&self) -> Result<()> {
        match self.free_bytes.filter(|free| *free < self.needed_bytes) {
            Some(free_bytes) => Err(TaskError::NotEnoughSpace {
                path: shown(&self.folder),
                needed_bytes: self.needed_bytes,
                free_bytes,
            }
            .into()),
            None => Ok(()),
        }
    }
}
