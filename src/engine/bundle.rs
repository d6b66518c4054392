//! Everything that a machine without a network needs, in one folder.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Engine;
use super::build_wheels::Receiver;
use super::chooser::Chooser;
use super::gather::Accepted;
use super::order::{Destination, Order};
use super::plan::SetPlan;
use super::recipient::Recipient;
use super::sources::{ARCHIVES, PACKAGES, RECORD};
use super::stock::Stock;
use crate::base::error::{At, Error, Result, shown};
use crate::base::files::{self, file_name};
use crate::base::os::Os;
use crate::base::progress::{Event, Progress};
use crate::base::usage::UsageError;
use crate::base::version::Version;
use crate::cuda::combination::Combination;
use crate::cuda::matching::Matching;
use crate::framework::builds::Candidate;
use crate::journal::aside;
use crate::machine::survey::Scope;
use crate::net::Cache;
use crate::packages::index::{IndexClient, Places};
use crate::python::platform::Platform;
use crate::python::requirement::parse;

const FORMAT: u32 = 1;
/// The other machine's is not known. Wheels for version 2.28 run on Ubuntu 20.04 and later.
const C_LIBRARY: u32 = 28;

/// What a bundle holds. Its archives are still recognised by hash; this vouches for nothing.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Bundled {
    format: u32,
    /// The SHA-256 of each, by file name.
    pub archives: BTreeMap<String, String>,
    pub packages: Vec<String>,
    /// Requirements that could not be fetched.
    pub missing_packages: Vec<String>,
    /// `None` where the other machine's system is not this one's.
    pub program: Option<String>,
}

impl Recipient {
    fn platform(&self, python: Version) -> Platform {
        let free_threaded = self.environment.as_ref().is_some_and(|found| found.free_threaded);
        Platform { os: self.machine.os, python, free_threaded, c_library: C_LIBRARY }
    }
}

impl Engine {
    /// What is in the folder from an earlier try counts as being at hand.
    pub fn plan_bundle(
        &self,
        recipient: &Recipient,
        folder: &Path,
        progress: &Progress,
    ) -> Result<(Order, Stock, Matching)> {
        if let Some(file) =
            folder.ancestors().find(|above| above.exists()).filter(|found| !found.is_dir())
        {
            return Err(UsageError::NotAFolder { path: shown(file) }.into());
        }
        let mut engine = self.clone();
        engine
            .sources
            .folders
            .extend(Some(folder.join(ARCHIVES)).filter(|archives| archives.is_dir()));
        let stock = engine.stock_for(recipient.machine.os, progress)?;
        let (need, environment) = (recipient.need.clone(), recipient.environment.clone());
        let order =
            Order { need, environment, destination: Destination::Bundle(folder.to_owned()) };
        let matching = self.matching(&recipient.machine, &order, &stock.supply);
        Ok((order, stock, matching))
    }

    pub fn bundle(
        &self,
        recipient: &Recipient,
        (order, stock, combination): (&Order, &Stock, &Combination),
        progress: &Progress,
    ) -> Result<(SetPlan, Bundled)> {
        let Destination::Bundle(folder) = &order.destination else {
            return Err(Error::internal("no folder"));
        };
        let mut bundled: Bundled = match files::read_versioned(&folder.join(RECORD), FORMAT) {
            Err(newer) if newer.is_newer_format() => return Err(newer),
            earlier => earlier.unwrap_or_default(),
        };
        let (_lock, archives, mut arrived) =
            (self.home.lock()?, folder.join(ARCHIVES), BTreeMap::new());
        let here = self.look(Scope::All, progress)?;
        let with_pip = here.environments.iter().filter(|found| found.packages.contains_key("pip"));
        let python =
            with_pip.max_by_key(|found| &found.python).and_then(|found| found.interpreter.clone());
        // A bundle changes nothing here, and its plan is shown again on the other machine.
        let consent = &|_: &SetPlan| Ok(());
        let accepted = Accepted { machine: &recipient.machine, order, stock, combination, consent };
        let mut gather = |accepted: Accepted| {
            let gathered = self.gather(accepted, python.clone(), progress, |_, arrivals| {
                arrived.extend(arrivals);
                Ok(())
            });
            gathered.map(|(plan, _)| plan)
        };
        let plan = gather(accepted)?;
        let mut takes = plan.combination.takes.clone();
        for need in &recipient.further {
            let order = &Order { need: need.clone(), ..order.clone() };
            let Ok(combination) = &self.best(&recipient.machine, order, stock)? else { continue };
            takes.extend(gather(Accepted { order, combination, ..accepted })?.combination.takes);
        }
        takes.sort_by(|one, two| one.archive.sha256.cmp(&two.archive.sha256));
        takes.dedup_by(|one, two| one.archive.sha256 == two.archive.sha256);
        fs::create_dir_all(&archives).at(&archives)?;
        for archive in takes.iter().map(|take| &take.archive) {
            progress.control.checkpoint()?;
            let from =
                arrived.get(&archive.sha256).ok_or_else(|| Error::internal(&archive.path))?;
            let to = archives.join(archive.file_name());
            if from.starts_with(&archives) {
                files::rename(from, &to)?
            } else {
                aside::copy(from, &to)?
            }
            bundled.archives.insert(archive.file_name().to_owned(), archive.sha256.clone());
        }
        Cache { folder: archives }.empty()?;

        self.bundle_build(recipient, python.as_slice(), &folder.join(PACKAGES), progress)?;
        bundled.missing_packages =
            self.bundle_packages(recipient, python, &folder.join(PACKAGES), progress)?;
        bundled.packages = files::names_in(&folder.join(PACKAGES));
        if recipient.machine.os == Os::HOST {
            let copy = folder.join(file_name(&self.home.kept_program()));
            if copy != self.program {
                aside::copy(&self.program, &copy)?;
            }
            bundled.program = Some(file_name(&copy).to_owned());
        }
        bundled.format = FORMAT;
        files::write_atomically(&folder.join(RECORD), files::to_json(&bundled)?.as_bytes())?;
        Ok((plan, bundled))
    }

