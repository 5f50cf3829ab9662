kronmark::san! {
    Model {
        const N = 0;
        automaton Queue {
            states 0..=3;
            for n in 0..N { n -> n + 1 at 1; }
        }
    }
}

fn main() {}
