# Makes the files of a release as .github/workflows/release.yml does, with a script for a binary.
set -e
printf '#!/bin/sh\necho released\n' > kerf
chmod +x kerf
touch LICENSE README.md
mkdir -p releases/download/v1.2.3
tar -czf releases/download/v1.2.3/kerf-x86_64-unknown-linux-musl.tar.gz kerf LICENSE README.md
cd releases/download/v1.2.3
shasum -a 256 kerf-*.tar.gz > SHA256SUMS
