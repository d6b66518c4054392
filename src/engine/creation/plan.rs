//! The exact files of an environment, its libraries, and what they take. This may fill the cache.

use std::path::{Path, PathBuf};

use url::Url;

use super::Draft;
use super::asking::{Locked, has, outgoing};
use super::lock::{Frameworks, Lock};
use crate::base::error::{Error, Result, shown};
use crate::base::files;
use crate::base::progress::Progress;
use crate::base::version::Version;
use crate::catalog::archive::Archive;
use crate::catalog::component::Component;
use crate::diagnose::finding::Finding;
use crate::diagnose::judge_driver;
use crate::engine::Engine;
use crate::engine::error::TaskError;
use crate::engine::plan::SetPlan;
use crate::engine::propose::{Goal, Options, Proposal};
use crate::engine::resolve::placed;
use crate::engine::stock::Stock;
use crate::framework::installed::{Build, Framework};
use crate::install::change::{PackageOrder, PackagePlan, PackageWork};
use crate::install::compiler::Compiler;
use crate::install::source_package::SourcePackage;
use crate::journal::error::ChangeError;
use crate::journal::inventory::Inventory;
use crate::machine::environment::Environment;
use crate::machine::snapshot::Machine;
use crate::project::remark::Remark;
use crate::project::spec::{Chosen, Spec};
use crate::python::Python;
use crate::python::new_python;
use crate::python::requirement::for_pip;

/// A Python takes up to about this many times its archives.
const GROWTH: u64 = 6;

#[derive(Clone)]
pub struct Creation {
    /// With the recipe as the indexes have left it.
    pub draft: Draft,
    pub folder: PathBuf,
    /// Empty for an environment that is there already.
    pub python: Vec<Archive>,
    pub python_version: Version,
    pub packages: PackageWork,
    /// Their own scripts will run.
    pub sources: Vec<SourcePackage>,
    pub libraries: Proposal,
    /// nvcc and its headers, where a package must be compiled.
    pub toolkit: Option<Proposal>,
    pub compiler: Option<Compiler>,
    /// Why no GPU answers, so that the build was chosen without knowing it.
    pub driver_trouble: Option<Finding>,
    pub download_bytes: u64,
    pub needed_bytes: u64,
    pub free_bytes: Option<u64>,
    /// For the tools that a build script asks for.
    pub index: Option<Url>,
}

impl Engine {
    /// Refuses a folder that holds anything, unless an earlier try at this was cut short there.
    pub fn ensure_free_for(&self, folder: &Path) -> Result<()> {
        let is_begun = self.home.settings().creating.is_some_and(|begun| begun.folder == folder);
        let is_empty = std::fs::read_dir(folder).is_ok_and(|mut inside| inside.next().is_none());
        // A Python without the mark is one that the person has put there since.
        let is_ours = || Inventory::mark_on(folder).is_some() || Python::open(folder).is_err();
        match !files::is_there(folder) || is_empty || is_begun && folder.is_dir() && is_ours() {
            true if folder.to_str().is_some() => Ok(()),
            _ => Err(ChangeError::FolderNotEmpty { path: shown(folder) }.into()),
        }
    }

