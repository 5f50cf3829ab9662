//! Structured models give what their flattened forms do.

use crate::battery::{DOUBLE, Subject, assert_all_close, assert_close, at_every_level};
use crate::random_models::cases;
use crate::random_structures::{self as random, KINDS, WEIGHTS, WIRINGS, Weights, Wiring};
use crate::reference::Problem;
use kronmark::ndarray::{Array1, Array2, Axis};
use kronmark::prelude::*;
use kronmark::structure::{Cases, Output, Structure, Sweeps};
use kronmark::{Definition, ErrorKind, Fault, Hmm, Observation, Row, Table, seeded};
use proptest::prelude::*;
use proptest::sample::select;
use rand::RngExt;

pub type Vectors = Hmm<usize, Vec<Option<f64>>>;

/// Each chain's columns of a table over joint states.
fn by_chain(structure: &Structure, joint: &Array2<f64>) -> Vec<Array2<f64>> {
    let all = random::joint_states(structure);
    let own = |chain: usize| {
        let mut shares = Array2::zeros((joint.nrows(), structure.chains[chain].states));
        all.iter()
            .zip(joint.columns())
            .for_each(|(states, column)| shares.column_mut(states[chain]).scaled_add(1.0, &column));
        shares
    };
    (0..structure.chains.len()).map(own).collect()
}

/// Whole sequences, batches and streams, at every SIMD level.
fn check<O: Observation + Clone>(structure: &Structure, model: &Hmm<usize, O>, sequence: &[O], problem: &Problem) {
    let (answers, subject) = (problem.solve(), Subject::new(one_state(), random::no_numbers(), DOUBLE));
    let mut paths = Vec::new();
    at_every_level(|| paths.push(subject.check_as(model, sequence, problem, &answers)));
    assert!(paths.windows(2).all(|pair| pair[0] == pair[1]), "the path depends on the SIMD level");
    let (Ok(answers), Some(path)) = (answers, &paths[0]) else { return };

    for (found, expected) in
        model.chain_posteriors(sequence).unwrap().iter().zip(by_chain(structure, &answers.posteriors))
    {
        assert_all_close("a chain's posteriors", found, &expected, DOUBLE);
    }
    let batch = vec![sequence; 9];
    assert_all_close("batch", &model.log_likelihood_batch(&batch).unwrap(), &[answers.log_likelihood; 9], DOUBLE);
    assert_eq!(&model.viterbi_batch(&batch).unwrap()[8].states, path);
    assert_close(
        "iterator",
        model.log_likelihood_iter(sequence.iter().cloned()).unwrap(),
        answers.log_likelihood,
        DOUBLE,
    );

    let (mut filter, mut smoother, mut decoder) =
        (model.filter(), model.smoother(sequence.len()).unwrap(), model.decoder(sequence.len()).unwrap());
    for (observation, expected) in sequence.iter().zip(answers.filtered.rows()) {
        filter.push(observation.clone()).unwrap();
        assert_all_close("filter", filter.probabilities(), expected, DOUBLE);
        assert!(
            smoother.push(observation.clone()).unwrap().is_none()
                && decoder.push(observation.clone()).unwrap().is_none()
        );
    }
    let mut shares = vec![0.0; model.chain_sizes().sum()];
    filter.chain_probabilities_into(&mut shares).unwrap();
    let expected = by_chain(structure, &answers.filtered);
    assert_all_close(
        "chains' filter",
        &shares,
        expected.iter().flat_map(|table| table.row(sequence.len() - 1)),
        DOUBLE,
    );
    let (mut smoothed, mut decoded) = (Vec::new(), Vec::new());
    smoother.finish(|row| smoothed.extend_from_slice(row)).unwrap();
    decoder.finish(|state| decoded.push(state)).unwrap();
    assert_all_close("smoother", &smoothed, &answers.posteriors, DOUBLE);
    assert_close("decoder", problem.path_log_probability(&decoded), answers.best, DOUBLE);

    let pairs = model.pair_posteriors(sequence).unwrap();
    for (step, pairs) in pairs.outer_iter().enumerate() {
        assert_all_close("pairs' first", &pairs.sum_axis(Axis(1)), answers.posteriors.row(step), DOUBLE);
        assert_all_close("pairs' second", &pairs.sum_axis(Axis(0)), answers.posteriors.row(step + 1), DOUBLE);
    }
    let best = model.best_paths(sequence, 4).unwrap();
    assert_eq!(&best[0].states, path);
    for ranked in &best {
        assert_close("ranked", ranked.log_probability, problem.path_log_probability(&ranked.states), DOUBLE);
    }
    for drawn in model.sample_paths(sequence, 2, &mut seeded(1)).unwrap() {
        assert!(problem.path_log_probability(&drawn).is_finite(), "an impossible path was drawn");
    }
}

