//! Checks each kernel against the CPU on both backends, and guards what makes it fast.

mod attention;
mod fp8;
mod histogram;
mod matrices;
mod parts;
mod scan;
mod sort;
mod sum;
mod tensor_cores;

/// The sizes of products, from thin to square, so that many tilings take a turn.
fn random_shapes(device: &harness::Device) -> impl Iterator<Item = [usize; 3]> {
    let (count, most) = if device.is_simulator() {
        (8, 400.0)
    } else {
        (24, 2500.0_f64)
    };
    let mut random = fastrand::Rng::with_seed(7);
    (0..count).map(move |index| {
        let side = |_| most.powf(random.f64().sqrt()) as usize;
        std::array::from_fn(side).map(|it| it.next_multiple_of([1, 8][index % 2]))
    })
}
