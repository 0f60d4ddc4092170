use std::sync::atomic::Ordering::Relaxed;
use bytemuck::Pod;
use cuda_device::host::Error;
use cuda_device::mma::e4m3;
use half::bf16;
use kernels::choice::FORCED;
use kernels::fp8_gemm::{Scaled, fp8_gemm};
use kernels::sgemm::Sizes;
use kernels::transpose::*;
use crate::Result;
use crate::peers::Call;
use crate::problem::{self, Data, Problem};
use crate::row::Bench;

fn best(bench: &Bench, mut run: impl FnMut() -> Result<()>) -> Result<f64> {
    run()?;
    let one = bench.time(1, &mut run)?;
    if one > 1e-3 { return Ok(one * 1e6); }
    let batch = (3e-4 / one).clamp(2.0, 24.0) as u32;
    let mut least = f64::MAX;
    for _ in 0..2 { run()?; least = least.min(bench.time(batch, &mut run)?); }
    Ok(least * 1e6)
}

fn product<I: Pod, O: Pod>(bench: &Bench, kind: &'static str, names: [&'static str; 3], sizes: Sizes, tilings: usize, depth: usize,
    run: impl Fn(&mut Data<I, O>) -> Result<(), Error>) -> Result<()> {
    let problem = Problem::<I, O>::shaped(kind, sizes, names[0], names[1]);
    let (device, Sizes { m, n, k }) = (&bench.device, sizes);
    let mut data = problem.allocate(device)?;
    if let Ok(part) = std::env::var("WARM") {
        let part: usize = part.parse()?;
        for t in (0..tilings).filter(|t| t % 8 == part) { FORCED[0].store(t, Relaxed); FORCED[1].store(2, Relaxed); run(&mut data)?; }
        return Ok(device.synchronize()?);
    }
    let mut wrong = device.zeros(1)?;
    let mut call = Call::new(&mut data, &mut wrong);
    call.seed = 5;
    bench.peers.get(names[0])?.submit(&call)?;
    let peer = bench.peers.get(names[2])?;
    let reference = best(bench, || peer.submit(&call))?;
    println!("S {kind} {m} {n} {k} peer 0 0 0 {reference:.2} 0");
    let steps = k.div_ceil(depth);
    for t in 0..tilings {
        FORCED[0].store(t, Relaxed);
        FORCED[1].store(1, Relaxed);
        let _ = kernels::choice::probe(kind, [m, n, steps]);
        let [tiles, rows, cols] = [2, 3, 4].map(|i| FORCED[i].load(Relaxed));
        if kind == "f32" && cols <= 4 && n > cols { continue; }
        let waste = (tiles * rows * cols) as f64 / (m * n) as f64;
        if waste > 4.5 && rows > 2 * m.max(32) || cols > 4 * n.max(4) || tiles > 40 * 132 && rows * cols < 8192 && m > 256 && n > 256 { continue; }
        let mut counts = vec![1];
        let slots: &[usize] = if kind == "f32" { &[132, 264, 396, 528, 1056, 2112] } else { &[66, 132, 264] };
        counts.extend(slots.iter().map(|it| (it / tiles).min(steps / 2).max(1)));
        if tiles < 400 && steps >= 16 { counts.extend([2, 3]); }
        counts.sort(); counts.dedup();
        let mut checked = 0;
        for count in counts {
            if count > 1 && (kind == "bf16" && t == 25 || count * m * n > 1 << 25) { continue; }
            FORCED[1].store(count, Relaxed);
            let is_checked = checked < 2 && k <= 4200 && m * n < 1 << 22;
            if is_checked { bench.peers.get("poison")?.submit(&call)?; }
            let time = best(bench, || Ok(run(&mut data)?))?;
            wrong.zero(device)?;
            if is_checked && (t + m) % 3 == 0 { checked += 1; bench.peers.get(names[1])?.submit(&call)?; }
            println!("S {kind} {m} {n} {k} {t} {rows} {cols} {count} {time:.2} {}", wrong.download()?[0]);
        }
    }
    Ok(())
}

