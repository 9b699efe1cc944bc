//! Places boxes in rows, from top to bottom, so that every edge points down.
//!
//! Boxes are on even rows. Each edge has a slot for its label on the row below its source, and a
//! lane through every further row, so edges and labels never cover a box. Edges to one box share
//! their lanes.

use std::collections::HashMap;

const GAP_ACROSS: i64 = 24;
const GAP_DOWN: i64 = 20;

#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    pub(super) width: i64,
    pub(super) height: i64,
}

/// An edge between two boxes, by their indexes.
pub(super) struct Link {
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) label: Size,
}

/// The place of a box, a label or a lane.
#[derive(Clone, Default)]
pub(super) struct Slot {
    pub(super) size: Size,
    pub(super) centre: i64,
    /// The top and the bottom of its row.
    pub(super) top: i64,
    pub(super) bottom: i64,
    /// The slots on the row above that lead here.
    pub(super) sources: Vec<usize>,
    row: usize,
}

/// A slot for each box, then one for each link's label, then the lanes; and the size of them all.
pub(super) fn arrange(boxes: &[Size], links: &[Link]) -> (Vec<Slot>, Size) {
    let mut slots = slots(boxes, links);
    let mut rows = vec![Vec::new(); slots.iter().map(|slot| slot.row + 1).max().unwrap_or(0)];
    slots.iter().enumerate().for_each(|(index, slot)| rows[slot.row].push(index));
    let mut top = 0;
    for row in rows {
        let height = row.iter().map(|index| slots[*index].size.height).max().unwrap_or(0);
        row.iter()
            .for_each(|index| (slots[*index].top, slots[*index].bottom) = (top, top + height));
        top += height + GAP_DOWN;
        spread(&row, &mut slots);
    }
    let left = slots.iter().map(|slot| slot.centre - slot.size.width / 2).min().unwrap_or(0);
    slots.iter_mut().for_each(|slot| slot.centre -= left);
    let width = slots.iter().map(|slot| slot.centre + slot.size.width / 2).max().unwrap_or(0);
    (slots, Size { width, height: (top - GAP_DOWN).max(0) })
}

fn slots(boxes: &[Size], links: &[Link]) -> Vec<Slot> {
    let rows = rows_of_boxes(boxes.len(), links);
    let mut slots: Vec<_> = boxes
        .iter()
        .zip(&rows)
        .map(|(&size, &row)| Slot { size, row, ..Slot::default() })
        .collect();
    slots.extend(links.iter().map(|link| Slot {
        size: link.label,
        row: rows[link.from] + 1,
        sources: vec![link.from],
        ..Slot::default()
    }));
    let mut lanes: HashMap<_, _> =
        rows.iter().enumerate().map(|(to, row)| ((*row, to), to)).collect();
    for (index, link) in links.iter().enumerate() {
        let mut above = boxes.len() + index;
        for row in rows[link.from] + 2..=rows[link.to] {
            if let Some(&joined) = lanes.get(&(row, link.to)) {
                slots[joined].sources.push(above);
                break;
            }
            slots.push(Slot { row, sources: vec![above], ..Slot::default() });
            above = slots.len() - 1;
            lanes.insert((row, link.to), above);
        }
    }
    slots
}

/// Each box goes two rows below the lowest box that leads to it.
fn rows_of_boxes(count: usize, links: &[Link]) -> Vec<usize> {
    let (mut rows, mut waiting, mut onward) =
        (vec![0; count], vec![0; count], vec![Vec::new(); count]);
    for link in links {
        waiting[link.to] += 1;
        onward[link.from].push(link.to);
    }
    let mut ready: Vec<_> = (0..count).filter(|index| waiting[*index] == 0).collect();
    while let Some(from) = ready.pop() {
        for &to in &onward[from] {
            rows[to] = rows[to].max(rows[from] + 2);
            waiting[to] -= 1;
            ready.extend((waiting[to] == 0).then_some(to));
        }
    }
    rows
}

/// Puts each slot of a row under its sources. Slots that would overlap move apart as a group.
fn spread(row: &[usize], slots: &mut [Slot]) {
    let wish = |&index: &usize| {
        let sources = slots[index].sources.iter().map(|source| slots[*source].centre);
        (sources.sum::<i64>() / slots[index].sources.len().max(1) as i64, index)
    };
    let mut wishes: Vec<_> = row.iter().map(wish).collect();
    wishes.sort_unstable();
    // Packed tight from 0, each slot wishes for some shift. No shift may be less than the one to
    // its left, so groups that break this rule are merged, and take their mean.
    let (mut packed, mut groups) = (0, Vec::<(i64, i64)>::new());
    for &(wish, index) in &wishes {
        let slot = &mut slots[index];
        slot.centre = packed + slot.size.width / 2;
        packed += slot.size.width + GAP_ACROSS;
        let (mut sum, mut count) = (wish - slot.centre, 1);
        while let Some(left) = groups.pop_if(|left| left.0 / left.1 > sum / count) {
            (sum, count) = (sum + left.0, count + left.1);
        }
        groups.push((sum, count));
    }
    let shifts = groups.into_iter().flat_map(|(sum, count)| (0..count).map(move |_| sum / count));
    wishes.iter().zip(shifts).for_each(|((_, index), shift)| slots[*index].centre += shift);
}
