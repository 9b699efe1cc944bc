//! Kills, freezes and cuts off the real program, and compares what a plain second run makes of
//! that with an uninterrupted run. The program has no code for this: see `shim.c`.

#![cfg(all(target_os = "linux", target_env = "gnu"))]
#![cfg_attr(
    not(any(feature = "postgres", feature = "mysql")),
    allow(dead_code, reason = "some tests are only for servers")
)]

mod kills;
mod power;
mod servers;
mod traced;
mod trial;
mod upgrade;