fn one_state() -> Hmm {
    Hmm::new(&Array1::<f64>::ones(1), &Array2::ones((1, 1)), &Array2::ones((1, 1))).unwrap()
}

pub fn with_signals(
    wiring: Wiring,
    weights: Weights,
    most: usize,
    count: usize,
    rng: &mut impl rand::Rng,
) -> Structure {
    let chains = random::chains(wiring, weights, most, rng);
    Structure { outputs: vec![random::signals(&chains, weights, count, rng)], chains }
}

pub fn as_signals(observations: &[Vec<Option<f64>>]) -> Vec<Option<usize>> {
    observations.iter().map(|step| step[0].map(|signal| signal as usize)).collect()
}

proptest! {
    #![proptest_config(cases(120))]

    #[test]
    fn a_model_with_signals_agrees_with_its_flattened_form(wiring in select(&WIRINGS[..]), weights in select(&WEIGHTS[..]), most in 4..280usize, steps in 1..20usize, seed: u64) {
        let rng = &mut seeded(seed);
        // With many signals, the joint states share their rows of emissions.
        let structure = with_signals(wiring, weights, most, if seed % 4 == 0 { 3000 } else { 3 }, rng);
        let (model, observations) = (Hmm::from_structure(structure.clone()).unwrap(), random::observations(&structure, steps, 0.1, rng));
        check(&structure, &model, &as_signals(&observations), &random::problem(&structure, &observations));
    }

    #[test]
    fn a_model_with_several_outputs_agrees_with_its_flattened_form(wiring in select(&WIRINGS[..]), weights in select(&WEIGHTS[..]), most in 4..120usize, seed: u64) {
        let rng = &mut seeded(seed);
        let chains = random::chains(wiring, weights, most, rng);
        let noise = if rng.random_bool(0.5) { 1.0 } else { 0.03 };
        let mut outputs = vec![random::numbers(&chains, rng.random_range(0..KINDS), noise, rng)];
        for kind in (0..=KINDS).filter(|_| seed % 3 > 0).collect::<Vec<_>>() {
            if rng.random_bool(0.2) {
                outputs.push(if kind == KINDS { random::signals(&chains, weights, 3, rng) } else { random::numbers(&chains, kind, noise, rng) });
            }
        }
        let structure = Structure { chains, outputs };
        let (model, observations) = (Vectors::from_structure(structure.clone()).unwrap(), random::observations(&structure, 9, 0.1, rng));
        check(&structure, &model, &observations, &random::problem(&structure, &observations));
    }

    #[test]
    fn the_tables_give_back_the_same_model(wiring in select(&WIRINGS[..]), most in 4..170usize, seed: u64) {
        let rng = &mut seeded(seed);
        let structure = with_signals(wiring, Weights::Repeating, most, 3, rng);
        let model: Hmm = Hmm::from_structure(structure.clone()).unwrap();
        let stored: Hmm = serde_json::from_str(&serde_json::to_string(&model).unwrap()).unwrap();
        prop_assert_eq!(&stored, &model);
        let flat: Hmm = Hmm::from_definition(&stored.definition().flattened().unwrap()).unwrap();
        let expected = random::problem(&structure, &[]).transitions.exp();
        assert_all_close("flattened", &flat.transitions(), &expected, 1e-13);
        assert_all_close("looked up", &model.transitions(), &expected, 1e-13);
        assert_all_close("operator", &structure.operator().unwrap().to_dense().unwrap(), &expected, 1e-13);
        assert_all_close("emissions", &model.emissions(), &flat.emissions(), 0.0);
    }
}

#[test]
fn larger_models_and_longer_sequences_agree_with_their_flattened_forms() {
    let rng = &mut seeded(5);
    for (wiring, weights) in
        WIRINGS.into_iter().flat_map(|wiring| [(wiring, Weights::Dense), (wiring, Weights::Sparse)])
    {
        for (most, steps) in [(1100, 3), (140, 200)] {
            let structure = with_signals(wiring, weights, most, 4, rng);
            let (model, observations) =
                (Hmm::from_structure(structure.clone()).unwrap(), random::observations(&structure, steps, 0.0, rng));
            let (problem, subject) =
                (random::problem(&structure, &observations), Subject::new(one_state(), random::no_numbers(), DOUBLE));
            let answers = problem.solve();
            at_every_level(|| _ = subject.check_as(&model, &as_signals(&observations), &problem, &answers));
        }
    }
}