    pub fn plan_creation(
        &self,
        machine: &Machine,
        mut draft: Draft,
        folder: &Path,
        stock: &Stock,
        progress: &Progress,
    ) -> Result<Creation> {
        let _journal = self.journal(progress)?;
        if draft.request.existing.is_none() {
            self.ensure_free_for(folder)?;
            // It was finished, and its check was cut short.
            if let Ok(existing) = Environment::open_python(&self.catalog, folder) {
                draft.request.existing = Some(existing);
                draft = self.draft(machine, draft.request)?;
            }
        }
        let mut locked = self.lock(machine, &draft, Frameworks::MayMove, progress)?;
        if !locked.lock.other_releases.is_empty() {
            let Draft { request, mut project, history, .. } = draft;
            project.declared.locked =
                locked.lock.other_releases.into_iter().chain(project.declared.locked).collect();
            draft = self.planner(machine, request, project, history)?;
            locked = self.lock(machine, &draft, Frameworks::Stay, progress)?;
        }
        let Locked { lock, mut spec, sizes, index } = locked;
        name_the_loosened(&mut spec, &lock);
        draft.spec = spec;
        let (spec, existing) = (&draft.spec, draft.request.existing.as_ref());
        let own = draft.history.pythons(machine.os).find(|one| one.belongs_to(&spec.python));
        let python_version = existing
            .and_then(|found| found.python.as_ref())
            .or(own)
            .unwrap_or(&spec.python)
            .clone();
        let python = if existing.is_some() {
            Vec::new()
        } else {
            draft.history.python_archives(machine.os, &spec.python)
        };
        let folder = existing.map_or(folder, |found| &found.root).to_owned();
        let order = PackageOrder {
            python: existing.map_or_else(
                || new_python::interpreter_in(&folder),
                |found| found.location().to_owned(),
            ),
            future: existing.is_none().then(|| spec.python.clone()),
            remove: existing.iter().flat_map(|found| outgoing(found, spec)).collect(),
            requirements: spec.wants.iter().map(|want| for_pip(&want.requirement)).collect(),
            ..PackageOrder::default()
        };
        let present = existing.map(|_| Python::open(&order.python)).transpose()?;
        let packages = placed(present.as_ref(), &order, &lock.wheels, &sizes, &self.home.cache())?;
        let wheel_bytes: u64 =
            packages.iter().flat_map(|package| package.fetch_bytes).fold(0, u64::saturating_add);

        let future = self.foreseen(&draft, &folder);
        let libraries =
            self.propose(machine, Goal::Environment(&future), &Options::default(), stock)?;
        libraries.problem.clone().map_or(Ok(()), Err)?;
        let toolkit = self.toolkit_for(machine, spec, &lock.sources, stock);
        let sets =
            || libraries.plan.sets.iter().chain(toolkit.iter().flat_map(|one| &one.plan.sets));
        let python_bytes: u64 = python
            .iter()
            .map(|one| one.size_estimate().saturating_sub(self.cache().bytes_of(one)))
            .sum();
        let download_bytes = sets()
            .map(|set| set.combination.download_bytes())
            .chain([python_bytes])
            .fold(wheel_bytes, u64::saturating_add);
        let python_files = python.iter().map(|one| one.size_estimate().saturating_mul(GROWTH));
        let own_bytes = python_files
            .chain(packages.iter().map(|package| package.needed_bytes))
            .fold(0, u64::saturating_add);
        let shares =
            |place: PathBuf, bytes: u64| if files::same_drive(&place, &folder) { bytes } else { 0 };
        let set_bytes = sets()
            .filter(|set| set.set.is_some())
            .map(|set| set.combination.unpacked_bytes())
            .sum();
        let beside = shares(self.home.cache(), download_bytes.saturating_sub(wheel_bytes))
            .saturating_add(shares(self.home.default_store(), set_bytes));
        Ok(Creation {
            compiler: lock
                .sources
                .iter()
                .any(|one| one.compiles)
                .then(|| Compiler::find(&progress.control))
                .flatten(),
            packages: PackageWork {
                order,
                plan: Some(Ok(PackagePlan { packages, ..PackagePlan::default() })),
            },
            needed_bytes: own_bytes.saturating_add(beside),
            free_bytes: files::free_space(&folder),
            driver_trouble: judge_driver(&self.catalog, machine),
            sources: lock.sources,
            draft,
            folder,
            python,
            python_version,
            libraries,
            toolkit,
            download_bytes,
            index,
        })
    }

