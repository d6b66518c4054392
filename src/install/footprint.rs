//! How much of a drive a wheel takes, at the worst moment of its way into place.

/// What a wheel unpacks to where its directory was not read. Large wheels' directories are.
const GROWTH: u64 = 4;
/// Each large one has several connections of its own. With two, cores idle while both wait for the drive.
pub const WHEELS_AT_ONCE: usize = 3;
/// Of a set. The second starts when the first has asked for its last piece, or gets one connection
/// only. More would share the line, and leave the largest archive to be unpacked last.
pub const ARCHIVES_AT_ONCE: usize = 2;

#[derive(Clone, Copy, Debug, Default)]
pub struct Footprint {
    /// `None` where the server does not say.
    pub fetch: Option<u64>,
    /// All of its files, unpacked.
    pub files: u64,
    /// Its large libraries, unpacked.
    pub libraries: u64,
    /// The same, packed.
    pub packed_libraries: u64,
    /// Whether the cache has those libraries unpacked already.
    pub is_split: bool,
}

impl Footprint {
    pub fn guessed(fetch: Option<u64>) -> Self {
        Self { fetch, files: fetch.unwrap_or(0).saturating_mul(GROWTH), ..Self::default() }
    }

    /// Each one's part of the peak, on a drive that may hold the cache too and share its files.
    pub fn parts_of_the_peak(all: &[Self], has_cache: bool, shares: bool) -> Vec<u64> {
        let passing = |one: &Self| one.packed_libraries.min(one.fetch.unwrap_or(0));
        let mut order: Vec<_> = (0..all.len()).filter(|_| shares).collect();
        order.sort_by_key(|index| std::cmp::Reverse(all[*index].fetch));
        let coming = order.iter().map(|at| &all[*at]).filter(|one| !one.is_split);
        let overlap = overlap(coming.map(|one| (passing(one), one.libraries)), WHEELS_AT_ONCE);
        let part = |(index, one): (usize, &Self)| {
            let (fetch, shared) = (one.fetch.unwrap_or(0), u64::from(shares));
            let files = one.files.saturating_sub(one.libraries * shared * u64::from(one.is_split));
            let staying = if has_cache { fetch - passing(one) * shared } else { 0 };
            let extra = if order.first() == Some(&index) { overlap } else { 0 };
            files.saturating_add(staying).saturating_add(extra)
        };
        all.iter().enumerate().map(part).collect()
    }
}

/// The most that downloads add to their finished files, where each goes once it is unpacked. They
/// come `at_once` in this order, the largest first, each packed and unpacked. The first ones may be
/// the last to end. The latest to have started has the room of the files that come after it.
pub fn overlap(downloads: impl Iterator<Item = (u64, u64)>, at_once: usize) -> u64 {
    let all: Vec<_> = downloads.collect();
    let (first, others) = all.split_at(all.len().min(at_once - 1));
    let (mut latest, mut later) = (0, 0u64);
    for (packed, unpacked) in others.iter().rev() {
        latest = latest.max(packed.saturating_sub(later));
        later = later.saturating_add(*unpacked);
    }
    first.iter().map(|(packed, _)| *packed).fold(latest, u64::saturating_add)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_download_counts_only_where_it_lies_and_while_it_does() {
        let wheel = |fetch, files| Footprint {
            fetch: Some(fetch),
            files,
            libraries: files - 10,
            packed_libraries: fetch.saturating_sub(5),
            is_split: fetch == 0,
        };
        let all = [wheel(55, 110), wheel(705, 1010), wheel(405, 610), wheel(0, 310)];
        let peak = |has_cache, shares| -> u64 {
            Footprint::parts_of_the_peak(&all, has_cache, shares).iter().sum()
        };
        assert_eq!(peak(false, false), 2040);
        assert_eq!(peak(true, false), 2040 + 1165);
        assert_eq!(peak(true, true), 2040 - 300 + 15 + 700 + 400 + 50);
        assert_eq!(overlap([(700, 1000), (400, 600), (50, 100)].into_iter(), 2), 700 + 300);
    }
}
