//! One descriptor-vector product against a compressed-sparse-row product of the same matrix, on one thread.
//!
//! `cargo bench --bench product`; add `-- --solve` to time the long-run solution on all threads instead.

#[path = "../tests/networks/models.rs"]
mod models;
#[path = "hmm/timing.rs"]
mod timing;

use kronmark::network::{Descriptor, Network, San};
use std::hint::black_box;
use std::time::Instant;

/// The transposed generator with 32-bit indices, so that each entry of the product is one gathered sum.
struct Rows {
    starts: Vec<u32>,
    columns: Vec<u32>,
    values: Vec<f64>,
}

impl Rows {
    fn new(descriptor: &Descriptor) -> Rows {
        let mut entries: Vec<_> = descriptor.entries().map(|(from, to, rate)| (to as u32, from as u32, rate)).collect();
        entries.sort_unstable_by_key(|entry| (entry.0, entry.1));
        let starts =
            (0..=descriptor.state_count() as u32).map(|row| entries.partition_point(|it| it.0 < row) as u32).collect();
        let (columns, values) = entries.iter().map(|entry| (entry.1, entry.2)).unzip();
        Rows { starts, columns, values }
    }

    fn multiply(&self, vector: &[f64], product: &mut [f64]) {
        for (sum, row) in product.iter_mut().zip(self.starts.windows(2)) {
            let row = row[0] as usize..row[1] as usize;
            let entries = self.columns[row.clone()].iter().zip(&self.values[row]);
            *sum = entries.map(|(&column, value)| vector[column as usize] * value).sum();
        }
    }
}

fn time_product(name: &str, network: &San) {
    let descriptor = network.descriptor().expect("the model is sound");
    let (rows, states) = (Rows::new(&descriptor), descriptor.state_count());
    let vector: Vec<f64> = (0..states).map(|state| 1.0 + (state % 97) as f64 / 97.0).collect();
    let (mut ours, mut theirs) = (vec![0.0; states], vec![0.0; states]);
    let sparse = timing::nanoseconds(&mut || rows.multiply(black_box(&vector), &mut theirs));
    let tensor =
        timing::nanoseconds(&mut || descriptor.multiply(black_box(&vector), &mut ours).expect("the lengths match"));
    assert!(ours.iter().zip(&theirs).all(|(ours, theirs)| (ours - theirs).abs() < 1e-10), "the products differ");
    let (entries, ratio) = (rows.values.len(), sparse / tensor);
    let (sparse, tensor) = (sparse / entries as f64, tensor / entries as f64);
    println!("| {name} | {states} | {entries} | {sparse:.3} | {tensor:.3} | {ratio:.1} |");
}

fn time_solution(name: &str, network: &San) {
    let began = Instant::now();
    let solution = network.steady_state().expect("the model is sound");
    let (seconds, quality) = (began.elapsed().as_secs_f64(), solution.quality);
    println!("| {name} | {} | {seconds:.2} | {} | {:.1e} |", solution.state_count(), quality.iterations, quality.error);
}

fn main() {
    let models = [
        ("sharing, 21 clients, 10 resources", models::sharing(21, 10).finish()),
        ("16 philosophers", models::philosophers(16).finish()),
        ("line of 7 queues", models::line(7, 7).finish()),
    ];
    if std::env::args().any(|argument| argument == "--solve") {
        println!("| Model | States | Seconds | Sweeps | Error estimate |\n|---|---|---|---|---|");
        return models.iter().for_each(|(name, network)| time_solution(name, network));
    }
    println!(
        "| Model | States | Nonzeros | CSR, ns a nonzero | Descriptor, ns a nonzero | Ratio |\n|---|---|---|---|---|---|"
    );
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().expect("a thread can be started");
    pool.install(|| models.iter().for_each(|(name, network)| time_product(name, network)));
}
