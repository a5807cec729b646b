# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash

# shellcheck source=tools/intree/guest/checks.sh
. /checks.sh

volume=/dev/mapper/volume
whole=$(outcome /images/large count="$mib")
# Neither first nor last in a direct read, nor in the piece of one that a helper hashes.
victim=$((2 * 256 + 141))
blocks=$((mib * 256 + $(stat -c %s /images/large.hash) / 4096))
with_fec="use_fec_from_device $fec fec_roots 2 fec_blocks $blocks fec_start 0"

# reading IMAGE DATA [OPTION]...: the outcome of a direct read and of a buffered one, and then
# V for valid or C for corrupt.
reading() {
	local image=$1 device=$2

	shift 2
	verity_table "$image" "$device" "$hash" "$@" | dmsetup create --readonly volume || return
	{
		outcome $volume iflag=direct
		outcome $volume
		dmsetup status volume | cut -d' ' -f4
	} | xargs
	dmsetup remove volume
}

data_only() {
	"$@" | sed 's/ [VC]$//'
}

# before BLOCK: what "reading" must print if that block fails.  A direct read fails as a whole.
before() {
	echo "$(outcome /images/large count=$(($1 / 256))) Input/output error" \
		"$(head -c $(($1 * 4096)) /images/large | sum) Input/output error"
}

plan 13

put /images/ext4 "$data"
put /images/ext4.hash "$hash"
ext4=$(sum </images/ext4)
is 'ignore_zero_blocks' "$(counting loops reading ext4 "$data" ignore_zero_blocks)" \
	"$ext4 $ext4 V on fjq"

put /images/large "$data"
put /images/large.hash "$hash"
put /images/large.fec "$fec"
is "the host's data come back, and large reads are split" \
	"$(counting loops reading large "$data")" "$whole $whole V on fjq"
for option in check_at_most_once try_verify_in_tasklet; do
	is $option "$(counting items reading large "$data" $option)" "$whole $whole V on fjq"
done
use stock
is 'the stock path' "$(counting items reading large "$data")" "$whole $whole V alone"
use fjq

verity_table large "$data" "$hash" | dmsetup create --readonly volume
reader="if=$volume of=/dev/null iflag=direct"
is 'a table can be removed under load' \
	"$(remove_under_load volume "$reader" "$reader" "$reader" | xargs)" 'loaded removed'

faulty $victim error
alike 'an I/O error reaches the reader' "$(before $victim) V" reading large /dev/mapper/faulty
# shellcheck disable=SC2086
alike 'unless FEC makes up for it' "$whole $whole V" reading large /dev/mapper/faulty $with_fec
dmsetup remove faulty

spoil "$data" $victim
alike 'no byte of a corrupt block reaches the reader' "$(before $victim) C" reading large "$data"
spoilt=$(outcome "$data" count="$mib")
alike 'but for ignore_corruption' "$spoilt $spoilt C" reading large "$data" ignore_corruption
# shellcheck disable=SC2086
alike 'FEC repairs it' "$whole $whole V" reading large "$data" $with_fec

# The hash disk starts with the tree's top block.  Each of the others covers 128 data blocks.
put /images/large "$data"
spoil "$hash" 6
alike 'nor does a byte under a corrupt hash block' "$(before $((5 * 128))) C" reading large "$data"
# A repair checks other blocks, and marks the volume corrupt if it meets this one while it is not
# yet repaired.  So on either path the status depends on the order of the reads.
# shellcheck disable=SC2086
alike 'FEC repairs that too' "$whole $whole" data_only reading large "$data" $with_fec
