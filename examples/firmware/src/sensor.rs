//! Stands in for an analogue-to-digital converter.

/// A shift of the motor: how many seconds each stretch lasts, its current, and how far its readings stray.
const SHIFT: [(u16, f32, f32); 8] = [
    (300, 0.1, 0.2),
    (200, 1.2, 0.7),
    (400, 2.6, 1.2),
    // A spike, which leaves three states less probable than any float can say.
    (1, 40.0, 0.0),
    (300, 2.6, 1.2),
    // A loose wire.
    (5, f32::NAN, 0.0),
    (30, 4.8, 1.5),
    (300, 0.1, 0.2),
];

/// The same noisy readings on every run, in amps.
pub fn readings() -> impl Iterator<Item = f32> {
    let mut seed = 1u32;
    SHIFT.iter().flat_map(|&(seconds, amps, noise)| (0..seconds).map(move |_| (amps, noise))).map(
        move |(amps, noise)| {
            seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            amps + noise * (f32::from((seed >> 16) as i16) / 32_768.0)
        },
    )
}
