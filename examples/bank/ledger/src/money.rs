use std::fmt;
use std::num::ParseIntError;
use std::ops::{AddAssign, Sub};
use std::str::FromStr;

/// An amount in cents.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Money(pub i64);

impl AddAssign for Money {
    fn add_assign(&mut self, other: Money) {
        self.0 += other.0;
    }
}

impl Sub for Money {
    type Output = Money;

    fn sub(self, other: Money) -> Money {
        Money(self.0 - other.0)
    }
}

impl FromStr for Money {
    type Err = ParseIntError;

    /// Reads whole units, so that `12` is 1,200 cents.
    fn from_str(text: &str) -> Result<Money, ParseIntError> {
        Ok(Money(i64::from(text.parse::<u32>()?) * 100))
    }
}

impl fmt::Display for Money {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.0 < 0 { "-" } else { "" };
        write!(f, "{sign}{}.{:02}", self.0.abs() / 100, self.0.abs() % 100)
    }
}
