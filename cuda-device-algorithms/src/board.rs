//! The memory through which the blocks of a launch tell each other what they have found.
//!
//! A block makes a *post*: some words, each with a few bytes of a value and a *stamp* above them. The stamp
//! is new for each launch. So a word shows by itself that it has arrived, relaxed atomics are enough, and what
//! earlier launches have left need not be cleared.

use core::array;
use core::ops::Range;

use cuda_device::atomic::Ordering::{Acquire, Release};
use cuda_device::bytemuck::{self, Pod};
use cuda_device::host::{Buffer, Error, Queue};
use cuda_device::prelude::*;

/// The bytes of a word below its stamp.
const WORD_BYTES: usize = 6;
/// A value is taken apart and put together in chunks of this size, or it would leave the registers.
const CHUNK_BYTES: usize = 4;
/// Posts of up to this many words are read all at once, and longer ones in turn.
const SHORT_WORDS: usize = 8;
/// The stamps that one board has, from [`Board::stamp`] on.
const STAMPS: u16 = 64;
/// After this many boards the stamps start over, and the memory is cleared.
const TURNS: u64 = (u16::MAX / STAMPS) as u64;

/// The host's side. A kernel takes both fields, and makes [`Posts`] of them.
pub(crate) struct Board {
    pub(crate) words: Buffer<u64>,
    /// No word has this stamp, or one of the next [`STAMPS`].
    pub(crate) stamp: u16,
}

impl Board {
    /// In a graph every board is in its first turn, so each replay clears it.
    pub(crate) fn new(queue: &impl Queue, words: usize) -> Result<Self, Error> {
        let (mut words, turn) = Buffer::recycled::<Self>(queue, words)?;
        if turn % TURNS == 0 {
            words.zero(queue)?;
        }
        let stamp = (turn % TURNS + 1) as u16 * STAMPS;
        Ok(Self { words, stamp })
    }
}

/// The words of a post of `A`.
pub(crate) const fn words_of<A>() -> usize {
    size_of::<A>().div_ceil(WORD_BYTES)
}

/// A kernel's side of a [`Board`].
#[derive(Clone, Copy)]
pub(crate) struct Posts<'a> {
    words: GlobalSlice<'a, u64>,
    stamp: u16,
}

impl<'a> Posts<'a> {
    #[inline(always)]
    pub(crate) fn new(words: GlobalSlice<'a, u64>, stamp: u16) -> Self {
        Self { words, stamp }
    }

    /// The same words, with the stamp that is `steps` later.
    #[inline(always)]
    pub(crate) fn later(self, steps: u32) -> Self {
        debug_assert!(steps < STAMPS.into());
        Self::new(self.words, self.stamp + steps as u16)
    }

    /// The least word with this stamp. Those of earlier launches are all below it.
    #[inline(always)]
    pub(crate) fn floor(self) -> usize {
        self.stamped(0) as usize
    }

    /// Posts a number below 2^48.
    #[inline(always)]
    fn post_word(self, address: usize, bits: u64) {
        self.words.atomic(address).store(self.stamped(bits));
    }

    /// A word as it is now, for [`open`](Self::open).
    #[inline(always)]
    fn peek(self, address: usize) -> u64 {
        self.words.atomic(address).load()
    }

    /// The number in a word, if it has this stamp.
    #[inline(always)]
    fn open(self, word: u64) -> Option<u64> {
        ((word >> (8 * WORD_BYTES)) as u16 == self.stamp).then_some(low_bytes(word, WORD_BYTES))
    }

    #[inline(always)]
    pub(crate) fn post<A: Pod>(self, address: usize, value: A) {
        let bytes = bytemuck::bytes_of(&value);
        let chunk = |index: usize| {
            let (mut padded, part) = ([0; CHUNK_BYTES], chunk::<A>(index));
            padded[..part.len()].copy_from_slice(&bytes[part]);
            u32::from_le_bytes(padded).into()
        };
        let (own, chunks) = (
            self.part::<A>(address),
            size_of::<A>().div_ceil(CHUNK_BYTES),
        );
        for word in 0..words_of::<A>() {
            own.post_word(
                word,
                regroup::<CHUNK_BYTES, WORD_BYTES>(word, chunks, chunk),
            );
        }
    }

    /// Waits for the post at `address`.
    #[inline(always)]
    pub(crate) fn wait<A: Pod>(self, address: usize) -> A {
        let own = self.part::<A>(address);
        loop {
            let mut is_whole = true;
            let mut read = |word: usize| {
                let bits = own.peek(word);
                is_whole &= own.open(bits).is_some();
                bits
            };
            let value = if const { words_of::<A>() <= SHORT_WORDS } {
                let words: [_; SHORT_WORDS] = array::from_fn(|word| {
                    if word < words_of::<A>() {
                        read(word)
                    } else {
                        0
                    }
                });
                decode(|word| words[word])
            } else {
                decode(read)
            };
            if is_whole {
                return value;
            }
        }
    }

    /// Says in the first word that this block's stores so far are done. All its threads call this.
    #[inline(always)]
    pub(crate) fn announce(self) {
        block::sync();
        if thread::rank() == block::threads() - 1 {
            self.words.atomic(0).order(Release).store(self.stamped(0));
        }
    }

    /// Waits for a block to [`announce`](Self::announce). A barrier passes its stores on to the other threads.
    #[inline(always)]
    pub(crate) fn await_announcement(self) {
        while (self.open(self.words.atomic(0).order(Acquire).load())).is_none() {}
    }

    /// The words of one post, whose bounds are checked once.
    #[inline(always)]
    fn part<A>(self, address: usize) -> Self {
        let words = self.words.slice(address..address + words_of::<A>());
        Self::new(words, self.stamp)
    }

    #[inline(always)]
    fn stamped(self, bits: u64) -> u64 {
        bits | u64::from(self.stamp) << (8 * WORD_BYTES)
    }
}

/// The value in a post with these words.
#[inline(always)]
fn decode<A: Pod>(mut words: impl FnMut(usize) -> u64) -> A {
    let mut value = A::zeroed();
    for index in 0..size_of::<A>().div_ceil(CHUNK_BYTES) {
        let bits = regroup::<WORD_BYTES, CHUNK_BYTES>(index, words_of::<A>(), &mut words) as u32;
        let part = &mut bytemuck::bytes_of_mut(&mut value)[chunk::<A>(index)];
        part.copy_from_slice(&bits.to_le_bytes()[..part.len()]);
    }
    value
}

/// Which bytes of a value a chunk is.
#[inline(always)]
fn chunk<A>(index: usize) -> Range<usize> {
    index * CHUNK_BYTES..size_of::<A>().min((index + 1) * CHUNK_BYTES)
}

#[inline(always)]
fn low_bytes(bits: u64, bytes: usize) -> u64 {
    bits & ((1 << (8 * bytes)) - 1)
}

/// Takes `count` parts of `FROM` bytes as one string of bytes, and gives its part `index` of `TO` bytes.
#[inline(always)]
fn regroup<const FROM: usize, const TO: usize>(
    index: usize,
    count: usize,
    mut part: impl FnMut(usize) -> u64,
) -> u64 {
    let (first, skipped) = (index * TO / FROM, index * TO % FROM);
    let mut bits = low_bytes(part(first), FROM) >> (8 * skipped);
    for later in 1..1 + TO.div_ceil(FROM) {
        if later * FROM - skipped < TO && first + later < count {
            bits |= low_bytes(part(first + later), FROM) << (8 * (later * FROM - skipped));
        }
    }
    low_bytes(bits, TO)
}
