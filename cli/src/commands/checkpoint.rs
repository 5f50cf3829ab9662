//! `solve --checkpoint`: saving a long solve now and then, and when it is interrupted.

use crate::arguments::Saving;
use crate::failure::{Failure, Result};
use crate::output::{Pending, diagnose};
use crate::ranks;
use kronmark_runtime::network::Checkpoint;
use signal_hook::consts::TERM_SIGNALS;
use signal_hook::flag;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

static IS_INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

pub fn is_interrupted() -> bool {
    IS_INTERRUPTED.load(Ordering::Relaxed)
}

/// The first signal asks the solver to save and stop. A second Ctrl-C ends the process at once.
fn catch_signals() -> std::io::Result<()> {
    flag::register_conditional_default(signal_hook::consts::SIGINT, IS_INTERRUPTED.clone())?;
    // Launchers pass this one on to every rank, and then leave them time.
    #[cfg(unix)]
    flag::register(signal_hook::consts::SIGUSR1, IS_INTERRUPTED.clone())?;
    TERM_SIGNALS.iter().try_for_each(|&signal| flag::register(signal, IS_INTERRUPTED.clone()).map(drop))
}

impl Saving {
    /// A file that is there is never replaced unless it is a checkpoint of this very solve.
    pub fn begin(&self) -> Result<Option<Checkpoint>> {
        let Some(path) = self.checkpoint.clone() else { return Ok(None) };
        Pending::check(&path)?;
        catch_signals().map_err(|error| Failure::Refused(format!("cannot catch Ctrl-C: {error}")))?;
        // Only the first rank need see the file.
        let mut exists = [f64::from(path.exists())];
        ranks::job().inspect(|job| job.broadcast(&mut exists));
        if exists[0] > 0.0 {
            diagnose(&format_args!("note: going on from {}", path.display()));
        }
        Ok(Some(Checkpoint { path, every: self.checkpoint_every, resume: self.resume || exists[0] > 0.0 }))
    }
}
