//! A hash of what a type is, by which a launch notices that the two builds mean different ones.
//!
//! The GPU build must have it in a constant. The host's stable compiler gives a type's name only at run
//! time, so there a fingerprint is a recipe for the same number.

use core::any::type_name;

/// The identity of a type, as far as it can be told.
#[derive(Clone, Copy, Debug)]
pub struct Fingerprint {
    /// On the GPU all of it, and on the host what comes before the rest.
    known: Hash,
    /// A bit for each of the first 64 bytes that every value of the type initialises. The host reads those.
    pub(crate) filled: u64,
    #[cfg(not(target_os = "cuda"))]
    parts: &'static [Self],
    #[cfg(not(target_os = "cuda"))]
    name: fn() -> u64,
}

impl Fingerprint {
    /// Of something that is known by a word, some numbers and its parts.
    pub const fn new(word: &str, mut numbers: &[u64], parts: &'static [Self]) -> Self {
        let mut known = Hash::START.text(word).word(numbers.len() as u64);
        while let [number, rest @ ..] = numbers {
            (known, numbers) = (known.word(*number), rest);
        }
        cfg_select! {
            target_os = "cuda" => {
                let mut parts = parts;
                while let [part, rest @ ..] = parts {
                    (known, parts) = (known.word(part.known.finish()), rest);
                }
                Self { known: known.word(0), filled: 0 }
            }
            _ => Self { known, filled: 0, parts, name: || 0 },
        }
    }

    /// Of something that always holds each of its parts, at these offsets.
    pub const fn of_fields(word: &str, offsets: &[u64], parts: &'static [Self]) -> Self {
        let (mut whole, mut at) = (Self::new(word, offsets, parts), 0);
        while at < parts.len() {
            if offsets[at] < 64 {
                whole.filled |= parts[at].filled << offsets[at];
            }
            at += 1;
        }
        whole
    }

    /// Of an array, given that of its element.
    pub(crate) const fn of_array<T, const N: usize>(element: &'static [Self; 1]) -> Self {
        let (mut whole, mut at) = (Self::new("array", &[N as u64], element), 0);
        while at < size_of::<[T; N]>() && at < 64 {
            whole.filled |= element[0].filled << at;
            at += size_of::<T>();
        }
        whole
    }

    /// Of a scalar or a `Pod` type, which has no padding.
    pub(crate) const fn of_plain<T>() -> Self {
        Self {
            filled: match size_of::<T>() {
                size @ ..64 => (1 << size) - 1,
                _ => u64::MAX,
            },
            ..Self::opaque::<T, false>()
        }
    }

    /// Of a type whose fields are out of sight: its layout and its name, with the `PATHS` of the modules
    /// in that or without.
    pub(crate) const fn opaque<T, const PATHS: bool>() -> Self {
        // A name without its modules may be a scalar's, which an `Option` tells from plain data.
        let known = Hash::START
            .word(size_of::<T>() as u64)
            .word(align_of::<T>() as u64)
            .word(size_of::<Option<T>>() as u64);
        cfg_select! {
            target_os = "cuda" => Self { known: known.word(name(type_name::<T>(), PATHS)), filled: 0 },
            _ => Self { known, filled: 0, parts: &[], name: || name(type_name::<T>(), PATHS) },
        }
    }

    /// The hash on the GPU, and zero on the host.
    pub(crate) const fn in_constant(&self) -> u64 {
        match cfg!(target_os = "cuda") {
            true => self.known.finish(),
            false => 0,
        }
    }

    /// The hash that the GPU build has for the same type.
    #[cfg(not(target_os = "cuda"))]
    pub(crate) fn at_run_time(&self) -> u64 {
        let parts = self.parts.iter().map(Self::at_run_time);
        let all = parts.fold(self.known, Hash::word);
        all.word((self.name)()).finish()
    }
}

/// The hash of a type's name. Without `paths`, that of `a::B<c::D>` is that of `B<D>`.
const fn name(name: &str, paths: bool) -> u64 {
    let (mut hash, mut before_path, mut bytes) = (Hash::START, Hash::START, name.as_bytes());
    while let [byte, rest @ ..] = bytes {
        (hash, bytes) = (hash.word(*byte as u64), rest);
        match byte {
            b':' if !paths => hash = before_path,
            b'_' | 0x80.. => {}
            _ if byte.is_ascii_alphanumeric() => {}
            _ => before_path = hash,
        }
    }
    hash.finish()
}

/// Its state is wider than a word, so that no later word can undo a difference in an earlier one.
#[derive(Clone, Copy, Debug)]
struct Hash(u128);

impl Hash {
    const START: Self = Self(1);

    const fn word(self, word: u64) -> Self {
        const ODD: u128 = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835;
        let mixed = (self.0 ^ word as u128).wrapping_mul(ODD);
        Self((mixed ^ mixed >> 64).wrapping_mul(ODD).rotate_left(64))
    }

    const fn text(mut self, text: &str) -> Self {
        let mut bytes = text.as_bytes();
        while let [byte, rest @ ..] = bytes {
            (self, bytes) = (self.word(*byte as u64), rest);
        }
        self.word(u64::MAX)
    }

    const fn finish(self) -> u64 {
        self.word(0).0 as u64
    }
}
