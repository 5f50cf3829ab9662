//! The processes of a job under `--mpi`. The first one speaks for all.

use crate::failure::{Failure, Result};
use kronmark_runtime::network::Communicator;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

static JOB: Mutex<Option<Arc<dyn Communicator>>> = Mutex::new(None);

/// The job, if it has more than one process.
pub fn job() -> Option<Arc<dyn Communicator>> {
    JOB.lock().unwrap_or_else(PoisonError::into_inner).clone().filter(|job| job.size() > 1)
}

/// The threads that may share the reading or the writing. Ranks have the other processors.
pub fn threads() -> usize {
    static PROCESSORS: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    if job().is_some() { 1 } else { PROCESSORS.min(8) }
}

/// Whether this process prints, and writes files.
pub fn is_first() -> bool {
    JOB.lock().unwrap_or_else(PoisonError::into_inner).as_ref().is_none_or(|job| job.rank() == 0)
}

/// Runs `work` on every rank, and gives the exit status. However many fail, one says why.
#[cfg(feature = "mpi")]
pub fn together(work: impl FnOnce() -> Result<()>) -> u8 {
    let Some(mpi) = kronmark_runtime::Mpi::start().map(Arc::new) else {
        return Failure::Refused("MPI would not start".into()).report();
    };
    let share = |job: Option<Arc<dyn Communicator>>| *JOB.lock().unwrap_or_else(PoisonError::into_inner) = job;
    share(Some(mpi.clone()));
    let status = match work() {
        Ok(()) | Err(Failure::Elsewhere) => mpi.succeed(),
        Err(failure) => mpi.fail(failure.status(), || {
            let place = if mpi.rank() > 0 { format!("\nnote: on rank {}", mpi.rank()) } else { String::new() };
            crate::output::complain(&format_args!("{failure}{place}"));
        }),
    };
    share(None);
    status
}

#[cfg(not(feature = "mpi"))]
pub fn together(_: impl FnOnce() -> Result<()>) -> u8 {
    let help = "install it with `cargo install --path cli --features mpi`";
    Failure::Misuse(format!("this kronmark was built without MPI\nhelp: {help}")).report()
}
