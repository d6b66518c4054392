//! The problems that the GPU gets, and the CPU's answers.
//!
//! Inputs are small integers, which TF32 holds exactly, and no sum outgrows single precision: a
//! healthy GPU is exactly right. No input is symmetric, so a transposed result shows.

use std::time::{Duration, Instant};

use matrixmultiply::sgemm;
use serde::{Deserialize, Serialize};

pub const SIZE: usize = 512;

/// Far below the 1 by which any true mistake misses, and above what an FFT convolution rounds off.
const TOLERANCE: f64 = 0.05;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measure {
    /// The largest difference from the CPU's result. `None` if the GPU gave NaN or infinity.
    pub error: Option<f64>,
    pub gpu_ms: f64,
    pub cpu_ms: f64,
}

impl Measure {
    pub fn is_right(&self) -> bool {
        self.error.is_some_and(|error| error <= TOLERANCE)
    }
}

/// From -4 to 4, in an order without a short period.
fn integers(count: usize, seed: u32) -> Vec<f32> {
    let states = std::iter::successors(Some(seed), |s| {
        Some(s.wrapping_mul(1_664_525).wrapping_add(1_013_904_223))
    });
    states.take(count).map(|state| ((state >> 16) % 9) as f32 - 4.0).collect()
}

/// The shapes of the convolution, as cuDNN takes them.
pub const INPUT: [usize; 4] = [1, 3, 32, 40];
pub const FILTER: [usize; 4] = [8, 3, 3, 5];
pub const OUTPUT: [usize; 4] = [1, 8, 30, 36];

pub struct Matrices {
    pub operands: [Vec<f32>; 2],
    pub output_length: usize,
    solve: fn(&[f32], &[f32]) -> Vec<f32>,
}

impl Matrices {
    pub fn product() -> Self {
        let operands = [integers(SIZE * SIZE, 1), integers(SIZE * SIZE, 2)];
        Self { operands, output_length: SIZE * SIZE, solve: multiply }
    }

    pub fn convolution() -> Self {
        let operands = [integers(INPUT.iter().product(), 3), integers(FILTER.iter().product(), 4)];
        Self { operands, output_length: OUTPUT.iter().product(), solve: convolve }
    }

    pub fn compare(&self, numbers: &[f32], time: Duration) -> Measure {
        let start = Instant::now();
        let expected = (self.solve)(&self.operands[0], &self.operands[1]);
        let cpu_ms = start.elapsed().as_secs_f64() * 1e3;
        let differences = numbers.iter().zip(&expected).map(|(a, b)| f64::from(a - b).abs());
        let is_finite = numbers.iter().all(|number| number.is_finite());
        let error = is_finite.then(|| differences.fold(0.0, f64::max));
        Measure { error, gpu_ms: time.as_secs_f64() * 1e3, cpu_ms }
    }
}

/// How long the CPU takes for the product, to stand beside a framework's time.
pub fn product_milliseconds() -> f64 {
    Matrices::product().compare(&[], Duration::ZERO).cpu_ms
}

fn multiply(left: &[f32], right: &[f32]) -> Vec<f32> {
    let (mut result, row) = (vec![0.0; SIZE * SIZE], SIZE as isize);
    let (left, right, output) = (left.as_ptr(), right.as_ptr(), result.as_mut_ptr());
    // SAFETY: all three hold SIZE × SIZE numbers, row after row.
    unsafe { sgemm(SIZE, SIZE, SIZE, 1.0, left, row, 1, right, row, 1, 0.0, output, row, 1) };
    result
}

fn convolve(input: &[f32], filter: &[f32]) -> Vec<f32> {
    let ([_, _, height, width], [_, channels, rows, columns]) = (INPUT, FILTER);
    let [_, _, out_height, out_width] = OUTPUT;
    let element = |weights: &[f32], index: usize| {
        let (y, x) = (index / out_width, index % out_width);
        let term = |(tap, weight): (usize, &f32)| {
            let (channel, row, column) =
                (tap / (rows * columns), tap / columns % rows, tap % columns);
            weight * input[(channel * height + y + row) * width + x + column]
        };
        weights.iter().enumerate().map(term).sum()
    };
    let map = |weights| (0..out_height * out_width).map(move |index| element(weights, index));
    filter.chunks(channels * rows * columns).flat_map(map).collect()
}
