//! Guards what makes the products fast.

use harness::{Outcome, assert_says, ptx};

use crate::bf16_gemm::{bf16_gemm_tiles, bf16_thin, bf16_tiles};
use crate::fp8_gemm::fp8_tiles;

/// The widest tiles of FP8 spill a few words, before and after their products.
fn assert_no_spill_among_products(ptx: &str) {
    assert!(!ptx::assemble(ptx).report.contains("(C75"));
    let code = ptx::sass(ptx, "sm_90a");
    let products = &code[code.find("GMMA.").unwrap()..code.rfind("GMMA.").unwrap()];
    assert!(!products.contains("STL") && !products.contains("LDL"));
}

#[test]
fn the_bf16_products_overlap_and_nothing_spills() -> Outcome {
    let widest = bf16_gemm_tiles::ptx::<128, 256, 4, 4>()?;
    let others = [
        bf16_tiles::ptx::<128, 160, 5, 8, 160, 8>()?,
        bf16_tiles::ptx::<64, 128, 8, 4, 128, 4>()?,
        bf16_thin::ptx::<16, 5, 1>()?,
    ];
    for code in others.into_iter().chain([widest]) {
        ptx::assert_products_overlap(code);
        assert!(code.contains("wgmma.wait_group.sync.aligned 1;"));
    }
    assert_no_spill_among_products(bf16_tiles::ptx::<128, 256, 4, 8, 128, 16>()?);
    // The producer's registers and the consumers' use up exactly what the block starts with.
    assert_eq!(
        (
            ptx::count(widest, "setmaxnreg"),
            ptx::assemble(widest).registers
        ),
        (2, 168)
    );
    Ok(())
}

#[test]
fn no_fp8_product_is_serialised_or_spills() -> Outcome {
    let code = fp8_tiles::ptx::<128, 256, 128, 2, 4, 8, 128, 16, 64, 3>()?;
    ptx::assert_products_overlap(fp8_tiles::ptx::<128, 128, 128, 1, 6, 8, 128, 8, 64, 3>()?);
    assert_no_spill_among_products(code);
    let code = ptx::sass(code, "sm_90a");
    assert_says(&code, &["QGMMA.64x128x32"]);
    // This would be a loop over the producer's lanes around each copy.
    assert!(!code.contains("ELECT"));
    Ok(())
}
