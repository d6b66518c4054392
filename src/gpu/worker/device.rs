//! One GPU, through the driver API. Nothing is freed: the process ends after one computation.

use std::ffi::c_void;
use std::path::Path;
use std::ptr::null_mut;
use std::time::{Duration, Instant};

use super::Fault;
use super::library::{OpenLibrary, call};

pub type Handle = *mut c_void;

pub struct Device {
    pub driver: OpenLibrary,
}

/// Numbers in the GPU's memory.
pub struct Buffer {
    pub address: u64,
    length: usize,
}

impl Device {
    /// Takes device 0, as programs do. Its primary context, which cuBLAS and cuDNN use too,
    /// becomes the current one.
    pub fn open(driver: &Path) -> Result<Self, Fault> {
        let driver = OpenLibrary::open(driver)?;
        let (mut device, mut context) = (0, null_mut());
        // SAFETY: the types are cuda.h's, and the outputs outlive the calls.
        unsafe {
            call!(driver, cuInit(0 => u32))?;
            call!(driver, cuDeviceGet(&mut device => *mut i32, 0 => i32))?;
            call!(driver, cuDevicePrimaryCtxRetain(&mut context => *mut Handle, device => i32))?;
            call!(driver, cuCtxSetCurrent(context => Handle))?;
        }
        Ok(Self { driver })
    }

    pub fn upload(&self, numbers: &[f32]) -> Result<Buffer, Fault> {
        let (mut address, bytes) = (0, size_of_val(numbers));
        // SAFETY: the types are cuda.h's, and both sides of the copy hold `bytes`.
        unsafe {
            call!(self.driver, cuMemAlloc_v2(&mut address => *mut u64, bytes => usize))?;
            call!(self.driver, cuMemcpyHtoD_v2(address => u64, numbers.as_ptr() => *const f32, bytes => usize))?;
        }
        Ok(Buffer { address, length: numbers.len() })
    }

    /// Room for a result, full of NaN, so that a GPU that writes nothing cannot pass.
    pub fn output(&self, length: usize) -> Result<Buffer, Fault> {
        self.upload(&vec![f32::NAN; length])
    }

    /// Runs `work` twice and times the second run: the first one also loads and compiles.
    pub fn run(
        &self,
        output: &Buffer,
        mut work: impl FnMut() -> Result<(), Fault>,
    ) -> Result<(Vec<f32>, Duration), Fault> {
        let (mut numbers, mut time) = (vec![f32::NAN; output.length], Duration::ZERO);
        // SAFETY: the types are cuda.h's, and both sides of the copy hold `output.length` numbers.
        unsafe {
            for _ in 0..2 {
                let start = Instant::now();
                work()?;
                call!(self.driver, cuCtxSynchronize())?;
                time = start.elapsed();
            }
            call!(self.driver, cuMemcpyDtoH_v2(
                numbers.as_mut_ptr() => *mut f32, output.address => u64, output.length * 4 => usize))?;
        }
        Ok((numbers, time))
    }
}
