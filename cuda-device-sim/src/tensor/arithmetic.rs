//! How a tensor core adds the products of 32 bytes to a sum.
//!
//! The PTX ISA leaves the rounding open. This is the H100's: the products are exact, every term is cut
//! off 25 bits below the largest exponent, and the total is rounded toward zero. For FP8 in `wgmma` the
//! terms and the total keep only 13 bits after the point. Tests compare these bits with a GPU's.

use cuda_device_abi::{Float8, Format};
use half::{bf16, f16};

/// Smaller terms are cut off as if the largest had this exponent.
const LEAST_EXPONENT: i32 = -133;
/// The exponent of a zero, which loses to every other even in a product.
const NO_EXPONENT: i32 = -400;

/// Which instruction multiplies.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Unit {
    Warp,
    Warpgroup,
}

/// `cvt.rn` to `f16` or `bf16`, which gives every NaN the same bits.
pub(crate) fn round(format: Format, value: f32) -> u16 {
    match format {
        _ if value.is_nan() => 0x7fff,
        Format::F16 => f16::from_f32(value).to_bits(),
        _ => bf16::from_f32(value).to_bits(),
    }
}

/// The exponent in a type whose subnormal numbers have the exponent `least`.
fn exponent(value: f32, least: i32) -> i32 {
    if value == 0.0 {
        return NO_EXPONENT;
    }
    (i32::from((value.to_bits() >> 23) as u8) - 127).max(least)
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// A row of a left operand, or a column of a right one.
#[derive(Clone, Copy)]
pub(crate) struct Line {
    format: Format,
    len: usize,
    values: [f32; 32],
    exponents: [i16; 32],
    is_finite: bool,
}

impl Line {
    /// `bits` are the line's 32 bytes, two at a time.
    pub(crate) fn new(format: Format, bits: [u16; 16]) -> Self {
        let byte = |k: usize| bits[k / 2].to_le_bytes()[k % 2];
        let word = |k: usize| u32::from(bits[2 * k]) | u32::from(bits[2 * k + 1]) << 16;
        let value = |k: usize| match format {
            Format::F16 => f16::from_bits(bits[k]).to_f32(),
            Format::Bf16 => bf16::from_bits(bits[k]).to_f32(),
            Format::Tf32 => f32::from_bits(word(k) & !0x1fff),
            Format::E4m3 => Float8::E4M3.widen(byte(k)),
            Format::E5m2 => Float8::E5M2.widen(byte(k)),
            Format::S8 => byte(k).cast_signed().into(),
            Format::U8 => byte(k).into(),
        };
        let (len, least) = match format {
            Format::F16 => (16, -14),
            Format::Bf16 => (16, -126),
            Format::Tf32 => (8, -126),
            Format::E4m3 => (32, Float8::E4M3.least),
            Format::E5m2 => (32, Float8::E5M2.least),
            Format::S8 | Format::U8 => (32, 0),
        };
        let values = std::array::from_fn(|k| if k < len { value(k) } else { 0.0 });
        Self {
            format,
            len,
            values,
            exponents: values.map(|value| exponent(value, least) as i16),
            is_finite: values.iter().all(|value| value.is_finite()),
        }
    }

    /// `sum` plus the products of the two lines. A sum of integers is passed as its bits, and wraps around.
    pub(crate) fn dot(&self, other: &Self, sum: f32, unit: Unit) -> f32 {
        let pairs = self.values[..self.len].iter().zip(&other.values);
        let products = pairs.map(|(&a, &b)| f64::from(a) * f64::from(b));
        let (kept_bits, mask) = match self.format {
            Format::S8 | Format::U8 => {
                let total = products.sum::<f64>() as i32;
                return f32::from_bits(sum.to_bits().wrapping_add_signed(total));
            }
            Format::E4m3 | Format::E5m2 if unit == Unit::Warpgroup => (13, !0x3ff),
            _ => (25, u32::MAX),
        };
        if !(self.is_finite && other.is_finite && sum.is_finite()) {
            let total = (products.sum::<f64>() + f64::from(sum)) as f32;
            let nan = f32::from_bits(0x7fff_ffff);
            return if total.is_nan() { nan } else { total };
        }
        let exponents = (0..32).map(|k| self.exponents[k] + other.exponents[k]);
        let largest = exponents.fold(exponent(sum, -126) as i16, i16::max);
        let scale = power_of_two(kept_bits - i32::from(largest).max(LEAST_EXPONENT));
        let cut = |term: f64| (term * scale) as i64;
        let total = products.map(cut).sum::<i64>() + cut(sum.into());
        f32::from_bits(toward_zero(total as f64 / scale).to_bits() & mask)
    }
}

/// A total of 2^128 or more becomes infinite.
fn toward_zero(exact: f64) -> f32 {
    let nearest = exact as f32;
    if f64::from(nearest).abs() > exact.abs() && exact.abs() < power_of_two(128) {
        f32::from_bits(nearest.to_bits() - 1)
    } else {
        nearest
    }
}
