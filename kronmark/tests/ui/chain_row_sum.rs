kronmark::chain! {
    Model {
        param loss = 0.2;
        states { Good, Bad }
        start Good;
        transitions { Good => [0.9, loss], Bad => uniform }
    }
}

fn main() {}
