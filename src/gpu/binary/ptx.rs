//! The target that the PTX in a fat binary states in its first lines.

use std::io::Read;

use crate::gpu::kernels::Architecture;

const LZ4: u64 = 1 << 13;
const ZSTD: u64 = 1 << 15;
/// Only a comment and the language's version come before the target.
const HEAD: usize = 1024;

/// `flags` are those of its entry, which say how it is compressed.
pub(super) fn target(body: impl Read, flags: u64) -> Option<Architecture> {
    let text = match flags {
        _ if flags & ZSTD != 0 => head(zstd::Decoder::new(body).ok()?.single_frame()),
        _ if flags & LZ4 != 0 => {
            let mut text = Vec::new();
            let _ = start_of_lz4(&head(body), &mut text);
            text
        }
        _ => head(body),
    };
    let text = String::from_utf8_lossy(&text);
    let mut lines = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
    let stated = lines.find_map(|line| line.trim().strip_prefix(".target"))?;
    let word = stated.split([' ', '\t', ',']).find_map(Architecture::parse)?;
    Some(Architecture { is_ptx: true, ..word })
}

/// What could be read before any error.
fn head(source: impl Read) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(HEAD);
    let _ = source.take(HEAD as u64).read_to_end(&mut bytes);
    bytes
}

/// Decodes as far as the bytes go. The crates for LZ4 take only whole blocks, which have megabytes.
fn start_of_lz4(block: &[u8], text: &mut Vec<u8>) -> Option<()> {
    let bytes = &mut block.iter().copied();
    let length = |first: u8, bytes: &mut dyn Iterator<Item = u8>| {
        let (mut sum, mut goes_on) = (usize::from(first), first == 15);
        while goes_on {
            let more = bytes.next()?;
            (sum, goes_on) = (sum + usize::from(more), more == 255);
        }
        Some(sum.min(HEAD))
    };
    while text.len() < HEAD {
        let token = bytes.next()?;
        let literals = length(token >> 4, bytes)?;
        text.extend(bytes.take(literals));
        let back = usize::from(u16::from_le_bytes([bytes.next()?, bytes.next()?]));
        for _ in 0..length(token & 15, bytes)? + 4 {
            text.push(*text.get(text.len().checked_sub(back)?)?);
        }
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_target_is_read_from_plain_and_compressed_text() {
        let read = |body: &[u8], flags| target(body, flags).map(|found| found.to_string());
        let text = b"// .target sm_50\n.version 8.5\n.target sm_90a, debug\n.address_size 64\n";
        assert_eq!(read(text, 0).unwrap(), "compute_90a");
        assert_eq!(read(&zstd::encode_all(&text[..], 1).unwrap(), ZSTD).unwrap(), "compute_90a");
        // Eighteen literals, ten bytes from fifteen back, and five more literals.
        let block = [b"\xf6\x03// .target sm_50\n\n", &[15, 0][..], b"\x50_100f"].concat();
        let mut start = Vec::new();
        start_of_lz4(&block, &mut start);
        assert_eq!(start, b"// .target sm_50\n\n.target sm_100f");
        assert_eq!(read(&block, LZ4), None, "a line that is cut short may have lost its letter");
        let whole = [&block[..22], b"\x60_100f\n"].concat();
        assert_eq!(read(&whole, LZ4).unwrap(), "compute_100f");
        assert_eq!((read(text, ZSTD), read(&[0x0f, 0, 0], LZ4)), (None, None));
    }
}
