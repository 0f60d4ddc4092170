//! Safe code that LLVM or `ptxas` gets wrong unless the link step mends it.

use core::sync::atomic::{Ordering, compiler_fence};

use bytemuck::{Pod, Zeroable};
use cuda_device::prelude::*;

/// Makes a kernel that stores a function of each input, and that function for the host to call.
macro_rules! maps {
    ($($kernel:ident, $function:ident: |$x:ident: $from:ty| -> $to:ty $body:block)*) => {$(
        #[inline]
        pub fn $function($x: $from) -> $to $body

        #[kernel(block = 32)]
        pub fn $kernel(inputs: &[$from], mut out: DisjointSlice<$to>) {
            if let Some(slot) = out.get_mut() {
                *slot = $function(inputs[thread::global_rank()]);
            }
        }
    )*};
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Packed {
    pub tag: u8,
    pub single: f32,
    pub double: f64,
}

fn sorted<const N: usize>(seed: u32) -> [u32; N] {
    let mut keys = core::array::from_fn(|k| {
        (seed ^ k as u32)
            .wrapping_mul(0x9e37_79b9)
            .rotate_left(seed % 32)
    });
    keys.sort_unstable();
    keys
}

struct Link {
    value: u32,
    next: &'static Link,
}

static PING: Link = Link {
    value: 3,
    next: &PONG,
};
static PONG: Link = Link {
    value: 5,
    next: &PING,
};
static ALONE: Link = Link {
    value: 7,
    next: &ALONE,
};

maps! {
    cycles, cycles_of: |turns: u32| -> u32 {
        let start = if turns.is_multiple_of(3) { &ALONE } else { &PING };
        (0..turns).fold(start, |link, _| link.next).value
    }
    float_bytes, float_bytes_of: |x: f32| -> [u8; 4] { (x * 2.0).to_le_bytes() }
    packed, packed_of: |x: f32| -> Packed { Packed { tag: 1, single: x * 2.0, double: f64::from(x) / 3.0 } }
    low_byte, low_byte_of: |x: f32| -> u8 { (x + 8_388_608.0).to_bits() as u8 }
    low_parts, low_parts_of: |x: f32| -> [u32; 3] {
        let bits = (f64::from(x) / 7.0).to_bits();
        [bits as u32, 0, u32::from(bits as u16)]
    }
    clamped, clamped_of: |x: f32| -> [f32; 2] { [x.clamp(-3.0, -0.5), if x <= 0.0 { 0.0 } else { x }] }
    shifted, shifted_of: |x: f32| -> i16 { (x.to_bits() as i16).checked_shr(x as u32).unwrap_or(7) }
    half_bytes, half_bytes_of: |x: f32| -> [u8; 2] { f16::from_f32(x).to_le_bytes() }
    shorts, shorts_of: |x: i16| -> [i32; 7] {
        let (overflowed, wrapped) = (0_i16.overflowing_sub(x), (x >> 1).wrapping_mul(-2));
        [x.saturating_neg(), x.wrapping_neg(), x.wrapping_abs(), x.saturating_abs(), overflowed.0, overflowed.1.into(), wrapped]
            .map(i32::from)
    }
    absolutes, absolutes_of: |x: i32| -> [i64; 2] {
        let long = (i64::from(x) << 32).wrapping_abs();
        [x.wrapping_abs().min(0).into(), i64::from(long < 5)]
    }
    signs, signs_of: |bits: u64| -> [u64; 6] {
        let (single, double) = (f32::from_bits((bits >> 32) as u32), f64::from_bits(bits));
        let [a, b, c] = [-single, single.abs(), 1_f32.copysign(-single)].map(|it| it.to_bits().into());
        [a, b, c, (-double).to_bits(), double.abs().to_bits(), double.copysign(-1.0).to_bits()]
    }
    far_apart, far_apart_of: |step: i32| -> u32 {
        let (mut at, mut hash) = (-step, 0_u32);
        while at < step {
            (at, hash) = (at.wrapping_add(1 << 24), hash.rotate_left(3) ^ at.cast_unsigned());
        }
        hash
    }
    sort_24, sort_24_of: |seed: u32| -> [u32; 24] { sorted(seed) }
    sort_200, sort_200_of: |seed: u32| -> [u32; 200] { sorted(seed) }
    fenced, fenced_of: |x: u32| -> u32 {
        compiler_fence(Ordering::SeqCst);
        x + 1
    }
    function_name, function_name_of: |x: u32| -> u32 { x + 2 }
    inlined_at, inlined_at_of: |x: u32| -> u32 { x + 3 }
}

/// Reads element 7, or element 6 if the key is not less than 5.
#[kernel(block = 32)]
pub fn step_back(keys: &[u32], elements: &[u32], mut out: DisjointSlice<u32>) {
    let less = keys[thread::global_rank()] < 5;
    let address = elements[..8]
        .as_ptr()
        .wrapping_add(7)
        .wrapping_sub(usize::from(!less));
    // SAFETY: the address is that of element 6 or 7, of the eight that are there.
    *out.get_mut().unwrap() = unsafe { address.read() };
}

/// If `index` is out of bounds, the loop never ends.
#[kernel(block = 1)]
pub fn guarded_by_a_loop(index: usize, step: u32, out: GlobalSlice<u32>) {
    let mut n = 1_u32;
    while index >= out.len() || n != 0 {
        n = n.wrapping_mul(step);
    }
    out.store(index, 7);
}

#[kernel(block = 1)]
pub fn counted_loop(turns: usize, out: GlobalSlice<f32>) {
    out.store(0, (0..turns).fold(1.0, |x, _| 1.0 + 0.5 * x));
}

#[kernel(block = 1)]
pub fn long_cell(value: u64, out: GlobalSlice<u64>) {
    out.store(0, out.load(1) + value);
}

/// Reads element 1 of one array, and then element 0 of the array that the key chooses.
#[kernel(block = 1)]
pub fn chosen_array(key: u32, out: GlobalSlice<u32>) {
    static LEFT: SharedArray<u32, 2, 8> = SharedArray::UNINIT;
    static RIGHT: SharedArray<u32, 2, 8> = SharedArray::UNINIT;
    for (index, array) in [&LEFT, &RIGHT].into_iter().enumerate() {
        array.store(0, 10 * index as u32 + key);
        array.store(1, 10 * index as u32 + key + 1);
    }
    block::sync();
    let second = LEFT.load(1);
    let chosen = if key > 4 { &RIGHT } else { &LEFT };
    out.store(0, second * 100 + chosen.load(0));
}

#[derive(Clone, Copy)]
struct Tagged(u32, u8, u8);

maps! {
    chosen_local, chosen_local_of: |x: u32| -> u32 {
        let both = core::hint::black_box([Tagged(x, 1, x as u8), Tagged(!x, 2, 3)]);
        let Tagged(word, a, b) = if x & 5 == 0 { both[1] } else { both[0] };
        word ^ (u32::from(a) * 33 + u32::from(b))
    }
}

/// Indexes bytes in constant memory by a truth value.
#[kernel(block = 8)]
pub fn flagged_byte(least: u32, most: u32, out: GlobalSlice<u8>) {
    #[constant]
    static BYTES: [u8; 3] = [8, 26, 237];
    let rank = thread::rank() as u32;
    out.store(
        rank as usize,
        BYTES[usize::from(rank >= least && rank <= most)],
    );
}

/// Stores the low byte of an integer, whose register then serves a float.
#[kernel(block = 32)]
pub fn byte_then_float(inputs: &[u32], mut low: DisjointSlice<u8>, mut out: DisjointSlice<f32>) {
    if let (Some(low), Some(out)) = (low.get_mut(), out.get_mut()) {
        let bits = inputs[thread::global_rank()];
        *low = bits as u8;
        let mut x = f32::from_bits(bits);
        while x > 1.0 {
            x *= 0.5;
        }
        *out = x;
    }
}

/// Compares a number, whose bytes are swapped so many times, with a float that is made of a truth value.
#[inline]
pub fn truth_float_of([number, other, swaps]: [u64; 3]) -> i8 {
    let (mut number, other) = (bf16::from_bits(number as u16), bf16::from_f32(other as f32));
    let truth = number == other;
    let mut left = swaps as i16 as u32 % 9;
    while left > 0 {
        left -= 1;
        number = bf16::from_be_bytes(number.to_le_bytes());
    }
    number.total_cmp(&bf16::from_f32(u8::from(truth).into())) as i8
}

#[kernel(block = 32, arch = "sm_90")]
pub fn truth_float(inputs: &[[u64; 3]], mut out: DisjointSlice<i8>) {
    if let Some(slot) = out.get_mut() {
        *slot = truth_float_of(inputs[thread::global_rank()]);
    }
}

maps! {
    flips, flips_of: |x: [u64; 3]| -> u64 {
        let (mut left, mut truth, mut sum) = (x[0] as u32 % 13, x[1] != 0, 0_u64);
        while left > 0 {
            (left, truth) = (left - 1, !truth);
            sum = sum.wrapping_add(u64::from(truth) % (x[2] | 1));
        }
        sum << u32::from(truth)
    }
}

#[derive(Clone, Copy)]
enum Payload {
    Absent,
    Word(u32),
    Short(u16),
}

maps! {
    unwritten, unwritten_of: |x: [u64; 4]| -> u64 {
        let [a, b, c, d] = x.map(|it| it as u32);
        let left = match a as u8 % 3 {
            0 => Payload::Absent,
            1 => Payload::Word(!1),
            _ => Payload::Short(c as u16),
        };
        let right = match d as u8 % 3 {
            0 => Payload::Absent,
            1 => Payload::Word(0x49cd_66ee),
            _ => Payload::Short(b as u16),
        };
        let both = [(left, b as u16), (right, c as u16)];
        let (chosen, short) = core::hint::black_box(both)[usize::from(x[1] & 7 == 0)];
        let first = match chosen {
            Payload::Absent => 9,
            Payload::Word(it) => u64::from(it),
            Payload::Short(it) => !u64::from(it),
        };
        first.wrapping_mul(33).wrapping_add(short.into())
    }
}
