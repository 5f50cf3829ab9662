#![deny(deprecated)]

kronmark::san! {
    Model {
        automaton Left {
            states { Free, Held }
            Free -> Held on take;
            Held -> Free on drop;
        }
        automaton Right {
            states { Free, Held }
            Free -> Held on take;
            Held -> Free on lend;
        }
        automaton Step {
            states 0..=3;
            0 -> 1 on take;
            1 -> 2 on lend;
            3 -> 0 on drop;
        }
        event take = 1;
        event lend = 1;
        event drop = 1;
    }
}

fn main() {}
