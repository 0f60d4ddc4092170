//! A step, with hints on whether it is tight.

use super::premises::Node;

/// The step that holds an integer's values. A premise on a slack one would fail in launches that are
/// within bounds, and the other fields help to tell. Nothing but speed rests on them.
#[derive(Clone, Copy, Default)]
pub(super) struct Bound {
    pub(super) node: Node,
    /// A bit for each variable that it is made of: an index of a thread or a block, or a loop's counter.
    pub(super) roots: u64,
    /// The variables with which it grows, and those with which it shrinks.
    pub(super) rises: u64,
    pub(super) falls: u64,
    /// A bit for each comparison that has been taken into account.
    pub(super) heeded: u128,
    /// Whether it depends on memory, or on anything else that the host does not know.
    pub(super) is_data: bool,
}

impl Bound {
    pub(super) fn of(node: Node) -> Self {
        Self {
            node,
            ..Self::default()
        }
    }

    /// Whether it is the same for all threads, and known to the host.
    pub(super) fn is_uniform(self) -> bool {
        self.roots == 0 && !self.is_data
    }

    /// Whether its ends may lie beyond every value that it takes.
    pub(super) fn is_slack(self) -> bool {
        self.is_data || self.rises & self.falls != 0
    }

    /// The bound of `node`, which grows with this and with `other`.
    pub(super) fn with(self, other: Self, node: Node) -> Self {
        Self {
            node,
            roots: self.roots | other.roots,
            rises: self.rises | other.rises,
            falls: self.falls | other.falls,
            heeded: self.heeded | other.heeded,
            is_data: self.is_data || other.is_data,
        }
    }

    /// The hints for something that shrinks as this grows.
    pub(super) fn reversed(self) -> Self {
        Self {
            rises: self.falls,
            falls: self.rises,
            ..self
        }
    }

    /// The bound of `node`, which is this one cut off at `limit`.
    pub(super) fn below(self, limit: Self, node: Node) -> Self {
        match limit.is_data {
            true => Self { node, ..self },
            false => Self {
                node,
                rises: self.rises,
                falls: limit.falls,
                is_data: false,
                ..self.with(limit, node)
            },
        }
    }
}
