//! The tables of a Windows DLL, read piece by piece.
//!
//! `object`'s own import and export tables read whole sections, which in NVIDIA's DLLs are huge.

use object::read::pe::PeFile64;
use object::{LittleEndian, ReadRef, U32, U64, pe};

use super::{FileReader, text};
use crate::base::version::Version;

const RESOURCE_LIMIT: u64 = 1 << 20;
const SYMBOL_LIMIT: usize = 100_000;
/// Microsoft's compiler shortens longer names.
const NAME_LIMIT: u32 = 4097;
const EXPORTS_LIMIT: u64 = 64 << 20;

pub struct Image<'a> {
    file: PeFile64<'a, &'a FileReader>,
    cache: &'a FileReader,
}

impl<'a> Image<'a> {
    pub fn read(cache: &'a FileReader) -> Option<Self> {
        Some(Self { file: PeFile64::parse(cache).ok()?, cache })
    }

    fn offset(&self, address: u32) -> Option<u64> {
        Some(self.file.section_table().pe_file_range_at(address)?.0.into())
    }

    fn name_at(&self, address: u32) -> Option<String> {
        let (start, length) = self.file.section_table().pe_file_range_at(address)?;
        let bytes = self.cache.read_bytes_at(start.into(), length.min(NAME_LIMIT).into()).ok()?;
        bytes.split(|byte| *byte == 0).next().map(text)
    }

    fn directory(&self, index: usize) -> Option<(u64, u64)> {
        let (address, size) = self.file.data_directory(index)?.address_range();
        Some((self.offset(address)?, size.into()))
    }

    fn export_directory(&self) -> Option<&'a pe::ImageExportDirectory> {
        self.cache.read_at(self.directory(pe::IMAGE_DIRECTORY_ENTRY_EXPORT)?.0).ok()
    }

    pub fn linker_version(&self) -> Version {
        let header = &self.file.nt_headers().optional_header;
        Version::new(&[header.major_linker_version.into(), header.minor_linker_version.into()])
    }

    pub fn own_name(&self) -> Option<String> {
        self.name_at(self.export_directory()?.name.get(LittleEndian))
    }

    pub fn resources(&self) -> Option<&'a [u8]> {
        let (start, size) = self.directory(pe::IMAGE_DIRECTORY_ENTRY_RESOURCE)?;
        self.cache.read_bytes_at(start, size.min(RESOURCE_LIMIT)).ok()
    }

    /// Each imported DLL, with the address of the list of its symbols.
    pub fn imports(&self) -> Vec<(String, u32)> {
        let Some((mut position, _)) = self.directory(pe::IMAGE_DIRECTORY_ENTRY_IMPORT) else {
            return Vec::new();
        };
        let descriptors =
            std::iter::from_fn(|| self.cache.read::<pe::ImageImportDescriptor>(&mut position).ok());
        let entry = |import: &pe::ImageImportDescriptor| {
            Some((
                self.name_at(import.name.get(LittleEndian))?,
                import.original_first_thunk.get(LittleEndian),
            ))
        };
        descriptors.take_while(|import| !import.is_null()).take(200).filter_map(entry).collect()
    }

    pub fn symbols_from(&self, library: &str) -> Option<Vec<String>> {
        let (_, list) =
            self.imports().into_iter().find(|(name, _)| name.eq_ignore_ascii_case(library))?;
        let mut position = self.offset(list)?;
        let entries =
            std::iter::from_fn(|| self.cache.read::<U64<LittleEndian>>(&mut position).ok());
        // An entry that fits 32 bits points at a hint and a name; the others are ordinals.
        let name = |entry: u64| self.name_at(u32::try_from(entry).ok()?.checked_add(2)?);
        Some(
            entries
                .map(|e| e.get(LittleEndian))
                .take_while(|entry| *entry != 0)
                .take(SYMBOL_LIMIT)
                .filter_map(name)
                .collect(),
        )
    }

    pub fn exports(&self) -> Option<Vec<String>> {
        let directory = self.export_directory()?;
        let count = (directory.number_of_names.get(LittleEndian) as usize).min(SYMBOL_LIMIT);
        let start = self.offset(directory.address_of_names.get(LittleEndian))?;
        let addresses = self.cache.read_slice_at::<U32<LittleEndian>>(start, count).ok()?;
        // The names usually lie within the directory, and a C++ library has tens of thousands.
        let (first, size) =
            self.file.data_directory(pe::IMAGE_DIRECTORY_ENTRY_EXPORT)?.address_range();
        let table = self.cache.read_bytes_at(self.offset(first)?, EXPORTS_LIMIT.min(size.into()));
        let within = |address: u32| {
            let rest = table.ok()?.get(address.checked_sub(first)? as usize..)?;
            Some(text(&rest[..memchr::memchr(0, rest)?]))
        };
        let addresses = addresses.iter().map(|address| address.get(LittleEndian));
        Some(addresses.filter_map(|at| within(at).or_else(|| self.name_at(at))).collect())
    }
}