pub(crate) fn all(bench: &Bench) -> Result<()> {
    let device = &bench.device;
    let warm = std::env::var("WARM").is_ok();
    let mut state = 12345u64;
    let mut side = |least: f64, most: f64, unit: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        ((least * (most / least).powf((state >> 40) as f64 / (1 << 24) as f64)) as usize).next_multiple_of(unit)
    };
    let mut shapes = Vec::from_iter(crate::shapes::shapes().filter(|it| it.m * it.n * it.k < 1 << 38 || it.m == it.k));
    shapes.extend((0..36).map(|_| Sizes { m: side(4.0, 6000.0, 1), n: side(512.0, 20000.0, 128), k: side(512.0, 16000.0, 128) }));
    shapes.extend([[32,4096,4096],[64,4096,4096],[256,4096,4096],[1024,4096,4096],[64,14336,4096],[1024,1024,1024],[4096,4096,4096],[8192,128,4096]].map(|[m,n,k]| Sizes{m,n,k}));
    if warm { shapes = vec![Sizes { m: 256, n: 256, k: 512 }]; }
    let mut floats = Vec::from_iter(crate::shapes::FLOATS.map(|[m, n, k]| Sizes { m, n, k }));
    floats.extend((0..24).map(|i| { let u = [1, 4][i % 2]; Sizes { m: side(8.0, 5000.0, u), n: side(8.0, 5000.0, u), k: side(100.0, 8000.0, u) } }));
    if warm { floats = vec![Sizes { m: 256, n: 256, k: 512 }, Sizes { m: 257, n: 257, k: 513 }]; }
    let start = std::time::Instant::now();
    for sizes in floats.into_iter().filter(|_| bench.wants("f32")) {
        product::<f32, f32>(bench, "f32", ["prepare_f32_shape", "check_f32_shape", "cublas_lt_f32"], sizes, 17, 32,
            |d| kernels::sgemm::sgemm(device, &d.input, &d.other, &mut d.out, sizes))?;
    }
    eprintln!("f32 {:?}", start.elapsed());
    for [rows, cols] in crate::shapes::TRANSPOSES.into_iter().chain([[300_001, 200], [33, 2_000_001], [3, 20_000_003], [4_000_001, 17]]).filter(|_| !warm && bench.wants("transpose")) {
        let mut d = problem::shaped_transpose(rows, cols).allocate(device)?;
        let mut wrong = device.zeros(1)?;
        let call = Call::new(&mut d, &mut wrong);
        bench.peers.get("prepare_transpose_shape")?.submit(&call)?;
        let copy = bench.peers.get("copy")?;
        let reference = best(bench, || copy.submit(&call))?;
        let old = best(bench, || Ok(transpose(device, &d.input, &mut d.out, rows, cols)?))?;
        println!("T {rows} {cols} old 0 0 0 {:.3} 0", reference / old);
        for (t, (loads, cells)) in [(9, 2600), (18, 5200), (18, 5200), (12, 3500)].into_iter().enumerate() {
            let pitch = |w: usize| w | usize::from(w >= 8);
            let mut cuts = vec![];
            for lead in [0, 7, 31] {
                for w in [32, 64, 128, cols, cols.div_ceil(cols.div_ceil(64))] {
                    let h = (256 * loads / w).min(cells / pitch(w)).saturating_sub(lead) / (lead + 1).max(8) * (lead + 1).max(8);
                    if w <= cols && h >= 16 && h < rows { cuts.push((h, w, lead)); }
                }
            }
            if rows < 200 { let w = (256 * loads / rows).min(cells / rows - 1); cuts.extend([(rows, w / 8 * 8, 0), (rows, w / 32 * 32, 0)]); }
            cuts.sort(); cuts.dedup(); cuts.retain(|it| it.1 > 0);
            for (h, w, lead) in cuts {
                let down = (rows + lead).div_ceil(h);
                let cut = Cut { height: Divisor::new(h), width: Divisor::new(w), lead: lead as u32, down: down as u32 };
                let (blocks, sides) = (down * cols.div_ceil(w), [rows as u32, cols as u32]);
                bench.peers.get("poison")?.submit(&call)?;
                let time = best(bench, || Ok(match t {
                    0 => transpose_cuts::launch::<9, 2600, 8>(device, blocks, &d.input, &mut d.out, sides, cut),
                    1 => transpose_cuts::launch::<18, 5200, 5>(device, blocks, &d.input, &mut d.out, sides, cut),
                    2 => transpose_cuts::launch::<18, 5200, 4>(device, blocks, &d.input, &mut d.out, sides, cut),
                    _ => transpose_cuts::launch::<12, 3500, 6>(device, blocks, &d.input, &mut d.out, sides, cut),
                }?))?;
                wrong.zero(device)?;
                if t == 0 { bench.peers.get("check_transpose_shape")?.submit(&call)?; }
                println!("T {rows} {cols} {t} {h} {w} {lead} {:.3} {}", reference / time, wrong.download()?[0]);
            }
        }
    }
    eprintln!("transpose {:?}", start.elapsed());
    for &sizes in shapes.iter().filter(|_| bench.wants("bf16")) {
        product::<bf16, bf16>(bench, "bf16", ["prepare_bf16_shape", "check_bf16_shape", "cublas_lt_bf16"], sizes, 26, 64,
            |d| kernels::bf16_gemm::bf16_gemm(device, &d.input, &d.other, &mut d.out, sizes))?;
    }
    eprintln!("bf16 {:?}", start.elapsed());
    for &sizes in shapes.iter().filter(|_| bench.wants("fp8")) {
        let ones = |rows: usize| device.upload(&vec![1.0; rows * sizes.k.div_ceil(128)]);
        let scales = [ones(sizes.m)?, ones(sizes.n.div_ceil(128))?];
        product::<e4m3, bf16>(bench, "fp8", ["prepare_fp8_shape", "check_fp8_shape", "cublas_lt_fp8"], sizes, 20, 128, |d| {
            let [a, b] = [(&d.input, &scales[0]), (&d.other, &scales[1])].map(|(values, scales)| Scaled { values: values.slice(..), scales: scales.slice(..) });
            fp8_gemm(device, a, b, &mut d.out, sizes)
        })?;
    }
    eprintln!("fp8 {:?}", start.elapsed());
    Ok(())
}
