//! The NVIDIA driver and its GPUs, as a child process reports them.

use std::path::Path;
use std::time::Duration;

use super::driver::{Driver, DriverState, StandIn};
use super::hardware;
use super::worker;
use super::worker::Request;
use crate::base::child::Ending;
use crate::base::control::Control;
use crate::base::error::Result;
use crate::base::{child, files};
use crate::machine::snapshot::SearchPaths;

const TIME_LIMIT: Duration = Duration::from_secs(40);

impl Driver {
    pub fn detect(
        program: &Path,
        search: &SearchPaths,
        stand_in: &StandIn,
        control: &Control,
    ) -> Result<Self> {
        if stand_in.driver.is_some() || stand_in.gpu.is_some() {
            return Ok(stand_in.describe());
        }
        let request =
            Request::Detect { driver: search.driver_library(), nvml: search.nvml_libraries() };
        let mut command = worker::command(program, &search.path);
        crate::cuda::search::renew_variables(&mut command);
        let finished =
            child::run(&mut command, &files::to_json(&request)?, TIME_LIMIT, control, || {})?;
        // The worker reports after each step, so what NVML said survives a crash in `cuInit`.
        let mut replies: Vec<Self> = finished.replies();
        let (has_answered, mut driver) = (replies.len() == 2, replies.pop().unwrap_or_default());
        match finished.ending {
            Ending::Exited => {}
            _ if has_answered => {}
            Ending::Failed(detail) => driver.state = DriverState::Broken { detail },
            Ending::TimedOut => {
                driver.state =
                    DriverState::Broken { detail: format!("> {} s", TIME_LIMIT.as_secs()) }
            }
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
