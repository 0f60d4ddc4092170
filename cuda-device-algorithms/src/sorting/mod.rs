//! Stable radix sorts, in place.

mod count;
mod digits;
mod pass;
mod plan;
mod segmented;
mod short;
mod stage;
mod top;

use cuda_device::Portable;
use cuda_device::block::Key;
use cuda_device::bytemuck::Pod;
use cuda_device::host::{Buffer, Error, Input, Output, Queue};

pub use self::count::count_digits_in_block;
use self::digits::{ByKey, Digits, Natural, Reversed};
pub use self::pass::sort_block;
use self::plan::{DIRECT_BYTES, sort_alone, sort_with_values};
pub use self::segmented::{segmented_sort, segmented_sort_pairs};
pub use self::top::{top_k, top_k_by_key};
use crate::arguments::{as_long, len};
use crate::elementwise::map;

/// Sorts integers or floats, the least first. Floats are ordered as by [`f32::total_cmp`].
///
/// It takes one pass for each byte of a key, and scratch memory for a copy of the keys.
///
/// ```
/// # let device = cuda_device::host::Device::simulator();
/// let mut keys = device.upload(&[2.5_f32, -1.0, 0.0])?;
/// cuda_device_algorithms::sort(&device, &mut keys)?;
/// assert_eq!(keys.download()?, [-1.0, 0.0, 2.5]);
/// # Ok::<(), cuda_device::host::Error>(())
/// ```
#[track_caller]
pub fn sort<K: Key>(queue: &impl Queue, mut keys: impl Output<K>) -> Result<(), Error> {
    sort_alone(queue, None, keys.as_mut_slice(), Natural)
}

/// As [`sort`], into `output`. It leaves `input` as it is, and takes no longer.
///
/// ```
/// # let device = cuda_device::host::Device::simulator();
/// let (input, mut output) = (device.upload(&[7, -2, 4])?, device.zeros(3)?);
/// cuda_device_algorithms::sort_copy(&device, &input, &mut output)?;
/// assert_eq!(output.download()?, [-2, 4, 7]);
/// # Ok::<(), cuda_device::host::Error>(())
/// ```
#[track_caller]
pub fn sort_copy<K: Key>(
    queue: &impl Queue,
    input: impl Input<K>,
    mut output: impl Output<K>,
) -> Result<(), Error> {
    as_long(("output", &output), ("input", len(&input)))?;
    sort_alone(
        queue,
        Some(input.as_slice()),
        output.as_mut_slice(),
        Natural,
    )
}

/// As [`sort`], the greatest first.
#[track_caller]
pub fn sort_descending<K: Key>(queue: &impl Queue, mut keys: impl Output<K>) -> Result<(), Error> {
    sort_alone(queue, None, keys.as_mut_slice(), Reversed(Natural))
}

/// As [`sort`], and moves each value with its key. The values of equal keys keep their order.
///
/// ```
/// # let device = cuda_device::host::Device::simulator();
/// let (mut keys, mut values) = (device.upload(&[2_i8, -1, 2, 0])?, device.upload(b"abcd")?);
/// cuda_device_algorithms::sort_pairs(&device, &mut keys, &mut values)?;
/// assert_eq!(keys.download()?, [-1, 0, 2, 2]);
/// assert_eq!(values.download()?, b"bdac");
/// # Ok::<(), cuda_device::host::Error>(())
/// ```
#[track_caller]
pub fn sort_pairs<K: Key, V: Pod>(
    queue: &impl Queue,
    mut keys: impl Output<K>,
    mut values: impl Output<V>,
) -> Result<(), Error> {
    as_long(("values", &values), ("keys", len(&keys)))?;
    sort_with_values(queue, keys.as_mut_slice(), values.as_mut_slice(), Natural)
}

/// As [`sort_pairs`], the greatest key first. The values of equal keys still keep their order.
#[track_caller]
pub fn sort_pairs_descending<K: Key, V: Pod>(
    queue: &impl Queue,
    mut keys: impl Output<K>,
    mut values: impl Output<V>,
) -> Result<(), Error> {
    as_long(("values", &values), ("keys", len(&keys)))?;
    sort_with_values(
        queue,
        keys.as_mut_slice(),
        values.as_mut_slice(),
        Reversed(Natural),
    )
}

/// Sorts any elements as [`sort`] would their keys. Elements with equal keys keep their order.
///
/// `key` must give an element the same key each time.
///
/// ```
/// # let device = cuda_device::host::Device::simulator();
/// let mut points = device.upload(&[[1_i16, 9], [2, -3], [3, 9]])?;
/// cuda_device_algorithms::sort_by_key(&device, &mut points, |[_, y]| y)?;
/// assert_eq!(points.download()?, [[2, -3], [1, 9], [3, 9]]);
/// # Ok::<(), cuda_device::host::Error>(())
/// ```
#[track_caller]
pub fn sort_by_key<T: Pod, K: Key>(
    queue: &impl Queue,
    elements: impl Output<T>,
    key: impl Fn(T) -> K + Portable,
) -> Result<(), Error> {
    sort_keyed(queue, elements, key, (ByKey(key), Natural))
}

/// As [`sort_by_key`], the greatest key first. Elements with equal keys still keep their order.
#[track_caller]
pub fn sort_by_key_descending<T: Pod, K: Key>(
    queue: &impl Queue,
    elements: impl Output<T>,
    key: impl Fn(T) -> K + Portable,
) -> Result<(), Error> {
    sort_keyed(
        queue,
        elements,
        key,
        (Reversed(ByKey(key)), Reversed(Natural)),
    )
}

/// Large elements become the values of their keys.
#[track_caller]
fn sort_keyed<T: Pod, K: Key>(
    queue: &impl Queue,
    mut elements: impl Output<T>,
    key: impl Fn(T) -> K + Portable,
    (of_elements, of_keys): (impl Digits<T>, impl Digits<K>),
) -> Result<(), Error> {
    if const { size_of::<T>() <= DIRECT_BYTES } {
        sort_alone(queue, None, elements.as_mut_slice(), of_elements)
    } else {
        let mut keys = Buffer::scratch(queue, len(&elements))?;
        map(queue, &elements, &mut keys, key)?;
        sort_with_values(queue, keys.slice_mut(..), elements.as_mut_slice(), of_keys)
    }
}
