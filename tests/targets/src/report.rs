//! Prints results as lines of `what<TAB>tolerance<TAB>numbers`, to be compared with those of another processor.

/// Reports numbers that must agree to within `tolerance` of themselves.
pub fn numbers(what: &str, tolerance: f64, values: impl IntoIterator<Item = f64>) {
    let values: Vec<_> = values.into_iter().map(|value| format!("{value:e}")).collect();
    print(&format!("{what}\t{tolerance:e}\t{}", values.join("\t")));
}

/// Reports a sequence that must be the very same.
pub fn exactly(what: &str, items: impl IntoIterator<Item = u64>) {
    let digest = items.into_iter().fold(1u32, |digest, item| digest.wrapping_mul(31).wrapping_add(item as u32));
    numbers(what, 0.0, [digest.into()]);
}

#[cfg(not(target_family = "wasm"))]
pub fn print(line: &str) {
    println!("{line}");
}

#[cfg(target_family = "wasm")]
pub fn print(line: &str) {
    // SAFETY: run.mjs supplies a function of this signature, which only reads the memory, within its bounds.
    #[link(wasm_import_module = "host")]
    unsafe extern "C" {
        safe fn print(start: *const u8, length: usize);
    }
    print(line.as_ptr(), line.len());
}
