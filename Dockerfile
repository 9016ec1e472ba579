ARG BASE=debian:12-slim

FROM ${BASE} AS build
WORKDIR /src
COPY . .
RUN ./dev deb

FROM ${BASE}
COPY --from=build /src/build/worldd_*.deb /tmp/worldd.deb
RUN apt-get update \
    && apt-get install -y --no-install-recommends /tmp/worldd.deb libpq5 openssl \
    && rm -rf /tmp/worldd.deb /var/lib/apt/lists/* /var/cache/apt /usr/lib/libworldd-*.a \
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
