//! NVIDIA's Windows installers are 7z archives behind a small program. They are read, never run.

use std::io::{self, Read, Seek, SeekFrom};

use sevenz_rust2::{ArchiveReader, Password};

use super::formats::{Content, Visit};

const SIGNATURE: &[u8] = b"7z\xbc\xaf\x27\x1c";
const PROGRAM_LIMIT: u64 = 16 << 20;

pub fn read(mut source: impl Read + Seek, visit: Visit) -> io::Result<()> {
    let mut program = Vec::new();
    source.by_ref().take(PROGRAM_LIMIT).read_to_end(&mut program)?;
    let start = archive_start(&program).ok_or_else(|| io::Error::other("no 7z data"))? as u64;
    drop(program);
    source.seek(SeekFrom::Start(start))?;
    let mut archive = ArchiveReader::new(Shifted { source, start }, Password::empty())
        .map_err(io::Error::other)?;
    // More threads would each hold a whole decoded block in memory.
    archive.set_thread_count(1);
    let each = |entry: &sevenz_rust2::ArchiveEntry, data: &mut dyn Read| {
        visit(
            entry.name(),
            if entry.is_directory() { Content::Other } else { Content::File(data) },
        )?;
        // In a solid block, the next file starts where this one ends.
        io::copy(data, &mut io::sink())?;
        Ok(true)
    };
    archive.for_each_entries(each).map_err(io::Error::other)
}

/// The program holds the signature too, as a constant. Only the true header has the right CRC.
fn archive_start(bytes: &[u8]) -> Option<usize> {
    memchr::memmem::find_iter(bytes, SIGNATURE).find(|start| {
        let header = bytes.get(*start..*start + 32);
        header.is_some_and(|header| header[8..12] == crc32fast::hash(&header[12..]).to_le_bytes())
    })
}

/// A reader whose position 0 is at `start`.
struct Shifted<R> {
    source: R,
    start: u64,
}

impl<R: Read> Read for Shifted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.source.read(buffer)
    }
}

impl<R: Seek> Seek for Shifted<R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let to = match to {
            SeekFrom::Start(position) => SeekFrom::Start(position.saturating_add(self.start)),
            relative => relative,
        };
        Ok(self.source.seek(to)?.saturating_sub(self.start))
    }
}
