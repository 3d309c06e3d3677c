//! The part of `tonic-prost-build` that etcd-client and tway use, with protox in place of `protoc`.
//!
//! A method's request and response must be in the package of its service.

use std::path::{Path, PathBuf};
use std::{fs, io};

use tonic_build::CodeGenBuilder;
use tonic_build::manual::Method;

pub fn configure() -> Builder {
    Builder { server: true, descriptors: None, messages: prost_build::Config::new() }
}

pub struct Builder {
    server: bool,
    descriptors: Option<PathBuf>,
    messages: prost_build::Config,
}

impl Builder {
    pub fn build_server(self, server: bool) -> Self {
        Self { server, ..self }
    }

    /// Also writes the descriptors that reflection serves.
    pub fn file_descriptor_set_path(self, path: impl AsRef<Path>) -> Self {
        Self { descriptors: Some(path.as_ref().to_owned()), ..self }
    }

    /// Makes the `bytes` fields under a path `Bytes`.
    pub fn bytes(mut self, path: &str) -> Self {
        self.messages.bytes([path]);
        self
    }

    pub fn compile_protos<P: AsRef<Path>>(mut self, protos: &[P], includes: &[P]) -> io::Result<()> {
        let mut compiler = protox::Compiler::new(includes).map_err(io::Error::other)?;
        compiler.include_imports(true).include_source_info(true).open_files(protos).map_err(io::Error::other)?;
        if let Some(path) = &self.descriptors {
            fs::write(path, compiler.encode_file_descriptor_set())?;
        }
        self.messages.service_generator(Box::new(Stubs { server: self.server }));
        self.messages.compile_fds(compiler.file_descriptor_set())
    }
}

struct Stubs {
    server: bool,
}

impl prost_build::ServiceGenerator for Stubs {
    fn generate(&mut self, declared: prost_build::Service, out: &mut String) {
        let service = Service { methods: declared.methods.iter().map(method).collect(), declared };
        let mut generator = CodeGenBuilder::new();
        generator.emit_package(true).build_transport(false);
        *out += &generator.generate_client(&service, "super").to_string();
        if self.server {
            *out += &generator.generate_server(&service, "super").to_string();
        }
    }
}

fn method(declared: &prost_build::Method) -> Method {
    let mut method = Method::builder()
        .name(&declared.name)
        .route_name(&declared.proto_name)
        .input_type(format!("super::{}", declared.input_type))
        .output_type(format!("super::{}", declared.output_type))
        .codec_path("tonic_prost::ProstCodec");
    if declared.client_streaming {
        method = method.client_streaming();
    }
    if declared.server_streaming {
        method = method.server_streaming();
    }
    method.build()
}

/// Unlike `tonic_build::manual::Service`, it keeps the Rust name (`Kv`) apart from the name on the wire (`KV`).
struct Service {
    declared: prost_build::Service,
    methods: Vec<Method>,
}

impl tonic_build::Service for Service {
    type Comment = String;
    type Method = Method;

    fn name(&self) -> &str {
        &self.declared.name
    }

    fn package(&self) -> &str {
        &self.declared.package
    }

    fn identifier(&self) -> &str {
        &self.declared.proto_name
    }

    fn methods(&self) -> &[Method] {
        &self.methods
    }

    fn comment(&self) -> &[String] {
        &self.declared.comments.leading
    }
}
