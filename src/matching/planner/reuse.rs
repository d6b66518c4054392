//! Which of the libraries on the machine are good enough to point at.

use super::Planner;
use crate::base::version::Version;
use crate::catalog::component::Component;
use crate::cuda::library::{LibraryGroup, Origin};
use crate::matching::combination::Reuse;

impl<'a> Planner<'a> {
    /// Nothing is built on a file that somebody dropped into a Windows folder.
    pub(super) fn trusted(&self) -> impl Iterator<Item = &'a LibraryGroup> {
        self.groups.iter().copied().filter(|group| group.origin != Origin::Windows && !group.noexec)
    }

    pub(super) fn reuse(&self, group: &LibraryGroup, component: Component) -> Option<Reuse> {
        let (os, card) = (self.need.os, self.target.capability.as_ref());
        let mut files = group.whole(os, component, &self.libraries)?;
        match (component, files.first().and_then(|file| file.version())) {
            (Component::Cudnn, version) => {
                let all = self.need.with_cudnn(version).with_optional(self.catalog);
                files = group.whole(os, component, &all)?;
            }
            (Component::Nvrtc, Some(version)) => self.compiles_with(version).ok()?,
            _ => {}
        }
        if files.iter().any(|file| file.unfit_for(card).is_some()) {
            return None;
        }
        if component == Component::Cudart && self.need.wants_headers() {
            files.iter().find_map(|file| file.cuda_root.as_ref())?;
        }
        let files = files.into_iter().cloned().collect();
        Some(Reuse { component, root: group.root.clone(), files })
    }

    pub(super) fn own_zlib(&self) -> Option<Reuse> {
        self.groups.iter().find_map(|group| self.reuse(group, Component::Zlib))
    }

    /// The release of a group that is worth building on: it has the runtime or else cuBLAS, whose
    /// names fix the release where others repeat, and at least half of the rest.
    pub(super) fn as_base(&self, group: &LibraryGroup) -> Option<Version> {
        let required = self.need.required();
        let telling =
            [Component::Cudart, Component::Cublas].into_iter().find(|c| required.contains(c));
        let telling = telling.or(required.first().copied())?;
        let files = group.whole(self.need.os, telling, &self.libraries)?;
        let present = required.iter().filter(|c| self.reuse(group, **c).is_some()).count();
        // From CUDA 12 on, cuBLAS bears the release's number too.
        let own = files.first().and_then(|file| Some(file.version()?.series())).filter(|own| {
            telling == Component::Cudart || telling == Component::Cublas && own.major() >= 12
        });
        let runtimes =
            group.of(Component::Cudart).filter_map(|file| Some(file.version()?.series()));
        let mut stated = group.cuda.clone().into_iter().chain(runtimes);
        let beside = stated.find(|cuda| cuda.major() == self.need.cuda.major());
        let release = own.or(beside).unwrap_or_else(|| self.need.cuda.series());
        (present * 2 >= required.len()).then_some(release)
    }

    /// A whole cuDNN of one version, new enough, and not built for another CUDA.
    /// What is unknown about it does not count against it.
    pub(super) fn reuse_cudnn(&self, group: &LibraryGroup, release: &Version) -> Option<Reuse> {
        let reuse = self.reuse(group, Component::Cudnn)?;
        let first = reuse.files.first()?;
        let whole = reuse.files.iter().all(|file| {
            file.folder == first.folder
                && file.version().zip(first.version()).is_none_or(|(a, b)| a == b)
        });
        let built_for =
            reuse.files.iter().find_map(|file| file.identity.as_ref()?.for_cuda.clone());
        // One that does not say belongs to the toolkit that it was merged into.
        let beside = group.cuda.as_ref().map(|cuda| {
            cuda.shortened(if self.catalog.cuda.runs_on_older_drivers(cuda) { 1 } else { 2 })
        });
        let usable = |version: &Version| {
            self.need.accepts_cudnn(version)
                && self.target.cudnn(&self.catalog.cuda, version, None).is_ok()
        };
        let suits = built_for.or(beside).is_none_or(|cuda| release.belongs_to(&cuda));
        (whole && suits && first.version().is_none_or(usable)).then_some(reuse)
    }

    /// Grows `replaced` until no library is newer than one that it links against.
    pub(super) fn keep_consistent(
        &self,
        replaced: &mut Vec<Component>,
        base: &Version,
        source: &Version,
    ) {
        let required = self.need.required();
        for _ in &required {
            for &user in &required {
                for &used in user.links_against(base.major()) {
                    let (cause, follower) = if source > base { (user, used) } else { (used, user) };
                    if source != base && replaced.contains(&cause) && !replaced.contains(&follower)
                    {
                        replaced.push(follower);
                    }
                }
            }
        }
        replaced.sort();
    }
}