#[test]
fn samples_and_drawn_paths_have_the_right_frequencies() {
    let rng = &mut seeded(3);
    let structure = with_signals(Wiring::Ring, Weights::Dense, 140, 2, rng);
    let model: Hmm = Hmm::from_structure(structure.clone()).unwrap();
    let (draws, signals) = (20_000, [1, 0, 1]);
    let matches = (0..draws).filter(|_| model.sample(3, rng).unwrap().signals == signals).count();
    let all = model.with_gaps().log_likelihood(&[None; 3]).unwrap();
    assert_close(
        "a sequence's frequency",
        matches as f64 / draws as f64,
        (model.log_likelihood(&signals).unwrap() - all).exp(),
        0.01,
    );

    let mut shares = Array2::<f64>::zeros((3, model.state_count()));
    for path in model.sample_paths(&signals, draws, rng).unwrap() {
        path.iter().enumerate().for_each(|(step, &state)| shares[[step, state]] += 1.0 / draws as f64);
    }
    assert_all_close("drawn paths", &shares, &model.posteriors(&signals).unwrap(), 0.01);
}

#[test]
fn gibbs_sampling_approaches_the_exact_posteriors() {
    let rng = &mut seeded(4);
    for (wiring, kind) in WIRINGS.into_iter().zip([0, 2, 3, 6, 1]) {
        let chains = random::chains(wiring, Weights::Dense, 150, rng);
        let outputs = vec![random::numbers(&chains, kind, 1.5, rng), random::signals(&chains, Weights::Dense, 3, rng)];
        let structure = Structure { chains, outputs };
        let (model, observations) =
            (Vectors::from_structure(structure.clone()).unwrap(), random::observations(&structure, 6, 0.1, rng));
        let found = structure.gibbs(&observations, &Sweeps { kept: 3000, burn_in: 50, ..Sweeps::default() }).unwrap();
        for (found, expected) in found.posteriors.iter().zip(model.chain_posteriors(&observations).unwrap()) {
            assert_all_close(&format!("{wiring:?}"), found, &expected, 0.04);
        }
        assert!(found.disagreement < 0.08, "{wiring:?}: {}", found.disagreement);
        let all = Vec::from_iter(0..structure.chains.len());
        let path: Vec<_> = found.states.rows().into_iter().map(|row| structure.context(&all, &row.to_vec())).collect();
        assert_close(
            "the best draw",
            found.log_probability,
            model.path_log_probability(&observations, &path).unwrap(),
            DOUBLE,
        );
    }
}

#[test]
fn the_network_form_has_the_flattened_form_s_distribution() {
    use kronmark::network::{San, States};
    let rng = &mut seeded(6);
    for wiring in WIRINGS {
        let structure = with_signals(wiring, Weights::Sparse, 40, 3, rng);
        let sizes = structure.sizes().into_iter().chain([3]);
        let automata =
            sizes.enumerate().map(|(at, count)| (format!("A{at}"), States::Range { first: 0, count: count as u32 }));
        let apart = San::new(structure.to_network(automata.collect()).unwrap()).unwrap().transient(1.5).unwrap();
        let joint =
            kronmark::conversion::SanForm::from_definition(&structure.clone().into()).unwrap().network().unwrap();
        for (state, expected) in joint.transient(1.5).unwrap().distribution() {
            let locals = [structure.split(state[0] as usize), vec![state[1]]].concat();
            assert_close("probability", apart.probability(&locals), expected, 1e-8);
        }
    }
}

