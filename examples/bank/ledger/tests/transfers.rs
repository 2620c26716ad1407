use ledger::Ledger;
use ledger::journal::Console;
use ledger::money::Money;
use ledger::policy::{NoOverdraft, Overdraft, Refusal};

fn funded() -> Ledger {
    let mut ledger = Ledger::new(Box::new(Console));
    ledger.deposit("savings", Money(500));
    ledger
}

#[test]
fn a_transfer_moves_money() {
    let mut ledger = funded();
    ledger.transfer(&NoOverdraft, "savings", "rent", Money(200)).unwrap();
    assert_eq!(ledger.account("savings").balance(), Money(300));
    assert_eq!(ledger.account("rent").balance(), Money(200));
}

#[test]
fn an_overdraft_has_a_limit() {
    let refusal = funded().transfer(&Overdraft(Money(100)), "savings", "rent", Money(650));
    assert_eq!(refusal, Err(Refusal::Short(Money(50))));
}

#[test]
fn a_frozen_account_pays_nothing() {
    let mut ledger = funded();
    ledger.account("savings").freeze();
    assert_eq!(ledger.transfer(&NoOverdraft, "savings", "rent", Money(1)), Err(Refusal::Frozen));
}

#[test]
fn amounts_print_with_cents() {
    assert_eq!(Money(-1205).to_string(), "-12.05");
}
