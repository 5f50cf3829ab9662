kronmark::san! {
    Model {
        automaton Queue {
            states 0..=3;
            for n in 0..=3 {
                n -> (n + 1) % 4 on go with n / 2;
                n -> min(n + 1, 3) on go with 1 - n / 2;
            }
        }
        event go = 1;
    }
}

fn main() {}
