ARG BASE=debian:12-slim

FROM ${BASE} AS build
WORKDIR /src
COPY . .
RUN ./dev deb

FROM ${BASE}
RUN --mount=type=bind,from=build,source=/src/build,target=/build \
    apt-get update \
    && apt-get install -y --no-install-recommends /build/worldd_*.deb openssl \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt /usr/lib/libworldd-*.a \
    && useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin worldd \
    && install -d -o worldd -g worldd /data
COPY packaging/container-start packaging/container-health /usr/local/bin/

USER 10001
WORKDIR /data
VOLUME /data
ENV WORLDD_DATA=/data WORLDD_LISTEN=0.0.0.0:7460
EXPOSE 7460
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s CMD ["container-health"]
ENTRYPOINT ["container-start"]
CMD ["--game", "/usr/share/worldd/arena", "--guests"]
