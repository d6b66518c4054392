//! What a package's binaries import, and whether the framework beside them has it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use crate::base::files::file_name;
use crate::base::os::Os;
use crate::base::secrets::LazyRegex;
use crate::base::version::Version;
use crate::catalog::Rules;
use crate::catalog::component::Library;
use crate::framework::installed::Framework;
use crate::gpu::binary::Identity;
use crate::gpu::binary::linkage::{strike_offered, wanted_by};
use crate::python::owned::Scheme;

/// A binary for one of several releases, of which the package loads the one that fits.
static ALTERNATIVE: LazyRegex = LazyLock::new(|| Regex::new(r"(?:torch|pt)[-_]?\d+[._]?\d").ok());
/// ELF does not say which library a symbol is from, so the framework's are told by their namespace.
static OWN_SYMBOL: LazyRegex = LazyLock::new(|| {
    Regex::new(r"^(?:_Z[A-Z]*(?:3c10|2at|5torch|6caffe2)|aoti_torch_|THP[A-Z])").ok()
});
/// The package's own copy has a hash in its name.
static RUNTIME: LazyRegex =
    LazyLock::new(|| Regex::new(r"^(?:libcudart.*\.so\.(\d+)|cudart64_(\d\d))").ok());

fn matches(pattern: &LazyRegex, text: &str) -> bool {
    pattern.as_ref().is_some_and(|pattern| pattern.is_match(text))
}

pub struct Binaries<'a> {
    rules: &'a Rules,
    site: &'a Path,
    /// Each with the libraries that it imports.
    pub all: Vec<(&'a str, Vec<String>)>,
}

impl<'a> Binaries<'a> {
    pub fn read(rules: &'a Rules, site: &'a Path, names: &'a [String]) -> Self {
        let with_imports = |name: &'a String| {
            Some((name.as_str(), Identity::read(&Os::HOST.join(site, name))?.imports))
        };
        Self { rules, site, all: names.iter().filter_map(with_imports).collect() }
    }

    fn linking(&self) -> impl Iterator<Item = &(&'a str, Vec<String>)> {
        self.all.iter().filter(|(name, imports)| {
            !matches(&ALTERNATIVE, name) && imports.iter().any(|one| self.rules.is_linked(one))
        })
    }

    pub fn first_linking(&self) -> Option<&str> {
        self.linking().next().map(|(name, _)| *name)
    }

    /// A program that carries the framework's libraries for itself is no companion.
    pub fn links_to_the_framework(&self) -> bool {
        let carries = |(name, _): &(&str, _)| self.rules.is_linked(file_name(name.as_ref()));
        self.first_linking().is_some() && !self.all.iter().any(carries)
    }

    /// Those that use CUDA.
    pub fn for_the_gpu(&self) -> Vec<PathBuf> {
        let uses_cuda = |name: &String| name.contains("cuda") || name.contains("cublas");
        let own = self.all.iter().filter(|(_, imports)| imports.iter().any(uses_cuda));
        own.map(|(name, _)| Os::HOST.join(self.site, name)).collect()
    }

    /// The family of its CUDA runtime, or none for a CPU build.
    pub fn cuda(&self) -> Option<Vec<Version>> {
        let imports = || self.linking().flat_map(|(_, imports)| imports);
        let family = imports().find_map(|name| {
            let found = RUNTIME.as_ref()?.captures(name)?;
            found.get(1).or(found.get(2))?.as_str().parse().ok()
        });
        let is_for_cpu = imports().next().is_some() && !imports().any(|name| name.contains("cuda"));
        family.map(|family| vec![family]).or(is_for_cpu.then(Vec::new))
    }

    /// Whether it calls C++ functions of the framework, and one that the framework does not have.
    pub fn against(&self, framework: &Framework) -> (bool, Option<String>) {
        let is_own = |library: &str| self.all.iter().any(|(name, _)| name.ends_with(library));
        // Such as `libtorch_npu.so`, which adds to the framework's namespaces.
        let is_an_extension = |library: &String| {
            self.rules.links.iter().any(|link| Library::plain_stem(library).starts_with(link))
                && !self.rules.is_linked(library)
                && !is_own(library)
        };
        let judged = self.linking().filter(|(_, imports)| !imports.iter().any(is_an_extension));
        let path = |name: &str| Os::HOST.join(self.site, name);
        let each =
            judged.filter_map(|(name, _)| wanted_by(&path(name), |l| self.rules.is_linked(l)));
        let mut wanted: BTreeSet<_> =
            each.flatten().filter(|name| cfg!(windows) || matches(&OWN_SYMBOL, name)).collect();
        let is_bound = wanted.iter().any(|name| name.starts_with(['?']) || name.starts_with("_Z"));

        let theirs = libraries_of(self.rules, framework);
        let own = if cfg!(unix) { &self.all[..] } else { &[] };
        let own = own.iter().map(|(name, _)| path(name));
        let mut providers = theirs.iter().cloned().chain(own);
        let is_read = !theirs.is_empty()
            && providers
                .all(|file| wanted.is_empty() || strike_offered(&file, &mut wanted).is_some());
        (is_bound, if is_read { wanted.pop_first() } else { None })
    }
}

/// conda-forge keeps most of them in the environment's own folder for libraries.
pub fn libraries_of(rules: &Rules, framework: &Framework) -> Vec<PathBuf> {
    let mut folders = vec![framework.site_packages.join(&framework.module).join("lib")];
    if framework.from_conda {
        let prefix = Scheme::of(&framework.site_packages).prefix;
        folders.extend(["lib", "Library/bin"].map(|below| Os::HOST.join(&prefix, below)));
    }
    let find = |link: &String| {
        let name = if cfg!(windows) { format!("{link}.dll") } else { format!("lib{link}.so") };
        folders.iter().map(|folder| folder.join(&name)).find(|file| file.is_file())
    };
    rules.links.iter().filter_map(find).collect()
}
