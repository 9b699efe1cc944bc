#[path = "../artifacts.rs"]
mod artifacts;

use artifacts::*;
use batch_core::prelude::*;

job! {
    job ItemTypes {
        step no_processor -> first_processor { reader: NoOrders, writer: SaveInvoices }
        step first_processor -> in_a_chain { reader: NoOrders, processor: Bill, writer: SaveOrders }
        step in_a_chain -> second_writer { reader: NoOrders, processor: (Bill, CheckOrder), writer: SaveOrders }
        step second_writer -> listener { reader: NoOrders, writer: (SaveOrders, SaveInvoices) }
        step listener -> rejects { reader: NoOrders, writer: SaveOrders, listeners: [AuditInvoices] }
        step rejects { reader: NoOrders, writer: SaveOrders, rejects: SaveOrders }
    }

    job ConsumedItems {
        step retried -> watched { reader: NoOrders, processor: Bill, writer: SaveInvoices, retry: { on: [Declined] } }
        step watched { reader: NoOrders, processor: Bill, writer: SaveInvoices, listeners: [NoteSkipped] }
    }
}

#[partition_collector]
fn count_orders() -> u32 {
    1
}

#[partition_analyzer(analyze_data)]
fn note_names(_name: String) {}

job! {
    job CollectedData {
        step copy {
            reader: NoOrders,
            writer: SaveOrders,
            partition: { partitions: 2, collector: CountOrders, analyzer: NoteNames },
        }
    }
}

fn main() {}