    /// The environment as far as its libraries care.
    fn foreseen(&self, draft: &Draft, folder: &Path) -> Environment {
        let (spec, existing) = (&draft.spec, draft.request.existing.as_ref());
        if let Some(found) =
            existing.filter(|found| spec.frameworks.iter().all(|chosen| has(found, chosen)))
        {
            return found.clone();
        }
        let site = new_python::site_in(folder, &spec.python);
        let framework = |chosen: &Chosen| Framework {
            gpu_build: Some(chosen.cuda.is_some()),
            build: chosen
                .cuda
                .clone()
                .filter(|_| {
                    self.catalog.framework(&chosen.module).is_some_and(|rules| rules.brings_own)
                })
                .map(Build::of),
            ..Framework::new(&chosen.module, &chosen.package, chosen.version.clone(), &site)
        };
        let mut all: Vec<_> = spec.frameworks.iter().map(framework).collect();
        all.sort_by_key(|found| self.catalog.framework(&found.module).map(|rules| rules.order));
        let mut all = all.into_iter();
        Environment {
            root: folder.to_owned(),
            python: Some(spec.python.clone()),
            framework: all.next(),
            others: all.map(|found| (found, None)).collect(),
            site_packages: site,
            ..Environment::default()
        }
    }

    /// `None` also where the catalogue has no nvcc of the framework's CUDA.
    fn toolkit_for(
        &self,
        machine: &Machine,
        spec: &Spec,
        sources: &[SourcePackage],
        stock: &Stock,
    ) -> Option<Proposal> {
        let cuda = spec.cuda().filter(|_| sources.iter().any(|one| one.compiles))?;
        let has_nvcc = |archive: &Archive| {
            archive.os == machine.os
                && archive.provides.contains(&Component::Nvcc)
                && archive.cuda.as_ref().is_some_and(|own| own.belongs_to(cuda))
        };
        // PyTorch's helper takes any nvcc of its own family.
        let cuda = &if self.catalog.archives.iter().any(has_nvcc) {
            cuda.clone()
        } else {
            cuda.shortened(1)
        };
        let options = Options { left_out: Vec::new(), ..Options::default() };
        let proposal =
            self.propose(machine, Goal::Release { cuda, cudnn: None }, &options, stock).ok()?;
        let brings_nvcc = proposal
            .plan
            .sets
            .first()
            .is_some_and(|set| !set.combination.lacks.contains(&Component::Nvcc));
        Some(proposal).filter(|proposal| brings_nvcc && proposal.problem.is_none())
    }
}

impl Creation {
    pub fn lack_of_room(&self) -> Option<Error> {
        let (path, needed_bytes) = (shown(&self.folder), self.needed_bytes);
        let free_bytes = self.free_bytes.filter(|free| *free < needed_bytes)?;
        Some(TaskError::NotEnoughSpace { path, needed_bytes, free_bytes }.into())
    }

    /// The components that come from NVIDIA, whose licences the person accepts.
    pub fn taken(&self) -> Vec<Component> {
        let planned = self.packages.planned();
        let is_coming = |chosen: &Chosen| {
            (chosen.tag.is_some() || chosen.extra.is_some())
                && planned.iter().any(|one| one.change.name == chosen.package)
        };
        let brought = self
            .draft
            .spec
            .frameworks
            .iter()
            .filter(|chosen| is_coming(chosen))
            .flat_map(|_| [Component::Cudart, Component::Cudnn]);
        self.sets().flat_map(|set| set.combination.taken()).chain(brought).collect()
    }

    pub fn sets(&self) -> impl Iterator<Item = &SetPlan> {
        [&self.libraries].into_iter().chain(&self.toolkit).flat_map(|proposal| &proposal.plan.sets)
    }
}

/// A pin that gave way is told with the version that took its place.
fn name_the_loosened(spec: &mut Spec, lock: &Lock) {
    for remark in &mut spec.remarks {
        if let Remark::Conflict { to, .. } | Remark::NoWheel { to, .. } = remark
            && let Some(wheel) = lock.wheels.iter().find(|wheel| wheel.project == *to)
        {
            *to = format!("{to}=={}", wheel.version);
        }
    }
}
