//! The problems that the GPU gets, and the CPU's answers.
//!
//! Inputs are small integers, which TF32 holds exactly, and no sum outgrows single precision: a
//! healthy GPU is exactly right. No input is symmetric, so a transposed result shows.

use std::time::{Duration, Instant};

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
    fn of(numbers: &[f32], time: Duration, reference: impl FnOnce() -> Vec<f32>) -> Self {
        let start = Instant::now();
        let expected = reference();
        let cpu_ms = start.elapsed().as_secs_f64() * 1e3;
        let differences = numbers.iter().zip(&expected).map(|(a, b)| f64::from(a - b).abs());
        let error = numbers
            .iter()
            .all(|number| number.is_finite())
            .then(|| differences.fold(0.0, f64::max));
        Self { error, gpu_ms: time.as_secs_f64() * 1e3, cpu_ms }
    }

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

pub struct Product {
    pub left: Vec<f32>,
    pub right: Vec<f32>,
}

impl Product {
    pub fn new() -> Self {
        Self { left: integers(SIZE * SIZE, 1), right: integers(SIZE * SIZE, 2) }
    }

    pub fn compare(&self, numbers: &[f32], time: Duration) -> Measure {
        Measure::of(numbers, time, || {
            let (mut result, row) = (vec![0.0; SIZE * SIZE], SIZE as isize);
            let (left, right) = (self.left.as_ptr(), self.right.as_ptr());
            // SAFETY: all three hold SIZE × SIZE numbers, row after row.
            unsafe {
                matrixmultiply::sgemm(
                    SIZE,
                    SIZE,
                    SIZE,
                    1.0,
                    left,
                    row,
                    1,
                    right,
                    row,
                    1,
                    0.0,
                    result.as_mut_ptr(),
                    row,
                    1,
                );
            }
            result
        })
    }
}

/// How long the CPU takes for the product, to stand beside a framework's time.
pub fn product_milliseconds() -> f64 {
    Product::new().compare(&[], Duration::ZERO).cpu_ms
}

pub struct Convolution {
    pub input: Vec<f32>,
    pub filter: Vec<f32>,
}

impl Convolution {
    pub const INPUT: [usize; 4] = [1, 3, 32, 40];
    pub const FILTER: [usize; 4] = [8, 3, 3, 5];
    pub const OUTPUT: [usize; 4] = [1, 8, 30, 36];

    pub fn new() -> Self {
        Self {
            input: integers(Self::INPUT.iter().product(), 3),
            filter: integers(Self::FILTER.iter().product(), 4),
        }
    }

    pub fn compare(&self, numbers: &[f32], time: Duration) -> Measure {
        let ([_, _, height, width], [_, channels, rows, columns]) = (Self::INPUT, Self::FILTER);
        let [_, maps, out_height, out_width] = Self::OUTPUT;
        let element = |index: usize| {
            let (map, y, x) = (
                index / (out_height * out_width),
                index / out_width % out_height,
                index % out_width,
            );
            let weights = self
                .filter
                .iter()
                .skip(map * channels * rows * columns)
                .take(channels * rows * columns);
            let term = |(tap, weight): (usize, &f32)| {
                let (channel, row, column) =
                    (tap / (rows * columns), tap / columns % rows, tap % columns);
                weight * self.input[(channel * height + y + row) * width + x + column]
            };
            weights.enumerate().map(term).sum()
        };
        Measure::of(numbers, time, || (0..maps * out_height * out_width).map(element).collect())
    }
}
