# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Usage: guest.sh PART...
# The steps of tools/packaging/test that run in the Debian guest.

set -euo pipefail
export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin
# Or udevadm would do nothing in a chroot.
export SYSTEMD_IGNORE_CHROOT=1
trap 'echo "failed: $BASH_COMMAND"; tail -n 40 /tmp/log' ERR
set -E
version=$(cat /given/version)

quietly() {
	"$@" >/tmp/log 2>&1
}

# Every file and group, but for the records that apt, dpkg and dkms keep of their own.
inventory() {
	find /etc /usr /var/lib ! -type d ! -path '/var/lib/dpkg/*' ! -path '/var/lib/apt/*' \
		! -name 'mok.*' ! -name '*-' | sort
	find /etc /usr /var/lib -name '*fjq*'
	cut -d: -f1 /etc/group
}

use_it() {
	modprobe fjq
	udevadm settle
	[ "$(cat /sys/module/fjq/version)" = "$version" ]
	[ "$(fjqctl --version)" = "fjqctl $version" ]
	[ "$(pkg-config --modversion libfjq)" = "$version" ]
	echo "ok the module, fjqctl and libfjq are all $version"
	usermod -aG fjq member
	[ "$(su member -c 'fjqctl verity /bin/bash')" = "$(fsverity digest /bin/bash)" ]
	echo "ok a member of the group digests a file"
	[[ $(su stranger -c 'fjqctl verity /bin/bash' 2>&1 || true) == *'no permission'* ]]
	echo "ok anyone else is refused"

	rm -rf /tmp/tutorial
	mkdir /tmp/tutorial
	git -C /given/fjq.git archive HEAD:tools/samples client digest.c | tar -C /tmp/tutorial -x
	cd /tmp/tutorial/client
	quietly make
	dmesg --clear
	insmod fjq_client.ko
	[[ $(dmesg) == *'78498 primes'* ]]
	echo "ok the tutorial's module builds and runs"
	# shellcheck disable=SC2046
	cc ../digest.c $(pkg-config --cflags --libs libfjq)
	[ "$(./a.out '')" = "$(: >empty && fsverity digest --compact empty)" ]
	echo "ok a program builds against libfjq and runs"
	cd /
	rmmod fjq_client fjq
}

nothing_is_left() {
	inventory | diff /tmp/before -
	echo "ok nothing is left behind"
}

dkms_has_only_this_version() {
	[[ $(dkms status) == "fjq/$version,"*installed* && $(dkms status | wc -l) == 1 ]]
	echo "ok DKMS has built $version"
}

purge() {
	quietly dpkg --purge fjq-dkms fjqctl libfjq1 libfjq-dev
}

part_packages() {
	quietly dpkg -i /given/*.deb
	dkms_has_only_this_version
	use_it
	purge
}

part_upgrade() {
	quietly dpkg -i /given/old/*.deb
	modprobe fjq
	[ "$(cat /sys/module/fjq/version)" != "$version" ]
	usermod -aG fjq member
	# shellcheck disable=SC2046
	cc -o /tmp/old-digest /given/old/digest.c $(pkg-config --cflags --libs libfjq)

	mkdir -p /var/lib/apt/lists/partial
	quietly apt-get install -y -o Dpkg::Use-Pty=0 /given/*.deb
	echo "ok apt upgrades the last release's packages, while its module is loaded"
	dkms_has_only_this_version
	rmmod fjq
	modprobe fjq
	udevadm settle
	printf hello >/tmp/hello
	[ "$(su member -c '/tmp/old-digest hello')" = "$(fsverity digest --compact /tmp/hello)" ]
	echo "ok a member runs a program that was built against the last release's libfjq"
	use_it
	purge
}

part_source() {
	git clone -q file:///given/fjq.git /tmp/fjq
	quietly make -C /tmp/fjq -j"$(nproc)"
	quietly make -C /tmp/fjq install
	use_it
	quietly make -C /tmp/fjq uninstall
}

/lib/systemd/systemd-udevd --daemon 2>/dev/null
useradd member
useradd stranger
inventory >/tmp/before
for part; do
	echo "# $part"
	"part_$part"
	nothing_is_left
done
