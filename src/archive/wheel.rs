//! Reads a verified wheel, under the same limits on names and sizes as any archive.

use std::collections::BTreeSet;
use std::io::{self, BufReader, Read};
use std::path::Path;
use std::sync::OnceLock;

use zip::ZipArchive;

use super::formats;
use super::formats::{Content, Source};
use super::layout::plain_parts;
use super::split::Bytes;
use crate::base::encoding::decode;
use crate::base::error::{At, Error, Result};
use crate::base::progress::{Event, Progress};
use crate::catalog::archive::Format;
use crate::journal::error::ArchiveError;
use crate::python::requirement::normal_name;
use crate::python::wheel::Wheel;

const TEXT_LIMIT: u64 = 16 << 20;

/// Gets the parts of an entry's name, its content, and whether it is a program.
pub type Visit<'a> = &'a (dyn Fn(&[&str], Member, bool) -> Result<()> + Sync);

pub enum Member<'a> {
    Packed(&'a mut dyn Read),
    /// A large library in the cache.
    Unpacked(&'a Path),
}

pub struct Opened<'a> {
    pub wheel: &'a Wheel,
    pub metadata_folder: String,
    path: &'a Path,
    programs: BTreeSet<String>,
}

impl<'a> Opened<'a> {
    pub fn open(wheel: &'a Wheel, path: &'a Path) -> Result<Self> {
        let mut opened =
            Self { wheel, path, metadata_folder: String::new(), programs: BTreeSet::new() };
        let (archive, mut unpacked) = (opened.archive()?, 0u64);
        for index in 0..archive.len() {
            let entry = archive.by_index_data(index).map_err(|error| opened.damaged(error))?;
            let name = entry.name().map_err(|error| opened.damaged(error))?.into_owned();
            let is_own = |folder: &&str| {
                folder.ends_with(".dist-info")
                    && folder
                        .rsplit_once('-')
                        .and_then(|(rest, _)| rest.split('-').next())
                        .map(normal_name)
                        .as_ref()
                        == Some(&wheel.project)
            };
            match plain_parts(&name).as_deref() {
                None => {
                    return Err(ArchiveError::UnsafeEntry {
                        file: wheel.file.clone(),
                        entry: name.chars().take(200).collect(),
                    }
                    .into());
                }
                Some([folder, "METADATA"]) if is_own(folder) => {
                    opened.metadata_folder = (*folder).to_owned()
                }
                Some(_) => {}
            }
            unpacked = unpacked.saturating_add(entry.size());
            opened
                .programs
                .extend(entry.unix_mode().filter(|mode| mode & 0o111 != 0).map(|_| name));
        }
        match () {
            () if unpacked > super::room_for(Bytes::length_of(path)?) => {
                Err(ArchiveError::Overgrown { file: wheel.file.clone() }.into())
            }
            () if opened.metadata_folder.is_empty() => Err(opened.damaged("METADATA")),
            () => Ok(opened),
        }
    }

    /// A file of the metadata folder; empty if there is none.
    pub fn text(&self, name: &str) -> String {
        let (mut bytes, name) = (Vec::new(), format!("{}/{name}", self.metadata_folder));
        let _ = self.archive().map(|mut archive| {
            archive.by_name(&name).map(|entry| entry.take(TEXT_LIMIT).read_to_end(&mut bytes))
        });
        decode(&bytes)
    }

    /// On several threads.
    pub fn visit(&self, progress: &Progress, visit: Visit) -> Result<()> {
        let (file, total) = (&self.wheel.file, Bytes::length_of(self.path)?);
        let report = |done: u64| {
            progress.send(Event::Unpacking { file: file.clone(), done: done.min(total), total });
            progress.control.checkpoint().is_ok()
        };
        let (source, refusal) =
            (Source { path: self.path, done: 0.into(), report: &report }, OnceLock::new());
        let read = formats::read(Format::Zip, &source, &|name, content| {
            let (parts, runs) =
                (plain_parts(name).unwrap_or_default(), self.programs.contains(name));
            let outcome = match content {
                _ if parts.is_empty() => Ok(()),
                Content::File(data) => {
                    let mut data = Watched { data, fault: None };
                    let outcome = visit(&parts, Member::Packed(&mut data), runs);
                    data.fault.map_or(outcome, |fault| Err(self.damaged(fault)))
                }
                // The wheel format has no links, and pip writes them as files.
                Content::Link(target) => {
                    visit(&parts, Member::Packed(&mut target.as_bytes()), false)
                }
                Content::Unpacked(file) => visit(&parts, Member::Unpacked(file), runs),
                Content::Other => Ok(()),
            };
            outcome.map_err(|error| {
                refusal.get_or_init(|| error);
                io::Error::other("refused")
            })
        });
        progress.control.checkpoint()?;
        refusal.into_inner().map_or(Ok(()), Err)?;
        read.map_err(|error| self.damaged(error))?;
        progress.send(Event::Unpacked { file: file.clone() });
        Ok(())
    }

    pub fn damaged(&self, detail: impl ToString) -> Error {
        ArchiveError::DamagedArchive { file: self.wheel.file.clone(), detail: detail.to_string() }
            .into()
    }

    fn archive(&self) -> Result<ZipArchive<BufReader<Bytes>>> {
        ZipArchive::new(BufReader::new(Bytes::open(self.path).at(self.path)?))
            .map_err(|error| self.damaged(error))
    }
}

/// Tells a fault of the wheel from one of the disk that it is copied to.
struct Watched<'a> {
    data: &'a mut dyn Read,
    fault: Option<String>,
}

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.data.read(buffer).inspect_err(|error| self.fault = Some(error.to_string()))
    }
}
