# Build from the repository's root: docker build -f deploy/Dockerfile -t tocsin .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
# The timetzdata tag links the time zones in.
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -tags timetzdata -ldflags=-s -o /image/usr/bin/tocsin ./examples/tocsin
RUN install -D -m 644 /etc/ssl/certs/ca-certificates.crt /image/etc/ssl/certs/ca-certificates.crt \
    && install -d -m 1777 /image/tmp \
    && install -d /empty

FROM scratch
COPY --from=build /image /
COPY --from=build --chown=65532:65532 /empty /data
USER 65532:65532
# The default data directory is under the working one, and so on the volume.
WORKDIR /data
VOLUME /data
ENV PATH=/usr/bin
ENTRYPOINT ["tocsin"]
CMD ["run"]
