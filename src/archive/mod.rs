//! Takes the wanted components out of a verified archive, into a toolkit's layout.

mod blocks;
pub mod conda;
pub mod follow;
mod formats;
mod inflate;
mod installer;
mod layout;
pub mod split;
pub mod wheel;

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock};

use formats::{Content, Source};
pub use layout::plain_parts;
use split::Bytes;

use crate::base::error::{At, Error, Result};
use crate::base::files;
use crate::base::os::Os;
use crate::base::parallel::lock;
use crate::base::progress::{Event, Progress};
use crate::base::stamp::Hashing;
use crate::catalog::archive::Format;
use crate::cuda::combination::Take;
use crate::journal::error::ArchiveError;

/// NVIDIA's libraries shrink to a quarter at best.
const GROWTH_LIMIT: u64 = 30;
const SMALL_ARCHIVE_ALLOWANCE: u64 = 64 << 20;

/// Returns the size of each file written, by its path below `target`.
pub fn unpack(
    file: &Path,
    take: &Take,
    target: &Path,
    progress: &Progress,
) -> Result<BTreeMap<String, u64>> {
    let (name, total) = (take.archive.file_name().to_owned(), Bytes::length_of(file)?);
    let report = |done: u64| {
        progress.send(Event::Unpacking { file: name.clone(), done: done.min(total), total });
        progress.control.checkpoint().is_ok()
    };
    let room = room_for(total).into();
    let writer =
        Writer { take, target, room, written: Mutex::default(), spellings: Mutex::default() };
    let (source, refusal) =
        (Source { path: file, done: 0.into(), report: &report }, OnceLock::new());
    let read = formats::read(take.archive.format, &source, &|entry, content| {
        writer.take_entry(entry, content).map_err(|error| {
            refusal.get_or_init(|| error);
            io::Error::other("refused")
        })
    });
    progress.control.checkpoint()?;
    refusal.into_inner().map_or(Ok(()), Err)?;
    read.map_err(|error| damaged(take, error))?;
    progress.send(Event::Unpacked { file: name });
    Ok(std::mem::take(&mut lock(&writer.written)))
}

/// Whether an entry of this name would go into the set.
pub fn is_taken(take: &Take, entry: &str) -> bool {
    plain_parts(entry).and_then(|parts| layout::place(take, &parts)).is_some()
}

fn room_for(archive_bytes: u64) -> u64 {
    archive_bytes.saturating_mul(GROWTH_LIMIT).max(SMALL_ARCHIVE_ALLOWANCE)
}

/// The content of the first entry whose name ends so. It is meant to be small.
pub fn member(path: &Path, format: Format, ending: &str) -> Result<Vec<u8>> {
    let (source, found) =
        (Source { path, done: 0.into(), report: &|_| true }, Mutex::new(Vec::new()));
    let read = formats::read(format, &source, &|name, content| match content {
        Content::File(data) if name.ends_with(ending) && lock(&found).is_empty() => {
            data.take(SMALL_ARCHIVE_ALLOWANCE).read_to_end(&mut lock(&found)).map(drop)
        }
        _ => Ok(()),
    });
    read.at(path).map(|()| std::mem::take(&mut *lock(&found)))
}

/// The SHA-256 of each file in it. `None` if it cannot be read.
pub fn hashes_in(path: &Path, format: Format) -> Option<HashSet<String>> {
    let (source, hashes) = (Source { path, done: 0.into(), report: &|_| true }, Mutex::default());
    let note = |data: &mut dyn Read| {
        let mut output = Hashing::new(io::sink());
        io::copy(data, &mut output)
            .map(|_| _ = HashSet::insert(&mut lock(&hashes), output.finish()))
    };
    let read = formats::read(format, &source, &|_, content| match content {
        Content::File(data) => note(data),
        Content::Unpacked(file) => note(&mut File::open(file)?),
        Content::Link(_) | Content::Other => Ok(()),
    });
    read.ok().and(hashes.into_inner().ok())
}

fn damaged(take: &Take, detail: impl ToString) -> Error {
    Error::from(ArchiveError::DamagedArchive {
        file: take.archive.file_name().to_owned(),
        detail: detail.to_string(),
    })
}

struct Writer<'a> {
    take: &'a Take,
    target: &'a Path,
    room: AtomicU64,
    written: Mutex<BTreeMap<String, u64>>,
    /// Each place so far, by its lower case.
    spellings: Mutex<BTreeMap<String, String>>,
}

impl Writer<'_> {
    /// One bad name condemns the whole archive, whether or not that entry was wanted.
    fn take_entry(&self, entry: &str, content: Content) -> Result<()> {
        let file = self.take.archive.file_name().to_owned();
        let refuse = || {
            Error::from(ArchiveError::UnsafeEntry {
                file: file.clone(),
                entry: entry.chars().take(200).collect(),
            })
        };
        let parts = plain_parts(entry).ok_or_else(refuse)?;
        if matches!(&content, Content::Link(target) if layout::link_leaves(&parts, target)) {
            return Err(refuse());
        }
        let Some(place) = layout::place(self.take, &parts) else { return Ok(()) };
        // On Windows they would be one file, and nobody could say which.
        let twin = lock(&self.spellings).insert(place.to_lowercase(), place.clone());
        if twin.is_some_and(|twin| twin != place) && !place.starts_with("licenses/") {
            return Err(refuse());
        }
        let path = Os::HOST.join(self.target, &place);
        let make_folder = || path.parent().map_or(Ok(()), fs::create_dir_all);
        let create = || files::create_new(&path, place.contains("bin/") || place.contains(".so"));
        let created = match content {
            Content::Unpacked(file) => {
                make_folder().and_then(|()| files::clone_or_copy(file, &path))
            }
            Content::File(reader) => match make_folder().and_then(|()| create()) {
                Ok(output) => Ok(self.copy(reader, output, &path)?),
                Err(error) => Err(error),
            },
            #[cfg(unix)]
            Content::Link(target)
                if plain_parts(&target).is_some_and(|parts| parts == [&target]) =>
            {
                make_folder().and_then(|()| std::os::unix::fs::symlink(target, &path)).map(|()| 0)
            }
            Content::Link(_) | Content::Other => return Ok(()),
        };
        match created {
            // Several packages carry the same headers.
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            created => drop(lock(&self.written).insert(place, created.at(&path)?)),
        }
        Ok(())
    }

    fn copy(&self, reader: &mut dyn Read, mut output: File, path: &Path) -> Result<u64> {
        let too_much = || {
            Error::from(ArchiveError::Overgrown { file: self.take.archive.file_name().to_owned() })
        };
        let (mut size, mut buffer) = (0, vec![0; 512 << 10]);
        loop {
            let count = match reader.read(&mut buffer) {
                Ok(0) => return Ok(size),
                Ok(count) => count,
                Err(error) if error.kind() == io::ErrorKind::FileTooLarge => return Err(too_much()),
                Err(error) => return Err(damaged(self.take, error)),
            };
            size += count as u64;
            let spend = |room: u64| room.checked_sub(count as u64);
            self.room
                .fetch_update(Ordering::Relaxed, Ordering::Relaxed, spend)
                .map_err(|_| too_much())?;
            output.write_all(&buffer[..count]).at(path)?;
        }
    }
}
