//! What a check was about, so that its result can later be told from an outdated one.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::base::version::Version;
use crate::catalog::Catalog;
use crate::gpu::driver::{Driver, DriverState};
use crate::machine::environment::Environment;
use crate::machine::snapshot::Machine;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Checked {
    /// `None` for a set, and for the driver alone.
    pub environment: Option<PathBuf>,
    pub driver: Option<Version>,
    pub gpu: Option<String>,
    /// A digest of the environment's packages and wiring.
    pub state: Option<String>,
}

impl Checked {
    pub fn of(catalog: &Catalog, machine: &Machine, environment: Option<&Environment>) -> Self {
        let state = environment.map(|found| {
            let packages: Vec<_> =
                found.packages.iter().filter(|(n, _)| catalog.is_of_interest(n)).collect();
            let state = serde_json::json!([packages, found.wirings().collect::<Vec<_>>()]);
            hex::encode(&Sha256::digest(state.to_string())[..8])
        });
        let Driver { state: answer, version, .. } = &machine.driver;
        let driver = if *answer == DriverState::StandIn { None } else { version.clone() };
        let card = if *answer == DriverState::Ready { machine.driver.card() } else { None };
        let gpu = card.map(|card| card.name.clone());
        Self { environment: environment.map(|found| found.root.clone()), driver, gpu, state }
    }

    /// What the snapshot does not cover counts as unchanged.
    pub fn is_outdated(&self, catalog: &Catalog, machine: &Machine) -> bool {
        let environment = machine.environments.iter().find(|found| self.is_of(machine, found));
        let now = Self::of(catalog, machine, environment);
        self.driver.as_ref().zip(now.driver).is_some_and(|(then, now)| *then != now)
            || self.gpu.as_ref().zip(now.gpu).is_some_and(|(then, now)| *then != now)
            || self.state.as_ref().zip(now.state).is_some_and(|(then, now)| *then != now)
    }

    pub fn is_of(&self, machine: &Machine, environment: &Environment) -> bool {
        self.environment.as_ref().is_some_and(|root| machine.os.same_path(root, &environment.root))
    }
}
