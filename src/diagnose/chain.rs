//! The chain from the GPU to the framework, and the link at which it breaks.

use serde::Serialize;

use super::Diagnosis;
use super::finding::{Finding, Part};
use crate::catalog::component::Component;
use crate::check::report::FrameworkResult;
use crate::check::stage::{Blame, Reason, Stage, StageName, Status};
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
pub struct Link {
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
) -> Vec<Link> {
    let broken: Vec<_> = diagnosis.findings.iter().flat_map(Finding::parts).collect();
    let link = |part, is_known: bool, found: Option<String>, needed| {
        let state = match (broken.contains(&part), is_known) {
            (true, _) => LinkState::Broken,
            (false, true) => LinkState::Sound,
            (false, false) => LinkState::Unknown,
        };
        Link { part, state, found, needed }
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

/// After a check, a link is sound only if it has computed, and broken if a failure is put down to
/// it, whatever its files look like. Of several frameworks, the stages of the chain's own count.
pub fn after_check(mut links: Vec<Link>, stages: &[Stage]) -> Vec<Link> {
    let name = links.last().and_then(|link| link.found.clone());
    let own = FrameworkResult::all(stages).into_iter().find(|one| Some(&one.name) == name.as_ref());
    let stages = own.as_ref().map_or(stages, |own| &own.stages);
    let failed = stages.iter().filter(|stage| stage.status == Status::Failed);
    let blamed: Vec<_> = failed.flat_map(parts_blamed).collect();
    for link in links.iter_mut().filter(|_| !stages.is_empty()) {
        if blamed.contains(&link.part) {
            link.state = LinkState::Broken;
        } else if link.state == LinkState::Sound && !has_computed(link.part, stages) {
            link.state = LinkState::Unknown;
        }
    }
    links
}

fn has_computed(part: Part, stages: &[Stage]) -> bool {
    let stage = |name| stages.iter().find(|stage| stage.name == name);
    let passed = |name| stage(name).is_some_and(Stage::has_computed);
    let is_the_frameworks = |name| {
        stage(name).is_some_and(|stage| stage.reason == Some(Reason::BringsOwn))
            && passed(StageName::Framework)
    };
    match part {
        Part::Gpu | Part::Driver => passed(StageName::Driver),
        Part::Cuda => passed(StageName::Cublas) || passed(StageName::Framework),
        Part::Cudnn => passed(StageName::Cudnn) || is_the_frameworks(StageName::Cudnn),
        Part::Framework => passed(StageName::Framework),
    }
}

fn part_tried(stage: &Stage) -> Part {
    match stage.name {
        StageName::Driver => Part::Driver,
        StageName::Load | StageName::Cublas => Part::Cuda,
        StageName::Cudnn => Part::Cudnn,
        StageName::Framework => Part::Framework,
    }
}

fn parts_blamed(stage: &Stage) -> Vec<Part> {
    let absent = stage.libraries.iter().filter(|library| library.path.is_none());
    let absent: Vec<_> = absent.map(|library| Part::of_file(&library.name)).collect();
    match &stage.blame {
        Some(Blame::Gpu | Blame::GpuMemory | Blame::GpuBusy) => vec![Part::Gpu],
        Some(Blame::Driver | Blame::OldDriver { .. }) => vec![Part::Driver],
        Some(Blame::Framework) => vec![Part::Framework],
        Some(Blame::Cudafit | Blame::Unknown) => Vec::new(),
        _ if !absent.is_empty() => absent,
        Some(Blame::Libraries) if stage.name == StageName::Framework => vec![Part::Cuda],
        Some(Blame::Libraries) | None => vec![part_tried(stage)],
    }
}
