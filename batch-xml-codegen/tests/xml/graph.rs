//! Drawings of imported jobs.

use batch_model::graph::Graph;
use proptest::prelude::*;
use quick_xml::events::Event;

use crate::mutations::seeded;
use crate::support::*;

fn graph(folder: &Folder) -> Graph {
    folder.load().unwrap().graphs().remove(0)
}

/// The left, top, right and bottom of each step, read back from the image.
fn step_boxes(svg: &str) -> Vec<[i64; 4]> {
    let (mut reader, mut origins, mut boxes) =
        (quick_xml::Reader::from_str(svg), vec![(0, 0, false)], vec![]);
    loop {
        let event = reader.read_event().unwrap();
        let (x, y, in_step) = *origins.last().unwrap();
        let read = |tag: &quick_xml::events::BytesStart<'_>, name| {
            tag.try_get_attribute(name).unwrap().map_or_default(|found| found.value.into_owned())
        };
        match event {
            Event::Start(tag) => {
                let shift = read(&tag, "transform");
                let mut shift = shift.split(['(', ' ', ')']).filter_map(|n| n.parse::<i64>().ok());
                let (dx, dy) = (shift.next().unwrap_or(0), shift.next().unwrap_or(0));
                origins.push((x + dx, y + dy, read(&tag, "class") == "step"));
            }
            Event::Empty(tag) if in_step => {
                let [width, height] =
                    ["width", "height"].map(|name| read(&tag, name).parse::<i64>().unwrap());
                boxes.push([x, y, x + width, y + height]);
            }
            Event::End(_) => drop(origins.pop()),
            Event::Eof => return boxes,
            _ => {}
        }
    }
}

#[test]
fn mermaid_shows_every_element_and_transition() {
    let chart = graph(&Folder::new().file("everything.xml", EVERYTHING)).mermaid();
    assert_eq!(chart, include_str!("everything.mmd"));
}

#[test]
fn a_status_is_a_class_and_a_word_on_its_step() {
    let graph = graph(&Folder::new().file("everything.xml", EVERYTHING));
    let graph = graph.with_statuses(|step| (step == "tax.report").then(|| "FAILED".to_owned()));
    assert_has(&graph.svg(), r#"<g class="step failed" data-id="tax.report">"#);
    assert_has(&graph.svg(), r#"<g class="step" data-id="post">"#);
    assert_has(&graph.svg(), ">FAILED</text>");
    assert_has(&graph.mermaid(), "[\"tax.report<br>FAILED\"]:::failed");
    assert!(graph.svg().contains(Graph::STYLE) && !graph.svg_element().contains("<style"));
}

#[test]
fn text_stays_text_in_a_drawing() {
    let folder = Folder::step("<batchlet ref='b'/><end on='&lt;script>\"]|&#10;click n1'/>");
    let graph = graph(&folder).with_statuses(|_| Some("\"><script>".to_owned()));
    assert!(!graph.svg().contains("<script"));
    assert_has(&graph.mermaid(), "|\"#60;script#62;#34;#93;#124;#10;click n1\"|");
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn steps_never_overlap_and_each_is_below_those_that_lead_to_it(
        edges in prop::collection::vec((0..12usize, 0..12usize), 0..30),
    ) {
        let edges: Vec<_> = edges.into_iter().filter(|(from, to)| from < to).collect();
        let step = |n: usize| {
            let targets = edges.iter().filter(|edge| edge.0 == n);
            let next: String = targets.map(|(_, to)| format!("<next on='{}' to='s{to}'/>", "X".repeat(*to))).collect();
            format!("<step id='s{n}'><batchlet ref='{}'/>{next}</step>", "b".repeat(1 + 3 * n))
        };
        let boxes = step_boxes(&graph(&Folder::job(&(0..12).map(step).collect::<String>())).svg());
        prop_assert_eq!(boxes.len(), 12);
        for (i, a) in boxes.iter().enumerate() {
            prop_assert!(a[0] >= 0 && a[1] >= 0);
            for b in &boxes[..i] {
                prop_assert!(a[2] <= b[0] || b[2] <= a[0] || a[3] <= b[1] || b[3] <= a[1]);
            }
        }
        for (from, to) in edges {
            prop_assert!(boxes[from][3] < boxes[to][1]);
        }
    }
}
