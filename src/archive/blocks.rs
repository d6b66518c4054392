//! bzip2 on all cores. Its blocks stand alone, so each is cut out and decoded as a stream of its own.

use std::io::{self, Cursor, Read};
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use bzip2::read::{BzDecoder, MultiBzDecoder};

use crate::base::parallel::lock;

const BLOCK_MARK: u64 = 0x3141_5926_5359;
const END_MARK: u64 = 0x1772_4538_5090;
const CHUNK: u64 = 1 << 20;
/// No block is nearly this long.
const BLOCK_LIMIT: usize = 4 << 20;

/// A block's output, which can be 45 MB of zeros, comes in chunks. `None` is a failure.
type Chunks = Receiver<Option<Vec<u8>>>;
type Job = (Vec<u8>, SyncSender<Option<Vec<u8>>>);

/// Gives `read` the decoded bytes of what `open` opens.
pub fn decode<R: Read + Send>(
    open: &(dyn Fn() -> io::Result<R> + Sync),
    threads: usize,
    read: impl FnOnce(&mut dyn Read) -> io::Result<()>,
) -> io::Result<()> {
    let ((jobs, queue), (order, blocks)) = (sync_channel::<Job>(1), sync_channel(threads + 2));
    let queue = Mutex::new(queue);
    std::thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| std::iter::from_fn(|| lock(&queue).recv().ok()).for_each(decode_block));
        }
        scope.spawn(move || {
            let emit = |stream| {
                let (output, chunks) = sync_channel(2);
                order.send(chunks).ok().and_then(|()| jobs.send((stream, output)).ok())
            };
            if open().ok().and_then(|source| split(source, emit)).is_none() {
                // No stream at all, which fails in its turn.
                emit(vec![0]);
            }
        });
        read(&mut Joined {
            open,
            blocks,
            block: None,
            chunk: Cursor::default(),
            delivered: 0,
            plain: None,
        })
    })
}

fn decode_block((stream, output): Job) {
    let mut decoder = BzDecoder::new(&stream[..]);
    loop {
        let mut chunk = Vec::with_capacity(CHUNK as usize);
        let read = decoder.by_ref().take(CHUNK).read_to_end(&mut chunk);
        if output.send(read.is_ok().then_some(chunk)).is_err() || read.ok() != Some(CHUNK as usize)
        {
            return;
        }
    }
}

/// `None` if the input does not end as a stream does, or nobody listens any more.
fn split(mut source: impl Read, emit: impl Fn(Vec<u8>) -> Option<()>) -> Option<()> {
    let (mut buffer, mut scanned, mut block, mut has_ended) = (Vec::new(), 0, None, false);
    while source.by_ref().take(CHUNK).read_to_end(&mut buffer).ok()? > 0 {
        for (bit, mark) in marks(&buffer[scanned..]) {
            let bit = scanned * 8 + bit;
            if let Some(start) = block {
                emit(as_stream(&buffer, start, bit)?)?;
            }
            (block, has_ended) = ((mark == BLOCK_MARK).then_some(bit), mark == END_MARK);
        }
        scanned = buffer.len().saturating_sub(6);
        let spent = block.map_or(scanned, |start| start / 8);
        buffer.drain(..spent);
        (scanned, block) = (scanned - spent, block.map(|start| start - spent * 8));
        if buffer.len() >= BLOCK_LIMIT {
            return None;
        }
    }
    has_ended.then_some(())
}

/// Marks start at any bit. Each of the eight ways has five whole bytes to search for.
fn marks(bytes: &[u8]) -> Vec<(usize, u64)> {
    let mut found = Vec::new();
    for (mark, shift) in
        [BLOCK_MARK, END_MARK].into_iter().flat_map(|mark| (0..8).map(move |shift| (mark, shift)))
    {
        let shifted = (mark << (16 - shift)).to_be_bytes();
        let starts =
            memchr::memmem::find_iter(bytes, &shifted[1..6]).filter_map(|at| at.checked_sub(1));
        let bits = starts.filter(|start| start + 7 <= bytes.len()).map(|start| start * 8 + shift);
        found.extend(bits.filter(|bit| number_at(bytes, *bit, 48) == mark).map(|bit| (bit, mark)));
    }
    found.sort_unstable();
    found
}

