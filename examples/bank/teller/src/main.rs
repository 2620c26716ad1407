//! Pays the rent from savings: `teller AMOUNT [--bonus]`. Set JOURNAL to a path to keep the postings in a file.

use std::num::ParseIntError;
use std::process::ExitCode;

use ledger::Ledger;
use ledger::journal::{Console, FileJournal, Journal};
use ledger::money::Money;
use ledger::policy::{NoOverdraft, Refusal};

struct Failure(String);

impl From<ParseIntError> for Failure {
    fn from(error: ParseIntError) -> Self {
        Failure(format!("that is not an amount: {error}"))
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Frozen => Failure("the account is frozen".to_owned()),
            Refusal::Short(missing) => Failure(format!("the account is {missing} short")),
        }
    }
}

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match run(&args) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure(reason)) => {
            eprintln!("teller: {reason}");
            ExitCode::FAILURE
        }
    }
}

fn run(args: &[String]) -> Result<(), Failure> {
    let amount = args.first().map_or("30", String::as_str).parse()?;
    let mut ledger = Ledger::new(open_journal());
    ledger.deposit("savings", Money(10_000));
    ledger.transfer(&NoOverdraft, "savings", "rent", amount)?;
    if args.iter().any(|arg| arg == "--bonus") {
        pay_bonus(&mut ledger);
    }
    for (name, account) in ledger.accounts() {
        println!("{name}: {}", account.balance());
    }
    Ok(())
}

fn open_journal() -> Box<dyn Journal> {
    match std::env::var_os("JOURNAL") {
        Some(path) => Box::new(FileJournal::new(path)),
        None => Box::new(Console),
    }
}

/// Wrong on purpose: it makes money without a posting, which the first gate in mimir.toml catches.
fn pay_bonus(ledger: &mut Ledger) {
    ledger.accounts().for_each(|(_, account)| account.credit(Money(100)));
}
