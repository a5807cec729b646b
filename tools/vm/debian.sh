# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Unpack Debian packages into the cache.  Nothing here installs one, or touches
# the host's apt state: installing kernel headers would install a kernel too.

# mirror LABEL: the address that this host uses for that Debian archive.
mirror() {
	# shellcheck disable=SC2016
	apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n 1p | grep . ||
		die "apt knows no '$1' archive: run apt-get update, or set KERNEL_SRC"
}

# private_apt SUITE apt-get|apt-cache ARG...
private_apt() {
	local dir=$cache/apt/$1 tool=$2

	shift 2
	"$tool" -o Dir::Etc::SourceList="$dir/sources.list" -o Dir::Etc::SourceParts=- \
		-o Dir::State::Lists="$dir/lists" -o Dir::Cache="$dir" \
		-o Dir::State::status=/dev/null -o Acquire::Languages=none \
		-o Acquire::Retries=3 -o APT::Sandbox::User="$(id -un)" "$@"
}

# read_index SUITE: versions leave the archive, so do this before each download.
read_index() {
	local dir=$cache/apt/$1 main security
	local options='[arch=amd64 signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'

	command -v apt-get >/dev/null ||
		die "this is not Debian: set KERNEL_SRC to a kernel tree, and use a uml kernel"
	mkdir -p "$dir/lists/partial"
	main=$(mirror Debian)
	echo "deb $options $main $1 main" >"$dir/sources.list"
	if [ "$1" = bookworm ]; then
		security=$(mirror Debian-Security)
		echo "deb $options $security $1-security main" >>"$dir/sources.list"
	fi
	step "reading the index of Debian $1" private_apt "$1" apt-get update --error-on=any
}

# package_field SUITE 'PACKAGE...' FIELD
package_field() {
	# shellcheck disable=SC2086
	private_apt "$1" apt-cache show --no-all-versions $2 | sed -n "s/^$3: //p"
}

# depends SUITE 'PACKAGE...' REGEX: the names of their dependencies that match.
depends() {
	package_field "$1" "$2" Depends | tr ',|' '\n' | awk '{ print $1 }' | grep -E "$3" | sort -u
}

download() {
	cd "$2" && private_apt "$1" apt-get download "${@:3}"
}

# unpack SUITE DIR PACKAGE...
unpack() {
	local suite=$1 dir=$2 deb

	shift 2
	mkdir -p "$dir"
	step "downloading $*" download "$suite" "$dir" "$@"
	for deb in "$dir"/*.deb; do
		step "unpacking ${deb##*/}" dpkg -x "$deb" "$dir"
		rm "$deb"
	done
}
