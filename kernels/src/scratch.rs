//! The last argument of the sum, the scan, the sort and the histogram.

use cuda_device::host::{Device, Error};

/// It holds nothing, since the device keeps the scratch memory of the algorithms. It remains so that programs
/// which pass one still compile.
#[derive(Debug)]
#[non_exhaustive]
pub struct Scratch;

impl Scratch {
    /// Makes one.
    ///
    /// # Errors
    ///
    /// It has none.
    pub fn new(_: &Device) -> Result<Self, Error> {
        Ok(Self)
    }
}
