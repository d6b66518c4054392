//! Stage 2: the driver compiles our PTX and multiplies with it.

use std::ffi::{c_char, c_void};
use std::ptr::null_mut;

use super::ComputeReply;
use super::device::{Device, Handle};
use super::library::call;
use super::reference::{Product, SIZE};

const PTX: &str = concat!(include_str!("../../../assets/matmul.ptx"), "\0");
const BLOCK: u32 = 16;

pub fn multiply(device: &Device) -> ComputeReply {
    let (driver, product) = (&device.driver, Product::new());
    let (left, right) = (device.upload(&product.left)?, device.upload(&product.right)?);
    let output = device.output(SIZE * SIZE)?;
    let (mut module, mut kernel, size) = (null_mut(), null_mut(), SIZE as u32);
    let mut arguments: [*const c_void; 4] = [
        (&raw const left.address).cast(),
        (&raw const right.address).cast(),
        (&raw const output.address).cast(),
        (&raw const size).cast(),
    ];
    // SAFETY: the types are cuda.h's, the texts end in zeros, and the arguments are the kernel's.
    let (numbers, time) = unsafe {
        call!(driver, cuModuleLoadData(&mut module => *mut Handle, PTX.as_ptr() => *const u8))?;
        call!(driver, cuModuleGetFunction(
            &mut kernel => *mut Handle, module => Handle, c"matmul".as_ptr() => *const c_char))?;
        device.run(&output, || {
            call!(driver, cuLaunchKernel(
                kernel => Handle,
                size / BLOCK => u32, size / BLOCK => u32, 1 => u32,
                BLOCK => u32, BLOCK => u32, 1 => u32,
                0 => u32, null_mut() => Handle,
                arguments.as_mut_ptr() => *mut *const c_void, null_mut() => *mut Handle))
        })?
    };
    Ok(product.compare(&numbers, time))
}
