//! How many connections are worth having. Once the drive and the hash are what a download waits
//! for, further ones only cost memory and copying.

use std::time::{Duration, Instant};

pub const CONNECTIONS: usize = 8;
/// It is judged anew after so many bytes.
const STRETCH: u64 = 8 << 20;
/// A line that takes longer for them gets every connection.
const LONGEST_STRETCH: Duration = Duration::from_millis(500);
/// Shares of the time that go to writing and hashing. Half the connections bring at least half the bytes.
const SATED: f64 = 0.4;
const HUNGRY: f64 = SATED / 2.0;

pub struct ConnectionLimit {
    pub connections: usize,
    /// When this stretch began, and the file's length then.
    start: (Instant, u64),
    busy: Duration,
}

impl ConnectionLimit {
    pub fn new(now: Instant, length: u64) -> Self {
        Self { connections: CONNECTIONS, start: (now, length), busy: Duration::ZERO }
    }

    /// Notes that the time from `began` to `now` went to bytes that had arrived.
    pub fn note(&mut self, began: Instant, now: Instant, length: u64) {
        self.busy += now - began;
        let elapsed = now - self.start.0;
        let connections = match self.busy.div_duration_f64(elapsed) {
            _ if elapsed > LONGEST_STRETCH => CONNECTIONS,
            _ if length.saturating_sub(self.start.1) < STRETCH => return,
            SATED.. => self.connections.div_ceil(2),
            ..HUNGRY => CONNECTIONS.min(self.connections * 2),
            _ => self.connections,
        };
        *self = Self { connections, ..Self::new(now, length) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The connections after 100 MB at each rate in turn, in MB/s for one of them. The drive takes 1000.
    fn settled(rates: &[f64]) -> usize {
        let (mut now, mut length) = (Instant::now(), 0);
        let mut limit = ConnectionLimit::new(now, length);
        for rate in rates.iter().flat_map(|rate| [rate; 100]) {
            let seconds = 1.0 / (rate * limit.connections as f64).min(1000.0);
            (now, length) = (now + Duration::from_secs_f64(seconds), length + (1 << 20));
            limit.note(now - Duration::from_millis(1), now, length);
        }
        limit.connections
    }

    #[test]
    fn connections_go_only_while_the_line_is_not_what_is_waited_for() {
        for (rates, connections) in [
            (&[0.1][..], 8),
            (&[30.0], 8),
            (&[150.0], 2),
            (&[2000.0], 1),
            (&[2000.0, 30.0], 8),
            (&[2000.0, 0.1], 8),
        ] {
            assert_eq!(settled(rates), connections, "{rates:?}");
        }
    }
}
