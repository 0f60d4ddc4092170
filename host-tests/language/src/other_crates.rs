//! Math that reaches a kernel through `half`, `libm` and `num-traits`.

use cuda_device::prelude::*;

/// Two traits in scope have each of these methods.
pub mod two_traits {
    #![allow(unused_imports, reason = "the types' own methods win over both")]

    use cuda_device::prelude::*;
    use num_traits::Float;

    fn ours<F: cuda_device::math::Float>(x: F) -> F {
        x.sqrt()
    }

    fn theirs<F: Float>(x: F) -> F {
        x.sqrt()
    }

    #[kernel(block = 1)]
    pub fn roots(x: f32, y: f64, out: GlobalSlice<f64>) {
        let singles = [x.sqrt(), f32::sqrt(x), ours(x), theirs(x), Float::sqrt(x)];
        out.store(0, singles.into_iter().map(f32::floor).sum::<f32>().into());
        out.store(
            1,
            y.sqrt().powi(3).mul_add(y.round(), (y - 4.0).sin_cos().1),
        );
        out.store(2, cuda_device::math::Float::sqrt(y));
    }
}

/// The conversions whose NaNs show, with the low half of `bits` as a 16-bit float.
#[inline(always)]
pub fn conversions(bits: u32) -> [u32; 7] {
    let (single, short) = (f32::from_bits(bits), bits as u16);
    let (half, brain) = (f16::from_bits(short), bf16::from_bits(short));
    let chosen = if bits & 1 == 0 { -single } else { f32::NAN };
    [
        f16::from_f32(single).to_bits().into(),
        bf16::from_f32(single).to_bits().into(),
        half.to_f32().to_bits(),
        brain.to_f32().to_bits(),
        f16::from_f32(half.to_f32()).to_bits().into(),
        bf16::from_f32(-half.to_f32()).to_bits().into(),
        f16::from_f32(chosen).to_bits().into(),
    ]
}

#[kernel(block = 256, arch = "sm_80")]
pub fn convert(input: &[u32], mut out: DisjointSlice<[u32; 7]>) {
    *out.get_mut().unwrap() = conversions(input[thread::global_rank()]);
}

#[kernel(block = 256, arch = "sm_80")]
pub fn scale(input: &[[bf16; 4]], factor: f32, mut out: DisjointSlice<[f16; 4]>) {
    let wide = input[thread::global_rank()].map(bf16::to_f32);
    *out.get_mut().unwrap() = wide.map(|x| f16::from_f32(x * factor));
}

#[inline(always)]
pub fn roundings(bits: u32) -> [u64; 8] {
    let x = f32::from_bits(bits);
    let y = f64::from_bits(u64::from(bits) << 32 | u64::from(bits));
    let [a, b, c, d] = [libm::floorf, libm::ceilf, libm::truncf, libm::rintf]
        .map(|round: fn(f32) -> f32| round(x).to_bits().into());
    let [e, f, g, h] = [libm::floor, libm::ceil, libm::trunc, libm::rint]
        .map(|round: fn(f64) -> f64| round(y).to_bits());
    [a, b, c, d, e, f, g, h]
}

#[kernel(block = 256)]
pub fn round_by_libm(input: &[u32], mut out: DisjointSlice<[u64; 8]>) {
    *out.get_mut().unwrap() = roundings(input[thread::global_rank()]);
}

#[kernel(block = 1)]
pub fn exact_by_libm(x: f32, y: f64, out: GlobalSlice<f64>) {
    out.store(0, libm::floorf(libm::sqrtf(libm::fmaf(x, x, x))).into());
    out.store(1, libm::trunc(libm::sqrt(libm::fma(y, y, y))));
}

macro_rules! everything {
    ($($kernel:ident, $twin:ident: $float:ident;)*) => {$(
        #[kernel(block = 1)]
        pub fn $kernel(x: $float, y: $float, out: GlobalSlice<[$float; 30]>) {
            use libm::Libm as L;
            everything!(out, x, y, num_traits::Float, L::<$float>::erf, L::<$float>::erfc, L::<$float>::tgamma, L::<$float>::lgamma, L::<$float>::asinh, L::<$float>::acosh, L::<$float>::atanh);
        }

        #[kernel(block = 1)]
        pub fn $twin(x: $float, y: $float, out: GlobalSlice<[$float; 30]>) {
            use cuda_device::math::{Float, erf, erfc, gamma, ln_gamma};
            everything!(out, x, y, Float, erf, erfc, gamma, ln_gamma, Float::asinh, Float::acosh, Float::atanh);
        }
    )*};
    ($out:ident, $x:ident, $y:ident, $float:path, $($function:path),*) => {
        use $float as F;
        let (sine, cosine) = F::sin_cos($y);
        $out.store(0, [
            F::round($x), F::cbrt($x), F::exp($x), F::exp2($x), F::exp_m1($x), F::ln($x), F::log2($x),
            F::log10($x), F::ln_1p($x), F::sin($x), F::cos($x), F::tan($x), F::asin($y), F::acos($y),
            F::atan($x), F::sinh($x), F::cosh($x), F::tanh($x), F::powf($x, $y), F::atan2($x, $y),
            F::hypot($x, $y), sine, cosine, $($function($x)),*
        ]);
    };
}

everything! {
    singles_by_libm, singles: f32;
    doubles_by_libm, doubles: f64;
}

/// Converts one number here, and one in another crate.
#[kernel(block = 1)]
pub fn narrow_in_two_crates(x: f32, y: f32, out: GlobalSlice<f16>) {
    out.store(0, f16::from_f32(x));
    out.store(1, harness::helper::narrow(y));
}
