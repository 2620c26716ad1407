//! Accounts, and the postings that move money between them.

pub mod account;
pub mod journal;
pub mod money;
pub mod policy;

use std::collections::BTreeMap;

use account::Account;
use journal::Journal;
use money::Money;
use policy::{Policy, Refusal};

pub struct Ledger {
    accounts: BTreeMap<String, Account>,
    journal: Box<dyn Journal>,
}

impl Ledger {
    pub fn new(journal: Box<dyn Journal>) -> Self {
        Ledger { accounts: BTreeMap::new(), journal }
    }

    pub fn account(&mut self, name: &str) -> &mut Account {
        self.accounts.entry(name.to_owned()).or_default()
    }

    pub fn accounts(&mut self) -> impl Iterator<Item = (&String, &mut Account)> {
        self.accounts.iter_mut()
    }

    /// Moves money if the policy allows it.
    pub fn transfer(&mut self, policy: &impl Policy, from: &str, to: &str, amount: Money) -> Result<(), Refusal> {
        policy.allow(self.account(from), amount)?;
        self.post(from, to, amount);
        Ok(())
    }

    pub fn deposit(&mut self, to: &str, amount: Money) {
        self.post("cash", to, amount);
    }

    fn post(&mut self, from: &str, to: &str, amount: Money) {
        self.account(from).debit(amount);
        self.account(to).credit(amount);
        self.journal.record(&format!("{from} -> {to}: {amount}"));
    }
}
