//! Damaged files end in source that is Rust's tokens, or in errors; never in a panic.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::support::*;

pub(crate) fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(352),
        failure_persistence: None,
        ..Default::default()
    }
}

const PIECES: &[&str] = &[
    "<",
    ">",
    "/>",
    "</",
    "\"",
    "'",
    "=",
    "&",
    "&#10;",
    "&#0;",
    "&quot;",
    "<!--",
    "<![CDATA[",
    "<?",
    ":",
    "<!DOCTYPE",
    "\n",
    "\r",
    "\t",
    "\0",
    "\\",
    "*/",
    "é",
    "請",
    "\u{202E}",
    "\u{FEFF}",
    "\u{301}",
    "#{",
    "}",
    "['",
    "']",
    "?:",
    ";",
    "$",
    ".",
    "-1",
    "99999999999999999999",
    "#{jobProperties['last']}",
    "#{jobParameters['a']}",
    "#{partitionPlan['first']}",
    " parent=\"post\"",
    " parent=\"tax\"",
    " abstract=\"true\"",
    " jsl-name=\"everything\"",
    " merge=\"false\"",
    " xmlns:a=\"\"",
    "<flow id=\"f\">",
];

fn import(bytes: &[u8]) -> Result<(), TestCaseError> {
    match Folder::new().file("everything.xml", bytes).load() {
        Ok(jobs) => {
            let tokens = (jobs.source() + &jobs.stubs()).parse::<proc_macro2::TokenStream>();
            prop_assert!(tokens.is_ok(), "{}{}", jobs.source(), jobs.stubs());
            for graph in jobs.graphs() {
                prop_assert!(
                    graph.svg().ends_with("</svg>\n") && graph.mermaid().starts_with("flowchart")
                );
            }
        }
        Err(error) => prop_assert!(!error.problems().is_empty()),
    }
    Ok(())
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn damaged_bytes(edits in prop::collection::vec((any::<Index>(), 0..12usize, select(PIECES), any::<Option<u8>>()), 1..4)) {
        let mut bytes = EVERYTHING.as_bytes().to_vec();
        for (at, removed, piece, stray) in edits {
            let at = at.index(bytes.len());
            let stray = stray.filter(|_| removed == 0);
            bytes.splice(at..bytes.len().min(at + removed), piece.bytes().chain(stray));
        }
        import(&bytes)?;
    }

    #[test]
    fn damaged_values(which in any::<Index>(), pieces in prop::collection::vec(select(PIECES), 0..6)) {
        let mut parts: Vec<_> = EVERYTHING.split('"').map(str::to_owned).collect();
        let value = 1 + 2 * which.index(parts.len() / 2);
        parts[value] = pieces.concat().replace('"', "&quot;");
        import(parts.join("\"").as_bytes())?;
    }

    #[test]
    fn shuffled_lines(moves in prop::collection::vec((any::<Index>(), any::<Index>(), select(PIECES)), 1..4)) {
        let mut lines: Vec<_> = EVERYTHING.lines().map(str::to_owned).collect();
        for (from, to, piece) in moves {
            let (line, to) = (from.get(&lines).clone(), to.index(lines.len()));
            if piece.starts_with(' ') {
                lines[to] = lines[to].replacen(" id=", &format!("{piece} id="), 1);
            } else {
                lines.insert(to, line);
            }
        }
        import(lines.join("\n").as_bytes())?;
    }
}
