//! Stage 4: cuDNN convolves. Only this loads its largest part, and `zlibwapi.dll` with it.

use std::ptr::null_mut;

use super::ComputeReply;
use super::device::{Device, Handle};
use super::library::{OpenLibrary, call};
use super::reference::{FILTER, INPUT, Matrices, OUTPUT};

const NCHW: i32 = 0;
const FLOAT: i32 = 0;
const CROSS_CORRELATION: i32 = 1;
/// Every cuDNN from 7 to 9 has it, and it needs no workspace.
const IMPLICIT_GEMM: i32 = 0;

pub fn convolve(device: &Device, cudnn: &OpenLibrary) -> ComputeReply {
    let [mut handle, mut kernel, mut convolution] = [null_mut(); 3];
    // SAFETY: the types are cudnn.h's, and each buffer has the shape that its descriptor gives.
    unsafe {
        call!(cudnn, cudnnCreate(&mut handle => *mut Handle))?;
        let tensor = |shape: [usize; 4]| {
            let (mut tensor, [n, c, h, w]) = (null_mut(), shape.map(|size| size as i32));
            call!(cudnn, cudnnCreateTensorDescriptor(&mut tensor => *mut Handle))?;
            call!(cudnn, cudnnSetTensor4dDescriptor(
                tensor => Handle, NCHW => i32, FLOAT => i32, n => i32, c => i32, h => i32, w => i32))
            .map(|()| tensor)
        };
        let (from, to) = (tensor(INPUT)?, tensor(OUTPUT)?);
        let [k, c, h, w] = FILTER.map(|size| size as i32);
        call!(cudnn, cudnnCreateFilterDescriptor(&mut kernel => *mut Handle))?;
        call!(cudnn, cudnnSetFilter4dDescriptor(
            kernel => Handle, FLOAT => i32, NCHW => i32, k => i32, c => i32, h => i32, w => i32))?;
        call!(cudnn, cudnnCreateConvolutionDescriptor(&mut convolution => *mut Handle))?;
        // No padding; strides and dilations of 1.
        call!(cudnn, cudnnSetConvolution2dDescriptor(
            convolution => Handle, 0 => i32, 0 => i32, 1 => i32, 1 => i32, 1 => i32, 1 => i32,
            CROSS_CORRELATION => i32, FLOAT => i32))?;
        device.solve(&Matrices::convolution(), |[input, filter, output]| {
            call!(cudnn, cudnnConvolutionForward(
                handle => Handle, &1.0 => *const f32, from => Handle, input => u64,
                kernel => Handle, filter => u64, convolution => Handle, IMPLICIT_GEMM => i32,
                null_mut() => Handle, 0 => usize, &0.0 => *const f32, to => Handle, output => u64))
        })
    }
}
