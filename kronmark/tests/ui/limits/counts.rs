kronmark::hmm! {
    Entries {
        states 0..1e5;
        signals 0..1000;
        start uniform;
        transitions { _ => uniform }
        emissions { _ => normalize [for k in signals { k }] }
    }
}

kronmark::hmm! {
    Parameters {
        states 0..3;
        start uniform;
        transitions { _ => uniform }
        emissions {
            0 => normal(mean: 0, sd: 1e-151),
            1 => normal(mean: 1e151, sd: 1),
            2 => normal(mean: [0], covariance: [[1e301]]),
        }
    }
}

kronmark::hmm! {
    Chains {
        chain Lamp[i in 0..4097] { states 0..2; start 0; transitions { _ => uniform } }
        emissions { _ => poisson(mean: 1) }
    }
}

kronmark::hmm! {
    ChainStates {
        chain Dial { states 0..4097; start 0; transitions { _ => uniform } }
        emissions { _ => poisson(mean: 1) }
    }
}

kronmark::san! {
    Automata { automaton Lamp[i in 0..1001] { states 0..2; 0 -> 1 at 1; } }
}

kronmark::san! {
    Events { automaton Lamp { states 0..2; 0 -> 1 at 1; } event tick[i in 0..1e7] = 1; }
}

kronmark::san! {
    Measures { automaton Lamp { states 0..2; 0 -> 1 at 1; } measure lit[i in 0..1e5] = Lamp; }
}

kronmark::chain! {
    Bits { const HUGE = pow(9, 1e9); states 0..1; start 0; rates { 0 => {} } }
}

fn main() {}
