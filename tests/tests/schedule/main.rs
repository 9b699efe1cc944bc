//! The scheduler, on a clock that the tests control.

mod calendar;
mod clock;
mod cluster;
mod crashes;
mod declared;
mod entry;
mod missed;
mod overlap;
mod rows;
mod support;
