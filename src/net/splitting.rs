//! Downloads a wheel for use here: its libraries are unpacked as they arrive, and the spans that
//! nobody needs are left on the server.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use super::artifact::Artifact;
use super::cache::Cache;
use super::download::Download;
use super::error::SourceError;
use super::partial::Partial;
use crate::archive::follow::{Follower, Wants};
use crate::archive::split::Split;
use crate::base::error::Result;
use crate::base::parallel;
use crate::base::progress::{Event, Progress};
use crate::catalog::archive::Span;

#[derive(Clone, Copy)]
pub struct Splitting<'a> {
    /// Those that are needed. Empty for a file that has none.
    pub spans: &'a [Span],
    pub wants: Wants<'a>,
}

impl Download<'_> {
    /// Gives a file or, where something was unpacked or left out, a split's folder.
    pub fn run_as(&mut self, cache: &Cache, how: Option<Splitting>) -> Result<PathBuf> {
        let (artifact, progress) = (self.artifact, self.progress);
        let (Some(sha256), Some(how)) = (&artifact.sha256, how) else { return self.run(cache) };
        let mut split = cache.intact_split(sha256, &progress.control)?;
        let is_here = |span: &&Span| split.covers(&span.range());
        let absent: Vec<_> = how.spans.iter().filter(|span| !is_here(span)).collect();
        let has_all = split.is_whole() || !how.spans.is_empty() && absent.is_empty();
        if !has_all {
            let bytes: u64 = absent.iter().map(|span| span.end - span.start).sum();
            let by_spans = (1..artifact.size_limit()).contains(&bytes) && !cache.has_begun(sha256);
            if !(by_spans && self.fetch_spans(cache, &absent, &mut split, how.wants)?) {
                cache.drop_split(sha256)?;
                split = Split::empty(split.folder);
                if let Some(whole) = self.follow(cache, &mut split, how.wants)? {
                    let bytes = whole.metadata().map_or(0, |found| found.len());
                    progress.send(Event::Verified { file: artifact.name.clone(), bytes });
                    return Ok(whole);
                }
            }
        }
        let bytes = Span::bytes(how.spans).unwrap_or(split.length);
        progress.send(Event::Verified { file: artifact.name.clone(), bytes });
        Ok(split.folder)
    }

    /// False where the server does not send ranges as asked.
    fn fetch_spans(
        &mut self,
        cache: &Cache,
        spans: &[&Span],
        split: &mut Split,
        wants: Wants,
    ) -> Result<bool> {
        let (total, mut before) = (spans.iter().map(|span| span.end - span.start).sum(), 0);
        for (index, span) in spans.iter().enumerate() {
            let (outer, is_last) = (self.progress.clone(), index + 1 == spans.len());
            let progress = &Progress::new(outer.control.clone(), move |event| match event {
                Event::Downloading { file, server, done, .. } => {
                    let (done, total) = (before + done, Some(total));
                    outer.send(Event::Downloading { file, server, done, total })
                }
                event => outer.send(event),
            });
            let mut make_way = || is_last.then(&mut *self.make_way).unwrap_or_default();
            let mut download = Download {
                artifact: &self.artifact.part(span),
                progress,
                make_way: &mut make_way,
                http: self.http,
                address: self.address,
                is_outrun: self.is_outrun,
            };
            match download.follow(cache, split, wants) {
                Err(error) if matches!(error.get(), Some(SourceError::WrongSize { .. })) => {
                    return Ok(false);
                }
                outcome => outcome?,
            };
            before += span.end - span.start;
        }
        Ok(true)
    }

    /// Adds the parcel to the split. Gives its file instead if it is a whole zip with nothing to unpack.
    fn follow(
        &mut self,
        cache: &Cache,
        split: &mut Split,
        wants: Wants,
    ) -> Result<Option<PathBuf>> {
        let Artifact { within, .. } = *self.artifact;
        let mut partial = Partial::open(cache, self.artifact, &self.progress.control)?;
        let (file, control) = (&partial.path.clone(), &self.progress.control.part());
        let (offset, is_complete) =
            (within.map_or(0, |(offset, _)| offset), &AtomicBool::new(false));
        let follower = Follower { file, offset, split, wants, is_complete, control };
        let (received, mut unpacked) = parallel::beside(
            || {
                let received = self.receive(&mut partial);
                is_complete.store(true, Ordering::SeqCst);
                received.inspect_err(|_| control.cancel())
            },
            || follower.run(),
        );
        if received.is_ok() && partial.has_started_over {
            // It may have read bytes that the hash does not cover.
            unpacked = follower.run();
        }
        let range = offset..offset + partial.length;
        let kept = received.and_then(|()| control.checkpoint()).and_then(|()| {
            if unpacked.is_empty() && within.is_none() {
                return partial.finish(cache).map(Some);
            }
            partial.close();
            split.length = within.map_or(range.end, |(_, length)| length);
            split.absorb(file, range, unpacked).map(|()| None)
        });
        let tidied = Split::sweep(&split.folder);
        kept.and_then(|kept| tidied.map(|()| kept))
    }
}
