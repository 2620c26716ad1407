use crate::account::Account;
use crate::money::Money;

#[derive(Debug, PartialEq)]
pub enum Refusal {
    Frozen,
    Short(Money),
}

pub trait Policy {
    /// The lowest balance that an account may be left with.
    fn floor(&self) -> Money;

    fn allow(&self, from: &Account, amount: Money) -> Result<(), Refusal> {
        let (left, floor) = (from.balance() - amount, self.floor());
        if from.frozen {
            Err(Refusal::Frozen)
        } else if left < floor {
            Err(Refusal::Short(floor - left))
        } else {
            Ok(())
        }
    }
}

pub struct NoOverdraft;

impl Policy for NoOverdraft {
    fn floor(&self) -> Money {
        Money(0)
    }
}

pub struct Overdraft(pub Money);

impl Policy for Overdraft {
    fn floor(&self) -> Money {
        Money(0) - self.0
    }
}
