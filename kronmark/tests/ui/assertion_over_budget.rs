kronmark::san! {
    Model {
        const N = 24;
        automaton Cell[i in 0..N] {
            states 0..2;
            0 -> 1 at 1 + Cell[(i + 1) % N];
            1 -> 0 at 2;
        }
        assert steady(Cell[0]) < 0.9;
    }
}

fn main() {}
