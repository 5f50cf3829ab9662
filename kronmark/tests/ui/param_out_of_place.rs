kronmark::san! {
    Model {
        param room = 2;
        automaton Queue {
            states 0..=3;
            start room;
            for n in 0..room { n -> n + 1 at 1; }
            1 -> Queue - 1 at 1;
        }
    }
}

fn main() {}
