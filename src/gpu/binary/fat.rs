//! The fat binaries of a library: NVIDIA's containers of GPU code. Their kernels are not read.
//!
//! NVIDIA does not document the format. The lab compares this reader with `cuobjdump`.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use memchr::memmem;
use object::ReadCache;

use super::{ptx, section};
use crate::base::version::Version;
use crate::gpu::kernels::{Architecture, Kernels, Reach};

/// The names in a DLL end after eight letters.
const SECTIONS: [&str; 2] = [".nv_fatbin", ".nv_fatb"];
const DATA_SECTIONS: [&str; 4] = [".rodata", ".lrodata", ".rdata", ".data"];
/// The magic number, the version and the header's length.
const SIGNATURE: [u8; 8] = [0x50, 0xed, 0x55, 0xba, 1, 0, 16, 0];
const PTX: u64 = 1;
const MACHINE_CODE: u64 = 2;
const FOR_ONE_CAPABILITY: u64 = 1 << 20;
const FOR_ONE_GENERATION: u64 = 1 << 21;
const PADDING: usize = 4096;
const WINDOW: u64 = 128 << 10;
/// Most libraries have nothing among their data, so that is searched only if a sample shows some.
const SAMPLES: u64 = 32;
/// The largest real libraries have some ten thousand headers.
const READ_LIMIT: u32 = 500_000;
/// Static libraries that were linked in bring one or two fat binaries, for other GPUs than the rest.
const STRAYS: u32 = 2;

#[derive(Debug, Default)]
pub struct FatBinaries {
    /// Those in the section that nvcc makes for them.
    linked: Tally,
    /// Those among its data, which it hands to the driver itself, as TensorFlow does.
    embedded: Tally,
}

#[derive(Debug, Default)]
struct Tally {
    count: u32,
    /// How many of them have each.
    having: BTreeMap<Architecture, u32>,
    /// The major version of the language of their PTX.
    ptx_language: Option<u64>,
}

impl FatBinaries {
    /// `None` for a file without any, or with a damaged one.
    pub fn read(path: &Path) -> Option<Self> {
        Self::read_until(path, |_| false, |_| false)
    }

    /// Stops once there is code for every card, which usually takes a few dozen reads. So the list
    /// is complete only where a card has no code.
    pub fn kernels_for(path: &Path, cards: &[Version]) -> Option<Kernels> {
        let serve = |all: &Tally, by_ptx: bool| {
            let usual = || all.having.keys().filter(|one| all.is_usual(one));
            cards.iter().all(|card| usual().any(|one| (by_ptx || !one.is_ptx) && one.runs_on(card)))
        };
        let found = Self::read_until(path, |all| serve(all, false), |all| serve(all, true))?;
        // Only whole lists tell whether the embedded ones are meant for every card.
        let is_doubtful = found.embedded.count > STRAYS && !serve(&found.embedded, true);
        Some(if is_doubtful { Self::read(path)? } else { found }.kernels())
    }

    /// The family of CUDA whose compiler wrote its PTX. PTX 7 to 9 came with CUDA 11 to 13.
    pub fn cuda_family(path: &Path) -> Option<Version> {
        let has_ptx = |all: &Tally| all.ptx_language.is_some();
        let Self { linked, embedded } = Self::read_until(path, has_ptx, has_ptx)?;
        let language = linked.ptx_language.or(embedded.ptx_language)?;
        (7..=9).contains(&language).then(|| Version::new(&[language as u32 + 4]))
    }

    /// How many bytes of GPU code were linked into a file.
    pub fn bytes_in(path: &Path) -> u64 {
        let range = |file| section(&ReadCache::new(file), &SECTIONS);
        File::open(path).ok().and_then(range).map_or(0, |range| range.end - range.start)
    }

    /// Without the strays. Embedded kernels that go back to the library's oldest card are a part of
    /// it that every card needs. Those for newer cards alone are shortcuts, and rule out none.
    pub fn kernels(&self) -> Kernels {
        let (linked, embedded) = (self.linked.kernels(), self.embedded.kernels());
        match linked.lowest() {
            None => embedded,
            lowest if self.embedded.count <= STRAYS || embedded.lowest() > lowest => linked,
            _ => linked.shared_with(&embedded),
        }
    }

    /// The linked ones alone, which are all that `cuobjdump` sees.
    pub fn with_strays(&self) -> Kernels {
        Kernels(self.linked.having.keys().copied().collect())
    }

