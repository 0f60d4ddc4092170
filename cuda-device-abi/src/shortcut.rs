//! What a launch must satisfy to run a kernel's second build.
//!
//! The link step writes the kernel's index arithmetic out as a list of [`Step`]s. The host runs them on
//! the launch's arguments, and gets the [`Interval`] of each index over all threads.

use crate::{Interval, Operation, Relation};

/// A number that the host knows at a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    /// A signed integer in a parameter of the PTX `.entry`.
    Argument {
        /// The parameter's position.
        slot: u16,
        /// Where the integer starts in it.
        offset: u16,
        /// Its size, which is at most 8.
        bytes: u8,
    },
    /// The blocks of the grid on an axis.
    Grid(u8),
    /// The threads of a block on an axis.
    Block(u8),
}

/// How to work out one interval. A `u16` is the position of another step, and a `u8` a width in bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// The one value of the [`Input`] at this position.
    Input(usize),
    /// The integers from the first to the second.
    Between(i64, i64),
    /// The results of an operation.
    Compute(Operation, u16, u16, u8),
    /// The values of an integer of this width, read as unsigned.
    Unsigned(u16, u8),
    /// The values of either.
    Hull(u16, u16),
    /// The values of both.
    Meet(u16, u16),
    /// Those of the first that stand in this relation to some value of the second.
    Given(u16, Relation, u16),
    /// The first, or nothing if the second is empty.
    Provided(u16, u16),
    /// The values of a counter, from its start and its step, while it stands in a relation to a limit.
    Passing(u16, u16, Relation, u16, u8),
    /// The turns that a loop may have completed, from a [`Passing`](Self::Passing) and its step.
    Turns(u16, u16),
}

impl Step {
    /// Its interval, from that of each input and each earlier step.
    pub fn interval(
        self,
        input: impl FnOnce(usize) -> Interval,
        earlier: impl Fn(u16) -> Interval,
    ) -> Interval {
        match self {
            Self::Input(index) => input(index),
            Self::Between(least, most) => Interval::new(least, most),
            Self::Compute(operation, a, b, bits) => earlier(a).compute(operation, earlier(b), bits),
            Self::Unsigned(a, bits) => earlier(a).unsigned(bits),
            Self::Hull(a, b) => earlier(a).hull(earlier(b)),
            Self::Meet(a, b) => earlier(a).meet(earlier(b)),
            Self::Given(a, relation, b) => earlier(a).given(relation, earlier(b)),
            Self::Provided(_, b) if earlier(b).is_empty() => Interval::EMPTY,
            Self::Provided(a, _) => earlier(a),
            Self::Passing(first, step, relation, limit, bits) => {
                earlier(first).passing(earlier(step), relation, earlier(limit), bits)
            }
            Self::Turns(passing, step) => earlier(passing).turns(earlier(step)),
        }
    }
}
