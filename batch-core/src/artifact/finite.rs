//! Finds NaN and infinity, which JSON cannot hold and serde_json turns into `null`.

use serde::ser::{Error as _, Serialize};
use serde_json::{Error, Result};

use super::walk::Visit;

/// Fails if `value` holds a number that is not finite, and names its field.
pub(crate) fn check_finite<T: Serialize + ?Sized>(value: &T) -> Result<()> {
    Finite { field: None }.walk(value)
}

struct Finite {
    field: Option<&'static str>,
}

impl Visit for Finite {
    fn field(&mut self, name: &'static str) {
        self.field = Some(name);
    }

    fn float(&mut self, number: f64) -> Result<()> {
        if number.is_finite() {
            return Ok(());
        }
        let subject = self.field.map_or("a number".into(), |field| format!("`{field}`"));
        Err(Error::custom(format!("{subject} is {number}, which JSON cannot hold")))
    }
}
