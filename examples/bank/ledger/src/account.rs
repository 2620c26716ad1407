use crate::money::Money;

#[derive(Default)]
pub struct Account {
    balance: Money,
    pub frozen: bool,
}

impl Account {
    pub fn balance(&self) -> Money {
        self.balance
    }

    pub fn credit(&mut self, amount: Money) {
        self.balance += amount;
    }

    pub fn debit(&mut self, amount: Money) {
        self.balance = self.balance - amount;
    }

    pub fn freeze(&mut self) {
        self.frozen = true;
    }

    pub fn thaw(&mut self) {
        self.frozen = false;
    }
}
