//! Imports the tasks. Each service and plugin is the type of its own name.

fn main() {
    batch_xml_codegen::import("task/task.entry");
}
