kronmark::hmm! {
    NestedLoops {
        states 0..100000;
        signals 0..2;
        start uniform;
        transitions { for i in states { i => normalize [for j in states { 1 + (i == j) }] } }
        emissions { _ => uniform }
    }
}

kronmark::hmm! {
    Sets { states 0..1e9; signals { Word[0..1e5][0..1e5] } start uniform; transitions {} emissions {} }
}

kronmark::san! {
    Moves { automaton Queue { states 0..3000; for i in states, j in states { i -> j at 1; } } }
}

kronmark::chain! {
    Nesting { states 0..1; start ----------------------------------------------------------------0; rates {} }
}

kronmark::chain! { File = "/dev/zero" }

fn main() {}
