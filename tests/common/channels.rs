//! Ranks that are threads, joined by channels.

use kronmark::network::Communicator;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};

struct Channels {
    rank: usize,
    senders: Vec<Sender<Vec<f64>>>,
    receivers: Vec<Mutex<Receiver<Vec<f64>>>>,
}

impl Communicator for Channels {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        self.senders.len()
    }

    fn exchange(&self, sends: &[(usize, &[f64])], receives: &mut [(usize, &mut [f64])], meanwhile: &mut dyn FnMut()) {
        sends.iter().for_each(|(rank, values)| self.senders[*rank].send(values.to_vec()).unwrap());
        meanwhile();
        for (rank, values) in receives {
            values.copy_from_slice(&self.receivers[*rank].lock().unwrap().recv().unwrap());
        }
    }
}

/// What each of `size` ranks makes of its communicator.
pub fn on_ranks<T: Send>(size: usize, work: impl Fn(Arc<dyn Communicator>) -> T + Sync) -> Vec<T> {
    let mut ranks = Vec::from_iter((0..size).map(|rank| Channels { rank, senders: Vec::new(), receivers: Vec::new() }));
    for (from, to) in (0..size).flat_map(|from| (0..size).map(move |to| (from, to))) {
        let (sender, receiver) = channel();
        ranks[from].senders.push(sender);
        ranks[to].receivers.push(Mutex::new(receiver));
    }
    std::thread::scope(|scope| {
        let start = |rank| scope.spawn(|| work(Arc::new(rank)));
        Vec::from_iter(ranks.into_iter().map(start)).into_iter().map(|rank| rank.join().unwrap()).collect()
    })
}
