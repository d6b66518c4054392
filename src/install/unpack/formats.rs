//! Every archive format as one stream of entries.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};

use crate::catalog::Format;

const REPORT_EVERY: u64 = 2 << 20;

pub enum Content<'a> {
    File(&'a mut dyn Read),
    /// Its target, relative to the link's own folder.
    Link(String),
    Other,
}

pub type Visit<'a> = &'a mut dyn FnMut(&str, Content) -> io::Result<()>;

/// A file that reports how much of it has been read, and stops when told to.
pub struct Position {
    file: File,
    done: u64,
    report: Box<dyn Fn(u64) -> bool>,
}

impl Position {
    pub fn new(file: File, report: impl Fn(u64) -> bool + 'static) -> Self {
        Self { file, done: 0, report: Box::new(report) }
    }
}

impl Read for Position {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (count, before) = (self.file.read(buffer)?, self.done);
        self.done += count as u64;
        let due = before == 0 || before / REPORT_EVERY != self.done / REPORT_EVERY;
        if due && !(self.report)(self.done) { Err(io::Error::other("stopped")) } else { Ok(count) }
    }
}

impl Seek for Position {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}

pub fn read(format: Format, source: Position, visit: Visit) -> io::Result<()> {
    let source = BufReader::with_capacity(256 << 10, source);
    match format {
        Format::Zip => read_zip(source, visit),
        Format::TarXz => read_tar(lzma_rust2::XzReader::new(source, true), visit),
        Format::TarBz2 => read_tar(bzip2::bufread::MultiBzDecoder::new(source), visit),
        Format::Installer => super::installer::read(source, visit),
        Format::Conda => read_zip(source, &mut |name, content| match content {
            Content::File(inner) if name.ends_with(".tar.zst") => {
                read_tar(zstd::Decoder::new(inner)?, visit)
            }
            _ => Ok(()),
        }),
    }
}

fn read_zip(source: impl Read + Seek, visit: Visit) -> io::Result<()> {
    let mut archive = zip::ZipArchive::new(source)?;
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index)?;
        let name = entry.name()?.into_owned();
        if entry.is_symlink() {
            visit(&name, Content::Link(io::read_to_string(entry.take(4096))?))?;
        } else if entry.is_dir() {
            visit(&name, Content::Other)?;
        } else {
            visit(&name, Content::File(&mut entry))?;
        }
    }
    Ok(())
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
