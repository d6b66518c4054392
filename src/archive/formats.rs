//! Every archive format as a stream of entries, which may come on several threads.

use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use zip::{CompressionMethod, ZipArchive};

use super::inflate::Inflate;
use super::split::{Bytes, Split};
use crate::base::parallel;
use crate::base::parallel::{Budget, lock};
use crate::catalog::archive::Format;

const REPORT_EVERY: u64 = 4 << 20;
pub const BUFFER: usize = 256 << 10;
const THREAD_LIMIT: usize = 12;
/// Megabytes for the decoders of all archives together.
static MEMORY: Budget = Budget::new(152);

pub enum Content<'a> {
    File(&'a mut dyn Read),
    /// A file of the cache, which is cloned or copied.
    Unpacked(&'a Path),
    /// Its target, relative to the link's own folder.
    Link(String),
    Other,
}

pub type Visit<'a> = &'a (dyn Fn(&str, Content) -> io::Result<()> + Sync);

/// A file that reports how much of it has been read, and stops when told to.
pub struct Source<'a> {
    pub path: &'a Path,
    pub done: AtomicU64,
    pub report: &'a (dyn Fn(u64) -> bool + Sync),
}

struct Reader<'a> {
    file: Bytes,
    source: &'a Source<'a>,
}

impl Source<'_> {
    fn open(&self) -> io::Result<Reader<'_>> {
        match (self.report)(self.done.load(Ordering::Relaxed)) {
            true => Ok(Reader { file: Bytes::open(self.path)?, source: self }),
            false => Err(io::Error::other("stopped")),
        }
    }

    fn buffered(&self) -> io::Result<BufReader<Reader<'_>>> {
        Ok(BufReader::with_capacity(BUFFER, self.open()?))
    }
}

impl Read for Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        let before = self.source.done.fetch_add(count as u64, Ordering::Relaxed);
        let done = before + count as u64;
        let is_due = before / REPORT_EVERY != done / REPORT_EVERY;
        if is_due && !(self.source.report)(done) {
            Err(io::Error::other("stopped"))
        } else {
            Ok(count)
        }
    }
}

impl Seek for Reader<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}

pub fn threads() -> usize {
    parallel::cores().min(THREAD_LIMIT)
}

pub fn read(format: Format, source: &Source, visit: Visit) -> io::Result<()> {
    let threads = threads();
    match format {
        Format::Zip => MEMORY.with(threads, || read_zip(source, threads, visit)),
        // xz's largest preset has a dictionary of 64 MB, and zstd's a window of 128.
        Format::TarXz => {
            MEMORY.with(66, || read_tar(lzma_rust2::XzReader::new(source.buffered()?, true), visit))
        }
        Format::TarGz => read_tar(flate2::read::MultiGzDecoder::new(source.buffered()?), visit),
        Format::Conda => MEMORY.with(130, || {
            read_zip(source, 1, &|name, content| match content {
                Content::File(inner) if name.ends_with(".tar.zst") => {
                    read_tar(zstd::Decoder::new(inner)?, visit)
                }
                _ => Ok(()),
            })
        }),
        Format::TarBz2 => MEMORY.with(10 * threads, || {
            super::blocks::decode(&|| source.open(), threads, |tar| read_tar(tar, visit))
        }),
        Format::Installer => {
            MEMORY.with(usize::MAX, || super::installer::read(source.buffered()?, visit))
        }
    }
}

