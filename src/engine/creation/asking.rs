//! Gets together what working out a recipe's files takes: the places, uv, and a Python for uv.

use std::path::PathBuf;

use url::Url;

use super::Draft;
use super::lock::{Frameworks, Lock, Locker};
use super::record::RECORD;
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::base::usage::UsageError;
use crate::base::version::Version;
use crate::base::{parallel, secrets};
use crate::catalog::archive::Archive;
use crate::engine::Engine;
use crate::engine::chooser::Chooser;
use crate::engine::resolve::{platform_of, pythons};
use crate::framework::installed::Framework;
use crate::install::change::PackageOrder;
use crate::install::footprint::Footprint;
use crate::machine::environment::Environment;
use crate::machine::environment::SEEDS;
use crate::machine::snapshot::Machine;
use crate::net::{Mirror, Network, SourceError};
use crate::packages::index::{IndexClient, Places};
use crate::packages::uv::Uv;
use crate::project::declared::Place;
use crate::project::remark::Remark;
use crate::project::spec::{Chosen, Spec};
use crate::python::Python;
use crate::python::new_python;
use crate::python::new_python::NewPython;
use crate::python::package::Package;
use crate::python::requirement::specifiers;

pub(super) struct Locked {
    pub lock: Lock,
    /// As the indexes have left it.
    pub spec: Spec,
    /// What there is to fetch of each wheel.
    pub sizes: Vec<Footprint>,
    pub index: Option<Url>,
}

impl Engine {
    pub(super) fn lock(
        &self,
        machine: &Machine,
        draft: &Draft,
        frameworks: Frameworks,
        progress: &Progress,
    ) -> Result<Locked> {
        // Whoever brings a bundle has no network to speak of.
        if self.sources.wheels().is_some() && !self.sources.offline {
            let mut alone = self.clone();
            alone.sources.offline = true;
            if let Ok(locked) = alone.lock(machine, draft, frameworks, progress) {
                return Ok(locked);
            }
        }
        let (mut spec, existing) = (draft.spec.clone(), draft.request.existing.as_ref());
        let present = existing.map(|found| Python::open(found.location())).transpose()?;
        let network = &self.network_for(&spec, existing);
        let asked = PackageOrder { future: Some(spec.python.clone()), ..PackageOrder::default() };
        let own = self.places_of_wheels(network, &pythons(machine, &asked), progress)?;
        spec.places.retain(|place| !self.sources.offline || place.address().scheme() == "file");
        for address in spec.places.iter_mut().map(Place::address_mut) {
            *address = with_its_secret(address, &own, network)?;
        }
        let is_a_record = draft.project.declared.files.iter().any(|file| file.ends_with(RECORD));
        leave_out_silent_places(&mut spec, network, is_a_record, progress)?;
        let places = with_projects(own, &spec);
        let (index, client) =
            (places.indexes.first().cloned(), &IndexClient::new(network, places, progress)?);
        spec.python = python_with_most_wheels(&spec, client);

        let archives = draft.history.python_archives(machine.os, &spec.python);
        let exact = draft.history.pythons(machine.os).find(|one| one.belongs_to(&spec.python));
        let version = present
            .as_ref()
            .and_then(|found| found.version.as_ref())
            .or(exact)
            .unwrap_or(&spec.python)
            .clone();
        let platform = &platform_of(version, present.as_ref());
        let chooser = &Chooser { engine: self, client, platform };
        let mut installed = present
            .as_ref()
            .map_or_else(|| archives.iter().filter_map(seed).collect(), Python::installed);
        let leaving: Vec<_> = existing.iter().flat_map(|found| outgoing(found, &spec)).collect();
        installed.retain(|package| !leaving.contains(&package.name));

        let (uv_wheel, bench) = (chooser.uv_wheel()?, self.cache().workbench()?);
        // uv needs a Python to ask about the machine, and there may be none.
        let interpreter = existing.map_or_else(
            || new_python::interpreter_in(&bench.path().join("py")),
            |found| found.location().to_owned(),
        );
        let lay_out_a_python = || {
            let archives = &mut self.fetch_python(&archives, progress)?;
            archives.retain(|(archive, _)| seed(archive).is_none());
            NewPython { series: &spec.python, archives }.lay_out(&bench.path().join("py"), progress)
        };
        let places = &client.answering();
        let uv = Uv {
            bench: bench.path(),
            network,
            places,
            interpreter: &interpreter,
            python: &platform.python,
        };
        let (laid_out, program) = parallel::beside(
            || (uv_wheel.is_some() && existing.is_none()).then(lay_out_a_python).transpose(),
            || uv_wheel.as_ref().map(|wheel| uv.unpack(wheel)).transpose(),
        );
        let program = laid_out.and(program)?;
        let locker = Locker::new(chooser, network, &mut spec, &installed, frameworks);
        let lock = locker.lock(program.as_deref().map(|program| (&uv, program)), progress)?;
        let sizes = chooser.footprints(&lock.wheels);
        Ok(Locked { lock, spec, sizes, index })
    }

