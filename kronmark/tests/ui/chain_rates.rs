kronmark::chain! {
    Model {
        states { Up, Down, Lost }
        start Up;
        rates {
            Up => { Up: 1, Down: 1 },
            Down => { Up: -2 },
            Lost => uniform,
        }
    }
}

fn main() {}
