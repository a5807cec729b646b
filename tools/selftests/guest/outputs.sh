# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The tree, the descriptor and the signing form against fsverity's, and how they are written.

# shellcheck source=tools/selftests/guest/lib.sh
. "${0%/*}/lib.sh"

plan 25

head -c 1100000 /dev/urandom >random
umask 022

# made COMMAND...: all that it prints and writes.
made() {
	rm -f tree descriptor
	"$@" --out-merkle-tree=tree --out-descriptor=descriptor && sha256sum tree descriptor
}

# same_as_fsverity OPTIONS SIZE...: each alone, since one tree hides another.
# shellcheck disable=SC2086
same_as_fsverity() {
	local options=$1 size

	shift
	for size; do
		[ -e "f$size" ] || head -c "$size" random >"f$size"
	done
	is "the outputs of verity $options for $*" \
		"$(for size; do made fjqctl verity $options "f$size"; done)" \
		"$(for size; do made fsverity digest $options "f$size"; done)"
}

same_as_fsverity '' 0 4096 4097 524288 524289
same_as_fsverity '--hash-alg=sha512 --salt=00ff --for-builtin-sig' 1 262145
same_as_fsverity '--block-size=1024 --for-builtin-sig --compact' 32768 1048577
same_as_fsverity '--block-size=64 --salt=01' 65 4097
same_as_fsverity '--block-size=128 --hash-alg=sha512' 4097
same_as_fsverity "--block-size=1048576 --salt=$(printf %064d 7)" 1048577

is 'several files' "$(made fjqctl verity f4097 f524289 f0 f32768)" \
	"$(made fsverity digest f4097 f524289 f0 f32768)"
want=$(made fsverity digest --compact f524289)
cp tree tree.want
cp descriptor descriptor.want
is 'on its own threads' "$(made fjqctl verity --compact --own-threads f524289)" "$want"
is 'from a pipe' "$(head -c 524289 random | made fjqctl verity --compact)" "$want"
is 'to a pipe' "$(fjqctl verity --out-merkle-tree=/dev/fd/3 f524289 3>&1 >/dev/null | sha256sum)" \
	"$(sha256sum <tree.want)"
is 'the signing form as JSON' "$(fjqctl verity --json --for-builtin-sig f1 | jq -r .for_builtin_sig)" \
	"$(fsverity digest --compact --for-builtin-sig f1)"

# shellcheck disable=SC2046
set -- $(fjqctl ops --all --json | jq -r 'select(.name == "verity") | .outputs[].name')
matches 'ops --all lists the outputs' "$#: $(fjqctl ops --all)" "2: *$1=FILE*written*$2=FILE*written*"
fjqctl run verity "$1=one" "$2=other" f524289 >/dev/null
is 'run names them' "$(cmp one tree.want && cmp other descriptor.want && echo same)" same
is 'a new file gets the usual mode' "$(stat -c %a one)" 644

mkdir out
echo old >out/file
chmod 600 out/file
ln -s file out/link

# Any temporary file would show here.
state() {
	(cd out && find . ! -type d | sort && head -c 20 file) | xargs
}

fails 'a bad input' 1 'out/file: not written' fjqctl verity --out-descriptor=out/file f1 nothing f0
is 'leaves the old file' "$(state)" './file ./link old'
truncate -s 1000G endless
fails 'Ctrl-C' 130 '' timeout -s INT 1 fjqctl verity --out-descriptor=out/file f1 endless
is 'leaves it too' "$(state)" './file ./link old'

mkdir small
mount -t tmpfs -o size=8k tmpfs small
echo old >small/file
fails 'a full disk' 1 'No space' fjqctl verity --out-merkle-tree=small/file f524289
is 'leaves it too, and nothing else' "$(find small -type f) $(head -c 20 small/file)" 'small/file old'
umount small

fjqctl verity --out-merkle-tree=out/link f524289 >/dev/null
is 'a link and a mode are kept' \
	"$(cmp out/file tree.want && readlink out/link) $(stat -c %a out/file)" 'file 600'
fails 'a missing directory, before any work' 1 'no/file: *No such file' \
	fjqctl verity --out-descriptor=no/file endless
fails 'a directory as the output' 1 'is a directory' fjqctl verity --out-descriptor=out endless
fails 'an output with no name' 2 'name' fjqctl verity --out-descriptor= f1
chmod 666 /dev/fjq
cp f524289 /tmp/large
chmod 644 /tmp/large
fails 'a tree that may not be pinned' 1 'ulimit -l' \
	as_nobody 'ulimit -l 4; /usr/bin/fjqctl verity --out-merkle-tree=/tmp/tree /tmp/large'
