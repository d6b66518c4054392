//! A zip entry's deflate stream as a reader. On NVIDIA's libraries, which hardly compress,
//! fdeflate takes a fifth less time than zlib-rs.

use std::io::{self, BufRead, Read};

use fdeflate::Decompressor;

/// How far back a stream may refer.
const HISTORY: usize = 32 << 10;
const BUFFER: usize = 512 << 10;

pub struct Inflate<R> {
    /// fdeflate reads zlib's format, which is deflate between a header and a checksum.
    input: io::Chain<io::Chain<&'static [u8], R>, &'static [u8]>,
    decoder: Box<Decompressor>,
    output: Vec<u8>,
    given: usize,
    filled: usize,
}

impl<R: BufRead> Inflate<R> {
    /// `bytes` is the length to expect. Clearing a large buffer for each small file takes long.
    pub fn new(raw: R, bytes: u64) -> Self {
        let (header, checksum, mut decoder) =
            (&[0x78, 1][..], &[0; 4][..], Box::new(Decompressor::new()));
        decoder.ignore_adler32();
        Self {
            input: header.chain(raw).chain(checksum),
            decoder,
            output: vec![0; bytes.saturating_add(1).min(BUFFER as u64) as usize],
            given: 0,
            filled: 0,
        }
    }
}

impl<R: BufRead> BufRead for Inflate<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.given == self.filled && !self.decoder.is_done() {
            if self.filled == self.output.len() {
                self.output.resize(BUFFER, 0);
            }
            if self.filled > BUFFER / 2 {
                self.output.copy_within(self.filled - HISTORY..self.filled, 0);
                (self.given, self.filled) = (HISTORY, HISTORY);
            }
            let input = self.input.fill_buf()?;
            let read = self.decoder.read(input, &mut self.output, self.filled, input.is_empty());
            let (taken, made) = read.map_err(|error| io::Error::other(format!("{error:?}")))?;
            if taken + made == 0 && !self.decoder.is_done() {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            self.input.consume(taken);
            self.filled += made;
        }
        Ok(&self.output[self.given..self.filled])
    }

    fn consume(&mut self, count: usize) {
        self.given += count;
    }
}

impl<R: BufRead> Read for Inflate<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufReader, Cursor, Write};

    use super::*;

    fn deflated(data: &[u8]) -> Vec<u8> {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        zip.start_file("a", zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(data).unwrap();
        let (mut archive, mut raw) = (zip.finish_into_readable().unwrap(), Vec::new());
        archive.by_index_raw(0).unwrap().read_to_end(&mut raw).unwrap();
        raw
    }

    #[test]
    fn any_length_in_any_portions_comes_back_whole_and_a_cut_stream_is_an_error() {
        let mut random = fastrand::Rng::with_seed(1);
        for (length, portion) in
            [(0, 1), (1, 1), (5000, 3), (BUFFER, 1 << 20), (3 * BUFFER + 7, 999)]
        {
            let mut data = Vec::new();
            while data.len() < length {
                let start = random.usize(data.len().saturating_sub(HISTORY)..=data.len());
                data.extend_from_within(start..data.len().min(start + random.usize(..600)));
                data.extend((0..random.usize(1..200)).map(|_| random.u8(..)));
            }
            data.truncate(length);
            let (raw, mut back) = (deflated(&data), Vec::new());
            Inflate::new(BufReader::with_capacity(portion, &raw[..]), random.u64(..=length as u64))
                .read_to_end(&mut back)
                .unwrap();
            assert!(back == data, "{length}");
            assert!(
                length < 100
                    || Inflate::new(&raw[..raw.len() / 2], 0).read_to_end(&mut back).is_err()
            );
        }
    }
}