    /// With all that it depends on, since a support log does not list every package. The other
    /// machine's plan says which companions have no fitting build.
    fn bundle_build(
        &self,
        recipient: &Recipient,
        pythons: &[PathBuf],
        folder: &Path,
        progress: &Progress,
    ) -> Result<()> {
        let Some((mut order, python)) =
            recipient.build.clone().zip(recipient.pythons.first().cloned())
        else {
            return Ok(());
        };
        // The cache may have those only as splits.
        order.known_wheels.clear();
        order.without =
            order.companions.iter().map(|companion| companion.package.clone()).collect();
        if !order.candidates.first().is_some_and(Candidate::is_present) {
            order.present.requires.clear();
        }
        let (network, platform) = (&self.sources.network_of(None), &recipient.platform(python));
        let found = self.build_wheels(
            &order,
            &Receiver { platform, installed: &[], network, pythons },
            progress,
        )?;
        let files = found
            .wheels
            .iter()
            .zip(found.sizes)
            .map(|(wheel, size)| (wheel.file.clone(), size.fetch));
        progress.send(Event::FetchingPackages { files: files.collect() });
        let client = IndexClient::new(network, Places::default(), progress)?;
        found.wheels.iter().try_for_each(|wheel| {
            aside::copy(&client.fetch(wheel, &self.cache())?, &folder.join(&wheel.file))
        })
    }

    /// Returns the requirements that could not be fetched. The libraries are of use without them.
    fn bundle_packages(
        &self,
        recipient: &Recipient,
        python: Option<PathBuf>,
        folder: &Path,
        progress: &Progress,
    ) -> Result<Vec<String>> {
        let network = &self.sources.network_of(None);
        let is_wanted = !recipient.packages.is_empty() && !recipient.pythons.is_empty();
        let places = is_wanted.then(|| self.places_of_wheels(network, python.as_slice(), progress));
        let Some(Ok(places)) = places else {
            return progress.control.checkpoint().map(|()| recipient.packages.clone());
        };
        let (client, mut missing) = (&IndexClient::new(network, places, progress)?, Vec::new());
        for line in &recipient.packages {
            let fetch = |version: &Version| {
                let platform = &recipient.platform(version.clone());
                let wheel = Chooser { engine: self, client, platform }.pick(&parse(line)?).ok()?;
                // Nobody has been asked about a server that states no hash.
                let wheel = Some(wheel)
                    .filter(|wheel| wheel.sha256.is_some() || wheel.local_file().is_some())?;
                aside::copy(&client.fetch(&wheel, &self.cache()).ok()?, &folder.join(&wheel.file))
                    .ok()
            };
            let failures =
                recipient.pythons.iter().filter(|version| fetch(version).is_none()).count();
            progress.control.checkpoint()?;
            missing.extend((failures > 0).then(|| line.clone()));
        }
        Ok(missing)
    }
}