    fn read_until(
        path: &Path,
        are_enough_linked: impl Fn(&Tally) -> bool,
        are_enough_embedded: impl Fn(&Tally) -> bool,
    ) -> Option<Self> {
        let cache = ReadCache::new(File::open(path).ok()?);
        let own = section(&cache, &SECTIONS);
        let data = DATA_SECTIONS.map(|name| section(&cache, &[name]));
        let (mut reader, mut all) = (FatReader::new(cache.into_inner()), Self::default());
        reader.walk(own.unwrap_or_default(), &mut all.linked, are_enough_linked)?;
        for range in data.into_iter().flatten() {
            if reader.has_any_in(&range)? {
                reader.search(range, &mut all.embedded, &are_enough_embedded)?;
            }
        }
        (all.linked.count > 0 || all.embedded.count > STRAYS).then_some(all)
    }
}

impl Tally {
    fn is_usual(&self, one: &Architecture) -> bool {
        self.having.get(one).is_some_and(|count| *count > STRAYS)
    }

    fn kernels(&self) -> Kernels {
        let counts = |count: u32| count > STRAYS || count * 10 >= self.count;
        Kernels(self.having.iter().filter(|one| counts(*one.1)).map(|one| *one.0).collect())
    }
}

struct FatReader<R> {
    source: R,
    reads_left: u32,
}

impl<R: Read + Seek> FatReader<R> {
    fn new(source: R) -> Self {
        Self { source, reads_left: READ_LIMIT }
    }

    /// Through a section that holds nothing else.
    fn walk(
        &mut self,
        Range { start: mut position, end }: Range<u64>,
        all: &mut Tally,
        is_enough: impl Fn(&Tally) -> bool,
    ) -> Option<()> {
        while end.checked_sub(position)? >= 16 && (all.count == 0 || !is_enough(all)) {
            let start = self.at::<4>(position)?;
            position = match start {
                // Microsoft's linker pads between them, and after them by megabytes.
                [0, 0, 0, 0] if end - position >= PADDING as u64 => {
                    let block = self.at::<PADDING>(position)?;
                    let words = block.as_chunks::<8>().0.iter().take_while(|word| **word == [0; 8]);
                    position + 8 * words.count().max(1) as u64
                }
                [0, 0, 0, 0] => position + 8,
                _ if SIGNATURE.starts_with(&start) => self.count_one(position..end, all)?,
                _ => return None,
            };
        }
        Some(())
    }

    fn has_any_in(&mut self, range: &Range<u64>) -> Option<bool> {
        let step = WINDOW.max((range.end - range.start) / SAMPLES);
        for start in range.clone().step_by(usize::try_from(step).ok()?) {
            if !self.signatures_from(start, range.end)?.is_empty() {
                return Some(true);
            }
        }
        Some(false)
    }

    /// Through data, where a signature may also stand by itself, as a constant.
    fn search(
        &mut self,
        Range { start: mut position, end }: Range<u64>,
        all: &mut Tally,
        is_enough: impl Fn(&Tally) -> bool,
    ) -> Option<()> {
        while position < end && (all.count == 0 || !is_enough(all)) {
            let next_window = position + WINDOW;
            for found in self.signatures_from(position, end)? {
                if found >= position {
                    position = self.count_one(found..end, all).unwrap_or(position);
                }
            }
            position = position.max(next_window);
        }
        (self.reads_left > 0).then_some(())
    }

    /// Those that begin within one window.
    fn signatures_from(&mut self, start: u64, end: u64) -> Option<Vec<u64>> {
        let mut bytes = vec![0; (end - start).min(WINDOW + SIGNATURE.len() as u64 - 1) as usize];
        self.seek(start)?.read_exact(&mut bytes).ok()?;
        Some(memmem::find_iter(&bytes, &SIGNATURE).map(|at| start + at as u64).collect())
    }

    /// Gives the end of the fat binary at the start of `room`.
    fn count_one(&mut self, room: Range<u64>, all: &mut Tally) -> Option<u64> {
        let header = self.at::<16>(room.start)?;
        let mut position = room.start + number(&header[6..8]).max(16);
        let end = position.checked_add(number(&header[8..])).filter(|end| *end <= room.end)?;
        let (mut own, mut language) = (Kernels::default(), None);
        while end.checked_sub(position)? > 0 {
            let entry = self.at::<48>(position)?;
            let (kind, flags) = (number(&entry[..2]), number(&entry[40..]));
            let (body, length) = (position + number(&entry[4..8]).max(48), number(&entry[8..16]));
            let reach = match flags {
                _ if flags & FOR_ONE_CAPABILITY != 0 => Reach::Exact,
                _ if flags & FOR_ONE_GENERATION != 0 => Reach::Generation,
                _ => Reach::Usual,
            };
            if matches!(kind, PTX | MACHINE_CODE) {
                let number = u32::try_from(number(&entry[28..32])).ok().filter(|n| *n < 1000)?;
                let listed = Architecture { is_ptx: kind == PTX, number, reach };
                // The header may leave out the letter of `sm_90a`, and the driver goes by the text.
                let is_open = listed.is_ptx && reach == Reach::Usual && !all.is_usual(&listed);
                let stated = is_open.then(|| ptx::target(self.seek(body)?.take(length), flags));
                own.0.insert(stated.flatten().unwrap_or(listed));
            }
            if kind == PTX {
                language.get_or_insert(number(&entry[26..28]));
            }
            position = body.checked_add(length)?;
        }
        all.count += u32::from(!own.0.is_empty());
        all.ptx_language = all.ptx_language.or(language);
        own.0.into_iter().for_each(|one| *all.having.entry(one).or_default() += 1);
        Some(end)
    }

