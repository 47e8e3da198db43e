#!/usr/bin/env bash
# Installs the Debian packages that the linters and the system tests need. Needs root, unless all are there already.

set -euo pipefail

packages=(
  shellcheck
  # Sources: video files, and a real RTSP server to stand for a camera
  ffmpeg procps python3-gi gir1.2-gst-rtsp-server-1.0
  gstreamer1.0-plugins-base gstreamer1.0-plugins-good gstreamer1.0-plugins-ugly
  # Another implementation of the Noise handshake
  python3-dissononce
  # The proving ground: shaped links, the H.264 baseline, and a kernel that has netem
  iproute2 socat gstreamer1.0-tools gstreamer1.0-libav user-mode-linux kmod
  # The console's browser, promtool, NAT for the relay, and systemd-analyze
  chromium fonts-dejavu-core prometheus nftables systemd
  # A reverse proxy for the console, and certificates as an authority issues them
  nginx openssl
  # The Python client: its linter, its type checker, installing it, and arrays to offer
  flake8 mypy python3-pip python3-venv python3-setuptools python3-wheel python3-numpy
  # The broker that joins receivers
  nats-server
  # The ROS 2 node's config file
  python3-yaml
)

missing=()
for package in "${packages[@]}"; do
  [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0

apt-get update -qq
available=()
for package in "${missing[@]}"; do
  if [[ $(LC_ALL=C apt-cache policy "$package") =~ Candidate:\ [0-9] ]]; then
    available+=("$package")
  else
    echo "This distribution has no $package, so the tests that need it will be skipped." >&2
  fi
done
# Debian starts a package's daemon unless this program forbids it. The tests start their own.
policy=/usr/sbin/policy-rc.d
if [[ ! -e $policy ]]; then
  trap 'rm -f "$policy"' EXIT
  printf '#!/bin/sh\nexit 101\n' >"$policy"
  chmod +x "$policy"
fi
DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${available[@]}"
