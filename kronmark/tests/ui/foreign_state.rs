kronmark::san! {
    Model {
        automaton Lamp {
            states { Off, On }
            Off -> On at Pump == Off;
            On -> Off at 1;
        }
        automaton Pump {
            states { Idle, Busy }
            Idle -> Busy at 1;
            Busy -> On at 1;
        }
    }
}

fn main() {}
