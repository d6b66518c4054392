//! Whether another server would be much faster.

use std::time::{Duration, Instant};

use reqwest::Method;
use url::Url;

use super::http::{Http, Message};
use crate::base::control::Control;

const RACE_TIME: Duration = Duration::from_secs(3);
const ENOUGH_BYTES: usize = 8 << 20;
/// By how much another source must be faster. On a line that is slow itself, none is.
const RACE_MARGIN: f64 = 3.0;

impl Http {
    /// `rate` is in bytes a second. The bytes of the short trial are thrown away.
    pub fn outruns(&self, address: &Url, rate: f64, control: &Control) -> bool {
        let (mut line, start, mut received) = (self.line(), Instant::now(), 0);
        let _connection = line.open(Method::GET, address, None);
        while start.elapsed() < RACE_TIME && received < ENOUGH_BYTES {
            match line.next(control) {
                Ok(Some((_, Message::Head(head)))) if head.status != 200 || head.is_page => {
                    return false;
                }
                Ok(Some((_, Message::Data(bytes)))) => received += bytes.len(),
                Ok(Some((_, Message::End))) => break,
                Ok(Some((_, Message::Failed(_)))) | Err(_) => return false,
                Ok(_) => {}
            }
        }
        received as f64 / start.elapsed().as_secs_f64() > rate * RACE_MARGIN
    }
}
