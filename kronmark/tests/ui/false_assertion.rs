kronmark::san! {
    Model {
        automaton Queue {
            states 0..=3;
            for n in 0..3 { n -> n + 1 at 1; n + 1 -> n at 2; }
        }
        measure full = Queue == 3;
        assert steady(full) < 0.01;
        assert at(1, full) > 0.5 || mean_time(full) < 1;
    }
}

fn main() {}
