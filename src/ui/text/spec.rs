//! The plan for a project or a new environment, in words.

use super::{Text, say, size};
use crate::base::error::shown;
use crate::base::files::file_name;
use crate::base::version::Version;
use crate::engine::creation::{Creation, Draft};
use crate::engine::plan::SetPlan;
use crate::install::source_package::SourcePackage;
use crate::project::spec::Spec;

impl Text {
    /// Such as `Python 3.7 · torch 1.12.1+cu116 · CUDA 11.6`.
    pub fn spec(spec: &Spec) -> String {
        Self::with_cuda(spec, spec.cuda())
    }

    /// The same, with the release of CUDA that is supplied in place of the one that was built with.
    pub fn creation(creation: &Creation) -> String {
        let spec = &creation.draft.spec;
        let supplied =
            creation.libraries.plan.sets.first().filter(|set| Some(&set.need.cuda) == spec.cuda());
        Self::with_cuda(spec, supplied.map(|set| &set.combination.cuda).or(spec.cuda()))
    }

    fn with_cuda(spec: &Spec, cuda: Option<&Version>) -> String {
        let frameworks = spec.frameworks.iter().map(|chosen| chosen.title());
        let parts = [format!("Python {}", spec.python)].into_iter().chain(frameworks);
        parts.chain(cuda.map(|cuda| format!("CUDA {cuda}"))).collect::<Vec<_>>().join(" · ")
    }

    /// What was read, and as of which day.
    pub fn basis(&self, Draft { project, spec, .. }: &Draft) -> Vec<String> {
        let files = &project.declared.files;
        let read = match project.declared.wants.is_empty() {
            true => say!(self, "recipe-by-imports"),
            false => say!(
                self,
                "recipe-by-files",
                files = self.list(files.iter().map(|file| file_name(file)))
            ),
        };
        let dated = project.day.filter(|_| spec.day.is_some());
        let day = dated.map(|(day, by)| {
            say!(self, "recipe-day", day = day, reason = self.of("dated-by", &by).text)
        });
        [read].into_iter().chain(day).filter(|_| project.root.is_some()).collect()
    }

    pub fn remarks(&self, spec: &Spec) -> Vec<String> {
        spec.remarks.iter().map(|remark| self.of("remark", remark).text).collect()
    }

    pub fn differences(&self, draft: &Draft) -> Vec<String> {
        let one = |(wanted, present): (String, Option<String>)| match present {
            Some(version) => say!(self, "recipe-differs", wanted = wanted, version = version),
            None => say!(self, "recipe-absent", wanted = wanted),
        };
        draft.differences().into_iter().map(one).collect()
    }

    pub fn creation_size(&self, creation: &Creation) -> [String; 2] {
        let is_open = creation.packages.planned().iter().any(|one| one.fetch_bytes.is_none())
            || creation.sets().any(|set| set.combination.has_unknown_size());
        let (needed, free) =
            (size(creation.needed_bytes), creation.free_bytes.map_or("?".into(), size));
        [
            match is_open {
                true => {
                    say!(self, "creation-download-at-least", size = size(creation.download_bytes))
                }
                false => say!(self, "creation-download", size = size(creation.download_bytes)),
            },
            say!(
                self,
                "plan-destination",
                path = shown(&creation.folder),
                needed = needed,
                free = free
            ),
        ]
    }

    /// NVIDIA's libraries that come beside the packages.
    pub fn creation_libraries(&self, creation: &Creation) -> Vec<String> {
        let with_files = creation.sets().filter(|set| !set.need.brings_own);
        let line = |set: &SetPlan| {
            format!("{} · {}", Self::pair(&set.combination), self.download_size(&set.combination))
        };
        with_files.map(line).collect()
    }

    /// What the person must know before they say yes.
    pub fn creation_cautions(&self, creation: &Creation) -> Vec<String> {
        let running =
            creation.sources.iter().filter(|one| !one.compiles || creation.compiler.is_some());
        let scripts: Vec<_> =
            running.map(|one| format!("{} ({})", one.name, one.origin())).collect();
        let compiled: Vec<_> =
            creation.sources.iter().filter(|one| one.compiles).map(|one| &one.name).collect();
        let packages = self.list(&compiled);
        let mut lines = Vec::new();
        lines.extend(
            (!scripts.is_empty())
                .then(|| say!(self, "creation-scripts", packages = self.list(scripts))),
        );
        lines.extend(match (&creation.compiler, creation.toolkit.is_some()) {
            _ if compiled.is_empty() => None,
            (None, _) => Some(say!(self, "creation-no-compiler", packages = packages)),
            (Some(own), true) => {
                Some(say!(self, "creation-compiles", packages = packages, compiler = own.title()))
            }
            (Some(own), false) => {
                Some(say!(self, "creation-no-nvcc", packages = packages, compiler = own.title()))
            }
        });
        let cautions =
            creation.libraries.plan.sets.iter().flat_map(|set| &set.combination.cautions);
        lines.extend(
            cautions
                .chain(&creation.libraries.obstacles)
                .chain(&creation.driver_trouble)
                .map(|finding| self.finding(finding).text),
        );
        lines.extend(self.package_cautions(creation.packages.planned()));
        for server in creation.sources.iter().filter_map(SourcePackage::unverified_by) {
            let warning = say!(self, "package-unverified", server = server);
            if !lines.contains(&warning) {
                lines.push(warning);
            }
        }
        lines
    }
}
