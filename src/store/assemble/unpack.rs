//! Takes the wanted components out of one verified archive, into a toolkit's layout.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, BufReader};
use std::path::Path;
use std::sync::Mutex;

use super::layout;
use crate::archive;
use crate::archive::{ArchiveFile, Content};
use crate::base::error::{At, Result};
use crate::base::files;
use crate::base::os::Os;
use crate::base::parallel::lock;
use crate::base::progress::Progress;
use crate::matching::combination::Take;

/// Returns the size of each file written, by its path below `target`.
pub fn unpack(
    path: &Path,
    take: &Take,
    target: &Path,
    progress: &Progress,
) -> Result<BTreeMap<String, u64>> {
    let file = ArchiveFile::of(&take.archive, path);
    let (written, spellings) = (Mutex::new(BTreeMap::new()), Mutex::new(BTreeMap::new()));
    file.unpack(progress, |parts, content| {
        if matches!(&content, Content::Link(target) if archive::link_leaves(parts, target)) {
            return Err(file.unsafe_entry(&parts.join("/")));
        }
        let Some(place) = layout::place(take, parts) else { return Ok(()) };
        // On Windows they would be one file, and nobody could say which.
        let twin = lock(&spellings).insert(place.to_lowercase(), place.clone());
        if twin.is_some_and(|twin| twin != place) && !place.starts_with("licenses/") {
            return Err(file.unsafe_entry(&parts.join("/")));
        }
        let path = Os::HOST.join(target, &place);
        match write(&path, &place, content) {
            // Several packages carry the same headers.
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            outcome => {
                let bytes = outcome.at(&path)?;
                lock(&written).extend(bytes.map(|bytes| (place, bytes)));
            }
        }
        Ok(())
    })?;
    Ok(std::mem::take(&mut lock(&written)))
}

/// `None` for an entry of a kind that a set does without.
fn write(path: &Path, place: &str, content: Content) -> io::Result<Option<u64>> {
    let make_folder = || path.parent().into_iter().try_for_each(fs::create_dir_all);
    match content {
        Content::File(data) => {
            make_folder()?;
            let mut output =
                files::create_new(path, place.contains("bin/") || place.contains(".so"))?;
            io::copy(&mut BufReader::with_capacity(512 << 10, data), &mut output).map(Some)
        }
        #[cfg(unix)]
        Content::Link(target)
            if archive::plain_parts(&target).is_some_and(|parts| parts == [&target]) =>
        {
            make_folder()?;
            std::os::unix::fs::symlink(target, path).map(|()| Some(0))
        }
        Content::Link(_) | Content::Other => Ok(None),
    }
}
