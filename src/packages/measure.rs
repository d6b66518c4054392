//! Works out a wheel's footprint from its directory, before it is fetched.

use std::io::{BufReader, Read, Seek};

use zip::ZipArchive;

use super::index::IndexClient;
use crate::archive::follow::is_large_library;
use crate::archive::split::Bytes;
use crate::install::footprint::Footprint;
use crate::net::cache::Cache;
use crate::python::wheel::Wheel;

/// A smaller wheel is not worth further requests.
const WORTH_ASKING: u64 = 16 << 20;
/// A file takes whole blocks of the drive.
const BLOCK: u64 = 4096;

impl IndexClient<'_> {
    pub fn footprint(&self, wheel: &Wheel, cache: &Cache) -> Footprint {
        let cached = wheel.sha256.as_ref().and_then(|hash| cache.holding(hash));
        if let Some(path) = cached.or(wheel.fetched.clone()).or(wheel.local_file()) {
            let read = Bytes::open(&path).ok().and_then(|bytes| read(BufReader::new(bytes)));
            return Footprint {
                fetch: Some(0),
                is_split: path.is_dir(),
                ..read.unwrap_or_default()
            };
        }
        let fetch = self.size_of(wheel);
        let remote = fetch.filter(|size| *size > WORTH_ASKING).and_then(|_| self.remote(wheel));
        match remote.and_then(read) {
            // Without a hash it is kept whole.
            Some(found) if wheel.sha256.is_none() => {
                Footprint { fetch, packed_libraries: 0, ..found }
            }
            Some(found) => Footprint { fetch, ..found },
            None => Footprint::guessed(fetch),
        }
    }
}

fn read(wheel: impl Read + Seek) -> Option<Footprint> {
    let (archive, mut sum) = (ZipArchive::new(wheel).ok()?, Footprint::default());
    for index in 0..archive.len() {
        let entry = archive.by_index_data(index).ok()?;
        sum.files = sum.files.checked_add(entry.size().checked_next_multiple_of(BLOCK)?)?;
        if is_large_library(&entry) {
            sum.libraries += entry.size();
            sum.packed_libraries = sum.packed_libraries.checked_add(entry.compressed_size())?;
        }
    }
    Some(sum)
}
