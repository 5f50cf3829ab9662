//! The ranks of an MPI job, as a [`Communicator`].

use crate::threads::{self, ranks::Communicator};
use alloc::vec;
use alloc::vec::Vec;
use core::hash::{BuildHasher, BuildHasherDefault};
use core::time::Duration;
use mpi::collective::SystemOperation;
use mpi::environment::{Threading, Universe};
use mpi::request::WaitGuard;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator as Group, CommunicatorCollectives, Destination, Source};
use send_wrapper::SendWrapper;
use std::hash::DefaultHasher;
use std::time::Instant;

/// The most numbers in one message. MPI counts them in 32 bits.
const MESSAGE: usize = 1 << 24;

/// How long a rank that has failed waits for the others to end, and how much longer each later rank does.
const PATIENCE: Duration = Duration::from_secs(2);
const STAGGER: Duration = Duration::from_millis(400);

/// Some ranks of an MPI job. It must be used, and dropped, on the thread that made it.
///
/// ```no_run
/// use kronmark_runtime::{Mpi, network::Options};
/// use std::sync::Arc;
///
/// let mpi = Arc::new(Mpi::start().expect("MPI starts once"));
/// let options = Options { communicator: Some(mpi.clone()), ..Options::default() };
/// ```
pub struct Mpi {
    // Fields are dropped in order, and MPI must end last.
    group: SendWrapper<SimpleCommunicator>,
    _universe: SendWrapper<Option<Universe>>,
    rank: usize,
    size: usize,
    neighbours: usize,
}

/// Tells apart the sets of processors that a launcher binds ranks to.
fn binding() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let allowed = status.lines().find(|line| line.starts_with("Cpus_allowed:"));
    BuildHasherDefault::<DefaultHasher>::default().hash_one(allowed)
}

impl Mpi {
    /// Starts MPI, until this is dropped, and joins all the job's ranks. Ranks that share processors divide them among
    /// their threads, unless `RAYON_NUM_THREADS` is set. It gives `None` if MPI has been started before.
    #[must_use]
    pub fn start() -> Option<Mpi> {
        let (universe, _) = mpi::initialize_with_threading(Threading::Funneled)?;
        let machine = universe.world().split_shared(0);
        let (own, mut bindings) = (binding(), vec![0_u64; machine.size() as usize]);
        machine.all_gather_into(&own, &mut bindings[..]);
        let processors = std::thread::available_parallelism().map_or(1, usize::from);
        threads::default_to(processors / bindings.iter().filter(|&&other| other == own).count());
        Some(Mpi::new(&universe.world(), Some(universe)))
    }

    /// Joins the ranks of an application's own communicator, whose messages stay apart from the library's. All of them
    /// must call this. MPI must allow other threads, with at least `Threading::Funneled`.
    pub fn within(group: &impl Group) -> Mpi {
        Mpi::new(group, None)
    }

    fn new(group: &impl Group, universe: Option<Universe>) -> Mpi {
        let (rank, size, neighbours) = (group.rank(), group.size(), group.split_shared(0).size());
        let (group, _universe) = (SendWrapper::new(group.duplicate()), SendWrapper::new(universe));
        Mpi { group, _universe, rank: rank as usize, size: size as usize, neighbours: neighbours as usize }
    }

    /// Waits until every rank has succeeded.
    ///
    /// It is the last call of a rank that has; one that has not calls [`fail`](Self::fail). It gives 0, or the status of
    /// the first rank that failed.
    #[must_use]
    pub fn succeed(&self) -> u8 {
        self.first_failure(u64::MAX, None).map_or(0, |first| first as u8)
    }

    /// Ends the job with a status above 0, whether this rank alone has failed or all have.
    ///
    /// `report` runs on the first rank that failed, and on no other. If the others do not end within a few seconds, they
    /// must be waiting for this one, and the job is aborted. Otherwise this returns the status for every rank to exit with.
    pub fn fail(&self, status: u8, report: impl FnOnce()) -> u8 {
        let (own, mut report) = ((self.rank as u64) << 8 | u64::from(status), Some(report));
        // No rank comes before 0, so that need not wait to speak.
        report.take_if(|_| self.rank == 0).into_iter().for_each(|report| report());
        let mut speak = || report.take().into_iter().for_each(|report| report());
        let deadline = Instant::now() + PATIENCE + STAGGER * self.rank.min(20) as u32;
        let mut give_up = || {
            if Instant::now() > deadline {
                speak();
                self.group.abort(status.into());
            }
        };
        let first = self.first_failure(own, Some(&mut give_up)).unwrap_or(own);
        if first == own {
            speak();
        }
        first as u8
    }

    /// The least of the ranks' outcomes, unless all are the greatest number. `waiting` runs until then.
    fn first_failure(&self, own: u64, mut waiting: Option<&mut dyn FnMut()>) -> Option<u64> {
        // Some releases of Open MPI compare unsigned numbers as if they had signs.
        let (own, mut first) = (own.min(i64::MAX as u64) as i64, 0_i64);
        mpi::request::scope(|scope| {
            let mut request = self.group.immediate_all_reduce_into(scope, &own, &mut first, SystemOperation::min());
            while let Err(pending) = request.test() {
                request = pending;
                waiting.iter_mut().for_each(|waiting| waiting());
                std::thread::sleep(Duration::from_millis(1));
            }
        });
        (first < i64::MAX).then_some(first as u64)
    }
}

impl Communicator for Mpi {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        self.size
    }

    fn neighbours(&self) -> usize {
        self.neighbours
    }

    fn exchange(&self, sends: &[(usize, &[f64])], receives: &mut [(usize, &mut [f64])], meanwhile: &mut dyn FnMut()) {
        mpi::request::scope(|scope| {
            let (process, mut waits) = (|rank: usize| self.group.process_at_rank(rank as i32), Vec::new());
            for (from, values) in receives {
                let receive = |piece| WaitGuard::from(process(*from).immediate_receive_into(scope, piece));
                waits.extend(values.chunks_mut(MESSAGE).map(receive));
            }
            for (to, values) in sends {
                let send = |piece| WaitGuard::from(process(*to).immediate_send(scope, piece));
                waits.extend(values.chunks(MESSAGE).map(send));
            }
            // Unwinding would wait for messages that may never come.
            let _guard = AbortsOnPanic(&self.group);
            meanwhile();
        });
    }
}

struct AbortsOnPanic<'a>(&'a SimpleCommunicator);

impl Drop for AbortsOnPanic<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.abort(101);
        }
    }
}

impl Drop for Mpi {
    /// Ending MPI in order would wait for ranks that are waiting for this one.
    fn drop(&mut self) {
        drop(AbortsOnPanic(&self.group));
    }
}

impl core::fmt::Debug for Mpi {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Mpi").field("rank", &self.rank).field("size", &self.size).finish_non_exhaustive()
    }
}
