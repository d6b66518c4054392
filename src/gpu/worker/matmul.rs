//! Stage 2: the driver compiles our PTX and multiplies with it.

use std::ffi::{c_char, c_void};
use std::ptr::{from_ref, null_mut};

use super::ComputeReply;
use super::device::{Device, Handle};
use super::library::call;
use super::reference::{Matrices, SIZE};

const PTX: &str = concat!(include_str!("../../../assets/matmul.ptx"), "\0");
const BLOCK: u32 = 16;

pub fn multiply(device: &Device) -> ComputeReply {
    let driver = &device.driver;
    let (mut module, mut kernel, size) = (null_mut(), null_mut(), SIZE as u32);
    // SAFETY: the types are cuda.h's, the texts end in zeros, and the arguments are the kernel's.
    unsafe {
        call!(driver, cuModuleLoadData(&mut module => *mut Handle, PTX.as_ptr() => *const u8))?;
        call!(driver, cuModuleGetFunction(
            &mut kernel => *mut Handle, module => Handle, c"matmul".as_ptr() => *const c_char))?;
        device.solve(&Matrices::product(), |addresses| {
            let [left, right, output] = addresses.each_ref().map(|one| from_ref(one).cast());
            let mut arguments = [left, right, output, from_ref(&size).cast()];
            call!(driver, cuLaunchKernel(
                kernel => Handle,
                size / BLOCK => u32, size / BLOCK => u32, 1 => u32,
                BLOCK => u32, BLOCK => u32, 1 => u32,
                0 => u32, null_mut() => Handle,
                arguments.as_mut_ptr() => *mut *const c_void, null_mut() => *mut Handle))
        })
    }
}
