//! The NVIDIA driver and its GPUs.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::worker::WorkerRequest;
use super::{hardware, worker};
use crate::base::child::Ending;
use crate::base::control::Control;
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::search_paths::SearchPaths;
use crate::base::usage::UsageError;
use crate::base::variables::renew_variables;
use crate::base::version::Version;
use crate::base::{child, files};

/// cuda.h's error for a card that is in exclusive mode and taken, or may not compute at all.
pub const DEVICE_UNAVAILABLE: i32 = 46;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Driver {
    pub state: DriverState,
    pub version: Option<Version>,
    /// The newest CUDA that it runs. This is no installation.
    pub cuda: Option<Version>,
    pub gpus: Vec<Gpu>,
    pub library: Option<PathBuf>,
    /// On Linux, its kernel module is not loaded.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lacks_module: bool,
    /// Under WSL it is Windows' driver. A snapshot stores that as the machine's `wsl`.
    #[serde(skip)]
    pub in_windows: bool,
}

impl Driver {
    /// The card that programs use: CUDA's device 0. Where CUDA does not answer, the list is NVML's,
    /// in the order of the bus, and CUDA would put the fastest first.
    pub fn card(&self) -> Option<&Gpu> {
        match self.state {
            DriverState::Ready | DriverState::StandIn => self.gpus.first(),
            _ => self.gpus.iter().max_by_key(|gpu| &gpu.capability),
        }
    }

    pub fn capability(&self) -> Option<&Version> {
        self.card()?.capability.as_ref()
    }

    pub fn detect(
        program: &Path,
        env: &Env,
        search: &SearchPaths,
        stand_in: &StandIn,
        control: &Control,
    ) -> Result<Self> {
        if stand_in.driver.is_some() || stand_in.gpu.is_some() {
            return Ok(stand_in.describe());
        }
        let request = WorkerRequest::Detect {
            driver: search.driver_library(),
            nvml: search.nvml_libraries(env),
        };
        let mut command = worker::command(program, &search.path);
        renew_variables(env, &mut command);
        let finished =
            child::run(&mut command, &files::to_json(&request)?, TIME_LIMIT, control, || {})?;
        // The worker reports after each step, so what NVML said survives a crash in `cuInit`.
        let mut replies: Vec<Self> = finished.replies();
        let (has_answered, mut driver) = (replies.len() == 2, replies.pop().unwrap_or_default());
        let failure = match finished.ending {
            Ending::Exited => None,
            Ending::Failed(detail) => Some(detail),
            Ending::TimedOut => Some(format!("> {} s", TIME_LIMIT.as_secs())),
        };
        if !has_answered && let Some(detail) = failure {
            driver.state = DriverState::Broken { detail };
        }
        driver.in_windows = hardware::is_wsl();
        // NVML answers only through the module, so its word counts where a sandbox hides the file.
        driver.lacks_module = cfg!(unix)
            && !driver.in_windows
            && matches!(driver.state, DriverState::Refused { .. })
            && driver.version.is_none()
            && !Path::new("/proc/driver/nvidia/version").exists();
        Ok(driver)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum DriverState {
    Ready,
    #[default]
    Missing,
    /// `cuInit` or a query gave this error.
    Refused {
        code: i32,
    },
    /// Its library is there, but did not load, crashed or hung.
    Broken {
        detail: String,
    },
    /// Described by `--driver` or `--gpu`.
    StandIn,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gpu {
    pub name: String,
    pub memory_bytes: Option<u64>,
    pub capability: Option<Version>,
}

/// Another machine's driver and GPU, to prepare for it.
#[derive(Clone, Debug, Default)]
pub struct StandIn {
    pub driver: Option<Version>,
    pub gpu: Option<Version>,
}

impl StandIn {
    /// A capability may be written `8.6`, `86` or `sm_86`.
    pub fn parse(driver: Option<&str>, gpu: Option<&str>) -> Result<Self> {
        let capability = |text: &str| {
            let wrong = || UsageError::BadCapability { text: text.chars().take(40).collect() };
            let number: Version = text.trim().trim_start_matches("sm_").parse().or(Err(wrong()))?;
            let is_digits = number.major() >= 20 && !text.contains('.');
            let dotted =
                if is_digits { Version::from_digits(number.major()) } else { number.series() };
            if (1..30).contains(&dotted.major()) { Ok(dotted) } else { Err(wrong()) }
        };
        Ok(Self {
            driver: driver.map(|text| text.trim().parse()).transpose()?,
            gpu: gpu.map(capability).transpose()?,
        })
    }

    pub fn describe(&self) -> Driver {
        let gpu = |capability: &Version| Gpu {
            name: "--gpu".into(),
            memory_bytes: None,
            capability: Some(capability.clone()),
        };
        Driver {
            state: DriverState::StandIn,
            version: self.driver.clone(),
            gpus: self.gpu.iter().map(gpu).collect(),
            ..Driver::default()
        }
    }
}

/// Which drivers will do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DriverUpdate {
    /// The lowest.
    pub needed: Version,
    /// For a card that NVIDIA has retired, the last branch that it has.
    pub last_branch: Option<Version>,
    /// For WSL, whose driver is installed in Windows.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_windows: bool,
}

impl DriverUpdate {
    pub fn is_possible(&self) -> bool {
        self.last_branch.as_ref().is_none_or(|last| last.major() >= self.needed.major())
    }
}

const TIME_LIMIT: Duration = Duration::from_secs(40);
