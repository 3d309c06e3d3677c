# Any image with Rust, a C compiler, binutils, glibc and CA certificates will do.
ARG BUILD_IMAGE=docker.io/library/rust:1.95-bookworm

FROM ${BUILD_IMAGE} AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path . --root /usr/local \
 && strip /usr/local/bin/tway \
 && mkdir -p /image /owned/credentials/client /owned/credentials/server /owned/data /owned/work \
 && cp --parents --dereference /usr/local/bin/tway /etc/ssl/certs/ca-certificates.crt \
      $(ldd /usr/local/bin/tway | grep -o '/[^ ]*') /image

FROM scratch
COPY --from=build /image /
# A new volume takes its owner from the folder that it is mounted on.
COPY --from=build --chown=65532:65532 /owned /
USER 65532:65532
WORKDIR /work
EXPOSE 7470
ENTRYPOINT ["/usr/local/bin/tway"]
