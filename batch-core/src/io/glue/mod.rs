//! The small components that join other steps up.

mod command;
mod grouped;
mod move_file;
mod wait;

pub use command::RunCommand;
pub use grouped::{GroupKey, Grouped};
pub use move_file::MoveFile;
pub use wait::WaitForFile;
