# SPDX-License-Identifier: GPL-2.0
# Draws peers.svg and loops.svg from summary.csv, in the current directory.

set terminal svg size 760,360 font "sans,13" background "white"
set datafile separator comma
set key top right reverse Left
set grid ytics
set border 3
set tics nomirror

figures(pattern) = "< grep -E '\",\"" . pattern . "\",' summary.csv"
array colours[5] = ["#0072b2", "#e69f00", "#009e73", "#999999", "#cc79a7"]

set output "peers.svg"
set title "Two workers, no cutoff (lower is better; whiskers span the rounds)"
set ylabel "time / that side's serial C"
set logscale y
set yrange [0.3:*]
set ytics (0.5, 1, 2, 5, 10, 20, 50, 100, 200)
set xtics ("fib(35)" 0, "13 queens" 1, "UTS T1" 2, "UTS T3" 3)
set xrange [-0.6:3.6]
set style data histograms
set style histogram errorbars gap 1
set style fill solid border rgb "black"
peers = "fjq Java oneTBB OpenMP Rayon"
plot for [i = 1:5] figures(".*2 workers: " . word(peers, i)) using 3:4:5 \
	title word(peers, i) linecolor rgb colours[i]

set output "loops.svg"
set title "An even loop on two CPUs (lower is better)"
set ylabel "time / serial time"
set xlabel "nominal work in the loop"
set xtics ("1 us" 0, "10 us" 1, "100 us" 2, "1 ms" 3, "10 ms" 4, "100 ms" 5)
set xrange [-0.2:5.2]
array serial[6]
stats [*:*][*:*] figures("even [0-9]+: serial, us") using (serial[$0 + 1] = $3) nooutput
loops = "fjq padata-style serial"
plot for [i = 1:3] figures("even [0-9]+: " . word(loops, i) . ", us") \
	using 0:($3 / serial[$0 + 1]) with linespoints pointtype 7 linewidth 2 \
	linecolor rgb colours[i == 3 ? 4 : i] title word(loops, i)
