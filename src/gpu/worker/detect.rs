//! Asks NVML and the driver API about the driver and its GPUs.

use std::ffi::{CStr, c_void};
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

use super::library::{OpenLibrary, call};
use super::{Fault, reply};
use crate::base::version::Version;
use crate::gpu::driver::{Driver, DriverState, Gpu};

const CAPABILITY_MAJOR: i32 = 75;
const CAPABILITY_MINOR: i32 = 76;
const TEXT_LENGTH: usize = 256;

pub fn detect(cuda: &Path, nvml: &[PathBuf]) {
    let mut driver = Driver::default();
    if let Some(nvml) = nvml.iter().find_map(|path| OpenLibrary::open(path).ok()) {
        // NVML is only a second witness; the driver API decides.
        let _ = ask_nvml(&nvml, &mut driver);
    }
    reply(&driver);
    let answer = OpenLibrary::open(cuda).and_then(|library| ask_cuda(&library, &mut driver));
    driver.state = match answer {
        Ok(()) => DriverState::Ready,
        Err(Fault::Call { code, .. }) => DriverState::Refused { code },
        Err(Fault::Load { detail, .. }) if is_absent(cuda, &detail) => DriverState::Missing,
        Err(Fault::Load { detail, .. } | Fault::NoFunction { function: detail }) => {
            DriverState::Broken { detail }
        }
        Err(other) => DriverState::Broken { detail: format!("{other:?}") },
    };
    reply(&driver);
}

/// On Linux the message starts with the name that was not found, which may be a dependency's.
fn is_absent(library: &Path, detail: &str) -> bool {
    !library.is_absolute() && (cfg!(windows) || detail.starts_with(&*library.to_string_lossy()))
}

fn text(buffer: &[u8]) -> String {
    CStr::from_bytes_until_nul(buffer)
        .map(|text| text.to_string_lossy().into_owned())
        .unwrap_or_default()
}

fn gpu(name: &[u8], memory_bytes: Option<u64>, major: i32, minor: i32) -> Gpu {
    let is_known = major > 0 && minor >= 0;
    let capability = is_known.then(|| Version::new(&[major, minor].map(i32::unsigned_abs)));
    Gpu { name: text(name), memory_bytes, capability }
}

fn ask_nvml(nvml: &OpenLibrary, driver: &mut Driver) -> Result<(), Fault> {
    let (mut buffer, mut count) = ([0u8; TEXT_LENGTH], 0);
    // SAFETY: the types are nvml.h's, and each output is as large as the call is told.
    unsafe {
        call!(nvml, nvmlInit_v2())?;
        call!(nvml, nvmlSystemGetDriverVersion(buffer.as_mut_ptr() => *mut u8, 80 => u32))?;
        driver.version = Version::leading(&text(&buffer));
        call!(nvml, nvmlDeviceGetCount_v2(&mut count => *mut u32))?;
        for index in 0..count.min(64) {
            let (mut device, mut memory, mut major, mut minor) = (null_mut(), [0u64; 3], 0, 0);
            call!(nvml, nvmlDeviceGetHandleByIndex_v2(index => u32, &mut device => *mut *mut c_void))?;
            call!(nvml, nvmlDeviceGetName(device => *mut c_void, buffer.as_mut_ptr() => *mut u8, 96 => u32))?;
            let sized = call!(nvml, nvmlDeviceGetMemoryInfo(device => *mut c_void, &mut memory => *mut [u64; 3]));
            let _ = call!(nvml, nvmlDeviceGetCudaComputeCapability(
                device => *mut c_void, &mut major => *mut i32, &mut minor => *mut i32));
            driver.gpus.push(gpu(&buffer, sized.ok().map(|()| memory[0]), major, minor));
        }
    }
    Ok(())
}

fn ask_cuda(cuda: &OpenLibrary, driver: &mut Driver) -> Result<(), Fault> {
    let (mut ceiling, mut count, mut gpus) = (0, 0, Vec::new());
    driver.library = cuda.file("cuInit");
    // SAFETY: the types are cuda.h's, and each output is as large as the call is told.
    unsafe {
        if call!(cuda, cuDriverGetVersion(&mut ceiling => *mut i32)).is_ok() && ceiling > 0 {
            driver.cuda = Some(Version::from_cuda_number(ceiling.unsigned_abs()));
        }
        call!(cuda, cuInit(0 => u32))?;
        call!(cuda, cuDeviceGetCount(&mut count => *mut i32))?;
        for index in 0..count.min(64) {
            let (mut device, mut name, mut memory) = (0, [0u8; TEXT_LENGTH], 0);
            call!(cuda, cuDeviceGet(&mut device => *mut i32, index => i32))?;
            call!(cuda, cuDeviceGetName(name.as_mut_ptr() => *mut u8, TEXT_LENGTH as i32 - 1 => i32, device => i32))?;
            let sized = call!(cuda, cuDeviceTotalMem_v2(&mut memory => *mut usize, device => i32));
            let [mut major, mut minor] = [CAPABILITY_MAJOR, CAPABILITY_MINOR].map(|attribute| {
                let mut value = 0;
                let _ = call!(cuda, cuDeviceGetAttribute(&mut value => *mut i32, attribute => i32, device => i32));
                value
            });
            let _ = call!(cuda, cuDeviceComputeCapability(&mut major => *mut i32, &mut minor => *mut i32, device => i32));
            gpus.push(gpu(&name, sized.ok().map(|()| memory as u64), major, minor));
        }
    }
    // CUDA's list replaces NVML's: it has the order, and the omissions, that a framework sees.
    driver.gpus = gpus;
    Ok(())
}
