//! The fixed-width layouts, by hand.

use std::fmt::Write;

use anyhow::{Context, Result};

use crate::records::{Invoice, Order};

pub trait Fixed: Sized {
    fn parse(line: &str) -> Result<Self>;
    fn print(&self, line: &mut String) -> Result<()>;
}

fn take<'a>(line: &mut &'a str, width: usize) -> Result<&'a str> {
    let (field, rest) = line.split_at_checked(width).context("the line is too short")?;
    *line = rest;
    Ok(field.trim_ascii())
}

fn pad(line: &mut String, text: &str, width: usize) {
    line.extend([text, &"                            "[text.len()..width]]);
}

macro_rules! layout {
    ($record:ident $(, $last:ident)?) => {
        impl Fixed for $record {
            fn parse(mut line: &str) -> Result<Self> {
                Ok(Self {
                    id: take(&mut line, 10)?.parse()?,
                    customer: take(&mut line, 24)?.into(),
                    email: take(&mut line, 24)?.into(),
                    country: take(&mut line, 2)?.into(),
                    amount_cents: take(&mut line, 8)?.parse()?,
                    created_at: take(&mut line, 20)?.into(),
                    note: take(&mut line, 28)?.into(),
                    $($last: take(&mut line, 8)?.parse()?,)?
                })
            }

            fn print(&self, line: &mut String) -> Result<()> {
                write!(line, "{:10}", self.id)?;
                pad(line, &self.customer, 24);
                pad(line, &self.email, 24);
                pad(line, &self.country, 2);
                write!(line, "{:8}", self.amount_cents)?;
                pad(line, &self.created_at, 20);
                pad(line, &self.note, 28);
                $(write!(line, "{:8}", self.$last)?;)?
                Ok(())
            }
        }
    };
}

layout!(Order);
layout!(Invoice, tax_cents);
