//! Stage 3: cuBLAS multiplies.

use std::ptr::null_mut;

use super::ComputeReply;
use super::device::{Device, Handle};
use super::library::{OpenLibrary, call};
use super::reference::{Matrices, SIZE};

const NOT_TRANSPOSED: i32 = 0;

pub fn multiply(device: &Device, cublas: &OpenLibrary) -> ComputeReply {
    let (mut handle, n) = (null_mut(), SIZE as i32);
    // SAFETY: the types are cublas_api.h's, and each matrix holds n × n numbers.
    unsafe {
        call!(cublas, cublasCreate_v2(&mut handle => *mut Handle))?;
        // cuBLAS reads columns first, so swapping the operands gives our row-major product.
        device.solve(&Matrices::product(), |[left, right, output]| {
            call!(cublas, cublasSgemm_v2(
                handle => Handle, NOT_TRANSPOSED => i32, NOT_TRANSPOSED => i32,
                n => i32, n => i32, n => i32,
                &1.0 => *const f32, right => u64, n => i32, left => u64, n => i32,
                &0.0 => *const f32, output => u64, n => i32))
        })
    }
}
