//! The writers. All write in the step's transaction, so they need no checkpoint of their own.

#[cfg(feature = "postgres")]
mod copy;
mod deferred;
mod encode;
mod kind;
mod rejected;
mod send;
mod table;
mod text;
mod typed;

use std::marker::PhantomData;

pub use self::rejected::RejectedRow;
pub use self::table::{TableWriter, WriteMode};
pub use self::text::SqlWriter;
pub use self::typed::{DieselWriter, InsertWriter, InsertsInto};

/// serde names an item's fields only when there is one, so the first item completes what `open`
/// has `found`.
struct State<Found, T> {
    found: Option<Found>,
    sender: Option<send::Sender>,
    item: PhantomData<fn(T)>,
}

impl<Found, T> Default for State<Found, T> {
    fn default() -> Self {
        Self { found: None, sender: None, item: PhantomData }
    }
}

/// A writer of serde items, given its methods `look_up` and `plan`.
macro_rules! serde_writer {
    ($name:ident) => {
        const _: () = {
            use $crate::artifact::{ItemWriter, RawWriter, Undo};
            use $crate::io::sql::fields::Fields;
            use $crate::io::sql::write::RejectedRow;
            use $crate::{Context, Result, StepContext};

            impl<T: serde::Serialize + 'static> ItemWriter for $name<T> {
                type Item = T;
                type Checkpoint = ();

                fn open(&mut self, _: Option<()>, step: &StepContext) -> Result<()> {
                    self.state.found = Some(self.look_up(&mut *step.connection()?)?);
                    Ok(())
                }

                fn write(&mut self, items: &[T], step: &StepContext) -> Result<()> {
                    if let (None, Some(first)) = (&self.state.sender, items.first()) {
                        let mut fields = Fields::default();
                        let unfit =
                            |unfit: &dyn ToString| RejectedRow::Value.because(unfit.to_string());
                        fields.fill(first).map_err(|error| unfit(&error))?;
                        let found = self.state.found.as_ref().context("the writer is not open")?;
                        let sender = self.plan(found, &fields, step);
                        self.state.sender = Some(sender.map_err($crate::Fatal::wrap)?);
                    }
                    self.state.sender.as_mut().map_or(Ok(()), |sender| sender.write(items, step))
                }

                fn checkpoint(&mut self) -> Result<()> {
                    Ok(())
                }

                fn undoes(&self) -> Undo {
                    Undo::Always
                }

                fn raw(&mut self) -> Option<&mut dyn RawWriter<T>> {
                    Some(self.state.sender.as_mut()?)
                }
            }
        };
    };
}
use serde_writer;
