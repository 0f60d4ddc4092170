//! How many items a thread takes, for elements of given sizes.
//!
//! That depends on nothing else, since it decides how an operator's operands are grouped.

/// The bytes of all its items that a thread holds at most.
const THREAD_BYTES: usize = 128;
/// The items that a thread holds at most: one for each bit of [`Marks`](super::Marks).
const THREAD_ITEMS: usize = 32;
/// The widest access.
const PIECE_BYTES: usize = 16;

/// The constants of a [`Tile`](super::Tile).
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub(crate) rows: usize,
    pub(crate) piece: usize,
}

impl Shape {
    /// For a thread that holds an element of each of these sizes for each item.
    pub(crate) const fn of(sizes: &[usize]) -> Self {
        let (mut piece, mut bytes, mut index) = (PIECE_BYTES, 0, 0);
        while index < sizes.len() {
            // An item that straddled two words would move its piece to local memory.
            let fits = sizes[index].is_power_of_two() && sizes[index] <= PIECE_BYTES;
            piece = least(piece, if fits { PIECE_BYTES / sizes[index] } else { 1 });
            (bytes, index) = (bytes + sizes[index], index + 1);
        }
        let items = least(THREAD_BYTES / bytes.next_power_of_two(), THREAD_ITEMS);
        Self {
            rows: if items > 2 {
                least(items / piece, 8)
            } else {
                1
            },
            piece,
        }
    }

    /// For a scan that starts over at heads and stores no tile. A row costs it so much that pieces are joined in twos.
    pub(crate) const fn of_runs(sizes: &[usize]) -> Self {
        let (shape, mut index) = (Self::of(sizes), 0);
        while index < sizes.len() && sizes[index].is_multiple_of(4) {
            index += 1;
        }
        if index < sizes.len() || shape.rows == 1 {
            return shape;
        }
        Self {
            rows: shape.rows / 2,
            piece: 2 * shape.piece,
        }
    }

    /// For a reduction, which maps elements of one size to values of another as it goes.
    ///
    /// Each row costs a warp five shuffles of a value, so short pieces are joined in twos.
    pub(crate) const fn of_fold(element: usize, value: usize) -> Self {
        match Self::of(&[if value > 32 { value } else { element }]) {
            Self { rows: 8, piece } if piece < 4 && element.is_multiple_of(4) => Self {
                rows: 4,
                piece: 2 * piece,
            },
            shape => shape,
        }
    }
}

const fn least(a: usize, b: usize) -> usize {
    if a < b { a } else { b }
}

/// The blocks that share a multiprocessor, if they combine values of this size. Some move data while others
/// look back.
pub(crate) const fn resident(value: usize) -> usize {
    match value {
        0..=4 => 4,
        5..=16 => 3,
        _ => 1,
    }
}

/// The same if they only move elements of this size, and combine their counts.
pub(crate) const fn resident_moving(element: usize) -> usize {
    if element <= 16 { 4 } else { 1 }
}

/// Evaluates `$launch` with the constants `$rows` and `$piece` of a [`Shape`], or of the one for a list of types.
///
/// A generic argument cannot be computed, so there is an arm for each value. Only the one that applies is compiled.
macro_rules! shaped {
    ([$($type:ty),+], $($rest:tt)+) => {
        $crate::tile::shaped!($crate::tile::Shape::of(&[$(size_of::<$type>()),+]), $($rest)+)
    };
    ($shape:expr, |_, $piece:ident| $launch:expr) => {
        $crate::tile::shaped!(@arms $shape, $piece $launch; 16 8 4 2 1)
    };
    ($shape:expr, |$rows:ident, $piece:ident| $launch:expr) => {
        $crate::tile::shaped!(@pairs $shape, $rows $piece $launch;
            2 16, 4 8, 8 4, 7 4, 4 4, 8 2, 4 2, 8 1, 4 1, 1 1, 2 8, 2 4, 2 2)
    };
    (@arms $shape:expr, $piece:ident $launch:expr; $($p:literal)+) => {
        $(if const { $shape.piece == $p } {
            const $piece: usize = $p;
            $launch
        } else)+ {
            unreachable!("every piece has an arm")
        }
    };
    (@pairs $shape:expr, $rows:ident $piece:ident $launch:expr; $($r:literal $p:literal),+) => {{
        const { assert!(matches!(($shape.rows, $shape.piece), $(($r, $p))|+)) }
        $(if const { $shape.rows == $r && $shape.piece == $p } {
            const $rows: usize = $r;
            const $piece: usize = $p;
            $launch
        } else)+ {
            unreachable!("every shape has an arm")
        }
    }};
}
pub(crate) use shaped;
