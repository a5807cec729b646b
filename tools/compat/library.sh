# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The program "digest" was linked against the release's libfjq.  Run it on today's.

# shellcheck source=tools/selftests/guest/lib.sh
. ./lib.sh

plan 4

is "none of the library's functions has gone" "$(grep -Fxvf new.symbols old.symbols || echo none)" none
fails 'the program needs the shared library' 127 libfjq.so.1 digest hello

mkdir -m 755 /tmp/lib
cp libfjq.so.1 /tmp/lib
chmod 666 /dev/fjq
printf hello >hello
want=$(fsverity digest --compact hello)
is 'it runs for root' "$(LD_LIBRARY_PATH=/tmp/lib digest hello)" "$want"
is 'and for a user' "$(as_nobody 'LD_LIBRARY_PATH=/tmp/lib /usr/bin/digest hello')" "$want"
