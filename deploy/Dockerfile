# Untested: this image has not been built. From the repository's root: docker build -f deploy/Dockerfile -t caveat .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /caveat ./cmd/caveat

# It has the system's certificates and a writable /tmp, and nothing else.
FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /caveat /caveat
EXPOSE 7420
ENTRYPOINT ["/caveat"]
CMD ["serve", "--listen", "0.0.0.0:7420"]