    fn at<const LENGTH: usize>(&mut self, position: u64) -> Option<[u8; LENGTH]> {
        let mut bytes = [0; LENGTH];
        self.seek(position)?.read_exact(&mut bytes).ok().map(|()| bytes)
    }

    fn seek(&mut self, position: u64) -> Option<&mut R> {
        self.reads_left = self.reads_left.checked_sub(1)?;
        self.source.seek(SeekFrom::Start(position)).ok()?;
        Some(&mut self.source)
    }
}

fn number(little_endian: &[u8]) -> u64 {
    little_endian.iter().rev().fold(0, |sum, byte| sum << 8 | u64::from(*byte))
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use super::*;
    use crate::gpu::kernels::kernels;

    fn fat_binary(code: &str) -> Vec<u8> {
        let entry = |one: &Architecture| {
            let mut bytes = vec![0; 72];
            (bytes[0], bytes[4], bytes[8]) = (2 - u8::from(one.is_ptx), 64, 8);
            (bytes[28], bytes[42]) = (one.number as u8, [0, 0x20, 0x10][one.reach as usize]);
            bytes
        };
        let entries: Vec<u8> = kernels(code).0.iter().flat_map(entry).collect();
        let length = (entries.len() as u64).to_le_bytes();
        [&SIGNATURE[..], &length, &entries].concat()
    }

    fn walk(bytes: &[u8]) -> Option<FatBinaries> {
        let mut all = FatBinaries::default();
        FatReader::new(Cursor::new(bytes))
            .walk(0..bytes.len() as u64, &mut all.linked, |_| false)?;
        Some(all)
    }

    fn with_data(linked: &str, data: &[u8]) -> String {
        let mut all = walk(&fat_binary(linked)).unwrap();
        let (mut reader, range) = (FatReader::new(Cursor::new(data)), 0..data.len() as u64);
        assert_eq!(reader.has_any_in(&range), Some(true));
        reader.search(range, &mut all.embedded, |_| false).unwrap();
        all.kernels().into()
    }

    #[test]
    fn embedded_kernels_limit_a_library_only_if_they_are_for_all_of_its_cards() {
        // The first lies across the end of a window, and a lone signature follows each.
        let among_data = |code: &str, count: usize| {
            let one = [&fat_binary(code)[..], b"odd", &SIGNATURE, &[0xff; 9]].concat();
            [vec![7; WINDOW as usize - 3], one.repeat(count)].concat()
        };
        let linked = "sm_60 sm_80 compute_90";
        for (embedded, count, expected) in [
            ("sm_60 sm_80 compute_90a", 3, "sm_60 sm_80 compute_90a"),
            ("sm_60 compute_80", 3, linked),
            ("sm_60", 2, linked),
            ("sm_90a sm_100a", 9, linked),
        ] {
            assert_eq!(with_data(linked, &among_data(embedded, count)), expected, "{embedded}");
        }
    }

    #[test]
    fn a_large_section_without_kernels_costs_only_its_samples() {
        let mut reader = FatReader::new(Cursor::new(vec![0; 64 << 20]));
        assert_eq!(reader.has_any_in(&(0..64 << 20)), Some(false));
        assert_eq!(u64::from(READ_LIMIT - reader.reads_left), SAMPLES);
    }

    #[test]
    fn a_stray_among_many_does_not_count_and_padding_is_passed_over() {
        let usual = [fat_binary("sm_80 sm_90a sm_100f compute_80"), vec![0; 8]].concat();
        let all = walk(&[usual.repeat(20), fat_binary("sm_35 sm_80"), vec![0; 5 << 20]].concat())
            .unwrap();
        assert_eq!(all.kernels(), kernels("sm_80 sm_90a sm_100f compute_80"));
        assert_eq!(all.with_strays(), kernels("sm_35 sm_80 sm_90a sm_100f compute_80"));
        assert_eq!(walk(&fat_binary("sm_35")).unwrap().kernels(), kernels("sm_35"));
    }

    #[test]
    fn a_damaged_list_is_no_list_so_that_no_card_is_refused_by_half_of_one() {
        let whole = [fat_binary("sm_75"), fat_binary("sm_80 sm_86")].concat();
        assert!(walk(&whole).is_some());
        assert!(walk(&whole[..whole.len() - 8]).is_none());
        assert!(walk(&[&whole[..], &[7; 16]].concat()).is_none());
    }
}
