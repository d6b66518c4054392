//! The child process in which NVIDIA's libraries are loaded. It gets one request and replies in
//! lines, so whatever it said before a crash still counts.

mod cublas;
mod cudnn;
mod detect;
mod device;
mod library;
mod load;
mod matmul;
mod reference;

use std::path::{Path, PathBuf};
use std::process::Command;

pub use load::{LibraryToLoad, LoadReply};
pub use reference::{Measure, SIZE, product_milliseconds};
use serde::{Deserialize, Serialize};

use super::binary::fat::FatBinaries;
use crate::base::child::{REPLY_MARK, joined};
use crate::base::env::Env;

pub const COMMAND: &str = "worker";

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum WorkerRequest {
    Detect {
        driver: PathBuf,
        nvml: Vec<PathBuf>,
    },
    Load {
        libraries: Vec<LibraryToLoad>,
    },
    Compute {
        work: Computation,
        driver: PathBuf,
        libraries: Vec<PathBuf>,
    },
    /// For the catalogue's generator and the tests. Nothing is loaded.
    Kernels {
        path: PathBuf,
    },
}

/// For cuBLAS and cuDNN, the file that has the functions.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Computation {
    Ptx,
    Cublas(PathBuf),
    Cudnn(PathBuf),
}

/// Why a computation gave no numbers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fault {
    Load {
        library: String,
        code: Option<i32>,
        detail: String,
    },
    NoFunction {
        function: String,
    },
    Call {
        function: String,
        code: i32,
    },
    /// The framework lists no GPU.
    NoGpu {},
    /// This release of the framework has nothing that the script could compute with.
    NoTest {},
    /// The framework raised an exception.
    Raised {
        step: String,
        detail: String,
    },
    /// Our own script is wrong.
    Script {
        detail: String,
    },
}

pub type ComputeReply = Result<Measure, Fault>;

/// `path` becomes its PATH, in which Windows looks for what a library needs in turn.
pub fn command(program: &Path, path: &[PathBuf]) -> Command {
    let mut command = Command::new(program);
    command.arg(COMMAND).current_dir(Path::new(std::path::MAIN_SEPARATOR_STR));
    if cfg!(windows) {
        command.env("PATH", joined(path));
    }
    command
}

/// The child's side.
pub fn serve(env: &Env) -> bool {
    crate::base::system::search_path_for_libraries(env);
    let Ok(request) = serde_json::from_reader(std::io::stdin().lock()) else { return false };
    match request {
        WorkerRequest::Detect { driver, nvml } => detect::detect(&driver, &nvml),
        WorkerRequest::Load { libraries } => load::load(&libraries),
        WorkerRequest::Compute { work, driver, libraries } => {
            reply(&compute(&work, &driver, &libraries))
        }
        WorkerRequest::Kernels { path } => {
            reply(&FatBinaries::read(&path).map(|all| [all.kernels(), all.with_strays()]))
        }
    }
    true
}

fn compute(work: &Computation, driver: &Path, libraries: &[PathBuf]) -> ComputeReply {
    let device = device::Device::open(driver)?;
    // By full path, since a search by name would start in our folder and not in Python's.
    for path in libraries {
        library::OpenLibrary::open(path)?;
    }
    match work {
        Computation::Ptx => matmul::multiply(&device),
        Computation::Cublas(path) => cublas::multiply(&device, &library::OpenLibrary::open(path)?),
        Computation::Cudnn(path) => cudnn::convolve(&device, &library::OpenLibrary::open(path)?),
    }
}

fn reply(value: &impl Serialize) {
    use std::io::Write;
    let text = serde_json::to_string(value).unwrap_or_default();
    // The parent has gone if this fails, and then nobody is left to tell.
    let _ = writeln!(std::io::stdout(), "\n{REPLY_MARK}{text}");
}
