# At the repository's root: docker build -f deploy/Dockerfile -t bide .

FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY . .
ARG TARGETOS TARGETARCH VERSION COMMIT
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    stamped=github.com/bide/bide/internal/cli && \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath \
        -ldflags "-s -w -X $stamped.version=$VERSION -X $stamped.commit=$COMMIT" -o /bide ./cmd/bide

# Alpine brings the root certificates, and wget for the health check.
FROM alpine:3.22
RUN adduser -D -u 10001 -h /var/lib/bide bide && chmod 700 /var/lib/bide
COPY --from=build /bide /usr/local/bin/bide
USER 10001:10001
WORKDIR /var/lib/bide
ENV BIDE_DATA=/var/lib/bide BIDE_LISTEN=:2433
VOLUME /var/lib/bide
EXPOSE 2433
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
    CMD ["wget", "-q", "-Y", "off", "-O", "/dev/null", "http://127.0.0.1:2433/healthz"]
ENTRYPOINT ["bide"]
CMD ["serve"]
