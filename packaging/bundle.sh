#!/bin/sh
# Builds dist/ibdoctor-<arch>.tar.gz: ibdoctor with its own interpreter, to unpack anywhere.
set -eu
wheel=$1
command -v micromamba >/dev/null || { echo "the bundle needs micromamba on PATH, for conda-forge's Python" >&2; exit 2; }
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/ibdoctor

micromamba create --quiet --yes --always-copy --override-channels -c conda-forge -p "$root/runtime" python=3.11 pip
python=$root/runtime/bin/python3
"$python" -m pip install --quiet --root-user-action=ignore "$wheel"
"$python" -m pip uninstall --quiet --root-user-action=ignore --yes pip setuptools wheel
(cd "$root/runtime" && rm -rf include share conda-meta lib/tcl* lib/tk* lib/*.a lib/python3.11/idlelib lib/python3.11/ensurepip \
    lib/python3.11/site-packages/distutils-precedence.pth)
# A shared folder is often read-only and loses file times, so the bytecode must not depend on them.
"$python" -m compileall -q -f --invalidation-mode unchecked-hash -x '/tests?/' "$root/runtime/lib/python3.11"

mkdir -p "$root/bin" "$root/share/man/man1"
cp packaging/launcher "$root/bin/ibdoctor"
cp docs/ibdoctor.1 "$root/share/man/man1/"
cp -r LICENSE README.md docs integrations "$root/"
archive=dist/ibdoctor-$(uname -m).tar.gz
tar -C "$work" --owner=0 --group=0 -czf "$archive" ibdoctor
echo "$archive"
