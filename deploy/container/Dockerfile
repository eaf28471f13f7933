# From the root of a clone:    docker build -f deploy/container/Dockerfile -t nayose .
# From an unpacked archive:    the same, with --build-arg BINARY=archive
ARG BINARY=source

FROM golang:1.26-bookworm AS source
ARG VERSION=
# The image pins its own Go, which may be a patch behind go.mod.
ENV GOTOOLCHAIN=auto CGO_ENABLED=1
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    go build -trimpath -ldflags "-s -w -X main.release=${VERSION}" -o /nayose ./cmd/nayose

FROM scratch AS archive
COPY nayose /nayose

FROM ${BINARY} AS binary

# SQLite and DuckDB are linked in, and need glibc and libstdc++.
FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates libstdc++6 tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 65532 nayose \
    && useradd --uid 65532 --gid 65532 --home-dir /var/lib/nayose --no-create-home --shell /usr/sbin/nologin nayose \
    && install -d -o 65532 -g 65532 -m 0700 /var/lib/nayose
COPY --from=binary /nayose /usr/local/bin/nayose
USER 65532:65532
# This fails the build if the binary needs a newer glibc.
RUN ["nayose", "version"]
ENV NAYOSE_DATA=/var/lib/nayose NAYOSE_LOG_FORMAT=json
WORKDIR /var/lib/nayose
VOLUME /var/lib/nayose
EXPOSE 8080
ENTRYPOINT ["nayose"]
# As it stands this refuses to start, and asks for --tls-cert and --tls-key, or --plain-http.
CMD ["serve", "--listen", ":8080"]
