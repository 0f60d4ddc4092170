//! A kernel that takes nothing and does nothing.

use cuda_device_abi::{Kernel, Module};
use cuda_device_host::{Error, Launch, Queue};

use crate::records;

static KERNEL: Kernel = Kernel {
    name: "empty",
    key: "empty",
    parameters: &[],
    entry: |_| {},
    ..records::KERNEL
};

pub(crate) static MODULES: [Module; 1] = [Module {
    key: "empty",
    entry: "empty",
    ptx: ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry empty() { ret; }\n",
    parameters: &[],
    panics: &[],
    has_mailbox: false,
    ..records::MODULES[0]
}];

pub(crate) fn launch(queue: &dyn Queue) -> Result<(), Error> {
    // SAFETY: neither the entry nor the PTX has a parameter or an effect.
    unsafe { cuda_device_host::__private::launch(queue, &KERNEL, &MODULES, Launch::new(1), &[]) }
}
