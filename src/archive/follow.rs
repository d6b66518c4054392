//! Unpacks the large libraries of a zip while its file is still growing.
//!
//! These bytes are not verified yet. They go into files that are named by number, and that no list
//! names until the download's hash has matched.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use zip::CompressionMethod;
use zip::read::{ZipFileEntry, read_zipfile_from_stream};

use super::formats::{BUFFER, threads};
use super::inflate::Inflate;
use super::split::{Piece, Split};
use crate::base::control::Control;
use crate::base::erase::{Proof, erase};
use crate::base::files;
use crate::base::parallel;
use crate::base::parallel::lock;

/// Packed. Smaller files are not worth sharing, and are unpacked from the verified bytes.
const LARGE: u64 = 2 << 20;
const PAUSE: Duration = Duration::from_millis(3);

pub type Wants<'a> = &'a (dyn Fn(&str) -> bool + Sync);

pub struct Follower<'a> {
    pub file: &'a Path,
    /// Where in the zip the file starts.
    pub offset: u64,
    pub split: &'a Split,
    /// By an entry's name.
    pub wants: Wants<'a>,
    pub is_complete: &'a AtomicBool,
    pub control: &'a Control,
}

struct Library {
    /// Where in the file its data start.
    data: u64,
    piece: Piece,
}

impl Follower<'_> {
    /// What fails here stays packed. The verified file then tells the true fault, if it has one.
    pub fn run(&self) -> Vec<Piece> {
        let next = Mutex::new(Some(0));
        let unpacked = parallel::on_threads(threads(), || {
            let library = {
                let mut next = lock(&next);
                let found = self.next_library(next.take()?)?;
                *next = Some(found.piece.range.end - self.offset);
                found
            };
            Some(self.unpack(&library).ok().map(|()| library.piece))
        });
        unpacked.into_iter().flatten().collect()
    }

    /// `None` at the zip's directory, and at an entry whose header does not state its length.
    fn next_library(&self, mut start: u64) -> Option<Library> {
        let mut file = self.growing().ok()?;
        loop {
            file.file.seek(SeekFrom::Start(start)).ok()?;
            let (taken, is_closed) = (Cell::new(0), Cell::new(false));
            let mut header = Header { file: &mut file, taken: &taken, is_closed: &is_closed };
            let entry = read_zipfile_from_stream(&mut header).ok()??;
            is_closed.set(true);
            let data = start + taken.get();
            let end = data.checked_add(entry.compressed_size())?;
            if is_large_library(&entry.entry()) && (self.wants)(&entry.name().ok()?) {
                let range = self.offset + start..self.offset.checked_add(end)?;
                let (bytes, crc) = (entry.size(), entry.crc32());
                return Some(Library {
                    data,
                    piece: Piece { range, is_unpacked: true, bytes, crc },
                });
            }
            start = end;
        }
    }

    fn unpack(&self, Library { data, piece }: &Library) -> io::Result<()> {
        let (mut file, path) = (self.growing()?, self.split.file_at(piece.range.start));
        file.file.seek(SeekFrom::Start(*data))?;
        let position = file.file.try_clone()?;
        let packed = file.take(piece.range.end - self.offset - data);
        let mut inflate = Inflate::new(BufReader::with_capacity(BUFFER, packed), piece.bytes);
        fs::create_dir_all(&self.split.folder)?;
        let _ = erase(&path, Proof::Scratch);
        let (mut output, mut sum) = (files::create_new(&path, true)?, crc32fast::Hasher::new());
        let mut written = 0;
        // Straight from the decoder's buffer, which saves a copy of every byte.
        while let bytes @ [_, ..] = inflate.fill_buf()? {
            let count = bytes.len();
            written += count as u64;
            if written > piece.bytes.min(super::room_for((&position).stream_position()? - data)) {
                return Err(io::ErrorKind::FileTooLarge.into());
            }
            sum.update(bytes);
            output.write_all(bytes)?;
            inflate.consume(count);
        }
        let is_as_declared = (written, sum.finalize()) == (piece.bytes, piece.crc);
        is_as_declared.then_some(()).ok_or(io::ErrorKind::InvalidData.into())
    }

    fn growing(&self) -> io::Result<Growing<'_>> {
        Ok(Growing { file: File::open(self.file)?, follower: self })
    }
}

pub fn is_large_library(entry: &ZipFileEntry) -> bool {
    let is_library = |name: &str| {
        name.contains(".so.") || [".so", ".dll", ".pyd"].iter().any(|ending| name.ends_with(ending))
    };
    entry.compressed_size() >= LARGE
        && entry.compression() == CompressionMethod::Deflated
        && entry.name().is_ok_and(|name| is_library(&name))
}

/// Waits at its end for more, until the download is complete.
struct Growing<'a> {
    file: File,
    follower: &'a Follower<'a>,
}

impl Read for Growing<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            self.follower.control.checkpoint().map_err(|_| io::Error::other("stopped"))?;
            let was_complete = self.follower.is_complete.load(Ordering::SeqCst);
            match self.file.read(buffer)? {
                0 if !was_complete && !buffer.is_empty() => std::thread::sleep(PAUSE),
                count => return Ok(count),
            }
        }
    }
}

/// Ends after an entry's header. The zip crate would otherwise read through the entry's data.
struct Header<'a, R> {
    file: R,
    taken: &'a Cell<u64>,
    is_closed: &'a Cell<bool>,
}

impl<R: Read> Read for Header<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = if self.is_closed.get() { 0 } else { self.file.read(buffer)? };
        self.taken.set(self.taken.get() + count as u64);
        Ok(count)
    }
}
