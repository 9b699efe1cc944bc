//! The small components that join other steps up.

mod command;
mod files;
mod grouped;

pub use command::RunCommand;
pub use files::{MoveFile, WaitForFile};
pub use grouped::{GroupCheckpoint, GroupKey, Grouped};
