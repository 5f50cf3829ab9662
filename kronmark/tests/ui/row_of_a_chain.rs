kronmark::hmm! {
    Lift {
        chain Load {
            states 0..=3;
            start 0;
            transitions { _ => uniform }
        }
        chain Motor {
            states { Sound, Worn }
            start Sound;
            transitions { Sound => { Worn: Load / 2, Sound: _ }, Worn => uniform }
        }
        emissions { _ => normal(mean: Load + 2 * (Motor == Worn), sd: 1) }
    }
}

fn main() {}
