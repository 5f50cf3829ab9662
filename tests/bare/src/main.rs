//! A program without `std` or an allocator. It would not link if Kronmark needed either, and it exits with the number of
//! the first check that fails.

#![no_std]
#![no_main]

use kronmark::prelude::*;
use kronmark::{Workspace, stream_len, workspace_len};

kronmark::hmm! { Soda = "../../models/soda.km" }
kronmark::hmm! { Board = "../../models/board.km" }
kronmark::hmm! { #[float(f32)] Underflow = "../../models/underflow.km" }

kronmark::hmm! { Triphone = "../../models/triphone.km" }
kronmark::hmm! { Profile = "../../models/profile.km" }

fn is_near(found: kronmark::Result<f64>, expected: f64) -> bool {
    found.is_ok_and(|found| (found / expected - 1.0).abs() < 1e-6)
}

fn checks() -> [bool; 11] {
    use {SodaSignal::*, SodaState::*};
    let (drinks, mut path, mut posteriors) = ([Fanta, Tea, Cola], [PrefersTea; 3], [0.0; 6]);
    let mut floats = [0.0; workspace_len(Soda::STATES, 401)];
    let workspace = &mut Workspace::fixed(&mut floats);
    let mut filter = const { Soda.filter() };
    let mut decoder = Soda.decoder_in(1, [0.0; stream_len(Soda::STATES, 1)]).expect("enough memory");
    let mut smoother = Soda.smoother_in(1, [0.0; stream_len(Soda::STATES, 1)]).expect("enough memory");

    let (mut alarm, mut causes) = ([UnderflowSignal::Quiet; 401], [UnderflowState::Usual; 401]);
    alarm[400] = UnderflowSignal::Alarm;
    [
        is_near(Soda.log_likelihood(&drinks), -3.457_767_733),
        is_near(Soda.viterbi_into(&drinks, &mut path, workspace), -3.968_593_357)
            && path == [PrefersCola, PrefersTea, PrefersCola],
        is_near(Soda.posteriors_into(&drinks, &mut posteriors, workspace).map(|_| posteriors[4]), 0.88),
        is_near(drinks.into_iter().try_for_each(|drink| filter.push(drink)).map(|()| filter.probabilities()[0]), 0.88),
        drinks.map(|drink| decoder.push(drink)) == [Ok(None), Ok(Some(PrefersCola)), Ok(Some(PrefersTea))],
        is_near(drinks.into_iter().try_fold(0.0, |_, drink| Ok(smoother.push(drink)?.map_or(0.0, |row| row[1]))), 0.7),
        is_near(Board.log_likelihood(&[3, 8, 5, 1, 3]), -10.944_191_233),
        is_near(Underflow.log_likelihood_iter(alarm), -2_763.796_259),
        Underflow.viterbi_into(&alarm, &mut causes, workspace).is_ok() && causes == [UnderflowState::Rare; 401],
        is_near(Triphone.log_likelihood(&[0, 3, 3, 5, 1, 2, 2, 4, 0, 1, 5, 5, 3, 2, 0, 4]), -29.267_365_550),
        Profile.log_likelihood_iter("TAAAT".chars()).is_ok_and(|found| (found + 4.877).abs() < 1e-3),
    ]
}

#[link(name = "c")]
unsafe extern "C" {
    safe fn abort() -> !;
}

#[unsafe(no_mangle)]
extern "C" fn main() -> usize {
    checks().iter().position(|passed| !passed).map_or(0, |failed| failed + 1)
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    abort()
}
