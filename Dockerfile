ARG BASE=debian:12-slim

FROM ${BASE} AS build
WORKDIR /src
COPY . .
RUN ./dev build && strip build/worldd build/worldctl

FROM ${BASE}
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        libuv1 libmsgpackc2 libsqlite3-0 libluajit-5.1-2 libxxhash0 \
        libjansson4 libssl3 libwslay1 libhttp-parser2.9 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin worldd \
    && install -d -o worldd -g worldd /data
COPY --from=build /src/build/worldd /src/build/worldctl /usr/local/bin/
COPY examples/arena /usr/local/share/worldd/arena

USER 10001
WORKDIR /data
VOLUME /data
ENV WORLDD_DATA=/data
EXPOSE 7460
ENTRYPOINT ["worldd"]
CMD ["--game", "/usr/local/share/worldd/arena"]
