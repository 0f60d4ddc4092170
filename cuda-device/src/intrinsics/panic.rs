//! A panic on the GPU: the first thread fills in the host's mailbox, and then every one traps.
//! The simulator's twin is an ordinary Rust panic.

use core::arch::asm;
use core::fmt::{self, Write};
use core::panic::PanicInfo;

use cuda_device_abi::{Arch, Mailbox};

use super::{index, target};

unsafe extern "C" {
    /// Null unless the host has set it.
    #[link_name = "cuda_device.mailbox"]
    safe fn mailbox() -> *mut Mailbox;
    /// Zero for the first caller only.
    #[link_name = "cuda_device.claim_mailbox"]
    safe fn claim_mailbox() -> u32;
}

/// Where the link step sends a panic, with the number of its site.
#[unsafe(export_name = "cuda_device.report")]
extern "C" fn report(site: u32) -> ! {
    send_and_trap(site, |_| ())
}

/// Reached only in a build with `CUDA_DEVICE_PANIC=full`.
#[panic_handler]
fn panic(info: &PanicInfo<'_>) -> ! {
    send_and_trap(Mailbox::FORMATTED, |mailbox| {
        let (file, line) = info
            .location()
            .map_or(("", 0), |place| (place.file(), place.line()));
        let mut text = Text(mailbox);
        // A text that does not fit is cut short, which is all that can be done here.
        let _ = text.write_str(file);
        (text.0.file_len, text.0.line) = (text.0.text_len, line);
        let _ = write!(text, "{}", info.message());
    })
}

#[inline(always)]
#[allow(named_asm_labels, reason = "a PTX label is local to its braces")]
fn send_and_trap(site: u32, describe: impl FnOnce(&mut Mailbox)) -> ! {
    let mailbox = mailbox();
    if !mailbox.is_null() {
        if claim_mailbox() == 0 {
            // SAFETY: the host keeps a zeroed mailbox at this address and reads it only after the
            // trap, and one thread alone wins the claim.
            let mailbox = unsafe { &mut *mailbox };
            (mailbox.block, mailbox.thread) = (index::block_idx(), index::thread_idx());
            describe(mailbox);
            mailbox.site = site;
            // Releasing the site once more sends all of the above to the host. So would a fence, but in
            // a kernel that has one, `ptxas` no longer turns an `atom` with an unused result into `red`.
            // SAFETY: it stores to the mailbox, which is this thread's.
            unsafe {
                asm!(
                    "st.release.sys.u32 [{}], {};",
                    in(reg64) &raw mut mailbox.site, in(reg32) site, options(nostack),
                );
            }
        } else {
            // A trap ends every thread, so leave the first one about a second to write. In Rust the
            // loop would be unrolled into every kernel.
            // SAFETY: it only suspends this thread, and its register and label are its own.
            unsafe {
                asm!(
                    "{{ .reg .u32 left; .reg .pred more; mov.u32 left, 1000;",
                    "sleep: .pragma \"nounroll\"; nanosleep.u32 1000000;",
                    "sub.u32 left, left, 1; setp.ne.u32 more, left, 0; @more bra sleep; }}",
                    options(nomem, nostack),
                );
            }
        }
    }
    if target::has(Arch::Sm90a) {
        // A `trap` would make `ptxas` spill the registers that a thread has claimed.
        // SAFETY: it assembles to the same instruction as `trap`, and the loop lets no thread past it.
        unsafe { asm!("{{ stop: brkpt; bra stop; }}", options(noreturn, nostack)) }
    }
    // SAFETY: it ends the launch (PTX ISA, "trap").
    unsafe { asm!("trap;", options(noreturn, nostack)) }
}

struct Text<'a>(&'a mut Mailbox);

impl Write for Text<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes() {
            *self
                .0
                .text
                .get_mut(self.0.text_len as usize)
                .ok_or(fmt::Error)? = byte;
            self.0.text_len += 1;
        }
        Ok(())
    }
}
