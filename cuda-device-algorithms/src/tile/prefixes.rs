//! Combining a tile's items in their order: all of them, or those up to each.
//!
//! The operator sees only neighbours, and no slot past the end, on which it might overflow.

use core::array;

use cuda_device::bytemuck::Pod;
use cuda_device::prelude::*;
use cuda_device::shared;
use cuda_device::warp::LANES;

use super::{Marks, Slot, Tile, WARPS};
use crate::board::Posts;
use crate::element::{Tagged, after, fold_lanes};
use crate::look_back::{LEVELS, look_back, publish};

const _: () = assert!(LEVELS < WARPS);

/// Some neighbouring items: the values since the last head among them, and a count that is 0 if they have no
/// head. A head is an item at which the operator starts over.
pub(crate) type Run<V> = Tagged<V, usize>;

impl<const ROWS: usize, const PIECE: usize, const TEAM: usize> Tile<ROWS, PIECE, TEAM> {
    /// The lanes that have an item in `row`.
    #[inline(always)]
    fn lanes(self, row: usize) -> u32 {
        match self.is_full() {
            true => LANES as u32,
            false => (self.len.div_ceil(PIECE as u32))
                .saturating_sub(Self::piece(row, 0) as u32)
                .min(LANES as u32),
        }
    }

    /// The values of this thread's piece in `row`, since its last head.
    #[inline(always)]
    fn fold_piece<A>(
        self,
        row: usize,
        value: impl Fn(Slot) -> A,
        is_head: impl Fn(Slot) -> bool,
        operator: impl Fn(A, A) -> A,
    ) -> A {
        let mut own = value(Slot { row, column: 0 });
        for column in 1..PIECE {
            let slot = Slot { row, column };
            if is_head(slot) {
                own = value(slot);
            } else if self.has(slot) {
                own = operator(own, value(slot));
            }
        }
        own
    }
}

impl<const ROWS: usize, const PIECE: usize> Tile<ROWS, PIECE, 1> {
    /// Gives lane 0 the values of all items, combined.
    #[inline(always)]
    pub(crate) fn fold<A: Pod>(
        self,
        value: impl Fn(Slot) -> A + Copy,
        operator: impl Fn(A, A) -> A + Copy,
    ) -> A {
        let mut total = A::zeroed();
        let _: [(); ROWS] = array::from_fn(
            #[inline(always)]
            |row| {
                let own = self.fold_piece(row, value, |_| false, operator);
                let all = fold_lanes(own, self.lanes(row), operator);
                if row == 0 {
                    total = all;
                } else if warp::lane() == 0 && self.lanes(row) > 0 {
                    total = operator(total, all);
                }
            },
        );
        total
    }
}

/// Combines the totals that lane 0 of the first `warps` has: those of the earlier warps, and all.
///
/// `operator` also gets the rank of the later operand's warp. All threads call this, once in a kernel.
#[inline(always)]
pub(crate) fn fold_warps<A: Pod>(
    own: A,
    warps: usize,
    operator: impl Fn(A, A, usize) -> A,
) -> (Option<A>, A) {
    let totals = shared!(warp_totals: SharedArray<A, WARPS, 16>);
    if warp::lane() == 0 {
        totals.store(warp::rank(), own);
    }
    block::sync();
    let mut total = totals.load(0);
    let mut earlier = total;
    for other in 1..WARPS {
        if other == warp::rank() {
            earlier = total;
        }
        if other < warps {
            total = operator(total, totals.load(other), other);
        }
    }
    ((warp::rank() > 0).then_some(earlier), total)
}

impl<const ROWS: usize, const PIECE: usize> Tile<ROWS, PIECE> {
    /// Combines the items of this tile alone, starting over at any `heads`. All threads call this.
    #[inline(always)]
    fn scan_alone<A: Pod>(
        self,
        items: [[A; PIECE]; ROWS],
        heads: Option<Marks<PIECE>>,
        operator: impl Fn(A, A) -> A + Copy,
    ) -> Prefixes<A, ROWS, PIECE> {
        let (lane, warps) = (warp::lane() as u32, self.len().div_ceil(Self::LEN / WARPS));
        let is_head = |slot| heads.is_some_and(|heads| heads.has(slot));
        let (mut in_warp, mut carry) = ([A::zeroed(); ROWS], A::zeroed());
        let (mut open_rows, mut warp_has_head) = (0, false);
        if warp::rank() < warps {
            in_warp = array::from_fn(
                #[inline(always)]
                |row| {
                    let mut through = self.fold_piece(row, |it| it.of(&items), is_head, operator);
                    let with_heads = heads.map_or(0, |it| warp::ballot(it.in_row(row) != 0));
                    // How many lanes back this one's run goes.
                    let is_inside = self.has(Slot { row, column: 0 });
                    let reach = lane.min((with_heads << (31 - lane)).leading_zeros());
                    for step in 0..LANES.ilog2() {
                        let lower = warp::shuffle_up(through, 1 << step);
                        if is_inside && reach >= 1 << step {
                            through = operator(lower, through);
                        }
                    }

                    let (lower, lanes) = (warp::shuffle_up(through, 1), self.lanes(row));
                    let all = warp::shuffle(through, lanes.wrapping_sub(1) as usize);
                    let follows_head = with_heads & warp::lanes_below() != 0;
                    let before = match row {
                        0 => lower,
                        _ if lane == 0 => carry,
                        _ if follows_head || !is_inside => lower,
                        _ => operator(carry, lower),
                    };
                    if row == 0 || with_heads != 0 {
                        carry = all;
                    } else if lanes > 0 {
                        carry = operator(carry, all);
                    }
                    open_rows += u32::from(!warp_has_head && !follows_head);
                    warp_has_head |= with_heads != 0;
                    before
                },
            );
        }

        let flags = shared!(warps_with_heads: SharedArray<u32, WARPS, 16>);
        if heads.is_some() && lane == 0 {
            flags.store(warp::rank(), warp_has_head.into());
        }
        let has_head = |warp: usize| heads.is_some() && flags.load(warp) != 0;
        let (earlier, total) = fold_warps(carry, warps, |a, b, warp| match has_head(warp) {
            true => b,
            false => operator(a, b),
        });
        let with_heads = (0..WARPS).fold(0, |all, warp| all | u32::from(has_head(warp)) << warp);
        Prefixes {
            tile: self,
            items,
            heads,
            earlier,
            in_warp,
            open_rows,
            warps_with_heads: with_heads,
            total,
        }
    }

