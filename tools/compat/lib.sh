# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154,SC2034,SC2030,SC2031
# The last release, unpacked from git's history and built.  Source it after tools/vm/build.sh.

RELEASE=aa04e52

release=$cache/release/$RELEASE
release_builds=$cache/build/$(key <<<"$release")

unpack_release() (
	need git
	lock "$release"
	[ ! -e "$release/.done" ] || return 0
	git -C "$top" cat-file -e "$RELEASE^{commit}" ||
		die "this needs a clone that has commit $RELEASE: try git fetch --unshallow"
	git -C "$top" archive $RELEASE | tar -C "$release" -x
	touch "$release/.done"
)

# release_tools TARGET...: its programs, from its own source and headers, in $release_builds/tools.
release_tools() (
	unpack_release
	top=$release builds=$release_builds
	build_tools "$@"
)

# release_modules KERNEL [DIR]...: its fjq.ko, and those of its modules, built against its own
# headers.  Prints the tree that holds them.
release_modules() (
	unpack_release
	top=$release builds=$release_builds
	use_kernel "$1"
	build_fjq
	for dir in "${@:2}"; do
		build_module "$release/$dir" >/dev/null
	done
	echo "$tree"
)
