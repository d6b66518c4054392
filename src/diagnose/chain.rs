//! The chain from the GPU to the framework, and the link at which it breaks.

use serde::Serialize;

use super::Diagnosis;
use crate::catalog::component::Component;
use crate::finding::{Finding, Part};
use crate::framework::installed::Framework;
use crate::gpu::driver::DriverState;
use crate::machine::environment::Environment;
use crate::machine::snapshot::Machine;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum LinkState {
    Sound,
    Broken,
    Unknown,
}

#[derive(Clone, Debug)]
pub struct ChainLink {
    pub part: Part,
    pub state: LinkState,
    /// Its name or version on this machine.
    pub found: Option<String>,
    /// The version that the framework asks for.
    pub needed: Option<String>,
}

pub fn chain(
    machine: &Machine,
    environment: Option<&Environment>,
    diagnosis: &Diagnosis,
) -> Vec<ChainLink> {
    let broken: Vec<_> = diagnosis.findings.iter().flat_map(Finding::parts).collect();
    let link = |part, is_known: bool, found: Option<String>, needed| {
        let unbroken = if is_known { LinkState::Sound } else { LinkState::Unknown };
        let state = if broken.contains(&part) { LinkState::Broken } else { unbroken };
        ChainLink { part, state, found, needed }
    };
    let version_of = |component| {
        let row = diagnosis.table.iter().find(|row| row.component == Some(component))?;
        Some(row.winner()?.version()?.series().to_string())
    };
    let (driver, need) = (&machine.driver, diagnosis.need.as_ref());
    let card = machine.adapters.iter().flatten().find(|adapter| adapter.nvidia);
    let gpu = driver.card().map(|gpu| &gpu.name).or(card.map(|card| &card.name));
    let answers = matches!(driver.state, DriverState::Ready | DriverState::StandIn);
    let cudnn = need.and_then(|need| Some(need.cudnn.as_ref()?.to_string()));
    let framework = environment.and_then(|found| found.framework.as_ref());
    let framework = framework.map(Framework::title);
    let cuda = need.map(|need| need.cuda.to_string());
    vec![
        link(Part::Gpu, gpu.is_some(), gpu.map(|name| name.replace("NVIDIA ", "")), None),
        link(Part::Driver, answers, driver.version.as_ref().map(ToString::to_string), None),
        link(Part::Cuda, cuda.is_some(), version_of(Component::Cudart), cuda),
        link(Part::Cudnn, cudnn.is_some(), version_of(Component::Cudnn), cudnn),
        link(Part::Framework, framework.is_some(), framework, None),
    ]
}
