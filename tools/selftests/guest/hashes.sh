# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# fjqctl verity against fsverity, and how the hashes take their input.

# shellcheck source=tools/selftests/guest/lib.sh
. "${0%/*}/lib.sh"

plan 39

head -c 2200000 /dev/urandom >random

# same_as_fsverity OPTIONS BOUNDARY...: files of a byte less than each, that, and a byte more.
same_as_fsverity() {
	local options=$1 files='' edge size

	shift
	for edge; do
		for size in $((edge - 1)) "$edge" $((edge + 1)); do
			[ -e "f$size" ] || head -c "$size" random >"f$size"
			files="$files f$size"
		done
	done
	# shellcheck disable=SC2086
	is "verity $options around $*" "$(fjqctl verity $options $files)" \
		"$(fsverity digest $options $files)"
}

same_as_fsverity '' 1 4096 65536 524288 1048576
same_as_fsverity '--hash-alg=sha512 --salt=00ff' 1 4096 262144
same_as_fsverity '--block-size=1024 --compact' 1024 32768 1048576
same_as_fsverity '--block-size=64' 64 128 256 4096
same_as_fsverity '--block-size=128 --hash-alg=sha512' 128 256
same_as_fsverity "--block-size=1048576 --salt=$(printf %064d 7)" 1048576

printf 123456789 >check
: >empty
is 'crc32c of the check string' "$(fjqctl crc32c check empty)" 'e3069283  check
00000000  empty'
is 'standard input' "$(fjqctl crc32c <check)" 'e3069283  -'
printf 'heading\n123456789' >headed
is 'the rest of standard input' "$({ read -r _; fjqctl crc32c; } <headed)" 'e3069283  -'
is 'a pipe' "$(head -c 1048577 random | fjqctl verity --compact)" \
	"$(fsverity digest --compact f1048577)"
is 'a file that claims to be empty' "$(fjqctl crc32c </proc/version)" \
	"$(cp /proc/version copy && fjqctl crc32c <copy)"
is 'a bad file does not stop the rest' "$(fjqctl crc32c empty nothing check 2>&1; echo $?)" \
	'00000000  empty
fjqctl: nothing: No such file or directory
e3069283  check
1'
# shellcheck disable=SC2046
is 'more files than go in flight' "$(fjqctl crc32c $(yes 'check empty' | head -n 110) | uniq | wc -l)" 220

odd=$(printf 'a"b\nc\377')
cp check "$odd"
is 'a name cannot forge a line' "$(fjqctl crc32c "$odd")" "$(printf '\\e3069283  a"b\\nc\377')"
is 'nor one of verity' "$(fjqctl verity "$odd")" \
	"$(printf '\\sha256:%s a"b\\nc\377' "$(fsverity digest --compact check)")"
is 'JSON' "$(fjqctl crc32c --json "$odd" nothing 2>/dev/null)" \
	'{"op": "crc32c", "file": "a\"b\u000ac\ufffd", "file_hex": "6122620a63ff", "crc": "e3069283"}
{"op": "crc32c", "file": "nothing", "error": "No such file or directory"}'

# named NAME...: how JSON names each, where a NAME is a format for printf.
named() {
	local name

	for name; do
		# shellcheck disable=SC2059
		fjqctl crc32c --json "$(printf "$name")" 2>/dev/null |
			sed 's/.*"file": //; s/, "error".*//'
	done
}

is 'UTF-8 needs no locale' "$(named 'caf\303\251' '\360\237\230\200')" \
	"$(printf '"caf\303\251"\n"\360\237\230\200"')"
is 'Latin-1, a surrogate and what is past Unicode stay apart' \
	"$(named 'caf\351' 'caf\350' '\355\240\200' '\364\220\200\200')" \
	'"caf\ufffd", "file_hex": "636166e9"
"caf\ufffd", "file_hex": "636166e8"
"\ufffd\ufffd\ufffd", "file_hex": "eda080"
"\ufffd\ufffd\ufffd\ufffd", "file_hex": "f4908080"'

matches '--stats' "$(fjqctl verity --stats random 2>&1)" '*time*CPU time*tasks*steals*0 *'
matches '--stats as JSON' "$(fjqctl verity --stats --json check)" \
	'*"hash_alg": "sha256", "digest": "*"cpu_ns": *"steals": 0}]}'

fails 'a directory' 1 'not a regular file; add -r' fjqctl verity /
fails 'a device' 1 'not a regular file' fjqctl verity /dev/zero
fails 'a wrong algorithm' 2 'sha256 or sha512' fjqctl verity --hash-alg=md5 check
fails 'a wrong salt' 2 'hex' fjqctl verity --salt=abc check
fails 'a wrong block size' 2 'power of two' fjqctl verity --block-size=3000 check
fails 'a block size with a unit' 2 'from 64 to 1048576' fjqctl verity --block-size=4k check
fails 'one too small for its hash' 2 'from 128 to' fjqctl verity --hash-alg=sha512 --block-size=64 check
fails 'a wrong argument is not blamed on the file' 1 'verity: block_size' \
	fjqctl run verity block_size=3000 check
fails 'a word for a number' 2 'from 1 to 2*SHA-512' fjqctl run verity hash=sha512 check
fails 'a block size that is no number' 2 'number' fjqctl verity --block-size=-1 check
fails "another command's option" 2 'does not take --salt' fjqctl crc32c --salt=00 check
fails 'an unknown command' 2 '--help' fjqctl md5
fails 'a full disk' 1 'cannot write' sh -c 'fjqctl crc32c check >/dev/full'
fails 'no permission' 1 'group fjq' as_nobody '/usr/bin/fjqctl crc32c /init'
matches '--help' "$(fjqctl --help)" 'Usage:*Examples:*'

truncate -s 1000G endless
fails 'Ctrl-C' 130 '' timeout -s INT 1 fjqctl verity endless
is 'Ctrl-C stops the work' "$(soon grep -qx 0 /sys/module/fjq/refcnt && echo stopped)" stopped
matches 'a progress bar on a terminal' \
	"$(script -qc 'timeout 3 fjqctl verity endless' /dev/null)" '*[[] *] *0% of 1024000.0 MiB*'
soon grep -qx 0 /sys/module/fjq/refcnt

rmmod fjq
fails 'no module' 1 'modprobe fjq' fjqctl crc32c check
insmod /fjq.ko