fn number_at(bytes: &[u8], bit: usize, width: usize) -> u64 {
    let word = (0..8).fold(0, |word, index| {
        word << 8 | u64::from(bytes.get(bit / 8 + index).copied().unwrap_or(0))
    });
    (word << (bit % 8)) >> (64 - width)
}

/// A header, the block moved onto a byte's edge, and an end with the block's own checksum.
fn as_stream(bytes: &[u8], start: usize, end: usize) -> Option<Vec<u8>> {
    let (whole, spare, shift) = ((end - start) / 8, (end - start) % 8, start % 8);
    let pairs = bytes.get(start / 8..=start / 8 + whole)?.windows(2);
    let mut stream = b"BZh9".to_vec();
    stream.reserve(whole + 11);
    stream.extend(pairs.map(|pair| ((u16::from_be_bytes([pair[0], pair[1]]) << shift) >> 8) as u8));
    let rest = u128::from(number_at(bytes, end - spare, 8) >> (8 - spare));
    let tail =
        (rest << 48 | u128::from(END_MARK)) << 32 | u128::from(number_at(bytes, start + 48, 32));
    stream.extend(&(tail << (48 - spare)).to_be_bytes()[..10 + usize::from(spare > 0)]);
    Some(stream)
}

struct Joined<'a, R> {
    open: &'a (dyn Fn() -> io::Result<R> + Sync),
    blocks: Receiver<Chunks>,
    block: Option<Chunks>,
    chunk: Cursor<Vec<u8>>,
    delivered: u64,
    /// Takes over after a failure: a mark can occur inside a block by chance, and where the file
    /// really is damaged, this gives the true error.
    plain: Option<MultiBzDecoder<R>>,
}

impl<R: Read> Read for Joined<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            if let Some(plain) = &mut self.plain {
                return plain.read(buffer);
            }
            let count = self.chunk.read(buffer)?;
            self.delivered += count as u64;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            match self.block.as_ref().and_then(|chunks| chunks.recv().ok()) {
                Some(Some(chunk)) => self.chunk = Cursor::new(chunk),
                Some(None) => {
                    let plain = self.plain.insert(MultiBzDecoder::new((self.open)()?));
                    io::copy(&mut plain.take(self.delivered), &mut io::sink())?;
                }
                None => match self.blocks.recv() {
                    Ok(next) => self.block = Some(next),
                    Err(_) => return Ok(0),
                },
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    fn packed(data: &[u8]) -> Vec<u8> {
        let mut bytes = Vec::new();
        bzip2::read::BzEncoder::new(data, bzip2::Compression::fast())
            .read_to_end(&mut bytes)
            .unwrap();
        bytes
    }

    /// Also gives how often the input was opened: twice if the plain decoder had to take over.
    fn unpacked(bytes: &[u8]) -> (io::Result<Vec<u8>>, usize) {
        let (mut data, opened) = (Vec::new(), AtomicUsize::new(0));
        let open = || {
            opened.fetch_add(1, Ordering::Relaxed);
            Ok(bytes)
        };
        (
            decode(&open, 3, |all| all.read_to_end(&mut data).map(drop)).map(|()| data),
            opened.into_inner(),
        )
    }

    #[test]
    fn blocks_at_every_bit_long_runs_and_several_streams_come_out_whole() {
        let mut random = fastrand::Rng::with_seed(1);
        let noise: Vec<_> = (0..2_500_000).map(|_| random.u8(..200)).collect();
        let parts = [&noise[..], &[], &vec![0; 9_000_000], b"end"];
        let (data, opened) = unpacked(&parts.map(packed).concat());
        assert!(data.unwrap() == parts.concat() && opened == 1);
    }

    #[test]
    fn a_mark_inside_a_block_is_got_past_and_damage_is_an_error() {
        // A block starts with the map of the bytes that occur in it, which these make a mark of.
        let rows = [0x3141_u16, 0x5926, 0x5359].into_iter().zip([0, 16, 32]);
        let used = rows.flat_map(|(row, first)| {
            (0..16).filter(move |bit| row << bit >= 0x8000).map(move |bit| first + bit)
        });
        let data = used.collect::<Vec<u8>>().repeat(50);
        let (found, opened) = unpacked(&[packed(b"first"), packed(&data)].concat());
        assert_eq!((found.unwrap(), opened), ([b"first", &data[..]].concat(), 2));
        let whole = packed(b"some words");
        assert!(
            unpacked(&whole[..whole.len() - 12]).0.is_err() && unpacked(b"no bzip2").0.is_err()
        );
    }
}
