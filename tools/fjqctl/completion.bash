# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Completion for fjqctl(1).  Where this offers nothing, bash offers file names.

_fjqctl() {
	local word=$2 before=$3 choices=
	local running='--own-threads --kernel-threads --stats --json'

	[ "$word" != = ] || word=
	[ "$before" != = ] || before=${COMP_WORDS[COMP_CWORD - 2]}
	case $COMP_CWORD:$before:$word in
	1:*) choices='verity crc32c sum scan sort ops run bpf bpf-pin top trace --help --version' ;;
	*:--hash-alg:*) choices='sha256 sha512' ;;
	*:--binary:*) choices='s32 u32 s64 u64' ;;
	2:run:*) choices=$("$1" ops 2>/dev/null | cut -d' ' -f1) ;;
	*:-*)
		case ${COMP_WORDS[1]} in
		verity) choices="--hash-alg --block-size --salt --compact --out-merkle-tree
			--out-descriptor --for-builtin-sig --recursive --files0-from
			$running" ;;
		crc32c) choices="--recursive --files0-from $running" ;;
		sum|scan|sort) choices="--binary $running" ;;
		run|bpf) choices=$running ;;
		ops) choices='--all --json' ;;
		top) choices='--interval --count --json' ;;
		trace) choices='--output' ;;
		esac
		;;
	esac
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _fjqctl fjqctl
