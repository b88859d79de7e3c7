//! Metadata files: the memory list, the module hierarchies and the trace annotations.

use serde_json::json;

use crate::support::{INVERTER_PAIR, TestDirectory, assert_contains};

#[test]
fn writes_memory_and_hierarchy_metadata_consistent_with_verilog() {
    let directory = TestDirectory::with_circuit(
        "FIRRTL version 4.0.0
circuit Harness :
  module Chip :
    input clock : Clock
    input address : UInt<4>
    input mask : UInt<1>[2]
    output out : UInt<8>[2]
    smem tags : UInt<8>[2][16]
    read mport word = tags[address], clock
    connect out, word
    write mport slot = tags[address], clock
    when mask[0] :
      connect slot[0], address
    when mask[1] :
      connect slot[1], address
  public module Harness :
    input clock : Clock
    input address : UInt<4>
    input mask : UInt<1>[2]
    output out : UInt<8>[2]
    output logged : UInt<4>
    inst chip of Chip
    connect chip.clock, clock
    connect chip.address, address
    connect chip.mask, mask
    connect out, chip.out
    smem log : UInt<4>[8], old
    rdwr mport entry = log[bits(address, 2, 0)], clock
    connect logged, entry
    when mask[0] :
      connect entry, address
",
    );
    let annotations = json!([
        {"class": "sifive.enterprise.firrtl.MarkDUTAnnotation", "target": "~Harness|Chip"},
        {"class": "sifive.enterprise.firrtl.MetadataDirAnnotation", "dirname": "about"},
        {"class": "sifive.enterprise.firrtl.ModuleHierarchyAnnotation", "filename": "chip.json"},
        {"class": "sifive.enterprise.firrtl.TestHarnessHierarchyAnnotation", "filename": directory.get_path("all.json")},
    ]);
    let flags = "--export-module-hierarchy --repl-seq-mem --repl-seq-mem-file=mems.conf --split-verilog -o gen";
    directory.run_annotated(annotations, flags).expect_success();

    let list = "name tags_ext depth 16 width 16 ports mwrite,read mask_gran 8\nname log_ext depth 8 width 4 ports rw\n";
    assert_eq!(directory.read_file("gen/mems.conf"), list);
    let tags = json!({
        "module_name": "tags_ext", "depth": 16, "width": 16, "masked": true, "read": 1, "write": 1, "readwrite": 0,
        "ruw_behavior": "Undefined", "mask_granularity": 8, "extra_ports": [], "hierarchy": ["Chip.tags.tags_ext"],
    });
    assert_eq!(directory.read_json("gen/about/seq_mems.json"), json!([tags]));
    assert_contains(&directory.read_file("gen/Chip.sv"), &["tags tags ("]);
    assert_contains(&directory.read_file("gen/tags.sv"), &["tags_ext tags_ext ("]);

    let build_node = |instance: &str, module: &str, children| json!({"instance_name": instance, "module_name": module, "instances": children});
    let build_memory =
        |name: &str| build_node(name, name, vec![build_node(&format!("{name}_ext"), &format!("{name}_ext"), vec![])]);
    assert_eq!(directory.read_json("gen/chip.json"), build_node("Chip", "Chip", vec![build_memory("tags")]));
    let mut all = directory.read_json("all.json");
    all["instances"].as_array_mut().unwrap().sort_by_key(|instance| instance["instance_name"].to_string());
    assert_eq!(
        all,
        build_node(
            "Harness",
            "Harness",
            vec![build_node("chip", "Chip", vec![build_memory("tags")]), build_memory("log")]
        )
    );
}

#[test]
fn updates_traces_after_deduplication_inlining_and_renaming() {
    let directory = TestDirectory::with_circuit(&INVERTER_PAIR.replace("flipped", "logic"));
    let build_trace = |target| json!({"class": "chisel3.experimental.Trace$TraceNameAnnotation", "target": target, "chiselTarget": target});
    let traces =
        [build_trace("~|Top/second:Second>logic"), build_trace("~|Top/second:Second"), build_trace("~|Top>in")];
    let get_targets = |annotations: Vec<_>| {
        let stream =
            directory.run_annotated(annotations.into(), "-output-annotation-file circt.anno.json").expect_success();
        let (_, results) = stream.split_once("// ----- 8< ----- FILE \"circt.anno.json\" ----- 8< -----").unwrap();
        let results: Vec<serde_json::Value> = serde_json::from_str(results).unwrap();
        assert_eq!(results[0]["chiselTarget"], "~|Top/second:Second>logic");
        Vec::from_iter(results.iter().map(|result| result["target"].clone()))
    };
    assert_eq!(get_targets(traces.to_vec()), ["~Top|Top/second:First>logic_0", "~Top|Top/second:First", "~Top|Top>in"]);
    let inline = json!({"class": "firrtl.passes.InlineAnnotation", "target": "~|Second"});
    let [signal_trace, _, port_trace] = traces;
    assert_eq!(get_targets(vec![signal_trace, port_trace, inline]), ["~Top|Top>second_logic", "~Top|Top>in"]);
}
