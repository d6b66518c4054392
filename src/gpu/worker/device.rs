//! One GPU, through the driver API. Nothing is freed: the process ends after one computation.

use std::ffi::c_void;
use std::path::Path;
use std::ptr::null_mut;
use std::time::{Duration, Instant};

use super::library::{OpenLibrary, call};
use super::reference::Matrices;
use super::{ComputeReply, Fault};

pub type Handle = *mut c_void;

pub struct Device {
    pub driver: OpenLibrary,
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

    /// Gives their address in the GPU's memory.
    fn upload(&self, numbers: &[f32]) -> Result<u64, Fault> {
        let (mut address, bytes) = (0, size_of_val(numbers));
        // SAFETY: the types are cuda.h's, and both sides of the copy hold `bytes`.
        unsafe {
            call!(self.driver, cuMemAlloc_v2(&mut address => *mut u64, bytes => usize))?;
            call!(self.driver, cuMemcpyHtoD_v2(address => u64, numbers.as_ptr() => *const f32, bytes => usize))?;
        }
        Ok(address)
    }

    /// `work` gets the addresses of the two operands and of the output. It runs twice, and the
    /// second run is timed: the first one also loads and compiles.
    pub fn solve(
        &self,
        problem: &Matrices,
        work: impl Fn([u64; 3]) -> Result<(), Fault>,
    ) -> ComputeReply {
        // The output starts as NaN, so that a GPU that writes nothing cannot pass.
        let (mut numbers, mut time) = (vec![f32::NAN; problem.output_length], Duration::ZERO);
        let (left, right) =
            (self.upload(&problem.operands[0])?, self.upload(&problem.operands[1])?);
        let output = self.upload(&numbers)?;
        // SAFETY: the types are cuda.h's, and both sides of the copy hold `output_length` numbers.
        unsafe {
            for _ in 0..2 {
                let start = Instant::now();
                work([left, right, output])?;
                call!(self.driver, cuCtxSynchronize())?;
                time = start.elapsed();
            }
            call!(self.driver, cuMemcpyDtoH_v2(
                numbers.as_mut_ptr() => *mut f32, output => u64, problem.output_length * 4 => usize))?;
        }
        Ok(problem.compare(&numbers, time))
    }
}
