//! The library on a part of an application's own MPI job. The test starts itself again under `mpirun`.
#![cfg(feature = "mpi")]

use kronmark_runtime::Mpi;
use kronmark_runtime::network::Communicator;
use mpi::topology::Color;
use mpi::traits::Communicator as _;
use std::process::Command;

/// The even ranks and the odd ones each pass values round a ring of their own.
fn as_one_rank() {
    let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Funneled).unwrap();
    assert!(Mpi::start().is_none());
    let own = universe.world().rank();
    let half = Mpi::within(&universe.world().split_by_color(Color::with_value(own % 2)).unwrap());
    let (ranks, rank): (&dyn Communicator, _) = (&half, half.rank());
    let members = if own % 2 == 0 { vec![0.0, 2.0, 4.0] } else { vec![1.0, 3.0] };
    assert_eq!((ranks.gather(own.into()), ranks.neighbours()), (members.clone(), members.len()));

    let (next, before) = ((rank + 1) % ranks.size(), (rank + ranks.size() - 1) % ranks.size());
    let (sent, mut received, mut calls) = (vec![f64::from(own); 100_000], vec![-1.0; 100_000], 0);
    ranks.exchange(&[(next, &sent)], &mut [(before, &mut received)], &mut || calls += 1);
    assert!(calls == 1 && received.iter().all(|&value| value == members[before]));

    let mut has_spoken = false;
    let status = if rank == 0 { half.succeed() } else { half.fail(rank as u8 + 6, || has_spoken = true) };
    assert_eq!((status, has_spoken), (7, rank == 1));
}

#[test]
fn two_halves_of_a_job_stay_apart() {
    if std::env::var_os("OMPI_COMM_WORLD_RANK").is_some() {
        return as_one_rank();
    }
    let local = "--oversubscribe --mca btl self,vader --mca oob_tcp_if_include lo --timeout 240 -np 5";
    let mut job = Command::new("mpirun");
    job.args(local.split(' ')).arg(std::env::current_exe().unwrap());
    let output = job.env("OMPI_ALLOW_RUN_AS_ROOT", "1").env("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1").output().unwrap();
    assert!(output.status.success(), "{output:?}");
}
