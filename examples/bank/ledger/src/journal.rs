use std::path::PathBuf;

pub trait Journal {
    fn record(&mut self, entry: &str);
}

pub struct Console;

impl Journal for Console {
    fn record(&mut self, entry: &str) {
        println!("{entry}");
    }
}

/// Collects entries, and writes them out when it is dropped.
pub struct FileJournal {
    path: PathBuf,
    text: String,
}

impl FileJournal {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        FileJournal { path: path.into(), text: String::new() }
    }

    fn flush(&self) -> std::io::Result<()> {
        std::fs::write(&self.path, &self.text)
    }
}

impl Journal for FileJournal {
    fn record(&mut self, entry: &str) {
        self.text += entry;
        self.text.push('\n');
    }
}

impl Drop for FileJournal {
    fn drop(&mut self) {
        if let Err(error) = self.flush() {
            eprintln!("cannot write {}: {error}", self.path.display());
        }
    }
}