    /// Combines the items on top of the earlier tiles. All threads call this.
    #[inline(always)]
    pub(crate) fn scan<A: Pod>(
        self,
        items: [[A; PIECE]; ROWS],
        posts: Posts,
        operator: impl Fn(A, A) -> A + Copy,
    ) -> Prefixes<A, ROWS, PIECE> {
        let own = self.scan_alone(items, None, operator);
        publish(posts, own.total, operator);
        own.after(look_back(posts, operator), operator)
    }

    /// As [`scan`](Self::scan), starting over at each of the `heads`.
    ///
    /// If it is given their `count` in this tile, it also gives their count in the earlier ones.
    #[inline(always)]
    pub(crate) fn scan_runs<A: Pod>(
        self,
        items: [[A; PIECE]; ROWS],
        (heads, count): (Marks<PIECE>, Option<u32>),
        posts: Posts,
        operator: impl Fn(A, A) -> A + Copy,
    ) -> (Prefixes<A, ROWS, PIECE>, usize) {
        let join = |earlier: Run<A>, later: Run<A>| Run {
            value: match later.tag {
                0 => operator(earlier.value, later.value),
                _ => later.value,
            },
            tag: earlier.tag + later.tag,
        };
        let own = self.scan_alone(items, Some(heads), operator);
        let (value, tag) = (own.total, count.unwrap_or(own.warps_with_heads) as usize);
        publish(posts, Run { value, tag }, join);
        let earlier = look_back(posts, join);
        (
            own.after(earlier.map(|run| run.value), operator),
            earlier.map_or(0, |run| run.tag),
        )
    }
}

/// A scanned tile.
pub(crate) struct Prefixes<A, const ROWS: usize, const PIECE: usize> {
    tile: Tile<ROWS, PIECE>,
    items: [[A; PIECE]; ROWS],
    heads: Option<Marks<PIECE>>,
    /// What comes before this warp.
    earlier: Option<A>,
    /// What comes before each of this thread's pieces within the warp. Nothing does before the warp's first.
    in_warp: [A; ROWS],
    /// How many of this thread's pieces follow no head of its warp. They are its first.
    open_rows: u32,
    warps_with_heads: u32,
    /// What comes up to the end of the tile.
    pub(crate) total: A,
}

impl<A: Pod, const ROWS: usize, const PIECE: usize> Prefixes<A, ROWS, PIECE> {
    #[inline(always)]
    fn after(mut self, tiles: Option<A>, operator: impl Fn(A, A) -> A + Copy) -> Self {
        let Some(tiles) = tiles else { return self };
        let follows_head = self.warps_with_heads & ((1 << warp::rank()) - 1) != 0;
        self.earlier = Some(match self.earlier {
            Some(warps) if follows_head => warps,
            Some(warps) => operator(tiles, warps),
            None => tiles,
        });
        if self.warps_with_heads == 0 {
            self.total = operator(tiles, self.total);
        }
        self
    }

    /// Makes a value for each item, from what comes up to the item before it, and up to and with itself.
    #[inline(always)]
    pub(crate) fn map<U: Pod>(
        &self,
        operator: impl Fn(A, A) -> A + Copy,
        mut make: impl FnMut(Slot, Option<A>, A) -> U,
    ) -> [[U; PIECE]; ROWS] {
        let mut previous = A::zeroed();
        self.tile.map(
            #[inline(always)]
            |slot| {
                let (in_warp, has) = (self.in_warp[slot.row], self.tile.has(slot));
                let is_open = self.heads.is_none() || (slot.row as u32) < self.open_rows;
                let before = match (slot.row, slot.column) {
                    (0, 0) if warp::lane() == 0 => self.earlier,
                    (_, 0) => Some(after(
                        self.earlier.filter(|_| is_open && has),
                        in_warp,
                        operator,
                    )),
                    _ => Some(previous),
                };
                let goes_on = has && !self.heads.is_some_and(|heads| heads.has(slot));
                previous = after(before.filter(|_| goes_on), slot.of(&self.items), operator);
                make(slot, before.filter(|_| has), previous)
            },
        )
    }
}
