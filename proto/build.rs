fn main() -> std::io::Result<()> {
    println!("cargo:rerun-if-changed=tway");
    let out = std::path::PathBuf::from(std::env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    tonic_prost_build::configure().file_descriptor_set_path(out.join("descriptors.bin")).bytes(".").compile_protos(
        &["tway/v1/jobs.proto", "tway/v1/workers.proto", "tway/v1/store.proto", "tway/v1/rows.proto"],
        &["."],
    )
}