/// The largest entries first, so that the threads finish together.
fn read_zip(source: &Source, threads: usize, visit: Visit) -> io::Result<()> {
    let open = || io::Result::Ok(ZipArchive::new(BufReader::new(source.open()?))?);
    let (archive, split) = (open()?, Split::read(source.path));
    let sized = (0..archive.len()).map(|index| Ok((archive.by_index_data(index)?.size(), index)));
    let mut entries = sized.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_key(|(size, _)| std::cmp::Reverse(*size));
    let (queue, idle) = (Mutex::new(entries.into_iter()), Mutex::new(vec![archive]));
    let results = parallel::on_threads(threads, || {
        let ((_, index), archive) = (lock(&queue).next()?, lock(&idle).pop());
        let result = archive.map_or_else(open, Ok).and_then(|mut archive| {
            read_entry(&mut archive, index, split.as_ref(), visit)
                .map(|()| lock(&idle).push(archive))
        });
        Some(result.inspect_err(|_| *lock(&queue) = Vec::new().into_iter()))
    });
    results.into_iter().collect()
}

fn read_entry(
    archive: &mut ZipArchive<impl Read + Seek>,
    index: usize,
    split: Option<&Split>,
    visit: Visit,
) -> io::Result<()> {
    if let Some(split) = split {
        let entry = archive.by_index_data(index)?;
        let (name, start) = (entry.name()?, entry.header_start());
        let listed = (start, entry.size(), entry.crc32());
        match split.piece_with(start) {
            None => return visit(&name, Content::Other),
            Some(piece) if !piece.is_unpacked => {}
            Some(piece) if (piece.range.start, piece.bytes, piece.crc) == listed => {
                return visit(&name, Content::Unpacked(&split.file_at(start)));
            }
            Some(_) => return Err(io::Error::other("wrong CRC")),
        }
    }
    let raw = archive.by_index_raw(index)?;
    let (name, left, expected) = (raw.name()?.into_owned(), raw.size(), raw.crc32());
    let checked =
        |data: &mut dyn Read| visit(&name, Content::File(&mut Declared::new(data, left, expected)));
    if raw.compression() == CompressionMethod::Deflated && raw.is_file() && !raw.encrypted() {
        let buffer = raw.compressed_size().clamp(1, BUFFER as u64) as usize;
        return checked(&mut Inflate::new(BufReader::with_capacity(buffer, raw), left));
    }
    drop(raw);
    let mut entry = archive.by_index(index)?;
    if entry.is_symlink() {
        visit(&name, Content::Link(io::read_to_string(entry.take(4096))?))
    } else if entry.is_dir() {
        visit(&name, Content::Other)
    } else {
        checked(&mut entry)
    }
}

/// Holds an entry to the size and the checksum that it declares.
struct Declared<'a> {
    data: &'a mut dyn Read,
    left: u64,
    expected: u32,
    sum: crc32fast::Hasher,
}

impl<'a> Declared<'a> {
    fn new(data: &'a mut dyn Read, bytes: u64, crc: u32) -> Self {
        Self { data, left: bytes, expected: crc, sum: crc32fast::Hasher::new() }
    }
}

impl Read for Declared<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.data.read(buffer)?;
        self.left = self.left.checked_sub(count as u64).ok_or(io::ErrorKind::FileTooLarge)?;
        self.sum.update(&buffer[..count]);
        if count == 0 && !buffer.is_empty() && self.sum.clone().finalize() != self.expected {
            return Err(io::Error::other("wrong CRC"));
        }
        Ok(count)
    }
}

fn read_tar(source: impl Read, visit: Visit) -> io::Result<()> {
    for entry in tar::Archive::new(source).entries()? {
        let mut entry = entry?;
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let target =
            String::from_utf8_lossy(&entry.link_name_bytes().unwrap_or_default()).into_owned();
        let content = match entry.header().entry_type() {
            tar::EntryType::Regular | tar::EntryType::GNUSparse => Content::File(&mut entry),
            tar::EntryType::Symlink => Content::Link(target),
            // A hard link's target is given from the archive's top.
            tar::EntryType::Link => {
                let folder = &name[..name.rfind('/').map_or(0, |slash| slash + 1)];
                Content::Link(target.strip_prefix(folder).unwrap_or(&target).to_owned())
            }
            _ => Content::Other,
        };
        visit(&name, content)?;
    }
    Ok(())
}