    /// A project's own index of builds serves where the person has named none.
    fn network_for(&self, spec: &Spec, existing: Option<&Environment>) -> Network {
        let mut network = self.sources.network_of(existing.map(|found| found.root.as_path()));
        let mut sources =
            self.catalog.frameworks.iter().filter_map(|rules| self.catalog.index_of(rules));
        let named = spec
            .places
            .iter()
            .find_map(|place| matches!(place, Place::Builds(_)).then(|| place.address()));
        let has_a_mirror = sources.any(|source| network.mirrors.contains_key(&source.name));
        let is_theirs = |address: &&Url| !has_a_mirror && !self.catalog.is_index_of_builds(address);
        let theirs =
            named.filter(is_theirs).and_then(|address| address.as_str().parse::<Mirror>().ok());
        network.build_index = network.build_index.take().or(theirs);
        network
    }
}

/// Whether an environment has that very build.
pub(super) fn has(environment: &Environment, chosen: &Chosen) -> bool {
    environment.frameworks().any(|found| {
        let cuda = found.build.as_ref().map(|build| build.cuda.series());
        found.package == chosen.package
            && found.version == chosen.version
            && (chosen.tag.is_none() || cuda == chosen.cuda)
    })
}

/// The packages of the frameworks that make way, with the companions that were built for them.
pub(super) fn outgoing(environment: &Environment, spec: &Spec) -> Vec<String> {
    let goes = |found: &&Framework| {
        spec.frameworks
            .iter()
            .any(|chosen| chosen.module == found.module && !has(environment, chosen))
    };
    let names = |found: &Framework| {
        let companions = found.company.companions.iter().map(|one| one.package.clone());
        let wanted = companions.filter(|name| spec.wants.iter().any(|want| want.name() == name));
        [found.package.clone()]
            .into_iter()
            .chain(found.rivals.clone())
            .chain(wanted)
            .collect::<Vec<_>>()
    };
    environment.frameworks().filter(goes).flat_map(names).collect()
}

/// A record names a private index without its secret, which the person's own settings may have.
fn with_its_secret(address: &Url, own: &Places, network: &Network) -> Result<Url> {
    if !secrets::is_hidden(address.as_str()) {
        return Ok(address.clone());
    }
    let outline = |address: &Url| secrets::hide(address.as_str()).trim_end_matches('/').to_owned();
    let mut known = own.indexes.iter().chain(&own.earlier_indexes).chain(&own.links);
    let mut bare = address.clone();
    let _ = bare.set_username("");
    let by_netrc = network.access.login_at(&bare).is_some() && !secrets::is_hidden(bare.as_str());
    let found = known.find(|known| outline(known) == outline(address)).cloned();
    let address = address.to_string();
    found.or(by_netrc.then_some(bare)).ok_or(UsageError::NeedsSecret { address }.into())
}

/// As pip goes on without them. But one that comes first, is private or has served a record must
/// answer: another could have a stranger's package of the same name.
fn leave_out_silent_places(
    spec: &mut Spec,
    network: &Network,
    is_a_record: bool,
    progress: &Progress,
) -> Result<()> {
    let client = IndexClient::new(
        network,
        Places { earlier_indexes: Vec::new(), ..with_projects(Places::default(), spec) },
        progress,
    )?;
    client.wheels_of("uv");
    let Places { links, indexes, .. } = client.answering();
    let is_silent = |place: &mut Place| match place {
        Place::Index(address) => !indexes.contains(address),
        Place::Links(address) => !links.contains(address),
        Place::FirstIndex(_) | Place::Builds(_) => false,
    };
    for place in spec.places.extract_if(.., is_silent) {
        let address = secrets::hide(place.address().as_str());
        let is_needed = |error: &Error| {
            is_a_record
                || secrets::is_hidden(&address)
                || matches!(error.get(), Some(SourceError::ServerRefused { status: 401, .. }))
        };
        client.failure_at(place.address()).filter(is_needed).map_or(Ok(()), Err)?;
        spec.remarks.push(Remark::Silent { address });
    }
    progress.control.checkpoint()
}

fn with_projects(mut places: Places, spec: &Spec) -> Places {
    for place in &spec.places {
        match place.clone() {
            Place::Index(address) if !places.indexes.contains(&address) => {
                places.indexes.push(address)
            }
            Place::FirstIndex(address) => places.earlier_indexes.push(address),
            Place::Links(address) => places.links.push(address),
            Place::Index(_) | Place::Builds(_) => {}
        }
    }
    places
}

/// By the tags of the wheels of the project's pins.
fn python_with_most_wheels(spec: &Spec, client: &IndexClient) -> Version {
    let pins: Vec<_> = spec
        .wants
        .iter()
        .filter(|want| want.is_of_an_index() && !specifiers(&want.requirement).is_empty())
        .collect();
    let offers = parallel::map(&pins, 8, |want| client.wheels_of(want.name()).0);
    let lacking = |python: &&Version| {
        let platform = platform_of((*python).clone(), None);
        pins.iter()
            .zip(&offers)
            .filter(|(want, wheels)| platform.best(wheels, &want.requirement).is_none())
            .count()
    };
    [&spec.python]
        .into_iter()
        .chain(&spec.other_pythons)
        .min_by_key(lacking)
        .unwrap_or(&spec.python)
        .clone()
}

/// The Python package, if that is what this part of a Python is, by its file's name.
fn seed(archive: &Archive) -> Option<Package> {
    let mut parts = archive.file_name().split('-');
    let (name, version) = (parts.next().filter(|name| SEEDS.contains(name))?, parts.next()?);
    Some(Package { name: name.into(), version: version.into(), metadata: PathBuf::new() })
}
