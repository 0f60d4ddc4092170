//! The offsets that cut a buffer into segments: how they are checked, and how a block finds its own.

use core::array;
use core::ops::Range;

use cuda_device::host::{Error, Input};
use cuda_device::prelude::*;
use cuda_device::shared;
use cuda_device::warp::LANES;

use crate::arguments::{len, require};
use crate::element::{Index, unrolled};
use crate::tile::THREADS;

/// The most offsets that one block checks.
const CHECKED: usize = 16 * THREADS;
/// With more offsets than this for each position, most segments are empty, and a search for each position is
/// quicker than a look at each offset.
const CROWDED: usize = 8;
/// The offsets that a thread looks at together, so that their latencies overlap.
const BATCH: usize = 8;

#[track_caller]
pub(crate) fn count_segments<I: Index>(offsets: &impl Input<I>) -> Result<usize, Error> {
    let found = len(offsets);
    require(
        found > 0,
        format_args!("`offsets` must have one element more than there are segments, found 0"),
    )?;
    require(
        found - 1 <= 1 << 32,
        format_args!("there may be at most 2^32 segments, found {}", found - 1),
    )?;
    Ok(found - 1)
}

/// The fewest blocks that should share the [check](Offsets::check_share).
pub(crate) fn checking_blocks(segments: usize) -> usize {
    segments / CHECKED + 1
}

/// At least one offset.
///
/// A launch checks them while it uses them. So no method goes wrong on bad ones, but for what it gives.
#[derive(Clone, Copy)]
pub(crate) struct Offsets<'a, I> {
    all: &'a [I],
    elements: usize,
}

impl<'a, I: Index> Offsets<'a, I> {
    #[inline(always)]
    pub(crate) fn new(all: &'a [I], elements: usize) -> Self {
        Self { all, elements }
    }

    #[inline(always)]
    fn at(self, index: usize) -> usize {
        self.all[index].position()
    }

    #[inline(always)]
    fn segments(self) -> usize {
        self.all.len() - 1
    }

    /// The elements of a segment. One that is bad, or past the last, has none.
    #[inline(always)]
    pub(crate) fn segment(self, segment: usize) -> Range<usize> {
        match self.all.get(segment..segment + 2) {
            Some(&[start, end])
                if start.position() <= end.position() && end.position() <= self.elements =>
            {
                start.position()..end.position()
            }
            _ => 0..0,
        }
    }

    #[inline(always)]
    pub(crate) fn ends_well(self) -> bool {
        self.at(self.segments()) == self.elements
    }

    /// Checks this thread's share of the segments, and visits those that are empty. All threads of the grid call this.
    #[inline(always)]
    pub(crate) fn check_share(self, visit_empty: impl Fn(usize)) {
        let mut segment = thread::global_rank();
        if segment == 0 {
            let (first, last, elements) = (self.at(0), self.at(self.segments()), self.elements);
            assert!(first == 0, "the first offset must be 0, found {first}");
            assert!(
                last == elements,
                "the last offset must be the count of elements, {elements}, found {last}"
            );
        }
        while segment < self.segments() {
            let (start, end) = (self.at(segment), self.at(segment + 1));
            assert!(
                start <= end,
                "offsets must not fall, found {start} and then {end}"
            );
            if start == end {
                visit_empty(segment);
            }
            segment += grid::dim().x * block::threads();
        }
    }

    /// How many offsets are below `position`. A whole warp calls this, and each lane probes a part of them.
    #[inline(always)]
    fn count_below(self, position: usize) -> usize {
        // The answer lies between `least` and `least + open`.
        let (mut least, mut open) = (0, self.all.len());
        while open > 0 {
            let step = open / LANES + 1;
            let probe = (warp::lane() + 1) * step - 1;
            let is_below = probe < open && self.at(least + probe) < position;
            let passed = warp::ballot(is_below).count_ones() as usize * step;
            (least, open) = (least + passed, (open - passed).min(step - 1));
        }
        least
    }

    /// Indices among which are those of the offsets within `positions`.
    ///
    /// All threads call this, once in a kernel. It includes a barrier.
    #[inline(always)]
    fn within(self, positions: Range<usize>) -> Range<usize> {
        let bounds = shared!(bounds: SharedArray<usize, 2>);
        let are_few = self.all.len() <= THREADS;
        if warp::rank() < 2 && !are_few {
            let is_first = warp::rank() == 0;
            let count = self.count_below(if is_first {
                positions.start
            } else {
                positions.end
            });
            if warp::lane() == 0 {
                bounds.store(warp::rank(), count);
            }
        }
        block::sync();
        match are_few {
            true => 0..self.all.len(),
            false => bounds.load(0)..bounds.load(1),
        }
    }

    /// The first of `indices` whose offset is not below `position`, or their end.
    #[inline(always)]
    fn search(self, mut indices: Range<usize>, position: usize) -> usize {
        while indices.start < indices.end {
            let middle = indices.start.midpoint(indices.end);
            match self.at(middle) < position {
                true => indices.start = middle + 1,
                false => indices.end = middle,
            }
        }
        indices.start
    }

    /// Visits each place among `positions` at which a segment ends that is not empty, with that segment.
    ///
    /// All threads call this as they would [`within`](Self::within), and share the visits.
    #[inline(always)]
    pub(crate) fn for_each_end(self, positions: Range<usize>, visit: impl Fn(u32, usize)) {
        let indices = self.within(positions.clone());
        // Where the segment before an offset ends, as a place among the positions.
        let end_at = |index: usize| {
            let (start, end) = (self.at(index - 1), self.at(index));
            (start < end && positions.contains(&end)).then(|| (end - positions.start) as u32)
        };
        if indices.len() > CROWDED * positions.len() {
            for place in (thread::rank()..positions.len()).step_by(THREADS) {
                let index = self.search(indices.clone(), positions.start + place);
                if index > 0 && index < indices.end && end_at(index) == Some(place as u32) {
                    visit(place as u32, index - 1);
                }
            }
            return;
        }
        let mut first = indices.start.max(1) + thread::rank();
        while first < indices.end {
            let index = |k: usize| first + k * THREADS;
            if index(1) >= indices.end {
                end_at(first).inspect(|&place| visit(place, first - 1));
                break;
            }
            let places: [_; BATCH] = array::from_fn(|k| end_at(index(k).min(indices.end - 1)));
            unrolled::<BATCH>(|k| {
                if let Some(place) = places[k].filter(|_| index(k) < indices.end) {
                    visit(place, index(k) - 1);
                }
            });
            first = index(BATCH);
        }
    }
}
