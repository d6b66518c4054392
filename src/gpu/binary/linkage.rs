//! The many symbols of a C++ library. Each table is read in one piece.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;

use object::read::elf::{SectionHeader, Sym};
use object::{LittleEndian, ReadCache, elf};

use super::image::Image;
use super::{Elf, text};

/// What a binary cannot load without. A DLL names the library for each, and `is_meant` picks those.
pub fn wanted_by(path: &Path, is_meant: impl Fn(&str) -> bool) -> Option<BTreeSet<String>> {
    let (cache, mut wanted) = (ReadCache::new(File::open(path).ok()?), BTreeSet::new());
    if let Some(file) = Elf::read(&cache) {
        visit(&file, false, |name| _ = wanted.insert(text(name)))?;
    } else {
        let image = Image::read(&cache)?;
        let libraries = image.imports().into_iter().filter(|(name, _)| is_meant(name));
        wanted.extend(libraries.filter_map(|(name, _)| image.symbols_from(&name)).flatten());
    }
    Some(wanted)
}

/// Strikes out what a library offers. `None` if it cannot be read.
pub fn strike_offered(path: &Path, wanted: &mut BTreeSet<String>) -> Option<()> {
    let cache = ReadCache::new(File::open(path).ok()?);
    let mut strike = |name: &[u8]| _ = str::from_utf8(name).map(|name| wanted.remove(name));
    if let Some(file) = Elf::read(&cache) {
        return visit(&file, true, strike);
    }
    let names = Image::read(&cache)?.exports().unwrap_or_default();
    names.iter().for_each(|name| strike(name.as_bytes()));
    Some(())
}

/// The defined symbols, or the undefined ones that are not weak.
fn visit(file: &Elf, defined: bool, mut each: impl FnMut(&[u8])) -> Option<()> {
    let Elf { sections, cache, .. } = *file;
    let endian = LittleEndian;
    let names = sections.section_by_name(endian, b".dynstr")?.1.data(endian, cache).ok()?;
    for symbol in sections.symbols(endian, cache, elf::SHT_DYNSYM).ok()?.symbols() {
        if symbol.is_undefined(endian) != defined && (defined || symbol.st_bind() != elf::STB_WEAK)
        {
            let start = names.get(symbol.st_name(endian) as usize..)?;
            each(&start[..memchr::memchr(0, start)?]);
        }
    }
    Some(())
}
