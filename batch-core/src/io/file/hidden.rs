//! The hidden files beside an output.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// The hidden file `.NAME.SUFFIX` beside `path`.
pub(super) fn hidden(path: &Path, suffix: &str) -> PathBuf {
    let name = path.file_name().unwrap_or_default();
    let mut hidden = OsString::from(".");
    if name.len() > 160 {
        // A name has at most 255 bytes.
        hidden.push(format!("{:x}", md5::compute(name.as_encoded_bytes())));
    } else {
        hidden.push(name);
    }
    hidden.push(format!(".{suffix}"));
    path.with_file_name(hidden)
}

/// The name of `path` while the work with this token writes it.
pub(crate) fn temporary(path: &Path, token: &str) -> PathBuf {
    hidden(path, &format!("{token}.tmp"))
}

/// The token in the name of a [`temporary`] file, or of a successor's copy of one.
pub(super) fn token_of(path: &Path) -> Option<&str> {
    let is_hidden = path.file_name()?.as_encoded_bytes().starts_with(b".");
    let is_temporary = matches!(path.extension()?.to_str()?, "tmp" | "copy");
    Path::new(path.file_stem()?).extension()?.to_str().filter(|_| is_hidden && is_temporary)
}

pub(super) fn remove_if_present(path: &Path) -> io::Result<bool> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        removed => removed.map(|()| true),
    }
}
