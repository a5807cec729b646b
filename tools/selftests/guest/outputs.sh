# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The tree, the descriptor and the signing form against fsverity's, and how they are written.

# shellcheck source=tools/selftests/guest/lib.sh
. "${0%/*}/lib.sh"

plan 42

head -c 1100000 /dev/urandom >random
umask 022

# made COMMAND...: all that it prints and writes.
made() {
	rm -f tree descriptor
	"$@" --out-merkle-tree=tree --out-descriptor=descriptor && sha256sum tree descriptor
}

# same_as_fsverity OPTIONS SIZE...: each alone, since a tree is of one file.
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

is 'the descriptors of several files' \
	"$(fjqctl verity --out-descriptor=ours f4097 f524289 f0 f32768 && sha256sum <ours)" \
	"$(fsverity digest --out-descriptor=theirs f4097 f524289 f0 f32768 && sha256sum <theirs)"
want=$(made fsverity digest --compact f524289)
cp tree tree.want
cp descriptor descriptor.want
is "on the kernel's threads" "$(made fjqctl verity --compact --kernel-threads f524289)" "$want"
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

# refused TITLE STATUS WORDS ARGUMENT...
refused() {
	fails "refuses $1" "$2" "$3" fjqctl verity "$4" "$5" ${6:+"$6"}
}

ln out/file hard
printf 'f1\000f0\000' >list
refused 'an output that is the input' 1 'is an output too' --out-descriptor=out/file out/file
refused 'or that, through links' 1 'is an output too' --out-descriptor=out/link f1 hard
refused 'or that, below a directory' 1 'is an output too' --out-descriptor=out/file -r out
refused 'or standard input' 1 'is an output too' --out-merkle-tree=out/file - <hard
refused 'or the list' 1 'is an output too' --out-descriptor=list --files0-from=list
fails 'or a second buffer' 1 'is an output too' fjqctl run verity salt=hard "$2=out/file" f1
fails 'or what a traced command reads' 2 'would replace' fjqctl trace -o hard -- cat out/file
fails 'or standard output' 2 'standard output' sh -c 'fjqctl verity --out-descriptor=hard f1 >>hard'
refused 'one file for two outputs' 2 'each other' --out-descriptor=hard --out-merkle-tree=out/link f1
refused 'or one new name' 2 'each other' --out-descriptor=out/new --out-merkle-tree=./out/new f1
refused 'one tree for two files' 2 'only one file' --out-merkle-tree=out/file f1 f0
refused 'or for two in a list' 1 'only one file' --out-merkle-tree=out/file --files0-from=list
refused 'or for none' 1 'no file to read' --out-merkle-tree=out/file --files0-from=/dev/null
is 'and none of those changed a file' "$(state) $(wc -c <list)" './file ./link old 6'

mkdir small
mount -t tmpfs -o size=8k tmpfs small
echo old >small/file
fails 'a full disk' 1 'No space' fjqctl verity --out-merkle-tree=small/file f524289
is 'leaves it too, and nothing else' "$(find small -type f) $(head -c 20 small/file)" 'small/file old'
umount small

chown 12:34 out/file
fjqctl verity --out-merkle-tree=out/link f524289 >/dev/null
is 'a link, a mode and an owner are kept' \
	"$(cmp out/file tree.want && readlink out/link) $(stat -c '%a %u:%g' out/file)" \
	'file 600 12:34'
ln -s later out/early
fjqctl verity --out-merkle-tree=out/early f524289 >/dev/null
is 'so is a link to a file that is yet to be made' \
	"$(cmp out/later tree.want && readlink out/early)" later
fails 'a missing directory, before any work' 1 'no/file: *No such file' \
	fjqctl verity --out-descriptor=no/file endless
fails 'a directory as the output' 1 'is a directory' fjqctl verity --out-descriptor=out endless
fails 'an output with no name' 2 'name' fjqctl verity --out-descriptor= f1
chmod 666 /dev/fjq
cp f524289 /tmp/large
chmod 644 /tmp/large
as_nobody 'ulimit -l 4; /usr/bin/fjqctl verity --out-merkle-tree=/tmp/tree /tmp/large' >/dev/null
is "a user's tree need not fit ulimit -l" "$(cmp /tmp/tree tree.want && echo same)" same
mkdir -m 777 /tmp/shared
echo old >/tmp/shared/file
chmod 666 /tmp/shared/file
fails "a user cannot take over another's file" 1 'cannot keep its owner' \
	as_nobody '/usr/bin/fjqctl verity --out-descriptor=/tmp/shared/file /tmp/large'
is 'which is left alone' "$(find /tmp/shared -type f) $(cat /tmp/shared/file)" '/tmp/shared/file old'
