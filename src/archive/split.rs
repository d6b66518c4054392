//! A verified zip, kept as a folder of pieces: its large libraries unpacked, and the bytes between
//! them as they came. So on a drive that clones, the cache and every environment hold one copy of each.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::control::Control;
use crate::base::erase::{Proof, erase, erase_if_empty};
use crate::base::error::{At, Result};
use crate::base::{files, parallel};

const LIST: &str = "pieces.json";
const FORMAT: u32 = 1;

#[derive(Clone, Serialize, Deserialize)]
pub struct Split {
    format: u32,
    #[serde(skip)]
    pub folder: PathBuf,
    /// Of the whole zip.
    pub length: u64,
    /// In order. What was never fetched is a gap between them.
    pieces: Vec<Piece>,
}

/// Its file is named for its start.
#[derive(Clone, Serialize, Deserialize)]
pub struct Piece {
    pub range: Range<u64>,
    /// Whether the range is one entry with its header, and the file that entry's content.
    pub is_unpacked: bool,
    pub bytes: u64,
    pub crc: u32,
}

impl Split {
    pub fn empty(folder: PathBuf) -> Self {
        Self { format: FORMAT, folder, length: 0, pieces: Vec::new() }
    }

    pub fn read(folder: &Path) -> Option<Self> {
        let split: Self = files::read_versioned(&folder.join(LIST), FORMAT).ok()?;
        Some(Self { folder: folder.to_owned(), ..split })
    }

    /// Deletes the files that the list does not name, and the folder if that is all.
    pub fn sweep(folder: &Path) -> Result<()> {
        let mut all = files::children(folder);
        if let Some(split) = Self::read(folder) {
            let is_listed = |path: &PathBuf| {
                split.pieces.iter().any(|piece| split.file_at(piece.range.start) == *path)
            };
            all.retain(|path| !path.ends_with(LIST) && !is_listed(path));
        }
        all.iter().try_for_each(|path| erase(path, Proof::Scratch))?;
        erase_if_empty(folder);
        Ok(())
    }

    pub fn file_at(&self, start: u64) -> PathBuf {
        self.folder.join(start.to_string())
    }

    pub fn piece_with(&self, position: u64) -> Option<&Piece> {
        self.pieces.iter().find(|piece| piece.range.contains(&position))
    }

    pub fn covers(&self, range: &Range<u64>) -> bool {
        let reach = |reached: u64, piece: &Piece| match piece.range.contains(&reached) {
            true => piece.range.end,
            false => reached,
        };
        self.pieces.iter().fold(range.start, reach) >= range.end
    }

    pub fn unpacked_bytes(&self) -> u64 {
        let unpacked = self.pieces.iter().filter(|piece| piece.is_unpacked);
        unpacked.map(|piece| piece.bytes).fold(0, u64::saturating_add)
    }

    pub fn is_whole(&self) -> bool {
        self.length > 0 && self.covers(&(0..self.length))
    }

    /// An environment of an earlier release has hard links to these, and may have written into one.
    pub fn is_intact(&self, control: &Control) -> Result<bool> {
        let checks = parallel::map(&self.pieces, parallel::cores(), |piece| {
            let found = control.checkpoint().ok().map(|()| sum(&self.file_at(piece.range.start)));
            found.and_then(Result::ok) == Some((piece.bytes, piece.crc))
        });
        control.checkpoint().map(|()| checks.into_iter().all(|is_right| is_right))
    }

    /// Takes in a verified file with the zip's bytes in `range`, of which `unpacked` lie here
    /// already. The file goes.
    pub fn absorb(&mut self, file: &Path, range: Range<u64>, unpacked: Vec<Piece>) -> Result<()> {
        fs::create_dir_all(&self.folder).at(&self.folder)?;
        self.pieces.retain(|piece| !range.contains(&piece.range.start));
        let mut edges = vec![range.start, range.end];
        edges.extend(unpacked.iter().flat_map(|piece| [piece.range.start, piece.range.end]));
        edges.sort_unstable();
        for between in edges.chunks(2).map(|pair| pair[0]..pair[1]).filter(|one| !one.is_empty()) {
            let path = self.file_at(between.start);
            erase(&path, Proof::Scratch)?;
            if between == range {
                files::rename(file, &path)?;
            } else {
                let mut source = File::open(file).at(file)?;
                source.seek(SeekFrom::Start(between.start - range.start)).at(file)?;
                let mut part = source.take(between.end - between.start);
                io::copy(&mut part, &mut File::create_new(&path).at(&path)?).at(&path)?;
            }
            let (bytes, crc) = sum(&path).at(&path)?;
            self.pieces.push(Piece { range: between, is_unpacked: false, bytes, crc });
        }
        self.pieces.extend(unpacked);
        self.pieces.sort_by_key(|piece| piece.range.start);
        // Not flushed: after a power cut the checksums tell what has lasted.
        let (list, scratch) =
            (self.folder.join(LIST), files::scratch_twin(&self.folder.join(LIST)));
        fs::write(&scratch, files::to_json(self)?).at(&list)?;
        files::rename(&scratch, &list)?;
        erase(file, Proof::Scratch)
    }
}

/// The length and the CRC-32 of a file.
fn sum(path: &Path) -> io::Result<(u64, u32)> {
    let file = io::BufReader::with_capacity(256 << 10, File::open(path)?);
    let mut summed = flate2::CrcWriter::new(io::sink());
    Ok((io::copy(&mut { file }, &mut summed)?, summed.crc().sum()))
}

/// An archive's bytes, from its file or from a split. There, what is unpacked or absent reads as zeros.
pub enum Bytes {
    Whole(File),
    Split { split: Split, position: u64, open: Option<(u64, File)> },
}

impl Bytes {
    pub fn open(path: &Path) -> io::Result<Self> {
        match Split::read(path) {
            Some(split) => Ok(Self::Split { split, position: 0, open: None }),
            None => File::open(path).map(Self::Whole),
        }
    }

    pub fn length_of(path: &Path) -> Result<u64> {
        Self::open(path).and_then(|mut bytes| bytes.seek(SeekFrom::End(0))).at(path)
    }
}

impl Read for Bytes {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (split, position, open) = match self {
            Self::Whole(file) => return file.read(buffer),
            Self::Split { split, position, open } => (split, position, open),
        };
        let mut packed = split.pieces.iter().filter(|piece| !piece.is_unpacked);
        let count = match packed.find(|piece| piece.range.end > *position) {
            Some(Piece { range, .. }) if range.contains(position) => {
                let (_, file) = match open.take().filter(|(start, _)| *start == range.start) {
                    Some(same) => open.insert(same),
                    None => open.insert((range.start, File::open(split.file_at(range.start))?)),
                };
                file.seek(SeekFrom::Start(*position - range.start))?;
                file.read(buffer)?
            }
            next => {
                let end = next.map_or(split.length, |piece| piece.range.start);
                io::repeat(0).take(end.saturating_sub(*position)).read(buffer)?
            }
        };
        *position += count as u64;
        Ok(count)
    }
}

impl Seek for Bytes {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        match self {
            Self::Whole(file) => file.seek(to),
            Self::Split { split, position, .. } => files::seek(position, split.length, to),
        }
    }
}