#[test]
fn a_model_past_the_limit_is_refused_with_its_cost_and_can_still_be_sampled() {
    let rng = &mut seeded(7);

    let coin = |at| kronmark::structure::HiddenChain {
        states: 2,
        start: random::row(Weights::Dense, 2, &mut seeded(at as u64)),
        transitions: Cases::new([at], vec![random::row(Weights::Dense, 2, &mut seeded(1)); 2]),
        end: None,
    };

    let chains: Vec<_> = (0..40).map(coin).collect();
    let structure = Structure { outputs: vec![random::numbers(&chains, 0, 1.0, rng)], chains };
    let error = Vectors::from_structure(structure.clone()).unwrap_err();
    assert!(
        matches!(error.fault, Fault::TooCostly(cost) if cost.states == 2f64.powi(40) && cost.products == 80.0 * 2f64.powi(40))
    );
    assert!(error.to_string().contains("1.10e12 joint states, 8.80e13 products a step"), "{error}");
    let found = structure.gibbs(&random::observations(&structure, 20, 0.0, rng), &Sweeps::default()).unwrap();
    assert_eq!((found.states.dim(), found.posteriors.len()), ((20, 40), 40));
}

#[test]
fn a_bad_structure_or_observation_is_named() {
    let rng = &mut seeded(8);
    let chains = random::chains(Wiring::Ring, Weights::Dense, 100, rng);
    let sound = Structure {
        outputs: vec![random::numbers(&chains, 3, 1.0, rng), random::signals(&chains, Weights::Dense, 3, rng)],
        chains,
    };
    let fault = |change: &dyn Fn(&mut Structure)| {
        let mut structure = sound.clone();
        change(&mut structure);
        Vectors::from_structure(structure).map(drop).map_err(|error| (error.table, error.row))
    };
    assert_eq!(fault(&|it| it.chains[1].transitions.cases[0] = Row::default()), Err((Table::Chain(1), Some(0))));
    assert_eq!(fault(&|it| it.chains[1].transitions.reads.push(99)), Err((Table::Chain(1), None)));
    assert_eq!(fault(&|it| it.chains[0].transitions.choices = vec![0]), Err((Table::Chain(0), None)));
    assert_eq!(
        fault(&|it| it.outputs[0] = Output::Distributions(Cases::new([], vec![]))),
        Err((Table::Output(0), None))
    );
    assert_eq!(fault(&|it| it.outputs.clear()), Err((Table::Emissions, None)));
    let mixed = Definition { silent: vec![0], ..sound.clone().into() };
    assert!(Vectors::from_definition(&mixed).is_err());

    let model = Vectors::from_structure(sound.clone()).unwrap();
    for (bad, kind) in [
        ([1.5, 0.0], ErrorKind::InvalidObservation),
        ([1.0, 3.0], ErrorKind::InvalidSignal),
        ([1.0, 0.5], ErrorKind::InvalidSignal),
    ] {
        let sequence = [vec![Some(1.0), None], bad.map(Some).to_vec()];
        assert_eq!(model.log_likelihood(&sequence).map_err(|error| (error.kind, error.step)), Err((kind, Some(1))));
        let sampled = sound.gibbs(&sequence, &Sweeps::default());
        assert!(
            matches!(sampled, Err(kronmark::train::TrainError::Data(error)) if (error.kind, error.step) == (kind, Some(1)))
        );
    }
}

#[test]
fn generated_models_give_the_known_answers() {
    use kronmark_demo::{Contagion, House, HouseState, Triphone, TriphoneState};
    let watts = [4.0, 118.0, 131.0, 170.0, 1970.0, 1840.0, 52.0, 38.0, -6.0, 125.0];
    assert_close("house", House.log_likelihood(&watts).unwrap(), -56.829_973_777_513_88, 1e-12);
    assert_eq!(House.viterbi(&watts).unwrap().states[5], HouseState::from_indices(&[0, 1, 1]));
    let coughs = "Quiet Quiet Coughing Coughing Coughing Quiet Coughing Coughing Coughing Coughing Quiet Quiet";
    assert_close("contagion", Contagion.log_likelihood_iter(coughs.split(' ')).unwrap(), -9.477_342_854_887_88, 1e-12);
    let heard = [0, 3, 3, 5, 1, 2, 2, 4, 0, 1, 5, 5, 3, 2, 0, 4];
    at_every_level(|| {
        let path = Triphone.viterbi(&heard).unwrap();
        assert_close("triphone", path.log_probability, -38.994_257_438_046_27, 1e-12);
        assert_eq!((path.states[3], path.states[3].index()), (TriphoneState { older: 3, last: 3, now: 5 }, 131));
        assert_eq!(Hmm::from_structure(Triphone.structure()).unwrap().viterbi(&heard), Ok(path));
    });
    let outside = [TriphoneState { older: 0, last: 6, now: 0 }];
    assert_eq!(Triphone.path_log_probability(&[0], &outside).map_err(|error| error.kind), Err(ErrorKind::InvalidState));
}
