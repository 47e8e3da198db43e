# From the root of a clone: docker build -f deploy/docker/Dockerfile -t emberlink .

FROM node:24-trixie-slim AS build
WORKDIR /src
COPY . .
RUN npm pack && npm install -g --prefix /opt/emberlink ./emberlink-*.tgz

FROM node:24-trixie-slim
# A receiver needs ffmpeg only to show H.264, and for video out.
ARG WITH_FFMPEG=false
RUN if [ "$WITH_FFMPEG" = true ]; then \
      apt-get update && apt-get install -y --no-install-recommends ffmpeg && rm -rf /var/lib/apt/lists/*; \
    fi
# Keys on the host must belong to this id. It is not 1000, which is usually a person's.
RUN groupadd --gid 10001 emberlink \
    && useradd --uid 10001 --gid 10001 --no-log-init --home-dir /var/lib/emberlink emberlink \
    && install -d -o 10001 -g 10001 -m 750 /var/lib/emberlink
COPY --from=build /opt/emberlink /opt/emberlink
ENV PATH=/opt/emberlink/bin:$PATH
# Puts the state, and the console's single token, in /var/lib/emberlink.
ENV XDG_STATE_HOME=/var/lib
VOLUME /var/lib/emberlink
WORKDIR /var/lib/emberlink
USER 10001:10001
EXPOSE 5600/udp 8600/tcp
# No shell stands in between, so SIGTERM and SIGHUP reach the command.
ENTRYPOINT ["emberlink"]
CMD ["--help"]
