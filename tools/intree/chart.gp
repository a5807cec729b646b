# SPDX-License-Identifier: GPL-2.0
# Draws paths.svg from the summary.csv of "make bench PARTS=paths", in the current directory.

set terminal svg size 760,360 font "sans,13" background "white"
set datafile separator comma
set key top center horizontal reverse Left
set grid ytics
set border 3
set tics nomirror

figures(pattern) = "< grep -E '\",\"" . pattern . "\",' summary.csv"
array colours[3] = ["#0072b2", "#e69f00", "#009e73"]
array titles[3] = ["fjq", "unbound workqueue", "per-CPU, in turn"]
contenders = "fjq unbound in-turn"

set output "paths.svg"
set title "One reader, two CPUs (higher is better; whiskers span the rounds)"
set ylabel "speed / the stock kernel's"
set yrange [0:2.5]
set xtics ("squashfs\ngzip" 0, "squashfs\nxz" 1, "squashfs\nzstd" 2, "enabling\nfs-verity" 3, \
	"dm-verity\nbuffered" 4, "dm-verity\ndirect" 5, "dm-crypt\nbuffered" 6)
set xrange [-0.6:6.6]
set bmargin 3.5
set style data histograms
set style histogram errorbars gap 1
set style fill solid border rgb "black"
set arrow from graph 0, first 1 to graph 1, first 1 nohead dashtype 2 front
plot for [i = 1:3] figures("[a-z0-9-]+ on " . word(contenders, i)) using 3:4:5 \
	title titles[i] linecolor rgb colours[i]
